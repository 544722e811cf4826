/* JSON text one byte at a time, to compare the vector code with. */
#pragma once

#include "unit.h"

static inline void naive_json_string(struct slice text, struct buf *out)
{
    static const char bytes[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";

    buf_add_char(out, '"');
    for (size_t i = 0; i < text.len; i++) {
        const char *known = memchr(bytes, text.ptr[i], sizeof(bytes) - 1);

        if (known)
            buf_printf(out, "\\%c", letters[known - bytes]);
        else if ((unsigned char)text.ptr[i] < 0x20)
            buf_printf(out, "\\u%04x", text.ptr[i]);
        else
            buf_add_char(out, text.ptr[i]);
    }
    buf_add_char(out, '"');
}

/* The rest return the end of what they pass, or NULL. The text ends in a newline. */
static inline const char *naive_space(const char *p)
{
    return p + strspn(p, " \t\r");
}

static inline const char *naive_digits(const char *p)
{
    return is_digit(*p) ? p + strspn(p, "0123456789") : NULL;
}

static inline const char *naive_number(const char *p)
{
    p += *p == '-';
    p = *p == '0' ? p + 1 : naive_digits(p);
    if (p && *p == '.')
        p = naive_digits(p + 1);
    if (p && (*p == 'e' || *p == 'E'))
        p = naive_digits(p + 1 + (p[1] == '+' || p[1] == '-'));
    return p;
}

static inline const char *naive_string(const char *p)
{
    if (*p++ != '"')
        return NULL;
    for (; *p != '"'; p++) {
        if ((unsigned char)*p < 0x20)
            return NULL;
        if (*p != '\\')
            continue;
        p++;
        if (*p == 'u' ? strspn(p + 1, "0123456789abcdefABCDEF") < 4 : !*p || !strchr("\"\\/bfnrt", *p))
            return NULL;
    }
    return p + 1;
}

static inline const char *naive_value(const char *p)
{
    static const char *const literals[] = {"true", "false", "null"};
    const char closer = *p == '{' ? '}' : ']';

    for (size_t i = 0; i < COUNT_OF(literals); i++) {
        if (strncmp(p, literals[i], strlen(literals[i])) == 0)
            return p + strlen(literals[i]);
    }
    if (*p != '{' && *p != '[')
        return *p == '"' ? naive_string(p) : naive_number(p);
    if (*naive_space(p + 1) == closer)
        return naive_space(p + 1) + 1;
    do {
        if (closer == '}' && (!(p = naive_string(naive_space(p + 1))) || *(p = naive_space(p)) != ':'))
            return NULL;
        if (!(p = naive_value(naive_space(p + 1))))
            return NULL;
        p = naive_space(p);
    } while (*p == ',');
    return *p == closer ? p + 1 : NULL;
}

static inline void add_random_json_string(uint64_t *seed, struct buf *out)
{
    static const char *const pieces[] = {"a", " ", "\\\"", "\\\\", "\\n", "\\/", "\\u00e9", "\\uD83D\\ude00",
                                         "é", "😀", "}",    ","};

    buf_add_char(out, '"');
    ADD_RANDOM(seed, pieces, 8, out);
    buf_add_char(out, '"');
}

static inline void add_random_json_space(uint64_t *seed, struct buf *out)
{
    static const char *const spaces[] = {"", "", "", "", "", "", " ", "\t\r "};

    buf_add_text(out, PICK(seed, spaces));
}

static inline void add_random_json(uint64_t *seed, unsigned depth, struct buf *out)
{
    static const char *const scalars[] = {"0",    "-1",      "1.50", "12345678", "123456789012345678",
                                          "1e-5", "0.1E+10", "true", "false",    "null"};
    const size_t kind = random_below(seed, depth > 0 ? 6 : 4);

    if (kind < 2) {
        buf_add_text(out, PICK(seed, scalars));
        return;
    }
    if (kind < 4) {
        add_random_json_string(seed, out);
        return;
    }
    buf_add_char(out, kind == 4 ? '[' : '{');
    add_random_json_space(seed, out);
    for (size_t left = random_below(seed, 4); left > 0; left--) {
        if (kind == 5) {
            add_random_json_string(seed, out);
            buf_add_char(out, ':');
        }
        add_random_json_space(seed, out);
        add_random_json(seed, depth - 1, out);
        add_random_json_space(seed, out);
        buf_add_text(out, left > 1 ? "," : "");
    }
    buf_add_char(out, kind == 4 ? ']' : '}');
}
