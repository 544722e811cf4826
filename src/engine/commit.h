/* The commit:
 *
 *   gather -> sync -> one ledger transaction -> witness -> publish -> delete what is no longer needed
 *
 * C1. One transaction holds each source's position, each open part's length, the sealed parts, and the next {id}.
 * C2. Every byte and folder entry that it names is durable before it, the input up to each position included.
 * C3. A part is published only after a transaction lists it as sealed.
 * C4. Recovery cuts staged files back to their committed lengths and rewinds the sources. It never needs a replay to
 *     come out the same.
 * C5. A failed step is never retried. The attempt ends, and the next begins with recovery.
 *
 * Gathering needs the sink. The rest only waits for the disk, and runs beside the next blocks, one commit at a time. */
#pragma once

#include <pthread.h>

#include "base/sync_set.h"
#include "engine/run.h"
#include "ledger/ledger.h"

struct commit {
    struct attempt *attempt;
    struct transaction transaction;
    struct sync_set unsynced;
    struct buf retired;
    uint64_t number;
    uint64_t written;
    uint64_t rejected;
    uint64_t paced_records;
    uint64_t dropped;
    uint64_t dropped_before; /* As of the last commit that was made. */
    int64_t began_ms;
    unsigned saved_phase;

    pthread_t thread;
    bool in_background;
    atomic_bool finished;
    int result;
    struct error error;
};

void commit_init(struct commit *c, struct attempt *attempt);
/* Waits for a commit that is under way, however it ends. */
void commit_settle(struct commit *c);
void commit_done(struct commit *c);

/* Returns 1 while a commit is under way, and otherwise how the last one ended. */
int commit_poll(struct commit *c, struct error *err);
/* Both wait for the commit before, and do nothing if nothing has changed. */
int commit_begin(struct commit *c, unsigned thread, struct error *err);
int commit_now(struct commit *c, unsigned thread, struct error *err);
/* The first of an attempt. It is commit_now(), but endless input need not wait for a store that is away. */
int commit_recovered(struct commit *c, struct error *err);
/* After the last commit of a run: records that the run is over. */
int commit_end_of_run(struct commit *c, struct error *err);
