/* What a transaction lists for publishing: a whole file, or a step of one that grows in place. */
#pragma once

#include "sink/published.h"

/* The numbers are stored. */
enum sealed_step {
    SEALED_WHOLE,
    SEALED_START, /* The first bytes of a file that grows. */
    SEALED_MORE,
    SEALED_CLOSE /* It has no staged file, and describes all of the target. */
};

struct sealed_part {
    struct published_file file; /* First, so that published_compare() sorts these too. */
    enum sealed_step step;
    uint64_t proof; /* See stage_proof(). */
    struct target target;

    /* The publisher sets the rest. */
    const char *wanted; /* Its name without a number. */
    bool needs_name;    /* It is not tried under any name that the ledger does not hold. */
    bool replaces;      /* No other file of this run has the name. */
    bool is_inherited;  /* From an earlier process. */
    bool is_shown;      /* Its staged file is gone, or has been copied. */
    bool is_done;       /* And that is durable. */
    bool is_lost;       /* It closes a file that has been taken away. */
};

/* Borrows the part's name. */
struct sealed_part sealed_part_of(const struct part *part, enum sealed_step step);
void sealed_part_put(const struct sealed_part *part, struct transaction *t);
/* Its texts go into the arena. */
struct sealed_part sealed_part_unpack(struct unpacker *u, struct arena *texts);

static inline bool sealed_part_ends_file(const struct sealed_part *part)
{
    return part->step == SEALED_WHOLE || (part->step == SEALED_CLOSE && !part->is_lost);
}
