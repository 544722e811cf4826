#include "record/stamp.h"

#include "record/digits.h"
#include "record/time_fields.h"

#define MACHINE_TAG "[_machine="

static char *put_padded(char *out, int64_t number, size_t width, char after)
{
    for (size_t i = width; i-- > 0; number /= 10)
        out[i] = (char)('0' + number % 10);
    out[width] = after;
    return out + width + 1;
}

char *stamp_put(char *out, struct stamp stamp)
{
    const int64_t days = floor_divide(stamp.seconds, DAY_SECONDS);
    const int64_t clock = stamp.seconds - days * DAY_SECONDS;
    const struct civil_date date = civil_from_days(days);
    size_t width = NANO_DIGITS;

    out = put_padded(out, date.year, 4, '-');
    out = put_padded(out, date.month, 2, '-');
    out = put_padded(out, date.day, 2, 'T');
    out = put_padded(out, clock / HOUR_SECONDS, 2, ':');
    out = put_padded(out, clock / MINUTE_SECONDS % 60, 2, ':');
    out = put_padded(out, clock % MINUTE_SECONDS, 2, stamp.nanos ? '.' : 'Z');
    if (stamp.nanos) {
        for (; stamp.nanos % 1000 == 0; width -= 3)
            stamp.nanos /= 1000;
        out = put_padded(out, stamp.nanos, width, 'Z');
    }
    if (stamp.machine) {
        out = put_signed(stpcpy(out, MACHINE_TAG), stamp.machine);
        *out++ = ']';
    }
    return out;
}

struct stamp stamp_of_text(struct slice text)
{
    const int32_t machine = stamp_take_machine(&text);
    struct instant instant = {0};

    (void)timestamp_parse_instant(&(struct time_rules){0}, text, &instant);
    return (struct stamp){instant.seconds, instant.nanos, machine};
}

int32_t stamp_take_machine(struct slice *text)
{
    const char *open = text->len > 0 && text->ptr[text->len - 1] == ']' ? memrchr(text->ptr, '[', text->len) : NULL;
    struct plain_number n;

    if (!open)
        return 0;

    const struct slice tag = slice_between(open, text->ptr + text->len - 1);
    if (!slice_starts_with(tag, SLICE(MACHINE_TAG)) || !plain_read(slice_from(tag, strlen(MACHINE_TAG)), &n) ||
        n.scale > 0 || n.mantissa > (uint64_t)INT32_MAX + n.negative)
        return 0;
    text->len -= tag.len + 1;
    return (int32_t)(n.negative ? -n.mantissa : n.mantissa);
}
