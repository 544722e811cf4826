/* A shape is the plan in force for some records. For a table it is also the columns and types learnt so far,
 * which only ever widen. A pipeline has one, or one for each input if each has its own table.
 *
 * Any thread may call these. */
#pragma once

#include <pthread.h>

#include "engine/job.h"
#include "record/table.h"

struct shape {
    uint64_t group;
    bool sampled; /* In this process. It belongs to the feed. */
    bool dirty;
    bool to_save;
    struct shape *next_to_save;
    struct shape *next_detached;
    uint64_t revision; /* Rises whenever the plan changes. */
    struct plan *plan;
    struct plan *reported; /* The last whose types the user was told about. */
    struct guesses guesses;
    struct buf names; /* struct slice */
    size_t name_bytes;
    struct map known;
    struct arena arena;
};

struct shapes {
    const struct job *job;
    pthread_mutex_t lock;
    struct map by_group;
    struct shape *detached; /* Their inputs have been read to the end, which has not landed yet. */
    struct shape *to_save;
    struct buf ended; /* uint64_t: groups whose entries are to go. */
};

/* How much more may be looked at. */
struct sample {
    size_t records;
    size_t bytes;
    bool is_first_look; /* Otherwise a late record is being fitted in. */
};

void shapes_init(struct shapes *shapes, const struct job *job);
int shapes_load(struct shapes *shapes, struct ledger *ledger, struct error *err);
void shapes_save(struct shapes *shapes, struct transaction *t);
/* These two carry the pipeline's one shape to another pipeline with the same settings. */
void shapes_export(struct shapes *shapes, struct buf *out);
int shapes_import(struct shapes *shapes, struct slice packed, struct error *err);
/* Call when a block of the shape has been read, and when it has landed. An input's own shape ends with its input. */
void shapes_note_read(struct shapes *shapes, struct shape *shape, enum mark mark);
void shapes_note_landed(struct shapes *shapes, struct shape *shape, enum mark mark);
void shapes_done(struct shapes *shapes);

/* These two return NULL when memory has run out. The caller releases the plan. */
struct shape *shape_for(struct shapes *shapes, const struct input *input);
struct plan *shape_plan(struct shapes *shapes, struct shape *shape);
size_t shape_width(struct shapes *shapes, const struct shape *shape);
uint64_t shape_revision(struct shapes *shapes, const struct shape *shape);

/* Adds the keys of the records at the start of `data` as columns, but none of a record that would pass the limits.
 * For a typed format it widens the types too. */
int shape_learn(struct shapes *shapes, struct shape *shape, const struct input *input, struct slice data,
                uint32_t context, struct sample *sample, struct error *err);
