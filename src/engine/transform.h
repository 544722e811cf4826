/* The parallel step: decode, edit, route and encode the records of one block.
 *
 *   batch_start -> (transform -> [land the result])+, until the batch has no rest
 *
 * A transform stops early when its output has grown large, before a record that needs a new column, and after a marker.
 */
#pragma once

#include "engine/feed.h"
#include "engine/field_watch.h"
#include "record/expand.h"
#include "sink/parcel.h"

#define NOTES_MAX 8

extern const char oversize_problem[];

/* The first reject of one kind in a batch. */
struct reject_note {
    const char *problem;
    uint64_t line;
    size_t reason_start; /* In the batch's `reasons`, terminated. */
};

enum late_key {
    LATE_KEY_WIDENS,
    LATE_KEY_REJECTS,
    LATE_KEY_REJECTS_ONCE
};

struct place {
    uint64_t offset;
    uint64_t line;
    bool is_reject;
};

struct batch {
    struct load load;
    struct slice rest;
    uint32_t context; /* The decoder's, at the start of the rest. */
    struct origin origin;

    struct plan *plan; /* What the result was made by. */
    struct parcel parcel;
    struct buf encoded;
    struct buf header;
    struct buf rejects;
    size_t reject_count;
    struct reject_note notes[NOTES_MAX];
    size_t note_count;
    struct buf reasons;
    struct buf frame;
    struct buf places; /* With `notes_places`: a struct place for each record, good or bad. */
    bool notes_places;
    bool is_refused;     /* All of its input is rejected. */
    bool needs_column;   /* The first record of the rest does. */
    bool has_marker;     /* It follows the parcel. */
    struct slice marker; /* As it is written, if it is. */
};

/* One thread's working space. A zeroed one is valid. */
struct workspace {
    struct rows rows;
    struct expander expander;
    struct converter converter;
    struct buf text;
    struct buf captures;
};

struct transformer {
    const struct job *job;
    struct shapes *shapes;
    struct field_watch *watch;
};

void batch_start(struct batch *batch);
/* Call before its first reject. */
void batch_frame_rejects(struct batch *batch);
/* Frees what one large record has made large. */
void batch_recycle(struct batch *batch);
void batch_done(struct batch *batch);
void workspace_done(struct workspace *w);

int transform(const struct transformer *t, struct workspace *w, struct batch *batch, enum late_key late_key,
              struct error *err);
