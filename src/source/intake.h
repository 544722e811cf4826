/* The way from a program's threads to the source of its sink: a short queue of parcels of frames.
 *
 *   intake_init -> [start the run] -> intake_await_ready -> (lock -> add frames -> unlock)* -> intake_done
 *
 * Writers add frames to `filling` with `writing` held, and pass it on when it is full. An idle source takes it as it
 * is, so that no record waits for the next. */
#pragma once

#include <pthread.h>

#include "base/buf.h"
#include "base/error.h"

#define FRAMES_FULL (256 * KIB)
#define INTAKE_DEPTH 3

/* The numbers are stored, in checkpoints. */
enum frame_kind {
    FRAME_BYTES,   /* More of the input, in its format. */
    FRAME_RECORDS, /* More of it, as JSON Lines. */
    FRAME_BEGIN,   /* With a name. The frames up to FRAME_END are an input of their own. These nest. */
    FRAME_END,
    FRAME_WINDOW,
    FRAME_ROLL,
    FRAME_NOTE,   /* With a line. */
    FRAME_COMMIT, /* These two come with the caller's position. */
    FRAME_CLOSE,
};

struct frame_head {
    uint32_t kind;
    uint32_t len;
};

/* Whole frames, one after another. A zeroed one is empty and valid. */
struct frames {
    struct buf bytes;
    size_t last; /* Where the last frame's payload begins, or 0 if it cannot grow. */
    enum frame_kind last_kind;
};

void frames_begin(struct frames *frames, enum frame_kind kind);

/* What is appended to `bytes` after this belongs to a frame of that kind, until frames_settle() or another begins. */
static inline void frames_go_on(struct frames *frames, enum frame_kind kind)
{
    if (UNLIKELY(frames->last == 0 || frames->last_kind != kind))
        frames_begin(frames, kind);
}

void frames_settle(struct frames *frames);
void frames_add(struct frames *frames, enum frame_kind kind, struct slice payload);
/* Takes the first frame off settled bytes. Returns false if they do not begin with a whole one. */
bool frames_next(struct slice *bytes, enum frame_kind *ret_kind, struct slice *ret_payload);

/* The numbers are stored. */
enum position_kind {
    POSITION_NONE,
    POSITION_OF_CALLER,
    POSITION_OF_CHECKPOINTS,
};

struct intake {
    enum position_kind position_kind;
    bool groups_make_files; /* These three are set before the source is ready. */
    bool has_hints;         /* See record/hint.h. */
    bool commits_unasked;
    int wake_fd;

    pthread_mutex_t writing;
    struct frames filling; /* These two are guarded by `writing`. */
    bool source_sleeps;

    pthread_mutex_t lock; /* For the rest. */
    pthread_cond_t changed;
    struct buf queue[INTAKE_DEPTH];
    uint64_t pushed;
    uint64_t taken;
    uint64_t commits;
    uint64_t commits_before_stop;
    bool is_ready;
    _Atomic bool is_over;

    /* Set by the source before it is ready. */
    struct buf position;
    int stage_fd; /* Or -1. */
    struct buf stage_path;
};

int intake_init(struct intake *in, enum position_kind position_kind, struct error *err);
void intake_done(struct intake *in);

/* For writers. Those that wait return false once the run is over. All but the first need `writing`. */
bool intake_await_ready(struct intake *in);
/* Swaps settled frames for an empty buffer. */
bool intake_push(struct intake *in, struct buf *bytes);
/* Passes on `filling`, which ends in FRAME_COMMIT, and waits for the commit. */
bool intake_push_commit(struct intake *in);
/* `filling` ends in FRAME_COMMIT, which a stop is to wait for. */
void intake_commit_before_stop(struct intake *in);
void intake_rouse(struct intake *in);

/* Call after adding to `filling`. */
static inline void intake_note_added(struct intake *in)
{
    if (UNLIKELY(in->source_sleeps))
        intake_rouse(in);
}

/* For the source. */
void intake_set_ready(struct intake *in);
/* Swaps an empty buffer for the next frames. If there are none, returns false and sets when to ask again. */
bool intake_take(struct intake *in, struct buf *bytes, int64_t *wake_at);
void intake_note_commit(struct intake *in);
bool intake_may_stop(struct intake *in);
/* For whoever has run the pipeline. */
void intake_end(struct intake *in);
