#include "record/digits.h"

#include "record/time_scan.h"

const uint64_t powers_of_ten[20] = {
    (uint64_t)1e0,  (uint64_t)1e1,  (uint64_t)1e2,  (uint64_t)1e3,  (uint64_t)1e4,  (uint64_t)1e5,  (uint64_t)1e6,
    (uint64_t)1e7,  (uint64_t)1e8,  (uint64_t)1e9,  (uint64_t)1e10, (uint64_t)1e11, (uint64_t)1e12, (uint64_t)1e13,
    (uint64_t)1e14, (uint64_t)1e15, (uint64_t)1e16, (uint64_t)1e17, (uint64_t)1e18, (uint64_t)1e19,
};

bool digits_read(struct slice text, struct digits *ret)
{
    struct digits d = {.negative = scan_minus(&text)};

    d.whole = scan_digits(&text);
    if (scan_char(&text, '.'))
        d.fraction = scan_digits(&text);
    if (d.whole.len + d.fraction.len == 0)
        return false;
    if (scan_char(&text, 'e') || scan_char(&text, 'E')) {
        const bool down = scan_minus(&text);
        int exponent;

        if (!scan_number(&text, 1, 9, &exponent))
            return false;
        d.exponent = down ? -exponent : exponent;
    }
    d.exponent -= (int64_t)d.fraction.len;
    while (scan_char(&d.whole, '0'))
        ;
    while (d.whole.len == 0 && scan_char(&d.fraction, '0'))
        ;
    d.point = d.whole.len + d.fraction.len > 0 ? d.exponent + (int64_t)(d.whole.len + d.fraction.len) : 0;
    *ret = d;
    return text.len == 0;
}

int64_t digits_significant(const struct digits *d)
{
    int64_t count = (int64_t)(d->whole.len + d->fraction.len);

    while (count > 0 && digits_at(d, count - 1) == 0)
        count--;
    return count;
}

uint128 digits_leading(const struct digits *d, int64_t count)
{
    uint128 number = 0;

    for (int64_t i = 0; i < count; i++)
        number = number * 10 + (unsigned)digits_at(d, i);
    return number;
}

/* Writes a point before the digit at `point`, if that is among them. */
static char *put_digits(char *out, const struct digits *d, int64_t from, int64_t point, int64_t to)
{
    if (d->negative)
        *out++ = '-';
    for (int64_t i = from; i < to; i++) {
        if (i == point)
            *out++ = '.';
        *out++ = (char)('0' + digits_at(d, i));
    }
    return out;
}

char *digits_put_fixed(char *out, const struct digits *d, int64_t scale)
{
    return put_digits(out, d, MIN(d->point - 1, 0), d->point, d->point + scale);
}

char *digits_put_scientific(char *out, const struct digits *d, int64_t count)
{
    const int64_t exponent = d->whole.len + d->fraction.len > 0 ? d->point - 1 : d->exponent;

    out = put_digits(out, d, 0, 1, MAX(count, 1));
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    if (llabs(exponent) < 10)
        *out++ = '0';
    return put_signed(out, llabs(exponent));
}

char *put_unsigned(char *out, uint64_t number)
{
    size_t len = 1;

    while (len < COUNT_OF(powers_of_ten) && number >= powers_of_ten[len])
        len++;
    for (size_t i = len; i-- > 0; number /= 10)
        out[i] = (char)('0' + number % 10);
    return out + len;
}

char *put_signed(char *out, int64_t number)
{
    *out = '-';
    return put_unsigned(out + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);
}
