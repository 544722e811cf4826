/* The feed stands between the source and the workers. It holds a table's first blocks back until their keys are known,
 * and it keeps to the pace. One thread uses it at a time. */
#pragma once

#include "engine/pace.h"
#include "engine/shapes.h"

struct load {
    struct block block;
    struct shape *shape;
};

struct feed {
    const struct job *job;
    struct source *source;
    struct shapes *shapes;
    struct pace *pace;

    struct held_load *first_held;
    struct held_load *last_held;
    struct load incoming;
    bool has_incoming;
    struct shape *sampling;
    struct sample sample;
    size_t held_bytes;
    int64_t sample_until;

    /* After SOURCE_IDLE: what to wait for. */
    int wait_fd;
    int64_t wake_at;
};

void feed_init(struct feed *feed, const struct job *job, struct source *source, struct shapes *shapes,
               struct pace *pace);
/* Returns an enum source_result. */
int feed_next(struct feed *feed, size_t block_size, struct load *load, struct error *err);
void feed_done(struct feed *feed);

/* Reads all of the input from a source of its own, only to learn every key. */
int feed_survey(const struct job *job, struct shapes *shapes, const atomic_bool *stop, struct error *err);
