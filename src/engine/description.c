#include "engine/description.h"

#include "config/spell.h"
#include "source/files/explain.h"
#include "source/files/mended.h"

static const char *const described[] = {
    "input",
    "include",
    "exclude",
    "match",
    "start",
    "follow",
    "watch",
    "settle",
    "move-input-to",
    "delete-input",
    "input-encoding",
    "multiline-start",
    "multiline-prefix",
    "multiline-continue",
    "multiline-timeout",
};

#define OWN_TEXTS 9

static const char **own_text(struct own_files *own, size_t index)
{
    const char **const texts[OWN_TEXTS] = {&own->root,
                                           &own->pattern,
                                           &own->state,
                                           &own->moved_inputs,
                                           &own->moved_to,
                                           &own->announce,
                                           &own->marker,
                                           &own->checksum_extension,
                                           &own->closed_extension};

    return texts[index];
}

static void pack_text(struct buf *out, const char *text)
{
    pack_bytes(out, slice_of(text ? text : ""));
}

static void pack_option(const struct settings *settings, const char *name, struct buf *out)
{
    const struct option_row *option = NULL;
    AUTO_BUF value = {0};
    struct error unused;

    if (option_find(name, "", &option, &unused) < 0 || !settings_has(settings, option))
        return;
    for (size_t i = 0; settings_spell(settings, option, i, &value); i++, value.len = 0) {
        pack_text(out, name);
        pack_bytes(out, buf_slice(&value));
    }
    out->failed |= value.failed;
}

static void pack_description(const struct job *job, bool reads_files, struct buf *out)
{
    struct own_files own = job->source.own;
    AUTO_BUF name = {0};
    AUTO_BUF here = {0};

    template_spell(&job->name, &name);
    (void)fs_absolute_path(".", &here);
    pack_text(out, job->tag);
    pack_bytes(out, buf_slice(&name));
    pack_bytes(out, buf_slice(&here));
    pack_number(out, reads_files);
    for (size_t i = 0; i < OWN_TEXTS; i++)
        pack_text(out, *own_text(&own, i));
    pack_number(out, own.is_fixed_name);
    pack_number(out, own.is_one_file);
    pack_number(out, own.numbers_names);
    pack_number(out, job->source.share.index);
    pack_number(out, job->source.share.count);
    pack_number(out, job->source.memory);
    pack_number(out, job->source.max_record);
    for (size_t i = 0; reads_files && i < COUNT_OF(described); i++)
        pack_option(job->settings, described[i], out);
    pack_option(job->settings, "keep-for", out);
    pack_option(job->settings, "keep-size", out);
    out->failed |= name.failed || here.failed;
}

static bool reads_only_rejects(const struct text_list *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        if (!has_rejects_name(inputs->items[i]))
            return false;
    }
    return inputs->count > 0;
}

static int drop_if_stored(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    struct description_writer *w = context;

    (void)id;
    (void)err;
    if (w->is_aside || slice_equal(value->rest, buf_slice(&w->unsaved)))
        w->unsaved.len = 0;
    return 0;
}

int description_prepare(struct description_writer *w, const struct job *job, const struct source *source,
                        struct ledger *ledger, struct error *err)
{
    if (!ledger)
        return 0;
    w->is_aside = reads_only_rejects(&job->settings->inputs);
    pack_description(job, is_file_source(source), &w->unsaved);
    return w->unsaved.failed ? error_memory(err) : ledger_load(ledger, ENTRY_DESCRIPTION, drop_if_stored, w, err);
}

void description_save(struct description_writer *w, bool may_cause_commit, struct transaction *t)
{
    if (w->unsaved.len == 0 || (t->changes.len == 0 && !may_cause_commit))
        return;
    buf_add(&t->value, buf_slice(&w->unsaved));
    transaction_put(t, ENTRY_DESCRIPTION, 0);
    buf_done(&w->unsaved);
}

void description_writer_done(struct description_writer *w)
{
    buf_done(&w->unsaved);
}

/* Returns NULL for an empty one. */
static const char *unpack_text(struct description *d, struct unpacker *u)
{
    const struct slice text = unpack_bytes(u);

    return text.len > 0 ? arena_copy(&d->settings.texts, text).ptr : NULL;
}

/* `base` is the folder that the run was in, or NULL if that is ours. */
static int add_input(struct description *d, const struct option_row *option, const char *input, const char *base,
                     struct error *err)
{
    AUTO_BUF path = {0};

    if (strcmp(input, "-") == 0)
        return 0;
    for (const char *p = base && input[0] != '/' ? base : ""; *p; p++)
        buf_printf(&path, "%s%c", strpbrk(input, "*?[{") && strchr("*?[{\\", *p) ? "\\" : "", *p);
    buf_printf(&path, "%s%s", path.len > 1 ? "/" : "", input);
    return path.failed ? error_memory(err) : settings_add(&d->settings, option, buf_slice(&path), err);
}

static int unpack_options(struct description *d, struct unpacker *u, const char *base, struct error *err)
{
    int r = 0;

    while (r == 0 && u->rest.len > 0 && !u->bad) {
        const char *name = unpack_text(d, u);
        const char *value = unpack_text(d, u);
        const struct option_row *option = NULL;

        u->bad |= !name || !value || option_find(name, "", &option, err) < 0;
        if (option && value)
            r = strcmp(option->name, "input") == 0 ? add_input(d, option, value, base, err)
                                                   : settings_set(&d->settings, option, value, err);
    }
    return r;
}

static int unpack_description(void *context, uint64_t id, struct unpacker *u, struct error *err)
{
    struct description *d = context;
    AUTO_BUF here = {0};

    (void)id;
    (void)fs_absolute_path(".", &here);
    d->tag = unpack_text(d, u);

    const char *name = unpack_text(d, u);
    const char *base = unpack_text(d, u);
    d->reads_files = unpack_number(u) != 0;
    for (size_t i = 0; i < OWN_TEXTS; i++)
        *own_text(&d->own, i) = unpack_text(d, u);
    d->own.is_fixed_name = unpack_number(u) != 0;
    d->own.is_one_file = unpack_number(u) != 0;
    d->own.numbers_names = unpack_number(u) != 0;
    d->share.index = (unsigned)unpack_number(u);
    d->share.count = (unsigned)unpack_number(u);
    d->memory = unpack_number(u);
    d->max_record = unpack_number(u);
    if ((name && template_parse(name, ~0U, &d->settings.texts, &d->name, err) < 0) ||
        unpack_options(d, u, base && strcmp(base, buf_text(&here)) != 0 ? base : NULL, err) < 0)
        return error_code(err);
    return d->settings.texts.failed ? error_memory(err) : 0;
}

int description_load(struct description *d, struct ledger *ledger, struct error *err)
{
    *d = (struct description){0};
    settings_init(&d->settings);
    return ledger_load(ledger, ENTRY_DESCRIPTION, unpack_description, d, err);
}

void description_done(struct description *d)
{
    settings_done(&d->settings);
    *d = (struct description){0};
}
