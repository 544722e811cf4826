/* Numbers the published files, and forgets those that are gone, so that the state grows only with what exists.
 *
 *   history_load -> (history_enter* -> history_save -> [the commit] -> history_patrol)* -> history_done
 *
 * A patrol goes round the entries a few at a time, faster than new ones come. It never causes a commit. */
#pragma once

#include "sink/after/plan.h"
#include "sink/missing_files.h"

struct history {
    uint64_t next_sequence;
    uint64_t cursor;
    uint64_t first_of_process;
    size_t entered; /* Since the last patrol. */
    bool has_patrolled;
    bool changed;
    struct buf forgotten; /* uint64_t */
    struct missing_files missing;
    const struct after_plan *plan;
};

int history_load(struct history *h, struct ledger *ledger, const struct after_plan *plan, struct error *err);
void history_done(struct history *h);

/* Gives the file its sequence and its id. */
void history_enter(struct history *h, struct published_file *file);
/* Call it last, since it adds only to a transaction that has other changes. */
void history_save(struct history *h, struct transaction *t);
/* A file that cannot be examined stays. */
int history_patrol(struct history *h, struct ledger *ledger, struct store *store, bool is_remote, struct error *err);
