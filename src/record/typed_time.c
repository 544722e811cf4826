#include "record/nested.h"
#include "record/stamp.h"
#include "record/time_fields.h"
#include "record/typed.h"

/* IBM Streams' three numbers. */
static const char *read_triple(struct value list, struct stamp *ret)
{
    static const char not_a_triple[] = "a list is a time only as seconds, nanoseconds and a machine; correct it";
    const char *cursor = list.ptr;
    int64_t parts[3];
    struct value item;

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct plain_number n;

        if (!nested_next(&cursor, &item) || !plain_read(value_bytes(item), &n) || n.scale > 0 || n.mantissa > INT64_MAX)
            return not_a_triple;
        parts[i] = n.negative ? -(int64_t)n.mantissa : (int64_t)n.mantissa;
    }
    if (nested_next(&cursor, &item) || parts[1] < 0 || parts[1] >= SECOND_NANOS || parts[2] != (int32_t)parts[2])
        return not_a_triple;
    *ret = (struct stamp){.nanos = (uint32_t)parts[1], .machine = (int32_t)parts[2]};
    return time_check_range(parts[0], &ret->seconds);
}

static bool has_own_shape(const struct type *type, struct slice text)
{
    if (text.len < STAMP_DATE_LEN || text.ptr[4] != '-' || text.ptr[7] != '-')
        return false;
    if (type->kind == TYPE_DATE)
        return text.len == STAMP_DATE_LEN;
    return text.len > STAMP_SECONDS_LEN && text.ptr[STAMP_DATE_LEN] == 'T' && text.ptr[text.len - 1] == 'Z';
}

static const char *read_text(struct time_rules rules, const struct type *type, struct slice text, struct stamp *ret)
{
    struct instant instant = {0};

    ret->machine = stamp_take_machine(&text);
    /* A date is in no zone. */
    rules.zone = type->kind == TYPE_DATE ? NULL : rules.zone;

    const char *problem = timestamp_parse_instant(&rules, text, &instant);
    /* There is one --time-format for all fields, and those that are spelled as tailrace writes them need none. */
    if (problem && rules.format && has_own_shape(type, text) &&
        !timestamp_parse_instant(&(struct time_rules){0}, text, &instant))
        problem = NULL;
    if (!problem && instant.is_inexact)
        problem = "it is a leap second or finer than a nanosecond, which a time cannot hold; give it the type text in "
                  "--schema";
    ret->seconds = instant.seconds;
    ret->nanos = instant.nanos;
    return problem;
}

/* For text that has been read as this stamp by the common spellings. */
static bool is_canonical(const struct type *type, struct slice text, struct stamp stamp)
{
    const size_t fraction = stamp.nanos == 0 ? 0 : stamp.nanos % 1000000 == 0 ? 4 : stamp.nanos % 1000 == 0 ? 7 : 10;

    return type->kind == TYPE_TIME && text.len == STAMP_SECONDS_LEN + fraction + 1 && has_own_shape(type, text) &&
           text.ptr[STAMP_SECONDS_LEN - 3] == ':' && is_digit(text.ptr[STAMP_SECONDS_LEN - 1]) &&
           (fraction == 0 || (text.ptr[STAMP_SECONDS_LEN] == '.' && is_digit(text.ptr[text.len - 2])));
}

const char *typed_time(struct typing *t, const struct type *type, struct value *value)
{
    struct stamp stamp = {0};
    const char *problem = value->kind == VALUE_LIST ? read_triple(*value, &stamp)
                                                    : read_text(t->times, type, value_bytes(*value), &stamp);

    if (!problem && type->precision > 0 && stamp.nanos % powers_of_ten[NANO_DIGITS - type->precision] != 0)
        return "it has more digits after the second than its type; give it the type time(9) in --schema";
    if (problem || (!t->times.format && is_canonical(type, value_bytes(*value), stamp)))
        return problem;
    if (type->kind == TYPE_DATE && (stamp.seconds % DAY_SECONDS != 0 || stamp.nanos != 0))
        return digits_read(value_bytes(*value), &(struct digits){0})
                   ? "a number counts seconds since 1970, not a spreadsheet's days, and this is no midnight; save it "
                     "as a date"
                   : "it has a time of day, which a date would lose; give it the type time in --schema";

    char *text = arena_alloc(t->scratch, STAMP_TEXT_MAX);
    if (text) {
        const char *end = stamp_put(text, stamp);

        *value = value_of(VALUE_TEXT, slice_between(text, type->kind == TYPE_DATE ? text + STAMP_DATE_LEN : end));
    }
    return NULL;
}
