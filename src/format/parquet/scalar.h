/* Writes the scalars of a row, for encode.simd.c to inline. Each function returns the end of what it wrote, or NULL if
 * the value does not fit. There is room for the value's text and SCALAR_ROOM more. */
#pragma once

#include "base/json_scan.h"
#include "format/parquet/row.h"
#include "record/base64.h"
#include "record/civil.h"
#include "record/exact.h"
#include "record/value.h"

#define SCALAR_ROOM 32

ALWAYS_INLINE char *put_word(char *out, uint64_t word)
{
    *out = sizeof(word) + 1;
    return store64(out + 1, word);
}

/* For text whose length is known only once it is written: at the place that open_text() gives, and no longer. */
ALWAYS_INLINE char *open_text(char *out, size_t most)
{
    return out + (most <= ROW_SHORT_MAX ? 1 : 1 + sizeof(uint32_t));
}

ALWAYS_INLINE char *close_text(char *out, const char *start, char *end)
{
    if (LIKELY(start == out + 1)) {
        *out = (char)(end - out);
    } else {
        *out = (char)ROW_LONG;
        (void)store32(out + 1, (uint32_t)(end - start));
    }
    return end;
}

ALWAYS_INLINE char *put_text(char *out, struct value value)
{
    char *start = open_text(out, value.len);
    char *end = LIKELY(value.kind != VALUE_ESCAPED) ? copy_chunks(start, value_bytes(value))
                                                    : json_unescape(start, value_bytes(value));

    return LIKELY(end) ? close_text(out, start, end) : NULL;
}

/* Needs JSON_ESCAPE_GROWTH times the room. */
static inline char *put_json(char *out, struct value value)
{
    if (value.kind != VALUE_TEXT && value.kind != VALUE_ESCAPED)
        return put_text(out, value);

    char *start = open_text(out, (size_t)value.len * JSON_ESCAPE_GROWTH + 2);
    char *end = value.kind == VALUE_TEXT ? json_escape(start + 1, value_bytes(value))
                                         : copy_chunks(start + 1, value_bytes(value));
    *start = *end = '"';
    return close_text(out, start, end + 1);
}

ALWAYS_INLINE char *put_int64(char *out, struct slice text)
{
    int64_t number;

    return LIKELY(exact_int64(text, &number)) ? put_word(out, (uint64_t)number) : NULL;
}

ALWAYS_INLINE char *put_double(char *out, struct slice text)
{
    union {
        double number;
        uint64_t bits;
    } u;

    return LIKELY(exact_double(text, &u.number)) ? put_word(out, u.bits) : NULL;
}

ALWAYS_INLINE char *put_time(char *out, const struct type *type, struct slice text)
{
    struct instant instant;
    int64_t ticks;

    return LIKELY(exact_instant(text, &instant) && exact_ticks(instant, type->precision, &ticks))
               ? put_word(out, (uint64_t)ticks)
               : NULL;
}

static inline char *put_date(char *out, struct slice text)
{
    struct instant instant;

    if (timestamp_parse_instant(&(struct time_rules){0}, text, &instant) || instant.seconds % DAY_SECONDS != 0)
        return NULL;
    return put_word(out, (uint64_t)(instant.seconds / DAY_SECONDS));
}

static inline char *put_integer(char *out, const struct type *type, struct slice text)
{
    __int128 number;

    if (!exact_decimal(text, DECIMAL_PRECISION_MAX, 0, &number) ||
        (number < 0 ? -number : number) > type_integer_limit(type, number < 0))
        return NULL;
    return put_word(out, type->size < sizeof(int64_t) ? (uint64_t)(int32_t)number : (uint64_t)number);
}

static inline bool is_special_float(struct slice text)
{
    text = slice_from(text, slice_starts_with(text, SLICE("-")));
    return slice_equal(text, SLICE("NaN")) || slice_equal(text, SLICE("Infinity"));
}

static inline char *put_float(char *out, const struct type *type, struct slice text)
{
    struct plain_number n;
    struct digits d;
    union {
        double wide;
        uint64_t wide_bits;
        float narrow;
        uint32_t narrow_bits;
    } u;

    if (plain_read(text, &n) && n.whole_len + n.scale <= float_safe_digits(type->size))
        u.wide = float_of_plain(n);
    else if (digits_read(text, &d) ? float_keeps(&d, type->size) : is_special_float(text))
        u.wide = float_of_text(text, type->size);
    else
        return NULL;
    if (type->size == sizeof(double))
        return put_word(out, u.wide_bits);

    const float narrow = (float)u.wide;
    u.narrow = narrow;
    return put_word(out, u.narrow_bits);
}

static inline char *put_decimal(char *out, const struct type *type, struct slice text)
{
    __int128 number;

    if (!exact_decimal(text, type->precision, type->scale, &number))
        return NULL;
    if (type->precision <= DECIMAL64_PRECISION)
        return put_word(out, (uint64_t)number);
    *out = sizeof(number) + 1;
    out = store64(out + 1, __builtin_bswap64((uint64_t)(number >> 64) ^ (uint64_t)1 << 63));
    return store64(out, __builtin_bswap64((uint64_t)number));
}

static inline char *put_base64(char *out, struct slice text)
{
    char *start = open_text(out, text.len);
    char *end = base64_decode(start, text);

    return end ? close_text(out, start, end) : NULL;
}
