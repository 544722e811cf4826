/* What the options about input come to, and whether each input can give what is asked of it. */
#include "engine/job.h"
#include "format/xml/xml.h"
#include "source/messages.h"

static int check_file_options(const struct job *job, struct error *err)
{
    const struct settings *s = job->settings;
    const char *tidy = s->delete_input ? "delete-input" : s->move_input_to ? "move-input-to" : NULL;

    if (s->follow && s->watch)
        return error_usage(err, "--follow is for files that grow, and --watch for files that arrive; choose one");
    if ((s->follow || s->watch) && job->is_conversion)
        return error_usage(
            err, "the input never ends, so %s would never appear; put {id} in its name, or add --in-place", s->output);
    if (s->delete_input && s->move_input_to)
        return error_usage(err, "an input cannot be both moved and deleted; choose one");
    if (s->follow && (tidy || s->on_error == ON_ERROR_REJECT_INPUT))
        return error_usage(err, "--%s needs whole files, and a followed one is never whole; use --watch",
                           tidy ? tidy : "on-error reject-input");
    if (tidy && s->start == START_END && !s->watch)
        return error_usage(err, "--%s would take away what --start end has not read; use --start new", tidy);
    if (tidy && job->to_stdout)
        return error_usage(err, "--%s waits until the output is safe, which -o - never is; write to files", tidy);
    if (SETTING_GIVEN(s, settle) && !s->follow && !s->watch)
        return error_usage(err, "--settle is for live input; add --follow or --watch");
    if (s->start != START_BEGINNING && !s->follow && !s->watch && (job->is_conversion || job->to_stdout))
        return error_usage(err,
                           "--start would leave this output nothing to take; add --follow, or put {id} in its name");
    if (s->adaptive && !s->rate)
        return error_usage(err, "--adaptive needs a rate to begin at; add --rate");
    return 0;
}

bool job_capture(const struct job *job, const struct input *input, struct buf *captures)
{
    AUTO_MATCHER *matcher = matcher_new(job->path_pattern);
    const struct slice path = slice_of(input->names.shown);
    const bool matches = matcher && matcher_run(matcher, path) == MATCH_YES;
    const struct regex_group *groups;

    for (size_t i = 0; i < regex_groups(job->path_pattern, &groups); i++) {
        const struct slice capture = matches ? matcher_group(matcher, path, groups[i].number) : SLICE("");

        BUF_PUSH(captures, capture);
    }
    captures->failed |= !matcher;
    return matches;
}

static int check_input(const struct job *job, const struct input *input, struct error *err)
{
    const struct format *format = input->format;
    const struct slice unsupported = format_split_name(input->names.name).unsupported;
    AUTO_BUF captures = {0};

    if (job->path_pattern && !job_capture(job, input, &captures))
        return error_usage(err,
                           "its path does not match --path-pattern; widen that, or pass over the file with --exclude");
    if (unsupported.len > 0 && !job->source.format)
        return error_usage(
            err,
            "tailrace cannot read .%.*s files; if it is in a format that tailrace knows, name that with --input-format",
            SLICE_ARG(unsupported));
    if (!job->pattern && format_is_among(format, "pattern"))
        return error_usage(err, "it was begun with --pattern; go on with that");
    if (job->format_options.multiline && !format->reads_lines)
        return error_usage(err, "it is read as %s, and only lines can be joined; add --input-format lines",
                           format->name);
    for (size_t i = 0; format->only_field && i < job->asking->asked_count; i++) {
        if (strcmp(job->asking->slot_names[i].ptr, format->only_field) != 0 &&
            !(input->has_messages && is_message_field(job->asking->slot_names[i])))
            return error_usage(err,
                               "it is read as %s, whose only field is %s, so it has no \"%s\"; name its format with "
                               "--input-format, or take it apart with --pattern",
                               format->name, format->only_field, job->asking->slot_names[i].ptr);
    }
    return job_check_format_options(job, format, FORMAT_READ, err);
}

/* An arrival or a member of an archive comes too late for the output to follow its format. */
static int check_late_table(const struct job *job, const struct input *input, struct error *err)
{
    if (job->format_follows_input && job->format && job->format->only_field && input->format->is_table)
        return error_usage(
            err,
            "it is %s, and the output's name shows no format, so its header would be lost; choose one with --format",
            input->format->name);
    return 0;
}

/* Once the run is under way, it is the input that is at fault and not the settings. */
static int admit(void *job, const struct input *input, struct error *err)
{
    if (check_input(job, input, err) == 0 && check_late_table(job, input, err) == 0)
        return 0;
    err->usage = false;
    return err->code = -EILSEQ;
}

int job_open_input(struct job *job, struct error *err)
{
    if (check_file_options(job, err) < 0)
        return error_code(err);
    job->source.admit = admit;
    job->source.admit_context = job;
    job->source.output_format = job->format;
    job->source.keepsake = &job->keepsake;
    job->source.asking = job->asking = plan_new(&job->selection, NULL);
    if (!job->asking)
        return error_memory(err);
    if (!job->asking->open && job->asking->column_count == 0)
        return error_usage(err, "--drop leaves none of --fields; keep at least one");
    job->format_options.wanted = job->asking->slot_names;
    job->format_options.wanted_count = job->selection.field_count > 0 ? job->asking->asked_count : 0;
    return 0;
}

struct meeting {
    struct job *job;
    bool strict;
    bool reads_xml;
    const struct format *format;
};

static int meet_input(void *context, const struct input *input, struct error *err)
{
    struct meeting *m = context;

    if (check_input(m->job, input, err) < 0)
        return m->strict ? error_prefix(err, "%s",
                                        strcmp(input->names.shown, "-") == 0 ? "standard input" : input->names.shown)
                         : 0;
    if (m->job->format_follows_input && m->format && m->format != input->format && m->strict)
        return error_usage(
            err, "the inputs are both %s and %s, and the output's name shows no format; choose one with --format",
            m->format->name, input->format->name);
    m->format = input->format;
    m->reads_xml |= input->format->is_xml;
    return 0;
}

static int check_pipe_options(const struct settings *s, struct error *err)
{
    const bool for_files = s->watch || s->delete_input || s->move_input_to || s->include.count > 0 ||
                           s->exclude.count > 0 || s->match || SETTING_GIVEN(s, order) || s->start != START_BEGINNING ||
                           s->on_error == ON_ERROR_REJECT_INPUT;

    return for_files ? error_usage(
                           err, "the input is a pipe, and some of these options are for files; name a file or a folder")
                     : 0;
}

int job_meet_source(struct job *job, struct source *source, bool is_first_start, struct error *err)
{
    /* One stray file must not keep a live pipeline from starting again. */
    const bool is_live = source->is_stream && !source->is_pipe;
    struct meeting meeting = {.job = job, .strict = !is_live || is_first_start, .format = job->source.format};

    if ((source->is_pipe && check_pipe_options(job->settings, err) < 0) ||
        source->ops->preview(source, meet_input, &meeting, err) < 0)
        return error_code(err);
    if (job->format_follows_input)
        job->format = meeting.strict ? meeting.format : job->source.format;
    job_settle_rolling(job, source->is_stream);
    if (xml_check_options(job->settings, meeting.reads_xml || is_live || !meeting.format || meeting.format->is_xml,
                          !job->format || job->format->is_xml, err) < 0)
        return error_code(err);
    /* Where it is known, wrong settings for it are found before the state is made. */
    return job->format ? job_settle_format(job, NULL, err) : 0;
}
