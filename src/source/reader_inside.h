/* The inside of a reader.
 *
 *   reader.c         the unread bytes, the position and its proof
 *   reader_begin.c   what comes before the first record
 *   reader_blocks.c  cutting the rest into blocks
 *   reader_part.c    places inside a block */
#pragma once

#include "source/reader.h"

/* What a decoder may see of an input before it must decide how to read it. */
#define BEGINNING_SIZE (64 * KIB)

static inline struct slice unread(const struct reader *r)
{
    return slice_from(buf_slice(&r->pending), r->start);
}

/* Returns 1 if at least `wanted` bytes are unread, and 0 if there are no more for now. */
int reader_fill(struct reader *r, size_t wanted, struct error *err);
/* Moves the position over unread bytes, but for its line count. */
void reader_pass(struct reader *r, size_t len);
void reader_jump(struct reader *r, uint64_t offset);
/* Passes over what comes before the first record. Returns 1 when that is done, and 0 if more must come first. */
int reader_begin(struct reader *r, struct error *err);
