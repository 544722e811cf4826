/* A growing byte buffer. A zeroed one is empty and valid.
 *
 * B1. BUF_SLACK bytes past the capacity may be read and overwritten, so vector code needs no last-bytes case.
 * B2. Running out of memory is sticky: appends do nothing and `failed` stays set. Check it once, before use. */
#pragma once

#include "base/util.h"

#define BUF_SLACK 128

struct buf {
    char *ptr;
    size_t len;
    size_t cap;
    bool failed;
};

#define AUTO_BUF CLEANUP(buf_done) struct buf

void buf_done(struct buf *b);
bool buf_grow(struct buf *b, size_t extra);

/* Returns where the next `extra` bytes go, or NULL. */
static inline char *buf_reserve(struct buf *b, size_t extra)
{
    if (UNLIKELY(b->cap - b->len <= extra) && !buf_grow(b, extra))
        return NULL;
    return b->ptr + b->len;
}

static inline void buf_append(struct buf *b, const void *bytes, size_t len)
{
    char *to = buf_reserve(b, len);

    if (to && len > 0) {
        memcpy(to, bytes, len);
        b->len += len;
    }
}

static inline void buf_add(struct buf *b, struct slice s)
{
    buf_append(b, s.ptr, s.len);
}

static inline void buf_add_text(struct buf *b, const char *text)
{
    buf_add(b, slice_of(text));
}

static inline void buf_add_char(struct buf *b, char c)
{
    buf_append(b, &c, 1);
}

static inline struct slice buf_slice(const struct buf *b)
{
    return (struct slice){b->ptr ? b->ptr : "", b->len};
}

static inline void buf_swap(struct buf *a, struct buf *b)
{
    const struct buf held = *a;

    *a = *b;
    *b = held;
}

/* A buffer also serves as an array of any type. */
#define BUF_ITEMS(b, type) ((type *)(void *)(b)->ptr)
#define BUF_COUNT(b, type) ((b)->len / sizeof(type))
#define BUF_PUSH(b, item) buf_append(b, &(item), sizeof(__typeof__(item)))

/* Visits an array of pointers, which must not grow meanwhile. */
// NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here.
#define FOR_EACH_POINTER(type, each, b) \
    for (type * each, **each##_at = BUF_ITEMS(b, type *); \
         each##_at && (char *)each##_at < (b)->ptr + (b)->len && (each = *each##_at, true); each##_at++)
// NOLINTEND(bugprone-macro-parentheses)

void buf_add_number(struct buf *b, uint64_t number, unsigned min_digits);
void buf_printf(struct buf *b, const char *format, ...) PRINTF(2);
void buf_add_base64(struct buf *b, struct slice bytes);
/* The contents as a C string, which is empty after a failure. */
const char *buf_text(struct buf *b);
void buf_drop_front(struct buf *b, size_t len);
/* Empties the buffer, and frees it if one large record has grown it past `keep` bytes. */
void buf_recycle(struct buf *b, size_t keep);

/* A terminated copy with BUF_SLACK after it, for free(). */
char *slice_copy(struct slice s);
