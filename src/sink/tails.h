/* A tail is the bytes of an open file that are too few to be worth compressing or writing yet.
 *
 * Tails lie in small pages from one pool. At a commit, or when the pool is over its budget, they move to the spill: one
 * staged file, appended to, in which each chunk points to its tail's chunk before. So neither makes a short piece. */
#pragma once

#include "base/arena.h"
#include "base/pack.h"
#include "store/stage.h"

#define TAIL_PAGE_SIZE 1016

struct tail_page {
    struct tail_page *next;
    char bytes[TAIL_PAGE_SIZE];
};

struct tail {
    struct tail_page *first;
    struct tail_page *last;
    uint32_t in_memory;
    uint32_t spilled;   /* These come before those in memory. */
    uint64_t chunk_end; /* Of its last chunk in the spill. */
};

struct spill {
    uint64_t number; /* In the stage, or 0 for none. */
    uint64_t length;
    uint64_t live;
};

struct tails {
    struct stage *stage;
    struct spill spill;
    struct buf unwritten; /* The end of the spill. */
    struct tail_page *free_pages;
    size_t pages_used;
    struct arena pages;
};

static inline size_t tail_length(const struct tail *tail)
{
    return (size_t)tail->in_memory + tail->spilled;
}

/* For a tail that is all in the spill. */
static inline void tail_pack(const struct tail *tail, struct buf *out)
{
    pack_number(out, tail->spilled);
    pack_number(out, tail->chunk_end);
}

static inline struct tail tail_unpack(struct unpacker *u)
{
    const uint32_t spilled = (uint32_t)unpack_number(u);

    return (struct tail){.spilled = spilled, .chunk_end = unpack_number(u)};
}

static inline size_t tails_memory(const struct tails *tails)
{
    return tails->pages_used * sizeof(struct tail_page);
}

/* Returns false when memory has run out. */
bool tail_append(struct tails *tails, struct tail *tail, struct slice bytes);
/* Appends all of the tail to `out`, and leaves it empty. Its chunks are in `from`, which has been flushed. */
int tail_take(struct tails *tails, struct spill *from, struct tail *tail, struct buf *out, struct error *err);
/* Moves what is in memory to the spill, which must have a number. */
int tail_spill(struct tails *tails, struct tail *tail, struct error *err);
int tails_flush(struct tails *tails, struct error *err);
void tails_done(struct tails *tails);
