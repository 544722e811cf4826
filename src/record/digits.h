/* Numbers as decimal text. Working on the digits keeps what a double would lose, and ignores the locale. */
#pragma once

#include "base/util.h"

typedef unsigned __int128 uint128;

/* Any number: a sign, digits around an optional point, and an exponent. */
struct digits {
    bool negative;
    struct slice whole, fraction; /* Without leading zeros, so both are empty for zero. */
    int64_t point;                /* How many of those stand before the point. It may lie outside them. */
    int64_t exponent;             /* The power of ten of the last digit that was spelled. */
};

/* Returns whether the whole text is a number. Reads nothing past it. */
bool digits_read(struct slice text, struct digits *ret);
/* How many there are without trailing zeros. */
int64_t digits_significant(const struct digits *d);
/* The first `count` as an integer. At most 38 fit. */
uint128 digits_leading(const struct digits *d, int64_t count);

/* There are zeros on both sides. */
static inline int digits_at(const struct digits *d, int64_t index)
{
    if (index < 0)
        return 0;
    if ((size_t)index < d->whole.len)
        return d->whole.ptr[index] - '0';
    index -= (int64_t)d->whole.len;
    return (size_t)index < d->fraction.len ? d->fraction.ptr[index] - '0' : 0;
}

/* Each of these returns the end of what it wrote. */
char *digits_put_fixed(char *out, const struct digits *d, int64_t scale);
char *digits_put_scientific(char *out, const struct digits *d, int64_t count);
char *put_unsigned(char *out, uint64_t number);
char *put_signed(char *out, int64_t number);

/* Nearly all numbers are plain: spelled as in JSON, without an exponent, in at most 19 digits. */
struct plain_number {
    uint64_t mantissa;
    size_t whole_len;
    size_t scale;
    bool negative;
};

extern const uint64_t powers_of_ten[20];

/* Appends a run of digits to *mantissa, eight at a time. */
ALWAYS_INLINE const char *plain_read_run(const char *p, const char *end, uint64_t *mantissa)
{
    for (size_t count = 8; count == 8; p += count) {
        uint64_t eight;

        memcpy(&eight, p, sizeof(eight));
        eight = le64toh(eight) ^ 0x3030303030303030;

        const uint64_t others = ((eight + 0x7676767676767676) | eight) & 0x8080808080808080;
        count = MIN(others ? (size_t)__builtin_ctzll(others) / 8 : 8, (size_t)(end - p));
        eight = eight << (32 - 4 * count) << (32 - 4 * count);
        eight = (eight * 10 + (eight >> 8)) & 0x00ff00ff00ff00ff;
        eight = (eight * 100 + (eight >> 16)) & 0x0000ffff0000ffff;
        *mantissa = *mantissa * powers_of_ten[count] + (uint32_t)(eight * 10000 + (eight >> 32));
    }
    return p;
}

/* Reads up to eight bytes past the text. */
ALWAYS_INLINE bool plain_read(struct slice text, struct plain_number *ret)
{
    const char *const end = text.ptr + text.len;
    const char *const start = text.ptr + (text.len > 0 && text.ptr[0] == '-');

    *ret = (struct plain_number){.negative = start > text.ptr};

    const char *p = plain_read_run(start, end, &ret->mantissa);
    ret->whole_len = (size_t)(p - start);
    if (end - p > 1 && *p == '.') {
        ret->scale = (size_t)(end - p - 1);
        p = plain_read_run(p + 1, end, &ret->mantissa);
    }
    return (p == end) & (ret->whole_len > 0) & (ret->whole_len + ret->scale < COUNT_OF(powers_of_ten)) &
           ((*start != '0') | (ret->whole_len == 1));
}
