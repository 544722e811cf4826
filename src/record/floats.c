/* The C library converts, but never sees a decimal point, which it would spell by the locale. */
#include "record/floats.h"

#include <math.h>
#include <stdio.h>

/* No double has more digits than this. */
#define EXACT_DIGITS_MAX 770
/* Shows whether a float goes on after the digits that it is compared with. */
#define GUARD_DIGITS 20

double float_of_digits(const struct digits *d, unsigned size)
{
    const int64_t count = MIN(digits_significant(d), EXACT_DIGITS_MAX);
    char text[EXACT_DIGITS_MAX + FLOAT_TEXT_MAX];
    char *out = mempcpy(text, d->negative ? "-0" : "+0", 2);

    for (int64_t i = 0; i < count; i++)
        *out++ = (char)('0' + digits_at(d, i));
    *out++ = 'e';
    *put_signed(out, d->point - count) = '\0';
    return size == 4 ? strtof(text, NULL) : strtod(text, NULL);
}

/* Rounds a finite float that is not zero to `count` digits, which stay in `text`. */
static struct digits digits_of_float(double number, int64_t count, char *text, size_t room)
{
    (void)snprintf(text, room, "%.*e", (int)count - 1, fabs(number));

    const char *mark = strrchr(text, 'e');
    const int64_t point = strtol(mark + 1, NULL, 10) + 1;
    return (struct digits){number < 0, {text, 1}, slice_between(mark - (count - 1), mark), point, point - count};
}

static bool is_safe(const struct digits *d, int64_t count, unsigned size)
{
    return count <= (int64_t)float_safe_digits(size) && llabs(d->point) < (size == 4 ? 37 : 307);
}

bool float_keeps(const struct digits *d, unsigned size)
{
    const int64_t count = digits_significant(d);
    char text[EXACT_DIGITS_MAX + GUARD_DIGITS + FLOAT_TEXT_MAX];
    int excess = 0;

    if (is_safe(d, count, size))
        return true;

    const double nearest = float_of_digits(d, size);
    if (count > EXACT_DIGITS_MAX || nearest == 0 || isinf(nearest))
        return false;

    const struct digits exact = digits_of_float(nearest, count + GUARD_DIGITS, text, sizeof(text));
    const int64_t shift = exact.point - d->point;
    for (int64_t i = -1; i < count && abs(excess) <= 1; i++)
        excess = excess * 10 + digits_at(d, i) - digits_at(&exact, i + shift);
    return excess == 0 || (excess == 1 && digits_significant(&exact) > count + shift);
}

double float_of_text(struct slice text, unsigned size)
{
    struct digits d;

    if (digits_read(text, &d))
        return float_of_digits(&d, size);

    const double magnitude = text.ptr[text.len - 1] == 'N' ? NAN : INFINITY;
    return text.ptr[0] == '-' ? -magnitude : magnitude;
}

static char *put_general(char *out, const struct digits *d, unsigned size)
{
    const int64_t count = digits_significant(d);

    if (d->point < -3 || d->point > MAX(count, (int64_t)float_safe_digits(size)))
        return digits_put_scientific(out, d, count);
    return digits_put_fixed(out, d, MAX(count - d->point, 0));
}

/* Finds the safe digits of a float of ordinary size by arithmetic, if those are enough. */
static bool find_short_digits(double number, unsigned size, char *text, struct digits *ret)
{
    const double magnitude = fabs(number);
    struct plain_number n = {.scale = float_safe_digits(size)};

    if (magnitude >= (double)powers_of_ten[n.scale])
        return false;
    for (size_t whole = 0; magnitude >= (double)powers_of_ten[whole]; whole++)
        n.scale--;
    n.mantissa = ((uint64_t)(2 * magnitude * (double)powers_of_ten[n.scale]) + 1) / 2;
    if ((size == 4 ? (float)float_of_plain(n) : float_of_plain(n)) != magnitude)
        return false;
    for (size_t step = 8; step > 0; step /= 2) {
        if (n.scale >= step && n.mantissa % powers_of_ten[step] == 0) {
            n.mantissa /= powers_of_ten[step];
            n.scale -= step;
        }
    }
    *ret = (struct digits){.negative = signbit(number)};
    if (n.mantissa > 0) {
        ret->whole = slice_between(text, put_unsigned(text, n.mantissa));
        ret->point = (int64_t)ret->whole.len - (int64_t)n.scale;
    }
    return true;
}

char *float_put(char *out, double number, unsigned size)
{
    const int64_t enough = size == 4 ? 9 : 17;
    char text[FLOAT_TEXT_MAX];
    struct digits d;

    if (find_short_digits(number, size, text, &d))
        return put_general(out, &d, size);
    for (int64_t count = (int64_t)float_safe_digits(size);; count++) {
        d = digits_of_float(number, count, text, sizeof(text));
        if (count == enough || float_of_digits(&d, size) == number)
            return put_general(out, &d, size);
    }
}

char *float_put_nearest(char *out, const struct digits *d, unsigned size)
{
    if (is_safe(d, digits_significant(d), size))
        return put_general(out, d, size);
    return float_put(out, float_of_digits(d, size), size);
}

bool decimal_float_of_digits(const struct digits *d, unsigned size, struct decimal_float *ret)
{
    const struct decimal_limits limits = decimal_limits_of(size);
    const int64_t significant = digits_significant(d);
    const int64_t least = significant > 0 ? MAX(d->point - limits.digits, limits.exponent_min) : limits.exponent_min;
    const int64_t exponent = MIN(MAX(d->exponent, least), limits.exponent_max);
    const int64_t count = significant > 0 ? d->point - exponent : 0;

    if (count < significant || count > limits.digits)
        return false;
    *ret = (struct decimal_float){digits_leading(d, count), (int)exponent};
    return true;
}

char *decimal_float_put(char *out, struct decimal_float number, bool negative)
{
    char text[FLOAT_TEXT_MAX];
    char *start = text + sizeof(text);

    for (; number.coefficient > 0; number.coefficient /= 10)
        *--start = (char)('0' + (int)(number.coefficient % 10));

    const int64_t count = text + sizeof(text) - start;
    const struct digits d = {.negative = negative,
                             .whole = {start, (size_t)count},
                             .point = count > 0 ? count + number.exponent : 0,
                             .exponent = number.exponent};
    if (number.exponent > 0 || count + number.exponent < -5)
        return digits_put_scientific(out, &d, count);
    return digits_put_fixed(out, &d, -number.exponent);
}
