#include "base/arena.h"

#define CHUNK_SIZE (32 * KIB)

struct arena_chunk {
    struct arena_chunk *older;
    size_t size;
    char bytes[];
};

void *arena_alloc_slow(struct arena *a, size_t size)
{
    const size_t chunk_size = MAX(size, CHUNK_SIZE);
    struct arena_chunk *chunk = malloc(sizeof(*chunk) + chunk_size + BUF_SLACK);

    if (!chunk) {
        a->failed = true;
        return NULL;
    }
    chunk->older = a->newest;
    chunk->size = chunk_size;
    a->newest = chunk;
    a->next = chunk->bytes + size;
    a->room = chunk_size - size;
    a->used += size;
    return chunk->bytes;
}

struct slice arena_copy(struct arena *a, struct slice s)
{
    static const char nothing[BUF_SLACK];
    char *copy = arena_alloc(a, s.len);

    if (!copy)
        return (struct slice){nothing, 0};
    if (s.len > 0)
        memcpy(copy, s.ptr, s.len);
    copy[s.len] = '\0';
    return (struct slice){copy, s.len};
}

void arena_reset(struct arena *a)
{
    while (a->newest && (a->newest->older || a->newest->size > CHUNK_SIZE)) {
        struct arena_chunk *chunk = a->newest;

        a->newest = chunk->older;
        free(chunk);
    }
    a->next = a->newest ? a->newest->bytes : NULL;
    a->room = a->newest ? a->newest->size : 0;
    a->used = 0;
}

void arena_done(struct arena *a)
{
    arena_reset(a);
    free(a->newest);
    *a = (struct arena){0};
}
