/* Reads a value's text as a binary number, and fails unless that loses nothing. Whoever guesses a type and whoever
 * stores values in it both ask these, so they always agree. */
#pragma once

#include "record/floats.h"
#include "record/timestamp.h"

#define EXACT_DOUBLE_MAX ((uint64_t)1 << 53)

/* -0 is no integer. */
ALWAYS_INLINE bool exact_int64(struct slice text, int64_t *ret)
{
    struct plain_number n;

    if (!plain_read(text, &n) || n.scale > 0)
        return false;
    *ret = (int64_t)(n.negative ? -n.mantissa : n.mantissa);
    return n.mantissa - n.negative <= INT64_MAX;
}

bool exact_double_slowly(struct slice text, double *ret);

/* As float_keeps(), but a number that is spelled as an integer must be one that doubles can count up to. */
ALWAYS_INLINE bool exact_double(struct slice text, double *ret)
{
    struct plain_number n;

    if (UNLIKELY(!plain_read(text, &n) || n.mantissa > EXACT_DOUBLE_MAX))
        return exact_double_slowly(text, ret);
    *ret = float_of_plain(n);
    return true;
}

/* The number times ten to the scale, which must be whole and have at most `precision` digits. */
bool exact_decimal(struct slice text, int precision, int scale, __int128 *ret);

/* RFC 3339, with a T or a space. */
ALWAYS_INLINE bool exact_instant(struct slice text, struct instant *ret)
{
    static const struct time_rules no_rules = {0};
    const char *const p = text.ptr;

    return text.len >= sizeof("2027-01-02T03:04:05Z") - 1 && p[4] == '-' && p[7] == '-' && p[13] == ':' &&
           p[16] == ':' && ((p[text.len - 1] | 0x20) == 'z' || (text.len >= 25 && p[text.len - 3] == ':')) &&
           !timestamp_parse_instant(&no_rules, text, ret) && !ret->is_inexact;
}

/* Counts from 1970 in units with this many digits after the second: 3, 6 or 9. */
ALWAYS_INLINE bool exact_ticks(struct instant instant, unsigned digits, int64_t *ret)
{
    const uint32_t ticks = digits == 6 ? instant.nanos / 1000 : digits == 3 ? instant.nanos / 1000000 : instant.nanos;

    return ticks * powers_of_ten[NANO_DIGITS - digits] == instant.nanos &&
           !__builtin_mul_overflow(instant.seconds, (int64_t)powers_of_ten[digits], ret) &&
           !__builtin_add_overflow(*ret, ticks, ret);
}
