/* A sign, an exponent and a coefficient. One whose top bits are 100 loses them, and 11 before the exponent says so. */
#include "format/streams/bin.h"

/* The five bits after the sign. */
#define INFINITY_BITS 0x1eU
#define NAN_BITS 0x1fU

static uint128 low_bits(uint128 number, unsigned count)
{
    return number & (((uint128)1 << count) - 1);
}

bool bin_store_decimal(char *to, struct slice text, unsigned size)
{
    const struct decimal_limits limits = decimal_limits_of(size);
    const unsigned exponent_at = limits.coefficient_bits, sign_at = exponent_at + limits.exponent_bits;
    uint128 bits = (uint128)(text.ptr[0] == '-') << sign_at;
    struct decimal_float number;
    struct digits d;

    if (!digits_read(text, &d)) {
        bits |= (uint128)(text.ptr[text.len - 1] == 'N' ? NAN_BITS : INFINITY_BITS) << (sign_at - 5);
    } else if (decimal_float_of_digits(&d, size, &number)) {
        const bool is_large = number.coefficient >> exponent_at != 0;
        const unsigned shift = is_large ? exponent_at - 2 : exponent_at;

        bits |= (uint128)(is_large ? 3U : 0U) << (sign_at - 2);
        bits |=
            (uint128)(unsigned)(number.exponent - limits.exponent_min) << shift | low_bits(number.coefficient, shift);
    } else {
        return false;
    }
    for (unsigned i = 0; i < size; i++, bits >>= 8)
        to[i] = (char)bits;
    return true;
}

struct value bin_read_decimal(const char *from, unsigned size, struct arena *scratch)
{
    const struct decimal_limits limits = decimal_limits_of(size);
    const unsigned exponent_at = limits.coefficient_bits, sign_at = exponent_at + limits.exponent_bits;
    char *text = arena_alloc(scratch, FLOAT_TEXT_MAX);
    uint128 bits = 0;

    for (unsigned i = size; i-- > 0;)
        bits = bits << 8 | (unsigned char)from[i];

    const bool negative = bits >> sign_at;
    const unsigned top = (unsigned)low_bits(bits >> (sign_at - 5), 5);
    if (top >= INFINITY_BITS || !text)
        return value_of_special_float(top == NAN_BITS, negative);

    const bool is_large = top >> 3 == 3;
    const unsigned shift = is_large ? exponent_at - 2 : exponent_at;
    const struct decimal_float number = {
        (uint128)is_large << exponent_at | low_bits(bits, shift),
        (int)low_bits(bits >> shift, limits.exponent_bits) + limits.exponent_min,
    };
    return value_of(VALUE_NUMBER, slice_between(text, decimal_float_put(text, number, negative)));
}
