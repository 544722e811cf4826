#include "api/handles.h"
#include "engine/bundles/bundle.h"
#include "engine/bundles/finalise.h"
#include "record/path_text.h"

_Static_assert(sizeof(tailrace_receipt) == sizeof(struct receipt), "they are the same");

/* While its sink is open, a bundle's settings and handlers take the place of the caller's. */
struct open_bundle {
    struct bundle *bundle;
    tailrace_config config;
    const tailrace_config *callers_config;
    tailrace_file_handler *callers_handler;
    void *callers_context;
    struct reporter callers_reporter;
};

static tailrace_status conclude(tailrace_pipeline *pipeline, int result)
{
    if (result >= 0)
        pipeline->error.message[0] = '\0';
    pipeline->reason = pipeline->error.message;
    return status_of_result(result, &pipeline->error);
}

/* The pipeline's error is its sink's then. */
static tailrace_status refuse_busy(tailrace_pipeline *pipeline)
{
    pipeline->reason = "this pipeline has an open sink; close that, or make another pipeline";
    return TAILRACE_USAGE;
}

static int new_bundle(tailrace_pipeline *pipeline, const char *job, bool empty, struct bundle **ret)
{
    return bundle_new(&pipeline->config->settings, job, empty, &pipeline->control.reporter, ret, &pipeline->error);
}

tailrace_status tailrace_job_validate(tailrace_pipeline *pipeline, const char *job)
{
    struct bundle *sample = NULL;

    if (pipeline->has_sink)
        return refuse_busy(pipeline);

    const int r = new_bundle(pipeline, job, false, &sample);
    bundle_free(sample);
    return conclude(pipeline, r);
}

static void note_file(void *context, const tailrace_file *file)
{
    bundle_note_file(context, file->path, file->checksum, file->records, file->bytes);
}

/* Notices name the folder of rejects, which the user will find in the job's root. */
static void pass_notice(void *context, const char *notice)
{
    const struct open_bundle *open = context;
    const char *root = strstr(notice, open->bundle->root);
    const char *rest = root ? root + strlen(open->bundle->root) : "";

    if (slice_starts_with(slice_of(rest), SLICE(REJECTS_FOLDER)))
        report(&open->callers_reporter, "%.*s%s", (int)(root - notice), notice, rest);
    else
        report(&open->callers_reporter, "%s", notice);
}

tailrace_status pipeline_end_bundle(tailrace_pipeline *pipeline, tailrace_status status, bool closed)
{
    AUTO_FREE struct open_bundle *open = pipeline->bundle;

    if (!open)
        return status;
    closed &= status == TAILRACE_OK || status == TAILRACE_REJECTED;
    if (closed && bundle_close(open->bundle, pipeline->control.rejected, &pipeline->error) < 0) {
        status = conclude(pipeline, error_code(&pipeline->error));
        closed = false;
    }
    if (!closed)
        bundle_discard(open->bundle);
    pipeline->control.published = 0;
    pipeline->control.columns = NULL;
    pipeline->bundle = NULL;
    pipeline->config = open->callers_config;
    pipeline->control.reporter = open->callers_reporter;
    tailrace_pipeline_on_file(pipeline, open->callers_handler, open->callers_context);
    bundle_free(open->bundle);
    return status;
}

static tailrace_status open_bundle(tailrace_pipeline *pipeline, const char *job, const struct slice *columns_if_empty,
                                   char ret_receipt[TOKEN_LEN + 1], tailrace_sink **ret)
{
    struct bundle *bundle = NULL;
    struct open_bundle *open = NULL;
    int r = new_bundle(pipeline, job, columns_if_empty != NULL, &bundle);

    if (r == 0)
        r = bundle_begin(bundle, &pipeline->error);
    if (r == 0 && !(open = malloc(sizeof(*open))))
        r = error_memory(&pipeline->error);
    if (!open) {
        bundle_free(bundle);
        return conclude(pipeline, r);
    }
    *open = (struct open_bundle){bundle,
                                 {.settings = bundle->settings},
                                 pipeline->config,
                                 pipeline->file_handler,
                                 pipeline->file_context,
                                 pipeline->control.reporter};
    memcpy(ret_receipt, bundle->receipt, TOKEN_LEN + 1);
    buf_add(&bundle->inventory.columns, columns_if_empty ? *columns_if_empty : SLICE(""));
    pipeline->control.columns = &bundle->inventory.columns;
    pipeline->bundle = open;
    pipeline->config = &open->config;
    pipeline->control.reporter = (struct reporter){pass_notice, open};
    tailrace_pipeline_on_file(pipeline, note_file, bundle);

    const tailrace_status status = tailrace_sink_open(pipeline, NULL, ret);
    return status == TAILRACE_OK ? status : pipeline_end_bundle(pipeline, status, false);
}

tailrace_status tailrace_bundle_open(tailrace_pipeline *pipeline, const char *job, tailrace_receipt *ret_receipt,
                                     tailrace_sink **ret)
{
    *ret = NULL;
    return pipeline->has_sink ? refuse_busy(pipeline) : open_bundle(pipeline, job, NULL, ret_receipt->text, ret);
}

static tailrace_status open_area(tailrace_pipeline *pipeline, const char *job, struct area *ret)
{
    const tailrace_status status = tailrace_job_validate(pipeline, job);
    struct error *err = &pipeline->error;

    if (status != TAILRACE_OK)
        return status;

    const int r = area_init(ret, &pipeline->config->settings, job, &pipeline->control.reporter, err);
    return conclude(pipeline, r < 0 ? r : area_connect(ret, err));
}

static tailrace_status tell_published(tailrace_pipeline *pipeline, const struct area *area, const struct inventory *m)
{
    struct control *control = &pipeline->control;
    AUTO_BUF path = {0};

    control->written = control->published = 0;
    control->rejected = m->rejected;
    for (size_t i = 0; i < inventory_count(m); i++) {
        const struct bundle_file *file = inventory_file(m, i);

        if (file->is_rejects)
            continue;
        control->written += file->records;
        control->published++;
        path.len = 0;
        buf_printf(&path, "%s%s", area->location.root, file->to.ptr);
        if (!*buf_text(&path))
            return conclude(pipeline, error_memory(&pipeline->error));
        if (pipeline->file_handler)
            pipeline->file_handler(pipeline->file_context,
                                   &(tailrace_file){path.ptr, file->checksum, file->records, file->bytes});
    }
    if (m->rejected == 0)
        return conclude(pipeline, 0);
    report(&control->reporter, "%ju %s rejected, to %s" REJECTS_FOLDER "/", m->rejected,
           m->rejected == 1 ? "record was" : "records were", area->location.root);
    pipeline->reason = "some records were rejected";
    return TAILRACE_REJECTED;
}

tailrace_status tailrace_job_initialise(tailrace_pipeline *pipeline, const char *job, int *ret_finalised)
{
    CLEANUP(area_done) struct area area = {0};
    CLEANUP(inventory_done) struct inventory published = {0};
    const tailrace_status status = open_area(pipeline, job, &area);

    *ret_finalised = 0;
    if (status != TAILRACE_OK)
        return status;

    const int r = job_initialise(&area, &published, &pipeline->error);
    *ret_finalised = r > 0;
    return r > 0 ? tell_published(pipeline, &area, &published) : conclude(pipeline, r);
}

struct empty_request {
    tailrace_pipeline *pipeline;
    const char *job;
};

static int write_empty(void *context, struct slice columns, char ret_receipt[TOKEN_LEN + 1], struct error *err)
{
    const struct empty_request *request = context;
    tailrace_sink *sink = NULL;

    if (open_bundle(request->pipeline, request->job, &columns, ret_receipt, &sink) == TAILRACE_OK &&
        tailrace_sink_close(sink) == TAILRACE_OK)
        return 0;

    /* The reason may lie in `err` itself. */
    struct error cause;
    error_format(&cause, -EIO, false, "%s", request->pipeline->reason);
    *err = cause;
    return error_code(err);
}

tailrace_status tailrace_job_finalise(tailrace_pipeline *pipeline, const char *job, const tailrace_receipt *receipts,
                                      size_t count, int keep_temporary)
{
    CLEANUP(area_done) struct area area = {0};
    CLEANUP(inventory_done) struct inventory published = {0};
    const struct finalising request = {(const struct receipt *)receipts, count, keep_temporary != 0, write_empty,
                                       &(struct empty_request){pipeline, job}};
    const tailrace_status status = open_area(pipeline, job, &area);

    if (status != TAILRACE_OK)
        return status;

    const int r = job_finalise(&area, &request, &published, &pipeline->error);
    return r < 0 ? conclude(pipeline, r) : tell_published(pipeline, &area, &published);
}
