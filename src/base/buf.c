#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>

void buf_done(struct buf *b)
{
    free(b->ptr);
    *b = (struct buf){0};
}

bool buf_grow(struct buf *b, size_t extra)
{
    const size_t cap = MAX(b->len + extra + 1, b->cap + b->cap / 2 + 64);
    char *ptr = b->failed || extra > SIZE_MAX / 4 ? NULL : realloc(b->ptr, cap + BUF_SLACK);

    if (!ptr) {
        b->failed = true;
        return false;
    }
    b->ptr = ptr;
    b->cap = cap;
    return true;
}

void buf_add_number(struct buf *b, uint64_t number, unsigned min_digits)
{
    char digits[20];
    size_t start = sizeof(digits);

    do {
        digits[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    for (size_t width = sizeof(digits) - start; width < min_digits; width++)
        buf_add_char(b, '0');
    buf_append(b, digits + start, sizeof(digits) - start);
}

void buf_printf(struct buf *b, const char *format, ...)
{
    char *text = NULL;
    va_list args;

    va_start(args, format);
    const int len = vasprintf(&text, format, args);
    va_end(args);
    if (len < 0) {
        b->failed = true;
        return;
    }
    buf_append(b, text, (size_t)len);
    free(text);
}

void buf_add_base64(struct buf *b, struct slice bytes)
{
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const unsigned char *in = (const unsigned char *)bytes.ptr;
    char *out = buf_reserve(b, (bytes.len + 2) / 3 * 4);

    if (!out)
        return;
    for (size_t i = 0; i < bytes.len; i += 3, out += 4) {
        const size_t left = bytes.len - i;
        const unsigned bits =
            (unsigned)in[i] << 16 | (left > 1 ? (unsigned)in[i + 1] << 8 : 0) | (left > 2 ? (unsigned)in[i + 2] : 0);

        out[0] = alphabet[bits >> 18];
        out[1] = alphabet[bits >> 12 & 63];
        out[2] = (char)(left > 1 ? alphabet[bits >> 6 & 63] : '=');
        out[3] = (char)(left > 2 ? alphabet[bits & 63] : '=');
    }
    b->len = (size_t)(out - b->ptr);
}

const char *buf_text(struct buf *b)
{
    char *end = buf_reserve(b, 1);

    if (!end || b->failed)
        return "";
    *end = '\0';
    return b->ptr;
}

void buf_drop_front(struct buf *b, size_t len)
{
    if (len == 0)
        return;
    memmove(b->ptr, b->ptr + len, b->len - len);
    b->len -= len;
}

void buf_recycle(struct buf *b, size_t keep)
{
    if (b->cap > keep)
        buf_done(b);
    b->len = 0;
}

char *slice_copy(struct slice s)
{
    char *copy = calloc(1, s.len + 1 + BUF_SLACK);

    if (copy && s.len > 0)
        memcpy(copy, s.ptr, s.len);
    return copy;
}
