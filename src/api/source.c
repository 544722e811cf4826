#include "api/handles.h"
#include "engine/dispenser/dispenser.h"

struct tailrace_source {
    tailrace_pipeline *pipeline;
    struct dispenser *dispenser;
};

tailrace_status tailrace_source_open(tailrace_pipeline *pipeline, unsigned share, unsigned shares,
                                     tailrace_source **ret)
{
    struct error *err = &pipeline->error;

    *ret = NULL;
    if (atomic_exchange(&pipeline->has_sink, true)) {
        pipeline->reason = "this pipeline has an open source or sink; make a pipeline for each";
        return TAILRACE_USAGE;
    }
    pipeline->has_source = true;
    pipeline->reason = err->message;
    pipeline->control.written = pipeline->control.rejected = 0;

    tailrace_source *source = calloc(1, sizeof(*source));
    const int r = !source ? error_memory(err)
                          : dispenser_open(&pipeline->config->settings, (struct share){share, shares},
                                           &pipeline->control, &source->dispenser, err);
    if (r < 0) {
        free(source);
        pipeline->has_sink = pipeline->has_source = false;
        return status_of_result(r, err);
    }
    source->pipeline = pipeline;
    *ret = source;
    return TAILRACE_OK;
}

tailrace_next tailrace_source_next(tailrace_source *source, unsigned wait_ms, tailrace_record *ret)
{
    struct dispensed d = {0};
    const int r = dispenser_take(source->dispenser, wait_ms, &d, &source->pipeline->error);

    if (r != TAKEN_RECORD)
        return r < 0 ? TAILRACE_NEXT_FAILED : r == TAKEN_ALL ? TAILRACE_NEXT_END : TAILRACE_NEXT_NONE;
    *ret = (tailrace_record){d.id, d.text.ptr, d.text.len, d.path, d.line, d.offset, d.modified_ms, d.attempt};
    return TAILRACE_NEXT_RECORD;
}

/* Another thread may be writing the error, so its kind is not read from there. */
static tailrace_status status_of_answer(int result)
{
    return result >= 0 ? TAILRACE_OK : result == -EINVAL ? TAILRACE_USAGE : TAILRACE_FAILED;
}

tailrace_status tailrace_source_ack(tailrace_source *source, uint64_t id)
{
    return status_of_answer(dispenser_answer(source->dispenser, id, ANSWER_ACK, &source->pipeline->error));
}

tailrace_status tailrace_source_fail(tailrace_source *source, uint64_t id)
{
    return status_of_answer(dispenser_answer(source->dispenser, id, ANSWER_FAIL, &source->pipeline->error));
}

tailrace_status tailrace_source_reject(tailrace_source *source, uint64_t id, const char *reason)
{
    return status_of_answer(dispenser_reject(source->dispenser, id, reason, &source->pipeline->error));
}

tailrace_status tailrace_source_commit(tailrace_source *source)
{
    return dispenser_commit(source->dispenser, &source->pipeline->error) < 0 ? TAILRACE_FAILED : TAILRACE_OK;
}

tailrace_status tailrace_source_close(tailrace_source *source)
{
    if (!source)
        return TAILRACE_OK;

    tailrace_pipeline *pipeline = source->pipeline;
    const int result = dispenser_close(source->dispenser, &pipeline->error);

    free(source);
    pipeline->has_sink = pipeline->has_source = false;
    pipeline->reason = pipeline->error.message;
    return pipeline_conclude(pipeline, result);
}
