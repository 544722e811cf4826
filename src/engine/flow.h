/* The data path:
 *
 *   read a block -> transform -> land -> compress -> write
 *    (in order)     (any core)  (in order) (any core) (in order, while landing)
 *
 * All threads are alike. Each takes whichever step is furthest along, so a block mostly stays in one core's cache. The
 * calling thread works too, and others start only once there is enough input. */
#pragma once

#include "engine/attempt.h"

enum flow_end {
    FLOW_ENDED,       /* The input has ended, or it was a stream and has been stopped. */
    FLOW_INTERRUPTED, /* Stopped at a position. */
    FLOW_TORN,        /* Stopped inside a record. What followed the last commit must be given up. */
};

/* Returns an enum flow_end. No other thread is running afterwards, but for a commit. */
int flow_run(struct attempt *attempt, struct error *err);
