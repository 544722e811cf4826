/* JSON text (RFC 8259) on the masks, for *.simd.c files to inline. Others call it through base/json.h.
 *
 * The skip functions check the grammar, but not UTF-8. They return the end of what they skipped, or NULL. They take no
 * length: the text must end in a newline, which no token crosses, and have slack after it. */
#pragma once

#include "base/json.h"
#include "base/mask.h"

ALWAYS_INLINE const char *json_skip_space(const char *p)
{
    while (*p == ' ' || *p == '\t' || *p == '\r')
        p++;
    return p;
}

ALWAYS_INLINE uint64_t json_special_bytes(chunk c)
{
    return mask_equal(c, '"') | mask_equal(c, '\\') | mask_below(c, 0x20);
}

/* Returns the value of four hex digits, or -1. */
static inline int json_hex4(const char *p)
{
    int value = 0;

    for (int i = 0; i < 4; i++) {
        const unsigned letter = (unsigned char)((p[i] | 0x20) - 'a');

        if (!is_digit(p[i]) && letter > 5)
            return -1;
        value = value << 4 | (is_digit(p[i]) ? p[i] - '0' : (int)letter + 10);
    }
    return value;
}

/* The byte that a backslash and this letter stand for, or 0. */
ALWAYS_INLINE char json_short_escape(char letter)
{
    static const char meaning[256] = {
        ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};

    return meaning[(unsigned char)letter];
}

/* Starts after the opening quote, and returns the closing one. Sets *escaped if there is a backslash between them. */
ALWAYS_INLINE const char *json_find_string_end(const char *p, bool *escaped)
{
    for (;;) {
        const char *base = p;
        uint64_t special = json_special_bytes(chunk_load(base));

        p += CHUNK;
        while (special) {
            const char *at = base + mask_lowest(special);

            if (LIKELY(*at == '"'))
                return at;
            if (*at != '\\' || !(json_short_escape(at[1]) || (at[1] == 'u' && json_hex4(at + 2) >= 0)))
                return NULL;
            *escaped = true;
            p = MAX(p, at + 2);
            special &= ~((special & -special) * 3);
        }
    }
}

ALWAYS_INLINE const char *json_skip_digits(const char *p)
{
    for (;; p += 8) {
        uint64_t eight;

        memcpy(&eight, p, sizeof(eight));
        /* Digits become 0 to 9, and adding 0x76 sets the top bit of any other byte. */
        const uint64_t values = le64toh(eight) ^ 0x3030303030303030;
        const uint64_t others = ((values + 0x7676767676767676) | values) & 0x8080808080808080;
        if (others)
            return p + mask_lowest(others) / 8;
    }
}

ALWAYS_INLINE const char *json_skip_number(const char *p)
{
    const char *digits = p + (*p == '-');

    p = json_skip_digits(digits);
    if (UNLIKELY(p == digits || (*digits == '0' && p > digits + 1)))
        return NULL;
    if (*p == '.') {
        if (!is_digit(p[1]))
            return NULL;
        p = json_skip_digits(p + 1);
    }
    if (UNLIKELY((*p | 0x20) == 'e')) {
        p += p[1] == '+' || p[1] == '-' ? 2 : 1;
        return is_digit(*p) ? json_skip_digits(p) : NULL;
    }
    return p;
}

ALWAYS_INLINE const char *json_skip_literal(const char *p)
{
    const bool is_false = memcmp(p, "false", 5) == 0;
    const bool known = is_false | (memcmp(p, "true", 4) == 0) | (memcmp(p, "null", 4) == 0);

    return known ? p + 4 + is_false : NULL;
}

ALWAYS_INLINE const char *json_skip_scalar(const char *p)
{
    bool escaped = false;

    if (*p != '"')
        return *p > '9' ? json_skip_literal(p) : json_skip_number(p);
    p = json_find_string_end(p + 1, &escaped);
    return p ? p + 1 : NULL;
}

/* Skips `"name":` and the space around it. */
ALWAYS_INLINE const char *json_skip_name(const char *p)
{
    if (*p != '"' || !(p = json_skip_scalar(p)))
        return NULL;
    p = json_skip_space(p);
    return *p == ':' ? json_skip_space(p + 1) : NULL;
}

/* Skips any value that nests no deeper than `depth_max`, and sets *too_deep for one that does. */
static inline const char *json_skip_value(const char *p, size_t depth_max, bool *too_deep)
{
    char closers[JSON_DEPTH_MAX];
    size_t depth = 0;

    for (;;) {
        if (*p == '{' || *p == '[') {
            if (depth == depth_max) {
                *too_deep = true;
                return NULL;
            }
            closers[depth++] = (char)(*p + 2);
            p = json_skip_space(p + 1);
            if (*p != closers[depth - 1]) {
                if (closers[depth - 1] == '}' && !(p = json_skip_name(p)))
                    return NULL;
                continue;
            }
        } else if (!(p = json_skip_scalar(p))) {
            return NULL;
        }

        for (; depth > 0 && *(p = json_skip_space(p)) == closers[depth - 1]; depth--)
            p++;
        if (depth == 0)
            return p;
        if (*p != ',')
            return NULL;
        p = json_skip_space(p + 1);
        if (closers[depth - 1] == '}' && !(p = json_skip_name(p)))
            return NULL;
    }
}

static inline char *json_put_escape(char *out, char byte)
{
    static const char letters[128] = {
        ['"'] = '"', ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};

    out[0] = '\\';
    out[1] = letters[byte & 0x7f];
    if (out[1])
        return out + 2;
    out[1] = 'u';
    out[2] = out[3] = '0';
    out[4] = (char)('0' + (byte >> 4));
    out[5] = "0123456789abcdef"[byte & 15];
    return out + 6;
}

/* Writes text as the inside of a JSON string, and returns the end. Needs JSON_ESCAPE_GROWTH times the room. */
ALWAYS_INLINE char *json_escape(char *out, struct slice text)
{
    for (;;) {
        const chunk c = chunk_load(text.ptr);
        const uint64_t special = json_special_bytes(c) & mask_first(text.len);

        chunk_store(out, c);
        if (LIKELY(!special)) {
            if (LIKELY(text.len <= CHUNK))
                return out + text.len;
            out += CHUNK;
            text = slice_from(text, CHUNK);
        } else {
            const size_t plain = mask_lowest(special);

            out = json_put_escape(out + plain, text.ptr[plain]);
            text = slice_from(text, plain + 1);
        }
    }
}

static inline char *put_utf8(char *out, unsigned point)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    const unsigned extra = (unsigned)(point >= 0x80) + (unsigned)(point >= 0x800) + (unsigned)(point >= 0x10000);

    for (unsigned i = extra; i > 0; i--, point >>= 6)
        out[i] = (char)(0x80 | (point & 0x3f));
    out[0] = (char)(leads[extra] | point);
    return out + extra + 1;
}

/* Writes the character of the checked escape that `text` starts with, and steps over it. Returns NULL for half of a
 * surrogate pair, which no UTF-8 can hold. */
ALWAYS_INLINE char *json_put_unescaped(char *out, struct slice *text)
{
    const char *p = text->ptr;

    if (LIKELY(p[1] != 'u')) {
        *out = json_short_escape(p[1]);
        *text = slice_from(*text, 2);
        return out + 1;
    }

    const unsigned unit = (unsigned)json_hex4(p + 2);
    *text = slice_from(*text, 6);
    if ((unit & 0xf800) != 0xd800)
        return put_utf8(out, unit);

    const unsigned low = text->len >= 6 && p[6] == '\\' && p[7] == 'u' ? (unsigned)json_hex4(p + 8) : 0;
    if (unit >= 0xdc00 || (low & 0xfc00) != 0xdc00)
        return NULL;
    *text = slice_from(*text, 6);
    return put_utf8(out, 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff)));
}

/* The reverse of json_escape(), for the inside of a string that has been checked. Never grows. */
ALWAYS_INLINE char *json_unescape(char *out, struct slice text)
{
    while (out) {
        const chunk c = chunk_load(text.ptr);
        const uint64_t backslashes = mask_equal(c, '\\') & mask_first(text.len);
        const size_t plain = backslashes ? mask_lowest(backslashes) : MIN(text.len, CHUNK);

        chunk_store(out, c);
        out += plain;
        text = slice_from(text, plain);
        if (backslashes)
            out = json_put_unescaped(out, &text);
        else if (text.len == 0)
            break;
    }
    return out;
}
