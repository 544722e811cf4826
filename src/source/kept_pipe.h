/* A pipe that stays open from one source to the next, so that its writer never finds it closed. */
#pragma once

#include "base/buf.h"

struct kept_pipe {
    int fd;           /* Or -1. */
    bool has_lines;   /* Each is a record, so whole ones can be left out. Set by the source. */
    struct buf carry; /* Has left the pipe, and comes before what is still in it. */
};

/* While nothing can be stored: takes what is waiting, and drops its whole lines, so that the writer is not held up.
 * Returns their count, or -1 if it is no use to wait for more. */
int64_t kept_pipe_drop_lines(struct kept_pipe *pipe, size_t max_record);
void kept_pipe_done(struct kept_pipe *pipe);
