/* What the public API's files share. */
#pragma once

#include <pthread.h>

#include "engine/run.h"
#include "tailrace.h"

struct tailrace_config {
    struct settings settings;
    struct buf answer;
    struct error error;
};

struct tailrace_pipeline {
    const tailrace_config *config;
    struct control control;
    pthread_mutex_t notice_lock;
    tailrace_notice_handler *handler;
    void *context;
    tailrace_file_handler *file_handler;
    void *file_context;
    struct error error;         /* Of the run. */
    char refusal[MESSAGE_MAX];  /* Of a call to its sink. */
    const char *_Atomic reason; /* One of those. */
    atomic_bool has_sink;       /* Or a source. */
    atomic_bool has_source;
    struct open_bundle *bundle; /* If its sink is one. */
};

/* Runs it, whether or not its input is a sink. */
tailrace_status pipeline_run(tailrace_pipeline *pipeline);
/* Call once a sink has been freed. Returns its status, unless it was a bundle that cannot be closed. */
tailrace_status pipeline_end_bundle(tailrace_pipeline *pipeline, tailrace_status status, bool closed);
/* Takes an enum outcome or an error, at the end of a run. */
tailrace_status pipeline_conclude(tailrace_pipeline *pipeline, int result);

static inline tailrace_status status_of_result(int result, const struct error *err)
{
    if (result >= 0)
        return TAILRACE_OK;
    return err->usage ? TAILRACE_USAGE : TAILRACE_FAILED;
}
