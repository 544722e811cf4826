/* How a run is going, for progress and metrics. The run notes it once for each block and each commit, and any thread
 * may read it. What is unread is worked out only when someone asks.
 *
 *   meter_init -> (meter_attach -> meter_note_* -> meter_attach(NULL))* -> meter_done */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "source/report.h"

struct block;
struct source;

struct throughput {
    uint64_t records_read;
    uint64_t bytes_read;
    uint64_t bytes_written;
    uint64_t bytes_rejected;
};

struct meter {
    /* What has landed, committed or not. After a setback they stand still until the run has caught up. */
    atomic_uint_fast64_t records_read;
    atomic_uint_fast64_t bytes_read;    /* As they are stored. */
    atomic_uint_fast64_t bytes_written; /* Before compression. */
    atomic_uint_fast64_t bytes_rejected;
    struct throughput landed;
    struct throughput gathered;
    struct throughput committed; /* A new attempt goes on from here. */

    atomic_uint_fast64_t commits;
    atomic_uint_fast64_t commit_ms;
    _Atomic int64_t committing_since; /* A steady time, or NEVER. */
    atomic_bool is_paused;
    atomic_bool is_behind;

    /* The wall times of the oldest records that are not published, or NEVER. */
    _Atomic int64_t oldest_gathered;
    _Atomic int64_t oldest_since; /* Of those that have landed since the last commit was gathered. */
    int64_t oldest_staying;       /* Of those that this commit leaves unpublished. */

    pthread_mutex_t lock; /* For the rest. */
    struct source *source;
    struct lag left; /* By earlier sources. */
};

void meter_init(struct meter *m);
void meter_done(struct meter *m);
/* For another run. */
void meter_reset(struct meter *m);

/* The source must have resumed, and must stay open until the next call. */
void meter_attach(struct meter *m, struct source *source);
void meter_note_output(struct meter *m, size_t written_bytes, size_t rejected_bytes);
void meter_note_landed(struct meter *m, const struct block *block);
/* `oldest_staying` is from sink_oldest_hidden(). */
void meter_note_gathered(struct meter *m, int64_t oldest_staying);
void meter_note_durable(struct meter *m);
/* `is_behind` means that its files wait for a store that is away. */
void meter_note_committed(struct meter *m, int64_t took_ms, bool is_behind);

struct lag meter_lag(struct meter *m);
int64_t meter_unpublished_ms(const struct meter *m);
/* Why records are not landing, or NULL. */
const char *meter_trouble(const struct meter *m);
