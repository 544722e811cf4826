/* The groups that have begun and not ended. Each is known by a key: an input's id where each input has its own files,
 * and otherwise 0. A zeroed table is empty and valid. */
#pragma once

#include "ledger/ledger.h"

struct group {
    uint64_t key;
    uint64_t number; /* {group} */
    uint64_t records;
};

struct groups {
    struct buf open; /* struct group */
    uint64_t next_number;
    uint64_t dealt; /* Records that have gone to shards. */
    bool dirty;
};

/* Begins the group if it has not begun. Returns NULL when memory has run out. */
struct group *groups_enter(struct groups *groups, uint64_t key);
/* A group that had not begun still uses a number. */
void groups_end(struct groups *groups, uint64_t key);
/* Ends those that have begun, but with `keeps_inputs` only group 0. */
void groups_end_all(struct groups *groups, bool keeps_inputs);

int groups_load(struct groups *groups, struct ledger *ledger, struct error *err);
void groups_save(struct groups *groups, struct transaction *t);
void groups_done(struct groups *groups);
