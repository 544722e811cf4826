/* What a Parquet part has that is past its tail, but not yet in its file. A zeroed one belongs to no such part. */
#pragma once

#include "base/pack.h"
#include "sink/tails.h"

struct draft {
    struct shared_layout *layout;
    uint64_t layout_id;
    size_t piece_size;
    struct tail stripes; /* Of the row group that is being filled. */
    uint64_t stripe_rows;
    /* How many bytes those will be in the file: a guess, and what the guess and the truth were when last measured. */
    uint64_t guess;
    uint64_t measured_guess;
    uint64_t measured;
    struct tail footer; /* The entry of each row group. */
    uint64_t group_count;
    uint64_t file_size; /* About what it would be if the file ended now. */
};

/* A piece raises `file_size` by at most this many times its length, so it is known when those in flight cannot fill the
 * file. Where a file rolls then does not depend on how many are in flight. */
#define DRAFT_GROWTH_MAX 2

static inline void draft_pack(const struct draft *b, struct buf *out)
{
    pack_number(out, b->layout_id);
    if (b->layout_id == 0)
        return;
    tail_pack(&b->stripes, out);
    pack_number(out, b->stripe_rows);
    pack_number(out, b->guess);
    pack_number(out, b->measured_guess);
    pack_number(out, b->measured);
    tail_pack(&b->footer, out);
    pack_number(out, b->group_count);
    pack_number(out, b->file_size);
}

static inline struct draft draft_unpack(struct unpacker *u)
{
    struct draft b = {.layout_id = unpack_number(u)};

    if (b.layout_id == 0)
        return b;
    b.stripes = tail_unpack(u);
    b.stripe_rows = unpack_number(u);
    b.guess = unpack_number(u);
    b.measured_guess = unpack_number(u);
    b.measured = unpack_number(u);
    b.footer = tail_unpack(u);
    b.group_count = unpack_number(u);
    b.file_size = unpack_number(u);
    return b;
}
