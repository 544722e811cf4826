/* Runs a pipeline from its settings to its end.
 *
 * The work is done in attempts. Each begins with recovery from the last commit, so that a failure, a full disk and a
 * kill all take the same way back. */
#pragma once

#include <stdatomic.h>

#include "config/settings.h"
#include "engine/meter.h"
#include "sink/published.h"

/* What another thread, or a signal handler, may use while the run goes on. */
struct control {
    atomic_bool stop;
    atomic_bool roll;
    int wake_fd; /* An eventfd. Write to it after setting a flag. */
    struct reporter reporter;
    struct intake *intake; /* The input, if that is the caller. */
    /* Or NULL. A table begins with the columns that are packed in it, and leaves there those that it ends with. */
    struct buf *columns;
    struct file_listener listener;
    void (*on_ready)(void *context); /* Or NULL. */
    void *ready_context;
    struct meter meter;

    atomic_uint_fast64_t written; /* These three are this process's share, as of the last commit. */
    atomic_uint_fast64_t rejected;
    atomic_uint_fast64_t published;
    atomic_uint_fast64_t opened; /* These three count as things happen. */
    atomic_uint_fast64_t write_errors;
    atomic_uint_fast64_t dropped;
};

void control_wake(const struct control *control);
/* Waits for a wake, for `fd` unless it is -1, or until that steady time. */
void control_wait(const struct control *control, int fd, int64_t until);

enum outcome {
    OUTCOME_DONE,
    OUTCOME_REJECTED_SOME,
    OUTCOME_INTERRUPTED
};

/* Returns an enum outcome. */
int run_pipeline(const struct settings *settings, struct control *control, struct error *err);
