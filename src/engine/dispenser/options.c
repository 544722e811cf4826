#include <stdio.h>

#include "base/hash.h"
#include "engine/dispenser/inside.h"

static bool is_listed(const char *name, const char *const *list)
{
    while (*list && strcmp(name, *list) != 0)
        list++;
    return *list != NULL;
}

static int refuse_output_options(const struct settings *s, struct error *err)
{
    static const char *const sections[] = {
        "Input", "Live input", "Records of several lines", "Load", "Reading formats", "Fields", "Storm", NULL};
    static const char *const others[] = {
        "format",     "worker", "xml-record",      "xml-input-record",  "input-delay", "state",
        "max-record", "memory", "commit-interval", "input-punctuation", "log-format",  NULL};
    const struct option_row *option;
    const char *section = "";

    for (size_t i = 0; (option = option_at(i)); i++) {
        const bool is_harmless =
            option->offset == offsetof(struct settings, output) && s->output && strcmp(s->output, "-") == 0;

        section = option->section ? option->section : section;
        if (settings_has(s, option) && !is_harmless && !is_listed(section, sections) &&
            !is_listed(option->name, others))
            return error_usage(err, "--%s is for landing records in files, and a source hands them out; remove it",
                               option->name);
    }
    return 0;
}

static int check_options(const struct settings *s, struct share share, struct error *err)
{
    if (share.index >= share.count)
        return error_usage(err, "there is no share %u of %u; count them from 0", share.index, share.count);
    if (s->inputs.count == 0)
        return error_usage(err, "there is no input; name a file, a folder or a glob");
    for (size_t i = 0; i < s->inputs.count; i++) {
        if (strcmp(s->inputs.items[i], "-") == 0 || strstr(s->inputs.items[i], "://"))
            return error_usage(err, "a source reads files, not pipes or URLs; name a file, a folder or a glob");
    }
    if (s->format && strcasecmp(s->format, "lines") != 0 && strcasecmp(s->format, "jsonl") != 0)
        return error_usage(err, "a source gives each record by itself, so --format is lines or jsonl, not \"%s\"",
                           s->format);
    if (s->state && strstr(s->state, "://"))
        return error_usage(err, "--state is a local or mounted folder, not a URL; give a path");
    if (!s->state && (s->delete_input || s->move_input_to))
        return error_usage(err, "--%s waits until the acknowledgements are stored; add --state",
                           s->delete_input ? "delete-input" : "move-input-to");
    if (!s->state && s->start != START_BEGINNING && !s->follow && !s->watch)
        return error_usage(err, "--start would leave nothing to read; add --follow or --state");
    return refuse_output_options(s, err);
}

/* The state's folder takes the place of the output's root. */
static int open_folder(struct job *job, const char *folder, struct share share, struct error *err)
{
    struct own_files *own = &job->source.own;
    AUTO_BUF text = {0};

    buf_printf(&text, "%s%s", folder, *folder && folder[strlen(folder) - 1] != '/' ? "/" : "");
    job->root = arena_copy(&job->arena, buf_slice(&text)).ptr;
    text.len = 0;
    buf_printf(&text, "source %u of %u", share.index, share.count);
    (void)snprintf(job->tag, sizeof(job->tag), "%016jx", hash_bytes(buf_slice(&text)));
    own->pattern = "/"; /* No name below the root is an output's. */
    if (location_parse(job->root, NULL, NULL, &job->arena, &job->location, err) < 0 ||
        job_add_absolute(job, job->root, &own->root, err) < 0 ||
        (job->settings->move_input_to &&
         job_add_absolute(job, job->settings->move_input_to, &own->moved_inputs, err) < 0))
        return error_code(err);
    return text.failed ? error_memory(err) : 0;
}

int dispenser_open_job(struct dispenser *d, const struct settings *settings, struct share share, struct error *err)
{
    struct job *job = &d->job;

    d->settings = *settings;
    d->settings.state = NULL;
    d->settings.line_end = "";
    job_init(job, &d->settings, &d->control->reporter);
    job->source.share = share;
    if (check_options(settings, share, err) < 0 || template_parse("", 0, &job->arena, &job->name, err) < 0 ||
        (settings->state && open_folder(job, settings->state, share, err) < 0))
        return error_code(err);
    job->format = format_by_word(slice_of(settings->format ? settings->format : "jsonl"));
    return job_open_rest(job, err);
}

const struct format *format_for_caller(const struct settings *s, const struct input *input)
{
    const bool is_text =
        input->format->only_field || (s->as_text && (input->format->is_xml || input->format->copies_json));

    return format_by_word(slice_of(s->format ? s->format : is_text && s->fields.count == 0 ? "lines" : "jsonl"));
}
