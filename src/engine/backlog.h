/* What waits on the local disk for a remote store. For a folder all of this does nothing.
 *
 * While the store is away, commits go on and leave their sealed parts listed. Once the stage has reached its cap, the
 * next commit waits for the store, and the input waits for that commit. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"

struct attempt;

struct backlog {
    /* These belong to whoever holds the sink. */
    size_t blocks_until_measure;
    bool said_too_small;

    /* These belong to the commit. */
    bool must_publish;
    int64_t away_since_ms; /* Or 0. */
    int64_t retry_at_ms;
    int64_t pause_ms;
    bool said_full;

    atomic_uint_fast64_t listed_bytes; /* Handed to commits, and not yet published. */
    atomic_uint_fast64_t listed_parts;
    atomic_bool is_behind; /* It takes another commit to publish them. */
};

/* Opens the store. A finite run fails at once if that is away. */
int backlog_open_store(struct attempt *a, struct error *err);
/* Call after each block. Returns 1 if the stage is full, so that it must commit before it reads on. */
int backlog_check_room(struct attempt *a, unsigned thread, struct error *err);
/* Call before the sink is saved. `may_wait` means that a later commit can do the publishing. */
void backlog_note_commit(struct attempt *a, bool may_wait);
/* As publisher_publish(), but returns 1 if it has left that to a later commit. */
int backlog_publish(struct attempt *a, uint64_t *count, struct error *err);
