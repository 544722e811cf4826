#include "api/sink.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/fs.h"
#include "base/thread.h"
#include "format/format.h"

#define POSITION_MAX MIB
#define BOTH_KINDS (1U << FRAME_BYTES | 1U << FRAME_RECORDS)
/* Beside them: the first that is used stays the only one. */
#define FIRST_KIND_ONLY (1U << 31)

static void give_reason(struct sink_root *root, const char *reason)
{
    tailrace_pipeline *pipeline = root->pipeline;

    pthread_mutex_lock(&root->tree_lock);
    if (!root->has_failed) {
        (void)snprintf(pipeline->refusal, sizeof(pipeline->refusal), "%s", reason);
        pipeline->reason = pipeline->refusal;
    }
    pthread_mutex_unlock(&root->tree_lock);
}

tailrace_status sink_refuse(struct sink_root *root, const char *format, ...)
{
    char reason[MESSAGE_MAX];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof(reason), format, arguments);
    va_end(arguments);
    give_reason(root, reason);
    return TAILRACE_USAGE;
}

static void stop_run(struct sink_root *root)
{
    root->pipeline->control.stop = true;
    control_wake(&root->pipeline->control);
}

tailrace_status sink_fail(struct sink_root *root, const struct error *err)
{
    give_reason(root, err->message);
    root->has_failed = true;
    stop_run(root);
    return TAILRACE_FAILED;
}

static tailrace_status fail_for_memory(struct sink_root *root)
{
    struct error err;

    (void)error_memory(&err);
    return sink_fail(root, &err);
}

tailrace_status sink_outcome(struct sink_root *root)
{
    if (root->has_failed)
        return TAILRACE_FAILED;
    root->pipeline->reason = root->pipeline->error.message;
    /* That status would say that the sink goes on. */
    return root->outcome == TAILRACE_USAGE && root->intake.is_ready ? TAILRACE_FAILED : root->outcome;
}

unsigned sink_first_kinds(const struct sink_root *root)
{
    const char *format = root->settings->input_format;

    if (!format)
        return root->settings->pattern ? 1U << FRAME_BYTES : BOTH_KINDS | FIRST_KIND_ONLY;
    return format_by_word(slice_of(format)) == format_by_word(SLICE("jsonl")) && !root->settings->input_encoding
               ? BOTH_KINDS
               : 1U << FRAME_BYTES;
}

static void *run_behind(void *context)
{
    struct sink_root *root = context;

    root->outcome = pipeline_run(root->pipeline);
    intake_end(&root->intake);
    return NULL;
}

static void free_root(struct sink_root *root)
{
    root->pipeline->control.intake = NULL;
    root->pipeline->control.stop = false;
    root->pipeline->has_sink = false;
    checkpoints_done(&root->checkpoints);
    intake_done(&root->intake);
    fs_close(&root->overflow_fd);
    buf_done(&root->sink.scratch);
    buf_done(&root->position);
    free(root);
}

/* Waits for the run, and frees the sink. */
static tailrace_status finish(struct sink_root *root, bool closed)
{
    pthread_join(root->thread, NULL);

    tailrace_pipeline *pipeline = root->pipeline;
    const tailrace_status outcome = sink_outcome(root);
    free_root(root);
    return pipeline_end_bundle(pipeline, outcome, closed);
}

static struct sink_root *new_root(tailrace_pipeline *pipeline)
{
    const struct settings *s = &pipeline->config->settings;
    struct sink_root *root = calloc(1, sizeof(*root));

    if (!root)
        return NULL;
    root->pipeline = pipeline;
    root->settings = s;
    root->writer = SIMD_PICK(struct record_writer, record_writer);
    root->uses_checkpoints = s->checkpoints || s->trace_checkpoints;
    root->overflow_fd = root->checkpoints.open_fd = -1;
    pthread_mutex_init(&root->tree_lock, NULL);
    root->sink = (tailrace_sink){.root = root,
                                 .lock = &root->intake.writing,
                                 .frames = root->uses_checkpoints ? &root->checkpoints.frames : &root->intake.filling,
                                 .full_at = FRAMES_FULL,
                                 .kinds = s->group_level ? 0 : sink_first_kinds(root)};
    return root;
}

static enum position_kind position_kind_of(const struct sink_root *root, bool is_asked_for)
{
    return root->uses_checkpoints ? POSITION_OF_CHECKPOINTS : is_asked_for ? POSITION_OF_CALLER : POSITION_NONE;
}

tailrace_status tailrace_sink_open(tailrace_pipeline *pipeline, tailrace_bytes *ret_position, tailrace_sink **ret)
{
    *ret = NULL;
    if (atomic_exchange(&pipeline->has_sink, true)) {
        pipeline->reason = "this pipeline has an open sink; make another pipeline";
        return TAILRACE_USAGE;
    }

    struct error *err = &pipeline->error;
    struct sink_root *root = new_root(pipeline);
    int r = root ? intake_init(&root->intake, position_kind_of(root, ret_position), err) : error_memory(err);

    pipeline->reason = err->message;
    pipeline->control.intake = root ? &root->intake : NULL;
    pipeline->control.stop = false;
    if (r == 0 && !thread_start(&root->thread, run_behind, root))
        r = error_set(err, -EAGAIN, "cannot start a thread; raise the limit on threads");
    if (r < 0) {
        if (root)
            free_root(root);
        pipeline->has_sink = false;
        return TAILRACE_FAILED;
    }
    if (!intake_await_ready(&root->intake))
        return finish(root, false);

    buf_add(&root->position, buf_slice(&root->intake.position));
    if (root->uses_checkpoints && checkpoints_open(root) != TAILRACE_OK)
        return finish(root, false);
    if (ret_position)
        *ret_position = (tailrace_bytes){buf_slice(&root->intake.position).ptr,
                                         root->uses_checkpoints ? 0 : root->intake.position.len};
    *ret = &root->sink;
    return TAILRACE_OK;
}

static tailrace_status send_on(tailrace_sink *sink)
{
    struct sink_root *root = sink->root;

    frames_settle(sink->frames);
    if (sink->frames->bytes.failed)
        return fail_for_memory(root);
    if (!sink_is_root(sink))
        return group_overflow(sink);
    if (root->uses_checkpoints)
        return checkpoints_overflow(root);
    return intake_push(&root->intake, &sink->frames->bytes) ? TAILRACE_OK : sink_outcome(root);
}

tailrace_status sink_after_adding(tailrace_sink *sink)
{
    struct sink_root *root = sink->root;

    if (UNLIKELY(root->has_failed || root->intake.is_over)) {
        sink->frames->bytes.len = sink->frames->last = 0;
        return sink_outcome(root);
    }
    if (sink_is_root(sink)) {
        root->has_uncommitted = root->checkpoints.has_records = true;
        intake_note_added(&root->intake);
    }
    return UNLIKELY(sink->frames->bytes.len >= sink->full_at || sink->frames->bytes.failed) ? send_on(sink)
                                                                                            : TAILRACE_OK;
}

static tailrace_status refuse_kind(tailrace_sink *sink, enum frame_kind kind)
{
    if (sink->kinds == 0)
        return sink_refuse(sink->root, "this record is in no group of the level %s; write it to one",
                           sink->root->settings->group_level);
    return sink_refuse(sink->root, "this sink or group takes %s; to mix both, set input-format to jsonl",
                       kind == FRAME_BYTES ? "typed records, and not bytes" : "bytes, and not typed records");
}

ALWAYS_INLINE bool takes_kind(tailrace_sink *sink, enum frame_kind kind)
{
    if (UNLIKELY(sink->kinds & FIRST_KIND_ONLY))
        sink->kinds = 1U << kind;
    return sink->kinds & 1U << kind;
}

tailrace_status tailrace_sink_write(tailrace_sink *sink, const void *bytes, size_t len)
{
    pthread_mutex_lock(sink->lock);

    tailrace_status status = takes_kind(sink, FRAME_BYTES) ? TAILRACE_OK : refuse_kind(sink, FRAME_BYTES);
    for (size_t done = 0, step; status == TAILRACE_OK && done < len; done += step) {
        step = MIN(len - done, FRAMES_FULL);
        frames_go_on(sink->frames, FRAME_BYTES);
        buf_append(&sink->frames->bytes, (const char *)bytes + done, step);
        status = sink_after_adding(sink);
    }
    pthread_mutex_unlock(sink->lock);
    return status;
}

static tailrace_status add_record(tailrace_sink *sink, const tailrace_field *fields, size_t count)
{
    struct buf *out = &sink->frames->bytes;
    size_t bad = 0;

    frames_go_on(sink->frames, FRAME_RECORDS);

    const size_t start = out->len;
    const char *problem =
        sink->root->writer->add(fields, count, sink->root->intake.has_hints, &sink->scratch, out, &bad);
    if (LIKELY(!problem))
        return sink_after_adding(sink);
    out->len = start;
    return sink_refuse(sink->root, "field %zu (%s) of the record cannot be taken: %s", bad + 1,
                       fields[bad].name ? fields[bad].name : "", problem);
}

tailrace_status tailrace_sink_put(tailrace_sink *sink, const tailrace_field *fields, size_t count)
{
    pthread_mutex_lock(sink->lock);

    const tailrace_status status =
        takes_kind(sink, FRAME_RECORDS) ? add_record(sink, fields, count) : refuse_kind(sink, FRAME_RECORDS);
    pthread_mutex_unlock(sink->lock);
    return status;
}

tailrace_status tailrace_sink_mark(tailrace_sink *sink)
{
    pthread_mutex_lock(sink->lock);
    frames_add(sink->frames, FRAME_WINDOW, SLICE(""));

    const tailrace_status status = sink_after_adding(sink);
    pthread_mutex_unlock(sink->lock);
    return status;
}

static tailrace_status add_position(struct sink_root *root, enum frame_kind kind)
{
    frames_add(&root->intake.filling, kind, buf_slice(&root->position));
    if (root->position.failed || root->intake.filling.bytes.failed)
        return fail_for_memory(root);
    return root->has_failed ? TAILRACE_FAILED : TAILRACE_OK;
}

tailrace_status sink_commit_at(struct sink_root *root, struct slice position)
{
    AUTO_BUF copy = {0};

    buf_add(&copy, position);
    buf_swap(&copy, &root->position);
    root->has_uncommitted = false;
    if (add_position(root, FRAME_COMMIT) != TAILRACE_OK)
        return TAILRACE_FAILED;
    return intake_push_commit(&root->intake) ? TAILRACE_OK : sink_outcome(root);
}

tailrace_status tailrace_sink_commit(tailrace_sink *sink, const void *position, size_t len)
{
    struct sink_root *root = sink->root;

    if (!sink_is_root(sink))
        return sink_refuse(root, "a group cannot commit; close it, and commit its sink");
    if (root->uses_checkpoints)
        return sink_refuse(root, "this sink commits when a checkpoint is retired; use tailrace_sink_step()");
    if (len > 0 && !root->intake.position_kind)
        return sink_refuse(root, "this sink was opened without a position, so none would hold; open it with one");
    if (len > POSITION_MAX)
        return sink_refuse(root, "the position is longer than the limit of 1M; shorten it");
    pthread_mutex_lock(sink->lock);

    const tailrace_status status = sink_commit_at(root, len > 0 ? (struct slice){position, len} : SLICE(""));
    pthread_mutex_unlock(sink->lock);
    return status;
}

static tailrace_status send_close(struct sink_root *root)
{
    tailrace_status status = root->uses_checkpoints ? checkpoints_release_all(root) : TAILRACE_OK;

    if (root->intake.position_kind == POSITION_OF_CALLER && root->has_uncommitted && !root->intake.is_over)
        status = sink_refuse(
            root, "what was written after the last commit has no position, and is dropped; commit before closing");
    if (status == TAILRACE_OK)
        status = add_position(root, FRAME_CLOSE);
    if (status == TAILRACE_OK)
        (void)intake_push(&root->intake, &root->intake.filling.bytes);
    return status;
}

tailrace_status tailrace_sink_close(tailrace_sink *sink)
{
    struct sink_root *root = sink->root;

    if (!sink_is_root(sink))
        return group_close(sink);
    groups_abandon_within(sink);
    pthread_mutex_lock(sink->lock);

    const tailrace_status status = send_close(root);
    pthread_mutex_unlock(sink->lock);
    if (status == TAILRACE_OK)
        return finish(root, true);
    if (!root->intake.is_over)
        root->has_failed = true;
    stop_run(root);
    (void)finish(root, false);
    return status;
}

/* Otherwise what is kept would depend on when the last commit happened to fall. It does not wait, so that the stop that
 * follows can end a wait for S3. */
static void commit_before_stop(struct sink_root *root)
{
    pthread_mutex_lock(root->sink.lock);
    if (add_position(root, FRAME_COMMIT) == TAILRACE_OK)
        intake_commit_before_stop(&root->intake);
    pthread_mutex_unlock(root->sink.lock);
}

void tailrace_sink_abandon(tailrace_sink *sink)
{
    if (sink && !sink_is_root(sink)) {
        group_abandon(sink);
    } else if (sink) {
        struct sink_root *root = sink->root;

        groups_abandon_within(sink);
        if (root->intake.commits_unasked && !root->pipeline->bundle)
            commit_before_stop(root);
        /* The reason for an earlier call stays. */
        if (root->pipeline->reason == root->pipeline->refusal)
            root->has_failed = true;
        stop_run(root);
        (void)finish(root, false);
    }
}
