/* Streams' string literals, for *.simd.c files to inline. Quotes are escaped with a backslash, and never doubled. */
#pragma once

#include "base/json_scan.h"

#define LITERAL_GROWTH 6

static inline char *literal_put_hex(char *out, unsigned byte)
{
    out[0] = "0123456789abcdef"[byte >> 4 & 15];
    out[1] = "0123456789abcdef"[byte & 15];
    return out + 2;
}

/* Returns -1 for any other byte. */
static inline int literal_hex_digit(char c)
{
    const unsigned letter = (unsigned char)((c | 0x20) - 'a');

    return is_digit(c) ? c - '0' : letter <= 5 ? (int)letter + 10 : -1;
}

/* Writes the character that `text` starts with, and steps over it. Beyond ASCII, only the control characters and the
 * line and paragraph separators are escaped. */
static inline char *literal_put_special(char *out, struct slice *text)
{
    static const char letters[128] = {['\0'] = '0', ['\a'] = 'a', ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n',
                                      ['\v'] = 'v', ['\f'] = 'f', ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\'};
    const unsigned char *p = (const unsigned char *)text->ptr;
    const bool is_control = p[0] == 0xc2 && text->len >= 2 && (p[1] & 0xe0) == 0x80;
    const bool is_separator = p[0] == 0xe2 && text->len >= 3 && p[1] == 0x80 && (p[2] & 0xfe) == 0xa8;
    const unsigned point = is_separator ? 0x2028 | (p[2] & 1U) : p[is_control];

    *text = slice_from(*text, is_separator ? 3 : is_control ? 2 : 1);
    if (p[0] >= 0x80 && !is_control && !is_separator) {
        *out = (char)p[0];
        return out + 1;
    }
    *out++ = '\\';
    if (point < sizeof(letters) && letters[point]) {
        *out = letters[point];
        return out + 1;
    }
    *out = 'u';
    return literal_put_hex(literal_put_hex(out + 1, point >> 8), point);
}

ALWAYS_INLINE char *literal_put(char *out, struct slice text)
{
    *out++ = '"';
    for (;;) {
        const chunk c = chunk_load(text.ptr);
        const uint64_t leads = mask_equal(c, (char)0xc2) | mask_equal(c, (char)0xe2);
        const uint64_t special = (json_special_bytes(c) | mask_equal(c, 0x7f) | leads) & mask_first(text.len);

        chunk_store(out, c);
        if (LIKELY(!special && text.len <= CHUNK)) {
            out[text.len] = '"';
            return out + text.len + 1;
        }

        const size_t plain = special ? mask_lowest(special) : CHUNK;
        text = slice_from(text, plain);
        out = special ? literal_put_special(out + plain, &text) : out + plain;
    }
}

/* Starts after the opening quote, and returns the closing one, or NULL. */
ALWAYS_INLINE const char *literal_find_end(const char *p, const char *end, bool *escaped)
{
    while (p < end) {
        const chunk c = chunk_load(p);
        const uint64_t special = (mask_equal(c, '"') | mask_equal(c, '\\')) & mask_first((size_t)(end - p));

        p += special ? mask_lowest(special) : CHUNK;
        if (LIKELY(special && *p == '"'))
            return p;
        *escaped |= special != 0;
        p += special ? 2 : 0;
    }
    return NULL;
}

/* Returns the end, or NULL for an escape that means nothing. Never grows. */
static inline char *literal_unescape(char *out, struct slice text)
{
    static const char letters[] = "0abtnvfr\"\\'?";
    static const char meanings[] = "\0\a\b\t\n\v\f\r\"\\'?";

    for (const char *backslash; out && (backslash = memchr(text.ptr, '\\', text.len));) {
        const char *letter = memchr(letters, backslash[1], sizeof(letters) - 1);

        out = mempcpy(out, text.ptr, (size_t)(backslash - text.ptr));
        text = slice_between(backslash, text.ptr + text.len);
        if (letter) {
            *out++ = meanings[letter - letters];
            text = slice_from(text, 2);
        } else {
            out = backslash[1] == 'u' && json_hex4(backslash + 2) >= 0 ? json_put_unescaped(out, &text) : NULL;
        }
    }
    return out ? mempcpy(out, text.ptr, text.len) : NULL;
}
