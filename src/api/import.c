#include "api/handles.h"
#include "base/fs.h"
#include "compat/compat.h"
#include "engine/job.h"

static void ignore_notice(void *context, const char *notice)
{
    (void)context;
    (void)notice;
}

/* Finds what a run would refuse at its start. */
static int check_pipeline(const struct settings *settings, const char *path, struct error *err)
{
    const struct reporter silence = {ignore_notice, NULL};
    CLEANUP(job_done) struct job job;

    if (job_open(&job, settings, &silence, NULL, err) < 0 || job_settle_format(&job, NULL, err) < 0)
        return error_prefix(err, "%s: it cannot be translated", path);
    return 0;
}

tailrace_status tailrace_import(const char *system, const char *path, const char *const *inputs,
                                tailrace_notice_handler *handler, void *context, char **ret_pipeline)
{
    CLEANUP(settings_done) struct settings settings;
    CLEANUP(imported_done) struct imported imported = {0};
    struct error err;

    settings_init(&settings);
    handler = handler ? handler : ignore_notice;

    int r = compat_import(system, path, inputs ? inputs : (const char *const[]){NULL}, &settings, &imported, &err);
    /* A bucket's credentials need not be where its pipeline is written. */
    if (r == 0 && settings.output && !strstr(settings.output, "://"))
        r = check_pipeline(&settings, path, &err);
    *ret_pipeline = r == 0 ? slice_copy(buf_slice(&imported.text)) : NULL;
    if (!*ret_pipeline) {
        r = r < 0 ? r : error_memory(&err);
        handler(context, err.message);
        return status_of_result(r, &err);
    }
    FOR_EACH_NAME (note, &imported.notes)
        handler(context, note);
    return TAILRACE_OK;
}
