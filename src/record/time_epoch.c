#include "record/time_epoch.h"

#include "record/time_fields.h"

/* A number as its significant digits, in two runs, and how many of them stand before the point. */
struct decimal {
    bool negative;
    struct slice whole, fraction;
    int64_t point;
};

static bool read_decimal(struct slice s, struct decimal *ret)
{
    struct decimal d = {.negative = scan_minus(&s)};

    d.whole = scan_digits(&s);
    if (scan_char(&s, '.'))
        d.fraction = scan_digits(&s);
    if (d.whole.len + d.fraction.len == 0)
        return false;
    if (scan_char(&s, 'e') || scan_char(&s, 'E')) {
        const bool down = scan_minus(&s);
        int exponent;

        if (!scan_number(&s, 1, 9, &exponent))
            return false;
        d.point = down ? -exponent : exponent;
    }
    while (scan_char(&d.whole, '0'))
        ;
    while (d.whole.len == 0 && scan_char(&d.fraction, '0'))
        d.point--;
    d.point = d.whole.len + d.fraction.len > 0 ? d.point + (int64_t)d.whole.len : 0;
    *ret = d;
    return s.len == 0;
}

static int decimal_digit(const struct decimal *d, size_t index)
{
    if (index < d->whole.len)
        return d->whole.ptr[index] - '0';
    index -= d->whole.len;
    return index < d->fraction.len ? d->fraction.ptr[index] - '0' : 0;
}

/* Works on the digits, since a double cannot hold nanoseconds. */
static int64_t epoch_seconds(const struct decimal *d)
{
    const int64_t dropped = d->point <= 11 ? 0 : d->point <= 14 ? 3 : d->point <= 17 ? 6 : 9;
    const size_t kept = (size_t)MAX(d->point - dropped, 0);
    int64_t seconds = 0;

    for (size_t i = 0; i < kept && seconds <= TIMESTAMP_MAX; i++)
        seconds = seconds * 10 + decimal_digit(d, i);
    if (!d->negative)
        return seconds;
    for (size_t i = kept; i < d->whole.len + d->fraction.len; i++)
        if (decimal_digit(d, i) != 0)
            return -seconds - 1;
    return -seconds;
}

bool time_epoch_parse(struct slice text, int64_t *ret_seconds)
{
    struct decimal number;

    if (!read_decimal(text, &number))
        return false;
    *ret_seconds = epoch_seconds(&number);
    return true;
}
