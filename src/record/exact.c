#include "record/exact.h"

#define DOUBLE_DIGITS 53

static int bit_length(uint64_t number)
{
    return 64 - __builtin_clzll(number);
}

/* Divides in integers, for the 17 digits with which most programs print a double. Returns false if it cannot tell. */
static bool divide_exactly(struct plain_number n, double *ret)
{
    const uint64_t divisor = powers_of_ten[n.scale];
    int shift = DOUBLE_DIGITS + bit_length(divisor) - bit_length(n.mantissa);

    if (shift < 1 || shift > 63)
        return false;
    shift -= (uint128)n.mantissa << shift >= (uint128)divisor << DOUBLE_DIGITS;

    const uint128 dividend = (uint128)n.mantissa << shift;
    const uint64_t quotient = (uint64_t)(dividend / divisor);
    const uint64_t below = (uint64_t)(dividend - (uint128)quotient * divisor);
    const uint64_t above = divisor - below;
    const bool up = above < below || (above == below && quotient % 2 == 1);
    const double magnitude = (double)(quotient + up) / (double)((uint64_t)1 << shift);

    *ret = n.negative ? -magnitude : magnitude;
    return (up ? above : below) < (uint64_t)1 << shift;
}

bool exact_double_slowly(struct slice text, double *ret)
{
    struct plain_number n;
    struct digits d;

    if (plain_read(text, &n) && n.scale > 0 && divide_exactly(n, ret))
        return true;
    if (!digits_read(text, &d) || d.whole.len + d.negative == text.len || !float_keeps(&d, sizeof(double)))
        return false;
    *ret = float_of_digits(&d, sizeof(double));
    return true;
}

bool exact_decimal(struct slice text, int precision, int scale, __int128 *ret)
{
    struct plain_number n;
    struct digits d;

    if (plain_read(text, &n) && n.scale == (size_t)scale && n.whole_len + n.scale <= (size_t)precision) {
        *ret = n.negative ? -(__int128)n.mantissa : n.mantissa;
        return true;
    }
    if (!digits_read(text, &d) || digits_significant(&d) > d.point + scale || d.point > precision - scale)
        return false;
    *ret = (__int128)digits_leading(&d, d.point + scale) * (d.negative ? -1 : 1);
    return true;
}
