#include "engine/empty_files.h"

#include "base/hash.h"
#include "engine/framing.h"
#include "sink/route.h"

static int begin_file(struct attempt *a, const struct input *input, struct shape *shape, struct error *err)
{
    struct plan *plan = shape ? shape_plan(&a->shapes, shape) : NULL;
    struct origin origin = {.names = &input->names};
    CLEANUP(rows_done) struct rows rows = {0};
    CLEANUP(parcel_done) struct parcel parcel = {0};
    AUTO_BUF header = {0};
    AUTO_BUF key = {0};
    const bool ready = plan && rows_use_plan(&rows, plan);

    plan_release(plan);

    const char *problem = ready ? route_all(&rows, NULL, &origin, &key, &parcel) : NULL;
    if (problem)
        return error_set(err, -ENAMETOOLONG, "%s: %s", input->names.shown ? input->names.shown : "-o", problem);
    if (!ready || parcel_failed(&parcel))
        return error_memory(err);
    if (framing_add_header(a->job, rows.plan, &header, err) < 0)
        return error_code(err);
    /* A file that grows gets its header once its columns are known. */
    if (a->job->in_place && job_learns_columns(a->job) && rows.plan->learnt_count == 0)
        header.len = 0;
    parcel.header = buf_slice(&header);
    parcel.layout = hash_bytes(parcel.header);
    parcel.group = job_group_of(a->job, input);
    return header.failed ? error_memory(err) : sink_begin_file(a->sink, &parcel, err);
}

static bool owes_empty_files(const struct attempt *a)
{
    const struct settings *s = a->job->settings;

    if (a->progress.phase == PHASE_FINISHED || job_has_file_per_input(a->job))
        return false;
    if (s->shards > 0)
        return s->write_empty || a->progress.written > 0 || !sink_has_named_a_file(a->sink);
    return s->write_empty && a->progress.written == 0;
}

int empty_files_at_end(struct attempt *a, struct error *err)
{
    const struct input none = {0};

    return owes_empty_files(a) ? begin_file(a, &none, shape_for(&a->shapes, &none), err) : 0;
}

int empty_file_for_input(struct attempt *a, const struct input *input, struct shape *shape, struct error *err)
{
    if (!a->job->settings->write_empty || sink_group_has_records(a->sink, input->id))
        return 0;
    a->progress.phase = PHASE_RUNNING;
    return begin_file(a, input, shape, err);
}

int empty_file_for_marker(struct attempt *a, const struct input *input, struct shape *shape, struct error *err)
{
    const struct job *job = a->job;

    if ((job->name.uses & USES_FIELDS) || job_group_of(job, input) != 0 || job->roll_on == ROLL_ON_GROUP ||
        (job->can_roll && sink_has_named_a_file(a->sink)))
        return 0;
    a->progress.phase = PHASE_RUNNING;
    return begin_file(a, input, shape, err);
}
