/* Many small allocations that stay where they are and end together. A zeroed arena is empty and valid.
 * Each allocation is aligned for any type and may be overrun by BUF_SLACK bytes while it is the newest. */
#pragma once

#include "base/buf.h"

struct arena {
    struct arena_chunk *newest;
    char *next;
    size_t room;
    size_t used; /* Since the last reset. */
    bool failed;
};

void *arena_alloc_slow(struct arena *a, size_t size);

static inline void *arena_alloc(struct arena *a, size_t size)
{
    size = (size + 8) & ~(size_t)7;
    if (UNLIKELY(size > a->room))
        return arena_alloc_slow(a, size);

    void *start = a->next;
    a->next += size;
    a->room -= size;
    a->used += size;
    return start;
}

/* A terminated copy. It is empty when memory has run out, and `failed` is then set. */
struct slice arena_copy(struct arena *a, struct slice s);
void arena_reset(struct arena *a);
void arena_done(struct arena *a);
