#include "engine/bundles/area.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/thread.h"
#include "record/path_text.h"

#define JOB_NAME_MAX 128
#define JOB_NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
#define REQUESTS_AT_ONCE 16

/* These would act on a temporary file, or on one bundle as if it were the job. */
static const char *const refused_options[] = {
    "input",         "in-place",        "checkpoints", "trace-checkpoints", "move-to",   "announce", "exec",
    "checksum-file", "compress-closed", "link",        "keep-for",          "keep-size", "dir-mode", "metrics",
};

static int check_options(const struct settings *s, struct error *err)
{
    const struct option_row *option;

    for (size_t i = 0; (option = option_at(i)); i++) {
        for (size_t k = 0; k < COUNT_OF(refused_options); k++) {
            if (settings_has(s, option) && strcmp(option->name, refused_options[k]) == 0)
                return error_usage(err, "--%s is not for bundles; remove it", option->name);
        }
    }
    if (s->if_exists == IF_EXISTS_APPEND)
        return error_usage(err, "bundles make whole files, and cannot append; choose --if-exists number or overwrite");
    if (s->shards && (s->roll_size || s->roll_count || s->roll_time || s->roll_idle || s->roll_on || s->group_size))
        return error_usage(err, "--shards fixes the number of files, and rolling would make more; choose one");
    return 0;
}

static int check_name(const struct area *area, struct error *err)
{
    const unsigned uses = area->name.uses;

    if (strcmp(area->settings->output, "-") == 0)
        return error_usage(err, "bundles make files; give a path, such as 'out/part-{shard:05}.jsonl'");
    if (uses & USES(PLACE_GROUP))
        return error_usage(err, "each bundle would count {group} by itself; use {shard}");
    if (area->settings->shards != 1 && !(uses & (USES(PLACE_SHARD) | USES(PLACE_ID) | USES(PLACE_UUID))))
        return error_usage(err, "bundles make several files, and they would have one name; put {shard} in it, or "
                                "write one bundle with --shards 1");
    return 0;
}

int area_init(struct area *area, const struct settings *settings, const char *job, const struct reporter *reporter,
              struct error *err)
{
    AUTO_BUF text = {0};

    *area = (struct area){.settings = settings, .job = job};
    if (!job || !*job || strlen(job) > JOB_NAME_MAX || job[strspn(job, JOB_NAME_LETTERS)])
        return error_usage(err, "a job's name is 1 to %d letters, digits, dots, dashes and underscores, not \"%.200s\"",
                           JOB_NAME_MAX, job ? job : "");
    if (!settings->output)
        return error_usage(err, "there is no output; set one, such as 'out/part-{shard:05}.jsonl'");
    if (location_refuse_password(settings->output, err) < 0 || check_options(settings, err) < 0)
        return error_code(err);
    if (template_parse(settings->output, ~(USES(PLACE_LINE) | USES(PLACE_OFFSET)), &area->arena, &area->name, err) <
            0 ||
        check_name(area, err) < 0 ||
        location_parse(template_take_root(&area->name, &area->arena).ptr, settings, reporter, &area->arena,
                       &area->location, err) < 0)
        return error_prefix(err, "-o %s", settings->output);
    if (settings->state && !area->location.kind->is_remote)
        return error_usage(err,
                           "bundles keep no state, so --state is only for where they stage files for S3; remove it");

    template_spell(&area->name, &text);
    const uint64_t tag = hash_bytes(buf_slice(&text)) >> 32;
    text.len = 0;
    buf_printf(&text, STATE_FOLDER "/jobs/%s-%08jx/", job, tag);
    area->job = arena_copy(&area->arena, slice_of(job)).ptr;
    area->folder = area_keep(area, &text);
    return area->arena.failed ? error_memory(err) : 0;
}

int area_connect(struct area *area, struct error *err)
{
    return shared_store_open(&area->location, &area->store, err);
}

int area_clear_local(struct area *area, const char *prefix, struct error *err)
{
    struct shared_store *store = NULL;
    struct location local;

    if (location_parse(area->location.local_root, NULL, NULL, &area->arena, &local, err) < 0 ||
        shared_store_open(&local, &store, err) < 0)
        return error_code(err);

    const int r = store->ops->clear(store, prefix, err);
    shared_store_close(store);
    return r;
}

void area_done(struct area *area)
{
    shared_store_close(area->store);
    arena_done(&area->arena);
}

/* No file can have this name, so a store fails on it. An empty one would stand for the whole root. */
#define UNUSABLE_NAME STATE_FOLDER "/jobs/out of memory/"

const char *area_keep(struct area *area, struct buf *name)
{
    const char *kept = arena_copy(&area->arena, buf_slice(name)).ptr;

    area->arena.failed |= name->failed;
    return area->arena.failed ? UNUSABLE_NAME : kept;
}

const char *area_name(struct area *area, const char *format, ...)
{
    AUTO_FREE char *rest = NULL;
    AUTO_BUF name = {0};
    va_list arguments;

    va_start(arguments, format);
    if (vasprintf(&rest, format, arguments) < 0)
        rest = NULL;
    va_end(arguments);
    buf_printf(&name, "%s%s", area->folder, rest ? rest : "");
    name.failed |= !rest;
    return area_keep(area, &name);
}

struct round {
    const struct location *location;
    area_step *step;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_bool failed;
    struct error error; /* The first. */
};

static void note_failure(struct round *round, const struct error *err)
{
    if (!atomic_exchange(&round->failed, true))
        round->error = *err;
}

static void take_steps(struct round *round, struct shared_store *store)
{
    struct error err;
    int r = 0;

    for (size_t index; r >= 0 && !round->failed && (index = round->next++) < round->count;)
        r = round->step(round->context, store, index, &err);
    if (r < 0 || store->ops->settle(store, &err) < 0)
        note_failure(round, &err);
}

static void *help(void *context)
{
    struct round *round = context;
    struct shared_store *store = NULL;
    struct error err;

    if (shared_store_open(round->location, &store, &err) < 0)
        note_failure(round, &err);
    else
        take_steps(round, store);
    shared_store_close(store);
    return NULL;
}

int area_each(struct area *area, size_t count, area_step *step, void *context, struct error *err)
{
    struct round round = {.location = &area->location, .step = step, .context = context, .count = count};
    const size_t wanted = area->location.kind->is_remote ? MIN(count, REQUESTS_AT_ONCE) : 1;
    pthread_t helpers[REQUESTS_AT_ONCE];
    size_t started = 0;

    if (area->arena.failed)
        return error_memory(err);
    while (started + 1 < wanted && thread_start(&helpers[started], help, &round))
        started++;
    take_steps(&round, area->store);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    if (!round.failed)
        return 0;
    *err = round.error;
    return error_code(err);
}
