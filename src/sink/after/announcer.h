/* Writes a JSON line for each file. In a regular file each line is written once, since its end shows how far an earlier
 * process came. Elsewhere a line may be repeated after a kill.
 *
 *   announcer_init -> (announcer_add* -> announcer_flush)* -> announcer_done */
#pragma once

#include <stdatomic.h>

#include "sink/after/plan.h"
#include "sink/published.h"

/* The most lines between two commits. */
#define ANNOUNCED_MAX 512

struct announcer {
    const struct after_plan *plan;
    int stream_fd; /* A FIFO stays open, so that its reader sees no end. */
    bool is_caught_up;
    struct buf lines;
};

void announcer_init(struct announcer *a, const struct after_plan *plan);
void announcer_done(struct announcer *a);
void announcer_add(struct announcer *a, const struct published_file *file);
/* Durable when it returns. It waits for a slow reader until `stop` is set. */
int announcer_flush(struct announcer *a, const atomic_bool *stop, struct error *err);
/* Call if lines that were flushed are going to be added again. */
static inline void announcer_go_back(struct announcer *a)
{
    a->is_caught_up = false;
    a->lines.len = 0;
}
