/* What the output's name and the options beside it come to. */
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "engine/job.h"
#include "format/parquet/parquet.h"
#include "record/path_text.h"

#define ROLL_SIZE_DEFAULT (128 * MIB)
#define ROLL_TIME_DEFAULT_MS ((uint64_t)5 * 60 * 1000)
#define IS_FOLDER "it is a folder; add a file name, such as {id}.jsonl"

void job_add_example(const struct template *t, struct buf *out)
{
    for (const struct segment *s = t->segments; s < t->segments + t->count; s++) {
        if (USES(s->kind) & (USES_CLOCK | USES(PLACE_FIELD_TIME)))
            template_add_clock(s, 0, out);
        else
            buf_add(out, s->kind == PLACE_LITERAL ? s->text : SLICE("x"));
    }
}

/* Such as /dev/stdout, which overwrite would replace. */
static bool is_link_to_stdout(const char *path)
{
    struct file_facts link;
    struct file_facts target;
    struct file_facts out;

    return fs_stat(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, &link) == 0 && S_ISLNK(link.mode) &&
           fs_stat(AT_FDCWD, path, 0, &target) == 0 && fs_stat(STDOUT_FILENO, "", 0, &out) == 0 &&
           same_file(&target, &out);
}

static int check_target(const struct job *job, const char *example, struct error *err)
{
    struct file_facts facts;

    if (job->name.uses == 0 && !job->to_stdout && fs_stat(AT_FDCWD, job->settings->output, 0, &facts) == 0 &&
        S_ISDIR(facts.mode))
        return error_usage(err, IS_FOLDER);
    if (job->name.uses == 0 && !job->to_stdout && fs_stat(AT_FDCWD, job->settings->output, 0, &facts) == 0 &&
        (!S_ISREG(facts.mode) || is_link_to_stdout(job->settings->output)))
        return error_usage(err, "it is not a regular file; write to standard output with -o -");
    if (job->name.len_max > 0 && strlen(example) > job->name.len_max)
        return error_usage(err, "it is longer than the limit of %zu bytes; shorten it", job->location.kind->path_max);
    return 0;
}

int job_check_example(const char *example, struct error *err)
{
    if (!*basename(example))
        return error_usage(err, IS_FOLDER);
    for (const char *p = example; *p;) {
        const struct slice component = {p, strcspn(p, "/")};

        if (slice_starts_with(SLICE(".."), component))
            return error_usage(err, "after the first placeholder no component may be empty, . or ..; remove it");
        if (p == example &&
            (slice_equal(component, SLICE(STATE_FOLDER)) || slice_equal(component, SLICE(REJECTS_FOLDER))))
            return error_usage(err, "tailrace keeps %.*s for itself; choose another name", SLICE_ARG(component));
        if (component.len > NAME_MAX)
            return error_usage(err, "a component is longer than %d bytes; shorten it", NAME_MAX);
        p += component.len + (p[component.len] == '/');
    }
    return 0;
}

/* Other programs take such names. */
static void doubt_bare_time(const struct job *job)
{
    bool has_year = strstr(job->root, "%Y") != NULL;

    for (const struct segment *s = job->name.segments; s < job->name.segments + job->name.count; s++)
        has_year |= s->kind == PLACE_LITERAL && strstr(s->text.ptr, "%Y");
    if (has_year)
        report(job->source.reporter,
               "in -o, %%Y is written as it is; for a date, write {localtime:%%Y} or {.field:%%Y}");
}

static int parse_name(struct job *job, struct buf *example, struct error *err)
{
    const char *output = job->settings->output;

    if (template_parse(output, ~(USES(PLACE_LINE) | USES(PLACE_OFFSET)), &job->arena, &job->name, err) < 0)
        return error_code(err);
    job->root = template_take_root(&job->name, &job->arena).ptr;
    if (location_parse(job->root, job->settings, job->source.reporter, &job->arena, &job->location, err) < 0)
        return error_code(err);
    job->name.len_max = job->location.name_max;
    job->to_stdout = strcmp(output, "-") == 0;
    job->in_place = job->settings->in_place || job->settings->if_exists == IF_EXISTS_APPEND;
    job->is_conversion = !job->to_stdout && job->name.uses == 0 && !job->in_place;
    doubt_bare_time(job);
    job_add_example(&job->name, example);
    return check_target(job, buf_text(example), err) < 0 ? error_code(err) : job_check_example(buf_text(example), err);
}

int job_settle_encoding(struct job *job, const char *example, struct error *err)
{
    const struct settings *s = job->settings;
    const struct name_parts parts = format_split_name(slice_of(basename(example)));

    if (s->own_format && s->format)
        return error_usage(err, "the program has set a format of its own; remove --format");
    job->format = s->own_format ? s->own_format : parts.format ? parts.format : format_by_word(parts.unsupported);
    job->location.content_type = s->own_format ? s->own_format->mime_type : NULL;
    job->codec = s->compress ? codec_by_name(s->compress) : parts.codec;
    if (s->format && format_by_name(s->format, FORMAT_WRITE, &job->format, err) < 0)
        return error_code(err);
    if (parts.unsupported.len > 0 && !job->format)
        return error_usage(err,
                           "tailrace cannot write .%.*s files; end the name in .log, .jsonl, .json, .csv, .tsv, "
                           ".xml or .parquet, or choose with --format",
                           SLICE_ARG(parts.unsupported));
    job->format_follows_input = !job->format;
    if (job->format && job->format->is_columnar && parts.codec)
        return error_usage(err, "Parquet is compressed inside; take .%s off the name, and choose with --compress",
                           parts.codec->extension);
    if (job->format && job->format->is_columnar && parquet_choose_codec(s->compress, &job->codec, err) < 0)
        return error_code(err);
    if (s->compress && !job->codec && strcasecmp(s->compress, "none") != 0) {
        AUTO_BUF known = {0};

        for (size_t i = 0; codec_at(i); i++)
            buf_printf(&known, "%s|", codec_at(i)->name);
        return error_usage(err, "--compress needs one of %snone, not \"%s\"", buf_text(&known), s->compress);
    }
    if (s->level && !job->codec && !s->compress_closed)
        return error_usage(err, "--level is for compressed output; end the name in .gz or .zst, or add --compress");
    if (job->codec && (int)s->level > job->codec->level_max)
        return error_usage(err, "--level for %s goes from 1 to %d", job->codec->name, job->codec->level_max);
    job->level = s->level ? (int)s->level : job->codec ? job->codec->level_default : 0;
    return job->codec ? library_load(job->codec->library, err) : 0;
}

static int settle_naming(struct job *job, struct error *err)
{
    const struct settings *s = job->settings;
    const bool has_id = job->name.uses & USES(PLACE_ID);
    const char *rolling = s->roll_size    ? "size"
                          : s->roll_count ? "count"
                          : s->roll_time  ? "time"
                          : s->roll_idle  ? "idle"
                                          : NULL;

    job->names_recur = job->name.uses && !(job->name.uses & (USES(PLACE_ID) | USES(PLACE_UUID)));
    job->if_exists = SETTING_GIVEN(s, if_exists) ? (enum if_exists)s->if_exists
                     : job->name.uses && !has_id ? IF_EXISTS_NUMBER
                                                 : IF_EXISTS_FAIL;
    job->can_roll = job->name.uses &&
                    (!job->names_recur || job->if_exists == IF_EXISTS_NUMBER || job->if_exists == IF_EXISTS_OVERWRITE);
    if (s->write_empty && (job->name.uses & USES_FIELDS))
        return error_usage(err, "--write-empty has no record to fill in the output's name from; remove it");
    if (job->to_stdout && s->in_place)
        return error_usage(err, "--in-place is for files, and -o - writes none; remove it");
    if (job->to_stdout && (rolling || s->state || SETTING_GIVEN(s, if_exists)))
        return error_usage(err, "--%s%s is for files, and -o - writes none; remove it", rolling ? "roll-" : "",
                           rolling    ? rolling
                           : s->state ? "state"
                                      : "if-exists");
    if (rolling && !job->can_roll && (job->in_place || !(job->name.uses & USES_CLOCK)))
        return error_usage(err, "--roll-%s makes several files, and they would have one name; put {id} in it", rolling);
    return 0;
}

int job_add_absolute(struct job *job, const char *path, const char **ret, struct error *err)
{
    AUTO_BUF absolute = {0};
    const int r = fs_absolute_path(*path ? path : ".", &absolute);

    if (r < 0)
        return error_system(err, r, "cannot use the folder %s", *path ? path : ".");
    while (absolute.len > 1 && absolute.ptr[absolute.len - 1] == '/')
        absolute.len--;
    *ret = arena_copy(&job->arena, buf_slice(&absolute)).ptr;
    return 0;
}

static int describe_own_files(struct job *job, struct error *err)
{
    const struct settings *s = job->settings;
    struct own_files *own = &job->source.own;
    AUTO_BUF text = {0};

    if (job_add_absolute(job, job->location.local_root, &own->root, err) < 0 ||
        (s->state && job_add_absolute(job, s->state, &own->state, err) < 0))
        return error_code(err);
    if (s->move_input_to && job_add_absolute(job, s->move_input_to, &own->moved_inputs, err) < 0)
        return error_code(err);
    buf_printf(&text, "%s%s", own->root, own->root[1] ? "/" : "");
    job->absolute_root = job->location.kind->is_remote ? job->root : arena_copy(&job->arena, buf_slice(&text)).ptr;
    text.len = 0;
    template_pattern(&job->name, &text);
    own->pattern = arena_copy(&job->arena, buf_slice(&text)).ptr;
    own->is_one_file = job->is_conversion;
    own->is_fixed_name = job->name.uses == 0;
    own->numbers_names = job->names_recur || job->if_exists == IF_EXISTS_NUMBER;

    /* The host's name is not part of the tag, since a container gets a new one at each start. */
    text.len = 0;
    template_spell(&job->name, &text);
    buf_printf(&text, "\n%s\n", s->worker ? s->worker : "");
    (void)snprintf(job->tag, sizeof(job->tag), "%016jx", hash_bytes(buf_slice(&text)));
    buf_add_text(&text, own->root);
    (void)snprintf(job->ledger_tag, sizeof(job->ledger_tag), "%016jx", hash_bytes(buf_slice(&text)));
    return text.failed ? error_memory(err) : 0;
}

int job_open_output(struct job *job, struct error *err)
{
    AUTO_BUF example = {0};

    if (!job->settings->output)
        return error_usage(err, "there is no output; say where records land with -o, as in -o 'out/{id}.jsonl'");
    if (location_refuse_password(job->settings->output, err) < 0)
        return error_code(err);
    if (parse_name(job, &example, err) < 0)
        return error_prefix(err, "-o %s", job->settings->output);
    if (job_settle_encoding(job, buf_text(&example), err) < 0 || settle_naming(job, err) < 0 ||
        location_check(&job->location, err) < 0)
        return error_code(err);
    return job->to_stdout ? 0 : describe_own_files(job, err);
}

void job_settle_rolling(struct job *job, bool endless)
{
    const struct settings *s = job->settings;
    const bool rolls_unasked =
        (job->name.uses & USES(PLACE_ID)) && job->roll_on != ROLL_ON_GROUP && job->roll_on != ROLL_ON_INPUT;

    job->rolling = (struct rolling){s->roll_size, s->roll_count, s->roll_time, s->roll_idle};
    if (rolls_unasked && !SETTING_GIVEN(s, roll_size))
        job->rolling.size = ROLL_SIZE_DEFAULT;
    if (rolls_unasked && endless && !SETTING_GIVEN(s, roll_time))
        job->rolling.time_ms = ROLL_TIME_DEFAULT_MS;
    /* A file that grows under a name from its fields would otherwise never close, and so never be deleted. */
    if (job->in_place && job->can_roll && !SETTING_GIVEN(s, roll_idle))
        job->rolling.idle_ms = s->keep_for;

    /* A conversion of files may start over, so nothing of it shows before its end. */
    if (!job->to_stdout && (endless || !job->is_conversion))
        job->rejects_rolling = (struct rolling){.size = ROLL_SIZE_DEFAULT,
                                                .time_ms = s->roll_time ? s->roll_time
                                                           : endless    ? ROLL_TIME_DEFAULT_MS
                                                                        : 0};
}
