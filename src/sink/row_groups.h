/* Makes Parquet files of pieces. Each piece becomes a stripe, which waits in its part's draft until there are enough
 * for a row group. A draft spills as any tail does, so neither a commit nor a lack of memory ends a row group.
 *
 *   (row_groups_make_stripe -> row_groups_add)* -> row_groups_end_file */
#pragma once

#include "base/crew.h"
#include "sink/layouts.h"
#include "sink/part.h"

struct row_group_config {
    const struct codec *codec; /* Or NULL. */
    int level;
    size_t memory;
    uint64_t roll_size; /* Or 0. */
    unsigned threads;
    struct crew *crew;
    struct tails *tails;
    /* Appends to the part's file. */
    int (*store)(void *context, struct part *part, struct slice bytes, struct error *err);
    void *context;
};

/* Returns NULL when memory has run out. */
struct row_groups *row_groups_new(const struct row_group_config *config);
/* Accepts NULL. No thread may be running the crew's tasks any more. */
void row_groups_free(struct row_groups *g);

/* Any thread may call this one. Returns false when memory has run out. */
bool row_groups_make_stripe(struct row_groups *g, const struct parquet_layout *layout, struct slice rows,
                            struct buf *out, struct stripe_size *ret, unsigned thread);

int row_groups_add(struct row_groups *g, struct part *part, struct slice stripe, struct stripe_size size,
                   unsigned thread, struct error *err);
int row_groups_end_file(struct row_groups *g, struct part *part, unsigned thread, struct error *err);
/* A row group is written by steps, as more stripes are added. This writes what is left, as a commit needs. */
int row_groups_settle(struct row_groups *g, struct error *err);
