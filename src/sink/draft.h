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
    uint64_t expected;  /* About how many bytes those will be in the file. */
    struct tail footer; /* The entry of each row group. */
    uint64_t group_count;
};

static inline void draft_pack(const struct draft *b, struct buf *out)
{
    pack_number(out, b->layout_id);
    if (b->layout_id == 0)
        return;
    tail_pack(&b->stripes, out);
    pack_number(out, b->stripe_rows);
    pack_number(out, b->expected);
    tail_pack(&b->footer, out);
    pack_number(out, b->group_count);
}

static inline struct draft draft_unpack(struct unpacker *u)
{
    struct draft b = {.layout_id = unpack_number(u)};

    if (b.layout_id == 0)
        return b;
    b.stripes = tail_unpack(u);
    b.stripe_rows = unpack_number(u);
    b.expected = unpack_number(u);
    b.footer = tail_unpack(u);
    b.group_count = unpack_number(u);
    return b;
}
