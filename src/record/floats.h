/* IEEE 754 numbers and their text. `size` is in bytes: 4 or 8 for binary floats, and also 16 for decimal ones. */
#pragma once

#include "record/digits.h"

/* Enough for any that this writes. */
#define FLOAT_TEXT_MAX 48

/* Any number of this many digits survives a trip through a float. */
static inline size_t float_safe_digits(unsigned size)
{
    return size == 4 ? 6 : 15;
}

/* For a number of no more than the safe digits. Both operands are exact, so the quotient is the nearest float. */
ALWAYS_INLINE double float_of_plain(struct plain_number n)
{
    const double magnitude = (double)(int64_t)n.mantissa / (double)(int64_t)powers_of_ten[n.scale];

    return n.negative ? -magnitude : magnitude;
}

/* The float that is nearest. */
double float_of_digits(const struct digits *d, unsigned size);
/* Whether that differs from the number by less than one in its last digit, as with 0.1 and not with 2^53 + 1. */
bool float_keeps(const struct digits *d, unsigned size);
/* The value of a typed float's text. */
double float_of_text(struct slice text, unsigned size);

/* Writes a finite float as %g does with the safe digits, or with more if those would not read back the same. */
char *float_put(char *out, double number, unsigned size);
/* The same for the float that is nearest. */
char *float_put_nearest(char *out, const struct digits *d, unsigned size);

struct decimal_float {
    uint128 coefficient;
    int exponent;
};

struct decimal_limits {
    int digits;
    unsigned exponent_bits;
    unsigned coefficient_bits;
    int exponent_min; /* Of the coefficient's last digit. */
    int exponent_max;
};

static inline struct decimal_limits decimal_limits_of(unsigned size)
{
    return size == 4   ? (struct decimal_limits){7, 8, 23, -101, 90}
           : size == 8 ? (struct decimal_limits){16, 10, 53, -398, 369}
                       : (struct decimal_limits){34, 14, 113, -6176, 6111};
}

/* Returns false unless it is exact. Keeps as many trailing zeros as there is room for. */
bool decimal_float_of_digits(const struct digits *d, unsigned size, struct decimal_float *ret);
/* Writes it so that it reads back with the same coefficient and exponent. */
char *decimal_float_put(char *out, struct decimal_float number, bool negative);
