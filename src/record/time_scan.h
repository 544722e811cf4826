/* The pieces that times and zones are spelled with, whatever the locale.
 *
 * Each scan_ call takes its piece off the front of *s, or leaves *s as it was and returns false or an empty slice. */
#pragma once

#include "record/civil.h"

static inline bool is_ascii_letter(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26;
}

static inline bool is_sign(char c)
{
    return c == '+' || c == '-';
}

/* Compares letters, in any case, with a name in lower case. */
static inline bool word_is(struct slice word, struct slice name)
{
    if (word.len != name.len)
        return false;
    for (size_t i = 0; i < word.len; i++)
        if ((word.ptr[i] | 0x20) != name.ptr[i])
            return false;
    return true;
}

static inline bool word_is_utc(struct slice word)
{
    return word_is(word, SLICE("z")) || word_is(word, SLICE("utc")) || word_is(word, SLICE("gmt")) ||
           word_is(word, SLICE("ut"));
}

/* NUL at the end. */
static inline char scan_peek(const struct slice *s)
{
    return (char)(s->len > 0 ? s->ptr[0] : '\0');
}

static inline struct slice scan_bytes(struct slice *s, size_t count)
{
    const struct slice taken = {s->ptr, count};

    *s = slice_from(*s, count);
    return taken;
}

static inline bool scan_char(struct slice *s, char c)
{
    if (s->len == 0 || s->ptr[0] != c)
        return false;
    *s = slice_from(*s, 1);
    return true;
}

static inline bool scan_spaces(struct slice *s)
{
    const size_t before = s->len;

    while (scan_char(s, ' ') || scan_char(s, '\t'))
        ;
    return s->len < before;
}

/* Takes + or -, and tells whether it was a minus. */
static inline bool scan_minus(struct slice *s)
{
    return !scan_char(s, '+') && scan_char(s, '-');
}

static inline struct slice scan_digits(struct slice *s)
{
    size_t n = 0;

    while (n < s->len && is_digit(s->ptr[n]))
        n++;
    return scan_bytes(s, n);
}

static inline struct slice scan_word(struct slice *s)
{
    size_t n = 0;

    while (n < s->len && is_ascii_letter(s->ptr[n]))
        n++;
    return scan_bytes(s, n);
}

/* Takes as many digits as it finds, up to `most`, which is below 10. */
static inline bool scan_number(struct slice *s, size_t least, size_t most, int *ret)
{
    size_t n = 0;
    int value = 0;

    for (; n < most && n < s->len && is_digit(s->ptr[n]); n++)
        value = value * 10 + (s->ptr[n] - '0');
    if (n < least)
        return false;
    *s = slice_from(*s, n);
    *ret = value;
    return true;
}

/* +hh:mm, +hhmm or +hh, as seconds east of UTC. */
static inline bool scan_offset(struct slice *s, int32_t *ret)
{
    struct slice rest = *s;
    const bool west = scan_minus(&rest);
    int hours, minutes = 0;

    if (rest.len == s->len || !scan_number(&rest, 2, 2, &hours))
        return false;
    if (rest.len >= 2 && rest.ptr[0] == ':' && is_digit(rest.ptr[1]))
        rest = slice_from(rest, 1);
    if (is_digit(scan_peek(&rest)) && !scan_number(&rest, 2, 2, &minutes))
        return false;
    if (hours > 23 || minutes > 59)
        return false;
    *s = rest;
    *ret = (west ? -1 : 1) * (hours * HOUR_SECONDS + minutes * MINUTE_SECONDS);
    return true;
}
