/* What the options about groups and shards come to. */
#include "engine/job.h"
#include "source/intake.h"

static const char *rolling_option(const struct settings *s)
{
    return s->roll_size    ? "roll-size"
           : s->roll_count ? "roll-count"
           : s->roll_time  ? "roll-time"
           : s->roll_idle  ? "roll-idle"
           : s->roll_on    ? "roll-on"
           : s->group_size ? "group-size"
                           : NULL;
}

static int settle_shards(struct job *job, struct error *err)
{
    const struct settings *s = job->settings;
    const unsigned own = USES(PLACE_SHARD) | USES(PLACE_SHARDS);

    if (s->shards == 0)
        return job->name.uses & own ? error_usage(err, "{shard} and {shards} need a count; add --shards") : 0;
    if (job->to_stdout || (s->shards > 1 && !(job->name.uses & USES(PLACE_SHARD))))
        return error_usage(err, "--shards makes several files, and they would have one name; put {shard} in it");
    if (job->name.uses & ~(own | USES(PLACE_WORKER) | USES(PLACE_UUID)))
        return error_usage(err,
                           "--shards makes exactly %ju files, and this name could make more; use only {shard}, "
                           "{shards}, {worker} and {uuid}",
                           s->shards);

    const char *conflict = s->follow                            ? "follow"
                           : s->watch                           ? "watch"
                           : job->if_exists == IF_EXISTS_APPEND ? "if-exists append"
                           : job->in_place                      ? "in-place"
                                                                : rolling_option(s);
    if (conflict)
        return error_usage(err, "--shards makes exactly %ju whole files at the end of the input; remove --%s",
                           s->shards, conflict);
    job->can_roll = false;
    return 0;
}

static int check_caller_options(const struct job *job, struct error *err)
{
    const struct settings *s = job->settings;
    const char *option = s->group_level         ? "group-level"
                         : s->checkpoints       ? "checkpoints"
                         : s->trace_checkpoints ? "trace-checkpoints"
                                                : NULL;

    if (job->source.intake && SETTING_GIVEN(s, on_write_error) && s->on_write_error != ON_WRITE_ERROR_FAIL)
        return error_usage(err, "a sink cannot have its records again, so a write error fails it, and the program "
                                "opens another; remove on-write-error");
    if (option && !job->source.intake)
        return error_usage(err, "--%s is for a program that writes to a sink of the library; remove it", option);
    if (s->trace_checkpoints && job->format && !format_is_among(job->format, "lines csv tsv streams-csv streams-txt"))
        return error_usage(err, "--trace-checkpoints writes comment lines, which would break %s; remove it",
                           job->format->name);
    if (s->group_level && !job->has_file_per_input)
        return error_usage(err, "--group-level says which groups make files, and none does; add --roll-on group");
    return 0;
}

int job_open_groups(struct job *job, struct error *err)
{
    const struct settings *s = job->settings;

    job->roll_on = s->group_size ? ROLL_ON_GROUP : (enum roll_on)s->roll_on;
    job->has_file_per_input = (job->name.uses & USES_SOURCE) || job->roll_on == ROLL_ON_INPUT ||
                              (job->source.intake && job->roll_on == ROLL_ON_GROUP && !s->group_size);
    if (job->source.intake) {
        job->source.intake->groups_make_files = job->has_file_per_input;
        job->source.intake->has_hints =
            !s->input_format && (s->own_format || (job->format && job->format->is_columnar));
    }
    if (s->group_size && s->roll_on != ROLL_ON_NOTHING && s->roll_on != ROLL_ON_GROUP)
        return error_usage(err, "--group-size ends files by itself; remove --roll-on");
    if (job->roll_on && job->name.uses == 0 && job->if_exists != IF_EXISTS_APPEND)
        return error_usage(err, "--%s makes several files, and they would have one name; put {id} in it",
                           s->group_size ? "group-size" : "roll-on");
    if ((job->name.uses & USES(PLACE_GROUP)) && job->roll_on != ROLL_ON_GROUP && !job->has_file_per_input)
        return error_usage(err, "{group} needs groups; add --group-size, --roll-on group or --roll-on input");
    if (s->write_empty && job->has_file_per_input && (s->follow || s->group_size))
        return error_usage(err, "--write-empty cannot tell which inputs are empty with --%s; remove it",
                           s->follow ? "follow" : "group-size");
    if (job->roll_on == ROLL_ON_NAME && s->name_from == NAME_FROM_FIRST)
        return error_usage(err, "with --name-from first a file's name never changes; remove that or --roll-on name");
    return settle_shards(job, err) < 0 ? error_code(err) : check_caller_options(job, err);
}
