#include "engine/job.h"

#include <limits.h>
#include <sched.h>
#include <unistd.h>

#include "record/schema.h"

#define MEMORY_DEFAULT (256 * MIB)
#define MAX_RECORD_DEFAULT (16 * MIB)
/* A record is held several times on its way: as read, unescaped, encoded and compressed. */
#define MEMORY_PER_RECORD_BYTE 16
#define MEMORY_PER_THREAD (32 * MIB)
#define MEMORY_PER_THREAD_MIN (8 * MIB)
#define BLOCK_SIZE (256 * KIB)

static unsigned core_count(void)
{
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

static int settle_resources(struct job *job, struct error *err)
{
    const struct settings *s = job->settings;
    const size_t per_thread = MEMORY_PER_THREAD_MIN + (job->codec ? job->codec->compressor_memory(job->level) : 0);
    const uint64_t needed = MAX(s->max_record * MEMORY_PER_RECORD_BYTE, s->threads * per_thread);
    const size_t memory = s->memory ? s->memory : MAX(MEMORY_DEFAULT, needed);
    const char *block_size = getenv("TAILRACE_BLOCK_SIZE");
    const size_t asked_size = block_size ? strtoul(block_size, NULL, 10) : 0;

    if (memory < needed)
        return error_usage(err, "--memory is too small for this --%s; raise it to %juM",
                           needed == s->threads * per_thread ? "threads" : "max-record", (needed + MIB - 1) / MIB);
    job->source.memory = memory;
    job->source.max_record = s->max_record ? s->max_record : MIN(MAX_RECORD_DEFAULT, memory / MEMORY_PER_RECORD_BYTE);
    job->format_options.max_record = job->source.max_record;

    const size_t affordable = MAX(memory / MAX(MEMORY_PER_THREAD, 2 * per_thread), 1);
    job->threads = (unsigned)(s->threads ? s->threads : MIN(core_count(), affordable));
    job->block_size = asked_size > 0 ? MIN(asked_size, MIB) : BLOCK_SIZE;
    return 0;
}

static int check_text(const char *option, const char *text, struct error *err)
{
    AUTO_FREE char *padded = slice_copy(slice_of(text));

    if (!padded)
        return error_memory(err);
    return scanner()->is_utf8(slice_of(padded)) ? 0 : error_usage(err, "--%s is not UTF-8 text; retype it", option);
}

static int check_names(const char *option, const struct text_list *names, struct error *err)
{
    AUTO_MAP seen = {0};

    if (names->count > COLUMNS_MAX)
        return error_usage(err, "--%s has more than the limit of %d names; name fewer", option, COLUMNS_MAX);
    for (size_t i = 0; i < names->count; i++) {
        if (check_text(option, names->items[i], err) < 0)
            return error_code(err);
        if (map_get(&seen, slice_of(names->items[i])))
            return error_usage(err, "--%s has %s twice; remove one", option, names->items[i]);
        if (!map_put(&seen, slice_of(names->items[i]), &seen))
            return error_memory(err);
    }
    return 0;
}

/* Each group of --path-pattern is a field that is set before those of --set. */
static void assign_captures(struct job *job, const struct regex_group *groups, size_t count, struct assignment *ret)
{
    struct segment *segments = arena_alloc(&job->arena, count * sizeof(*segments));

    for (size_t i = 0; segments && i < count; i++) {
        segments[i] = (struct segment){.kind = PLACE_CAPTURE, .width = (unsigned)i};
        ret[i] = (struct assignment){slice_of(groups[i].name), {&segments[i], 1, USES(PLACE_CAPTURE), 0}};
    }
}

static int parse_assignments(struct job *job, struct error *err)
{
    const struct settings *s = job->settings;
    const struct regex_group *groups = NULL;

    if (s->path_pattern && regex_new(s->path_pattern, REGEX_ANYWHERE, "path-pattern", &job->path_pattern, err) < 0)
        return error_code(err);

    const size_t captures = job->path_pattern ? regex_groups(job->path_pattern, &groups) : 0;
    struct assignment *assignments = arena_alloc(&job->arena, (captures + s->set.count) * sizeof(*assignments));
    if (job->path_pattern && captures == 0)
        return error_usage(err, "--path-pattern names no field; write a group as (?<name>...)");
    if (assignments)
        assign_captures(job, groups, captures, assignments);
    if (!assignments || job->arena.failed)
        return error_memory(err);
    for (size_t i = 0; i < s->set.count; i++) {
        const char *text = s->set.items[i];
        const char *equals = strchr(text, '=');

        if (!equals || equals == text)
            return error_usage(err, "--set needs NAME=TEMPLATE, such as 'day={.ts:%%F}', not \"%s\"", text);
        assignments[captures + i].name = arena_copy(&job->arena, slice_between(text, equals));
        if (template_parse(equals + 1, ~USES_NUMBERS, &job->arena, &assignments[captures + i].value, err) < 0)
            return error_prefix(err, "--set %s", text);
    }
    job->selection.assignments = assignments;
    job->selection.assignment_count = captures + s->set.count;
    return 0;
}

static unsigned placeholders_used(const struct job *job)
{
    unsigned uses = job->name.uses;

    for (size_t i = 0; i < job->selection.assignment_count; i++)
        uses |= job->selection.assignments[i].value.uses;
    return uses;
}

/* An option that nothing would use is a mistake somewhere. */
static int refuse_unused(const struct job *job, struct error *err)
{
    const struct settings *s = job->settings;
    const unsigned uses = placeholders_used(job);
    const struct type *schema = job->selection.schema;

    if (s->decimal_comma && !schema)
        return error_usage(err, "--decimal-comma is for typed numbers; give their types with --schema");
    if ((s->time_format || s->time_zone) && !(uses & USES(PLACE_FIELD_TIME)) && !schema_uses(schema, TYPE_TIME) &&
        !(schema_uses(schema, TYPE_DATE) && !s->time_zone))
        return error_usage(err,
                           "--%s is for fields that are read as times, and none is; use one as in {.ts:%%F} or "
                           "--schema ts:time, or set TZ for {localtime:%%F}",
                           s->time_format ? "time-format" : "time-zone");
    if (s->worker && !(uses & USES(PLACE_WORKER)))
        return error_usage(err, "--worker is the value of {worker}, which no template has; add it to one");
    return 0;
}

static int settle_selection(struct job *job, struct error *err)
{
    const struct settings *s = job->settings;
    const char *bad_format = s->time_format ? timestamp_check_format(s->time_format) : NULL;
    char host[HOST_NAME_MAX + 1] = "";

    if (bad_format)
        return error_usage(err, "%s", bad_format);
    if (check_names("fields", &s->fields, err) < 0 || check_names("drop", &s->drop, err) < 0 ||
        check_names("columns", &s->columns, err) < 0 || check_names("set", &s->set, err) < 0 ||
        (s->worker && check_text("worker", s->worker, err) < 0) || parse_assignments(job, err) < 0 ||
        (s->time_zone && zone_open(s->time_zone, &job->zone, err) < 0))
        return error_code(err);
    if (s->schema.count > 0 &&
        (check_names("schema", &s->schema, err) < 0 ||
         schema_parse(s->schema.items, s->schema.count, &job->arena, &job->selection.schema, err) < 0))
        return error_code(err);

    job->selection.decimal_comma = s->decimal_comma;
    if (!s->worker && (placeholders_used(job) & USES(PLACE_WORKER)))
        (void)gethostname(host, sizeof(host) - 1);
    job->selection.fields = s->fields.items;
    job->selection.field_count = s->fields.count;
    job->selection.drops = s->drop.items;
    job->selection.drop_count = s->drop.count;
    job->selection.route = &job->name;
    job->selection.times = (struct time_rules){.format = s->time_format, .zone = job->zone};
    job->selection.worker = arena_copy(&job->arena, slice_of(s->worker ? s->worker : host));
    return refuse_unused(job, err);
}

void job_init(struct job *job, const struct settings *settings, const struct reporter *reporter)
{
    *job = (struct job){.settings = settings, .source = {.settings = settings, .reporter = reporter}};
    job->format_options.settings = settings;
    job->source.format_options = job->selection.format_options = &job->format_options;
}

int job_open_rest(struct job *job, struct error *err)
{
    if (settle_resources(job, err) < 0 || settle_selection(job, err) < 0 || job_open_formats(job, err) < 0 ||
        job_open_input(job, err) < 0)
        return error_code(err);
    return job->arena.failed ? error_memory(err) : 0;
}

int job_open(struct job *job, const struct settings *settings, const struct reporter *reporter, struct intake *intake,
             struct error *err)
{
    job_init(job, settings, reporter);
    job->source.intake = intake;
    if (settings->emit.count > 0)
        return error_usage(err, "--emit is for tailrace spout; remove it");
    if (job_open_output(job, err) < 0 || job_open_groups(job, err) < 0 || job_open_after(job, err) < 0)
        return error_code(err);
    return job_open_rest(job, err);
}

void job_done(struct job *job)
{
    if (job->keepsake.it)
        job->keepsake.free(job->keepsake.it);
    plan_release(job->asking);
    multiline_done(&job->multiline);
    regex_free(job->pattern);
    regex_free(job->path_pattern);
    zone_free(job->zone);
    arena_done(&job->arena);
}
