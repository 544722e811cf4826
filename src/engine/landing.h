/* The ordered step: puts each batch into the sink, moves the source's position on, and commits when it is time.
 * One thread does this at a time. */
#pragma once

#include "engine/attempt.h"
#include "engine/transform.h"
#include "sink/rejects.h"

struct landing {
    struct attempt *attempt;
    struct transformer transformer;
    bool in_oversize; /* There is no position, so there can be no commit. */
    struct long_reject oversize;
    uint64_t flawed_input; /* Its trial found a bad record. */
    uint64_t tried_input;
    int64_t committed_at;
    bool uncommitted;
    bool told_lone_marker;
    int64_t commit_at;
};

/* What a worker should do with a record that needs a new column. */
enum late_key landing_late_key(const struct landing *l);

/* Returns -ERESTART if a conversion must start over. */
int landing_land(struct landing *l, struct batch *batch, struct workspace *w, unsigned thread, struct error *err);
/* For when no input is waiting. Lowers *wake_at to the steady time when it must be called again. */
int landing_rest(struct landing *l, unsigned thread, int64_t *wake_at, struct error *err);
