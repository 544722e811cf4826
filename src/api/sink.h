/* The inside of a sink of the library.
 *
 *   sink.c         opening and closing it, and the calls that write
 *   sink_groups.c  groups, which hold their frames back until they close
 *   checkpoints.c  frames that are held back on disk until their checkpoint is retired
 *   record.simd.c  typed records, as JSON
 *
 * All that is written becomes frames (source/intake.h). Locks are taken in the order: a group, its parent, the sink's
 * own, `tree_lock`. */
#pragma once

#include "api/handles.h"
#include "base/simd.h"
#include "source/intake.h"

/* The sink, or a group in it. */
struct tailrace_sink {
    struct sink_root *root;
    pthread_mutex_t *lock;
    struct frames *frames;
    size_t full_at; /* The frames then go on their way. */
    unsigned kinds; /* A bit for each of FRAME_BYTES and FRAME_RECORDS that it takes. */
    struct buf scratch;
    struct sink_group *first_child;
};

struct checkpoints {
    struct frames frames;
    struct buf held; /* uint64_t, rising: the ids that are durable and not retired. */
    uint64_t landed;
    bool has_landed_more; /* Records after `landed` were published, by a close. */
    bool has_records;     /* Since the last checkpoint. */
    uint64_t resets;      /* Since the last checkpoint. */
    int open_fd;          /* What came after the last checkpoint. */
    uint64_t open_len;
};

struct sink_root {
    tailrace_sink sink;
    tailrace_pipeline *pipeline;
    const struct settings *settings;
    struct intake intake;
    pthread_t thread;
    tailrace_status outcome; /* Of the run, once the intake is over. */
    atomic_bool has_failed;  /* On the writers' side. The reason has been given. */
    bool has_uncommitted;
    const struct record_writer *writer;
    struct buf position;
    bool uses_checkpoints;
    struct checkpoints checkpoints;

    pthread_mutex_t tree_lock; /* For the links between groups, and for the three below. */
    int overflow_fd;           /* One nameless file for the frames of all large groups. */
    uint64_t overflow_len;
    size_t group_count;
};

static inline bool sink_is_root(const tailrace_sink *sink)
{
    return sink == &sink->root->sink;
}

/* Gives the reason for a call that changes nothing. Returns TAILRACE_USAGE. */
tailrace_status sink_refuse(struct sink_root *root, const char *format, ...) PRINTF(2);
/* Ends the run, without a commit. Returns TAILRACE_FAILED. */
tailrace_status sink_fail(struct sink_root *root, const struct error *err);
/* Why the run is over. */
tailrace_status sink_outcome(struct sink_root *root);
/* The kinds of frame that a new sink or group takes. */
unsigned sink_first_kinds(const struct sink_root *root);
/* These two need the lock. One sends the frames on their way if they are full, and one commits at once. */
tailrace_status sink_after_adding(tailrace_sink *sink);
tailrace_status sink_commit_at(struct sink_root *root, struct slice position);

/* Needs the lock. Moves the group's frames out of memory. */
tailrace_status group_overflow(tailrace_sink *group);
tailrace_status group_close(tailrace_sink *group);
void group_abandon(tailrace_sink *group);
/* Frees the groups that are open in a sink, and says what is dropped. */
void groups_abandon_within(tailrace_sink *sink);

/* All but the first two need the sink's lock. */
tailrace_status checkpoints_open(struct sink_root *root);
void checkpoints_done(struct checkpoints *c);
/* Moves the frames out of memory. */
tailrace_status checkpoints_overflow(struct sink_root *root);
/* Sends on all that is held back, and leaves the last position in the root's. */
tailrace_status checkpoints_release_all(struct sink_root *root);

struct record_writer {
    /* Appends a line of JSON. Returns NULL, or what is wrong with the field that it sets *ret_bad to. */
    const char *(*add)(const tailrace_field *fields, size_t count, bool with_hints, struct buf *scratch,
                       struct buf *out, size_t *ret_bad);
};

SIMD_DECLARE(struct record_writer, record_writer);
