#include <pthread.h>
#include <sys/eventfd.h>

#include "api/handles.h"
#include "base/checksum.h"
#include "base/fs.h"
#include "engine/run.h"

static void deliver_notice(void *context, const char *notice)
{
    tailrace_pipeline *pipeline = context;

    pthread_mutex_lock(&pipeline->notice_lock);
    if (pipeline->handler)
        pipeline->handler(pipeline->context, notice);
    pthread_mutex_unlock(&pipeline->notice_lock);
}

static void deliver_file(void *context, const struct published_file *file, const char *path)
{
    tailrace_pipeline *pipeline = context;
    char checksum[CHECKSUM_TEXT_MAX];

    published_spell_checksum(file, checksum);
    pthread_mutex_lock(&pipeline->notice_lock);
    pipeline->file_handler(pipeline->file_context, &(tailrace_file){path, checksum, file->records, file->at.size});
    pthread_mutex_unlock(&pipeline->notice_lock);
}

tailrace_pipeline *tailrace_pipeline_new(const tailrace_config *config)
{
    tailrace_pipeline *pipeline = calloc(1, sizeof(*pipeline));

    if (!pipeline)
        return NULL;
    pipeline->config = config;
    pipeline->reason = pipeline->error.message;
    pipeline->control.reporter = (struct reporter){deliver_notice, pipeline};
    pipeline->control.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pthread_mutex_init(&pipeline->notice_lock, NULL);
    meter_init(&pipeline->control.meter);
    if (pipeline->control.wake_fd >= 0)
        return pipeline;
    tailrace_pipeline_free(pipeline);
    return NULL;
}

void tailrace_pipeline_free(tailrace_pipeline *pipeline)
{
    if (!pipeline)
        return;
    fs_close(&pipeline->control.wake_fd);
    meter_done(&pipeline->control.meter);
    pthread_mutex_destroy(&pipeline->notice_lock);
    free(pipeline);
}

void tailrace_pipeline_on_notice(tailrace_pipeline *pipeline, tailrace_notice_handler *handler, void *context)
{
    pipeline->handler = handler;
    pipeline->context = context;
}

void tailrace_pipeline_on_file(tailrace_pipeline *pipeline, tailrace_file_handler *handler, void *context)
{
    pipeline->file_handler = handler;
    pipeline->file_context = context;
    pipeline->control.listener = (struct file_listener){handler ? deliver_file : NULL, pipeline};
}

void tailrace_pipeline_on_ready(tailrace_pipeline *pipeline, tailrace_ready_handler *handler, void *context)
{
    pipeline->control.on_ready = handler;
    pipeline->control.ready_context = context;
}

tailrace_status pipeline_run(tailrace_pipeline *pipeline)
{
    struct control *control = &pipeline->control;

    control->written = control->rejected = control->published = 0;
    control->opened = control->write_errors = control->dropped = 0;
    meter_reset(&control->meter);
    return pipeline_conclude(pipeline, run_pipeline(&pipeline->config->settings, control, &pipeline->error));
}

tailrace_status pipeline_conclude(tailrace_pipeline *pipeline, int result)
{
    struct control *control = &pipeline->control;
    struct error *err = &pipeline->error;

    control->stop = false;
    if (result == OUTCOME_REJECTED_SOME) {
        error_format(err, 0, false,
                     control->dropped > 0 && !control->intake ? "some records were dropped"
                                                              : "some records were rejected");
        return TAILRACE_REJECTED;
    }
    if (result == OUTCOME_INTERRUPTED) {
        error_format(err, 0, false, "interrupted; run the same command again to carry on");
        return TAILRACE_INTERRUPTED;
    }
    if (result == OUTCOME_DONE)
        err->message[0] = '\0';
    return status_of_result(result, err);
}

tailrace_status tailrace_pipeline_run(tailrace_pipeline *pipeline)
{
    pipeline->reason =
        pipeline->has_sink ? "this pipeline has an open sink; close that first" : pipeline->error.message;
    return pipeline->has_sink ? TAILRACE_USAGE : pipeline_run(pipeline);
}

const char *tailrace_pipeline_error(const tailrace_pipeline *pipeline)
{
    return pipeline->reason;
}

void tailrace_pipeline_stop(tailrace_pipeline *pipeline)
{
    if (pipeline->has_sink && !pipeline->has_source)
        return;
    pipeline->control.stop = true;
    control_wake(&pipeline->control);
}

void tailrace_pipeline_roll(tailrace_pipeline *pipeline)
{
    pipeline->control.roll = true;
    control_wake(&pipeline->control);
}

uint64_t tailrace_pipeline_count(const tailrace_pipeline *pipeline, tailrace_counter counter)
{
    switch (counter) {
    case TAILRACE_RECORDS_WRITTEN:
        return pipeline->control.written;
    case TAILRACE_RECORDS_REJECTED:
        return pipeline->control.rejected;
    case TAILRACE_RECORDS_READ:
        return pipeline->control.meter.records_read;
    case TAILRACE_BYTES_READ:
        return pipeline->control.meter.bytes_read;
    case TAILRACE_BYTES_UNREAD:
        return meter_lag((struct meter *)&pipeline->control.meter).unread;
    case TAILRACE_FILES_PUBLISHED:
        return pipeline->control.published;
    case TAILRACE_FILES_OPENED:
        return pipeline->control.opened;
    case TAILRACE_WRITE_ERRORS:
        return pipeline->control.write_errors;
    case TAILRACE_RECORDS_DROPPED:
        return pipeline->control.dropped;
    default:
        return 0;
    }
}
