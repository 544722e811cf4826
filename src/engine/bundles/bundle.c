#include "engine/bundles/bundle.h"

#include "engine/job.h"
#include "record/path_text.h"
#include "source/intake.h"

static int set(struct settings *s, const char *name, const char *value, struct error *err)
{
    const struct option_row *option = NULL;

    return option_find(name, "--", &option, err) < 0 ? error_code(err) : settings_set(s, option, value, err);
}

/* For a number or a switch. */
static int unset(struct settings *s, const char *name, struct error *err)
{
    const struct option_row *option = NULL;

    if (option_find(name, "--", &option, err) < 0)
        return error_code(err);
    s->given[option - option_at(0)] = false;
    memset((char *)s + option->offset, 0, sizeof(uint64_t));
    return 0;
}

static void add_literal(const char *text, struct buf *out)
{
    template_spell(&(struct template){.segments = &(struct segment){.text = slice_of(text)}, .count = 1}, out);
}

/* {worker} comes first only so that the sink's root ends before it. The ending hides the file from globs, and lets a
 * bundle make several files of one key unless their number is fixed. */
static void spell_output(const struct bundle *b, struct buf *out)
{
    const struct template *name = &b->area.name;

    add_literal(b->area.location.root, out);
    buf_printf(out, "%s{worker}/", b->root);
    for (struct segment *s = name->segments; s < name->segments + name->count; s++) {
        if (USES(s->kind) & USES_FILE)
            buf_add_text(out, b->mark);
        else
            template_spell(&(struct template){.segments = s, .count = 1}, out);
    }
    buf_add_text(out, b->area.settings->shards ? ".0.tmp" : ".{id}.tmp");
}

/* The temporary name has lost the extensions. */
static int keep_encoding(struct bundle *b, struct error *err)
{
    struct settings *s = &b->settings;
    struct job named = {.settings = b->area.settings};
    AUTO_BUF example = {0};

    job_add_example(&b->area.name, &example);
    if (job_check_example(buf_text(&example), err) < 0)
        return error_prefix(err, "-o %s", b->area.settings->output);
    if (job_settle_encoding(&named, buf_text(&example), err) < 0 ||
        (named.format && !s->own_format && set(s, "format", named.format->name, err) < 0))
        return error_code(err);
    return !s->compress && named.codec ? set(s, "compress", named.codec->name, err) : 0;
}

static int derive_settings(struct bundle *b, bool empty, struct error *err)
{
    const struct settings *given = b->area.settings;
    struct settings *s = &b->settings;
    AUTO_BUF output = {0};

    *s = *given;
    s->texts = (struct arena){0};
    if (unset(s, "shards", err) < 0 || unset(s, "success-file", err) < 0)
        return error_code(err);
    spell_output(b, &output);
    if (output.failed)
        return error_memory(err);
    if (set(s, "output", buf_text(&output), err) < 0 || set(s, "if-exists", "fail", err) < 0 ||
        set(s, "write-empty", empty ? "true" : "false", err) < 0 || keep_encoding(b, err) < 0)
        return error_code(err);
    output.len = 0;
    buf_printf(&output, "%s%s", b->area.location.local_root, b->root);
    if (b->area.location.kind->is_remote && set(s, "state", buf_text(&output), err) < 0)
        return error_code(err);
    /* A bundle is finite, and whoever runs it tries a failed one again. */
    if ((!SETTING_GIVEN(s, on_write_error) && set(s, "on-write-error", "fail", err) < 0) ||
        (!SETTING_GIVEN(s, roll_time) && set(s, "roll-time", "0", err) < 0))
        return error_code(err);
    return SETTING_GIVEN(s, roll_size) || (b->area.name.uses & USES(PLACE_ID)) ? 0 : set(s, "roll-size", "0", err);
}

static int check_settings(const struct bundle *b, const struct reporter *reporter, struct error *err)
{
    struct intake unused = {0};
    struct job job;
    int r = job_open(&job, &b->settings, reporter, &unused, err);

    if (r == 0 && job.format)
        r = job_settle_format(&job, NULL, err);
    job_done(&job);
    return r;
}

static int prepare(struct bundle *b, bool empty, const struct reporter *reporter, struct error *err)
{
    const struct settings *given = b->area.settings;

    if (given->write_empty && !area_can_be_empty(&b->area))
        return error_usage(err, "--write-empty has no record to fill in the output's name from; remove it");
    if (token_new(b->receipt, err) < 0)
        return error_code(err);
    /* No value of a field has a % before a ~, and no name that was chosen beforehand has the receipt. */
    (void)snprintf(b->mark, sizeof(b->mark), "%%~%.5s", b->receipt);
    b->root = area_name(&b->area, "bundles/%s/", b->receipt);
    if (b->area.arena.failed)
        return error_memory(err);
    return derive_settings(b, empty, err) < 0 ? error_code(err) : check_settings(b, reporter, err);
}

int bundle_new(const struct settings *settings, const char *job, bool empty, const struct reporter *reporter,
               struct bundle **ret, struct error *err)
{
    struct bundle *b = calloc(1, sizeof(*b));

    if (!b)
        return error_memory(err);
    if (area_init(&b->area, settings, job, reporter, err) < 0 || prepare(b, empty, reporter, err) < 0) {
        bundle_free(b);
        return error_code(err);
    }
    *ret = b;
    return 0;
}

static int refuse_finalised(struct area *area, struct error *err)
{
    const int r = area->store->ops->examine(area->store, area_name(area, "moves"), NULL, err);

    if (r > 0)
        return error_set(err, -EALREADY, "the job %s has been finalised, and takes no more bundles; name a new job",
                         area->job);
    return r;
}

int bundle_begin(struct bundle *b, struct error *err)
{
    return area_connect(&b->area, err) < 0 ? error_code(err) : refuse_finalised(&b->area, err);
}

/* Undoes spell_output(). */
static void add_key(const struct bundle *b, const char *temporary, struct buf *out)
{
    const char *p = strchr(temporary + strlen(b->root), '/') + 1;
    const char *end = memrchr(p, '.', strlen(p) - strlen(".tmp"));

    for (const char *mark; (mark = strstr(p, b->mark)) && mark < end; p = mark + strlen(b->mark)) {
        buf_add(out, slice_between(p, mark));
        buf_add_char(out, '\0');
    }
    buf_add(out, slice_between(p, end));
}

void bundle_note_file(struct bundle *b, const char *path, const char *checksum, uint64_t records, uint64_t bytes)
{
    const char *temporary = strstr(path, b->root);
    AUTO_BUF key = {0};

    b->inventory.files.failed |= !temporary;
    if (!temporary || map_get(&b->noted, slice_of(temporary)))
        return;
    add_key(b, temporary, &key);
    inventory_add(&b->inventory, (struct bundle_file){temporary, buf_slice(&key), checksum, records, bytes, false});
    b->inventory.files.failed |=
        key.failed || !map_put(&b->noted, arena_copy(&b->inventory.texts, slice_of(temporary)), b);
}

static int note_rejects(void *context, const char *name, uint64_t size, struct error *err)
{
    struct bundle *b = context;

    (void)err;
    inventory_add(&b->inventory, (struct bundle_file){name, SLICE(""), .bytes = size, .is_rejects = true});
    return 0;
}

/* Nothing resumes a bundle, so its sink's state has done its work. */
static int remove_state(struct bundle *b, struct error *err)
{
    struct area *area = &b->area;

    if (area->location.kind->is_remote)
        return area_clear_local(area, b->root, err);
    return area->store->ops->clear(area->store, area_name(area, "bundles/%s/" STATE_FOLDER "/", b->receipt), err);
}

int bundle_close(struct bundle *b, uint64_t rejected, struct error *err)
{
    struct area *area = &b->area;
    struct shared_store *store = area->store;

    b->inventory.rejected = rejected;
    if (refuse_finalised(area, err) < 0 || remove_state(b, err) < 0 ||
        store->ops->list(store, area_name(area, "bundles/%s/" REJECTS_FOLDER "/", b->receipt), note_rejects, b, err) <
            0)
        return error_code(err);
    if (area->arena.failed)
        return error_memory(err);
    if (inventory_put(&b->inventory, store, area_name(area, "bundles/%s.closed", b->receipt), err) < 0)
        return error_code(err);
    return store->ops->settle(store, err);
}

void bundle_discard(struct bundle *b)
{
    struct shared_store *store = b->area.store;
    struct error unused;

    (void)remove_state(b, &unused);
    (void)store->ops->clear(store, area_name(&b->area, "bundles/%s", b->receipt), &unused);
}

void bundle_free(struct bundle *b)
{
    if (!b)
        return;
    map_done(&b->noted);
    inventory_done(&b->inventory);
    arena_done(&b->settings.texts);
    area_done(&b->area);
    free(b);
}
