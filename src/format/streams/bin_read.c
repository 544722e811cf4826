#include <math.h>

#include "base/scan.h"
#include "format/streams/bin_walk.h"
#include "record/nested.h"
#include "record/stamp.h"
#include "record/time_fields.h"

static const char not_of_type[] = "its bytes are not a value of its type; correct --schema";

struct value bin_read_float(const char *from, unsigned size, struct arena *scratch)
{
    const union {
        uint32_t bits;
        float number;
    } narrow = {(uint32_t)bin_load(from, 4)};
    const union {
        uint64_t bits;
        double number;
    } wide = {bin_load(from, 8)};
    const double number = size == 4 ? narrow.number : wide.number;
    char *text = arena_alloc(scratch, FLOAT_TEXT_MAX);

    if (!isfinite(number) || !text)
        return value_of_special_float(isnan(number), signbit(number));
    return value_of(VALUE_NUMBER, slice_between(text, float_put(text, number, size)));
}

static struct value string_of(struct slice bytes)
{
    uint64_t seen = 0;

    for (size_t i = 0; i < bytes.len; i += 8)
        seen |= bin_load(bytes.ptr + i, MIN(bytes.len - i, 8));
    return value_of(!(seen & 0x8080808080808080) || scanner()->is_utf8(bytes) ? VALUE_TEXT : VALUE_BYTES, bytes);
}

/* By way of JSON's escapes, which are UTF-16 too. */
static const char *read_utf16(struct slice units, struct arena *scratch, struct value *ret)
{
    char *const escaped = arena_alloc(scratch, 3 * units.len);
    char *out = escaped;
    struct slice text;

    if (!escaped)
        return not_of_type;
    for (size_t i = 0; i < units.len; i += 2) {
        const uint64_t unit = bin_load(units.ptr + i, 2);

        if (unit < 0x80 && unit != '\\') {
            *out++ = (char)unit;
            continue;
        }
        out = stpcpy(out, "\\u");
        for (unsigned shift = 16; shift > 0; shift -= 4)
            *out++ = "0123456789abcdef"[unit >> (shift - 4) & 15];
    }
    if (value_text(value_of(VALUE_ESCAPED, slice_between(escaped, out)), scratch, &text))
        return "it has half of a surrogate pair, which UTF-8 cannot hold; correct --schema, or mend it";
    *ret = value_of(VALUE_TEXT, text);
    return NULL;
}

static const char *read_time(const char *from, struct arena *scratch, struct value *ret)
{
    struct stamp stamp = {.nanos = (uint32_t)bin_load(from + 8, 4), .machine = (int32_t)bin_load(from + 12, 4)};
    char *text = arena_alloc(scratch, STAMP_TEXT_MAX);

    if (!text || stamp.nanos >= SECOND_NANOS || time_check_range((int64_t)bin_load(from, 8), &stamp.seconds))
        return "it is not a time in the years 0000 to 9999; correct --schema";
    *ret = value_of(VALUE_TEXT, slice_between(text, stamp_put(text, stamp)));
    return NULL;
}

static const char *read_integer(const char *from, const struct type *type, struct arena *scratch, struct value *ret)
{
    char *text = arena_alloc(scratch, sizeof("-9223372036854775808"));

    if (!text)
        return not_of_type;

    const char *end = type->is_signed ? put_signed(text, (int64_t)bin_load(from, 8) >> (64 - 8 * type->size))
                                      : put_unsigned(text, bin_load(from, type->size));
    *ret = value_of(VALUE_NUMBER, slice_between(text, end));
    return NULL;
}

static const char *read_fixed(const char *from, const struct type *type, struct arena *scratch, struct value *ret)
{
    const uint64_t number = bin_load(from, type->kind == TYPE_ENUM ? BIN_ENUM_SIZE : bin_count_size(type));

    switch (type->kind) {
    case TYPE_INTEGER:
        return read_integer(from, type, scratch, ret);
    case TYPE_TIME:
        return read_time(from, scratch, ret);
    case TYPE_FLOAT:
        *ret = bin_read_float(from, type->size, scratch);
        return NULL;
    case TYPE_BOOLEAN:
        *ret = value_of_boolean(number);
        return number <= 1 ? NULL : not_of_type;
    case TYPE_ENUM:
        if (number >= type->member_count)
            return not_of_type;
        *ret = value_of(VALUE_TEXT, type->members[number].name);
        return NULL;
    case TYPE_TEXT:
        if (number > type->bound)
            return not_of_type;
        *ret = string_of((struct slice){from + bin_count_size(type), number});
        return NULL;
    default:
        *ret = bin_read_decimal(from, bin_decimal_size(type), scratch);
        return NULL;
    }
}

// NOLINTBEGIN(misc-no-recursion): TYPE_DEPTH_MAX bounds it.
static const char *read_into(struct bin_walk *w, const struct type *type, struct rows *rows, bool is_name)
{
    struct value value = {0};
    const char *problem = bin_read_value(w, type, rows, &value);

    return problem ? problem : is_name ? nested_add_name(&rows->text, value) : nested_add(&rows->text, value);
}

static const char *read_members(struct bin_walk *w, const struct type *type, struct rows *rows)
{
    const char *problem = NULL;

    for (size_t i = 0; i < type->member_count && !problem; i++) {
        problem = nested_add_name(&rows->text, value_of(VALUE_TEXT, type->members[i].name));
        problem = problem ? problem : read_into(w, type->members[i].type, rows, false);
    }
    return problem;
}

static const char *read_items(struct bin_walk *w, const struct type *type, struct rows *rows)
{
    const bool has_flags = type->bound > 0 && type->kind != TYPE_LIST;
    const char *problem = NULL;
    uint64_t count = 2, used = 0;

    if (type->bound > 0 ? !bin_take(w, bin_count_size(type), type->bound, &count)
                        : type->kind != TYPE_COMPLEX && !bin_take_length(w, &count))
        return not_of_type;

    struct bin_walk flags = *w;
    (void)bin_skip_items(&flags, type, has_flags ? type->bound : 0);
    for (uint64_t slot = 0; slot < MAX(count, type->bound) && !problem; slot++) {
        if (has_flags ? !flags.at[slot] : slot >= count) {
            (void)bin_skip_items(w, type, 1);
            continue;
        }
        problem = type->key ? read_into(w, type->key, rows, true) : NULL;
        problem = problem ? problem : read_into(w, type->item, rows, false);
        used++;
    }
    (void)bin_pass(w, has_flags ? type->bound : 0);
    return !problem && used != count ? not_of_type : problem;
}

const char *bin_read_value(struct bin_walk *w, const struct type *type, struct rows *rows, struct value *ret)
{
    struct slice bytes = SLICE("");

    if (type->is_optional && !*w->at++) {
        *ret = value_of(VALUE_NULL, bytes);
        return NULL;
    }
    if (type->kind >= TYPE_COMPLEX) {
        const size_t start = nested_begin(&rows->text, type->kind >= TYPE_MAP ? VALUE_MAP : VALUE_LIST);
        const char *problem = type->kind == TYPE_STRUCT ? read_members(w, type, rows) : read_items(w, type, rows);

        if (!problem)
            *ret = nested_end(&rows->text, start, &rows->scratch);
        return problem;
    }
    if (bin_fixed_size(type) > 0) {
        w->at += bin_fixed_size(type);
        return read_fixed(w->at - bin_fixed_size(type), type, &rows->scratch, ret);
    }
    (void)bin_take_bytes(w, type, &bytes);
    if (type->is_utf16)
        return read_utf16(bytes, &rows->scratch, ret);
    *ret = type->kind == TYPE_BYTES ? value_of_base64(bytes, &rows->text, &rows->scratch) : string_of(bytes);
    return NULL;
}
// NOLINTEND(misc-no-recursion)
