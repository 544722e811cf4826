#include "engine/bundles/decide.h"

#include <fnmatch.h>

#include "base/clock.h"
#include "format/format.h"
#include "record/path_text.h"
#include "sink/naming.h"

struct deciding {
    struct area *area;
    struct inventory *decision;
    const char **names;            /* For the steps of area_each(): of each inventory, or of each copy. */
    struct inventory *inventories; /* As many. */
    uint64_t *numbers;             /* What each file's name needs in order to be free. */
};

static int name_is_taken(const struct area *area, const char *name, struct error *err)
{
    return error_set(err, -EEXIST, "%s%s already exists; move it away, or choose --if-exists number or overwrite",
                     area->location.root, name);
}

static int get_inventory(void *context, struct shared_store *store, size_t index, struct error *err)
{
    const struct deciding *d = context;
    const char *root = d->area->location.root;
    const int r = inventory_get(&d->inventories[index], store, root, d->names[index], err);

    if (r != -ENOENT)
        return r;
    return error_set(err, r, "there is no %s%s; give only the receipts of this job's bundles that were closed", root,
                     d->names[index]);
}

static int gather(struct deciding *d, const struct receipt *receipts, size_t count, struct error *err)
{
    AUTO_FREE const char **names = d->names = (const char **)calloc(count + 1, sizeof(*names));
    AUTO_FREE struct inventory *inventories = d->inventories = calloc(count + 1, sizeof(*inventories));

    if (!names || !inventories)
        return error_memory(err);
    for (size_t i = 0; i < count; i++)
        names[i] = area_name(d->area, "bundles/%s.closed", receipts[i].text);

    const int r = area_each(d->area, count, get_inventory, d, err);
    for (struct inventory *m = inventories; m < inventories + count; m++) {
        for (size_t i = 0; i < inventory_count(m); i++)
            inventory_add(d->decision, *inventory_file(m, i));
        d->decision->rejected += m->rejected;
        if (d->decision->columns.len == 0)
            buf_swap(&d->decision->columns, &m->columns);
        inventory_done(m);
    }
    return r;
}

static int add_empty_shards(struct deciding *d, const struct finalising *request, struct error *err)
{
    const struct settings *s = d->area->settings;
    const uint64_t wanted = s->shards ? s->shards : s->write_empty || !SETTING_GIVEN(s, write_empty);
    struct receipt receipt;
    uint64_t count = 0;

    for (size_t i = 0; i < inventory_count(d->decision); i++)
        count += !inventory_file(d->decision, i)->is_rejects;
    for (; area_can_be_empty(d->area) && count < wanted; count++) {
        if (request->write_empty(request->context, buf_slice(&d->decision->columns), receipt.text, err) < 0 ||
            gather(d, &receipt, 1, err) < 0)
            return error_code(err);
    }
    return 0;
}

/* The files of one key are its shards. */
struct shards {
    uint64_t count;
    uint64_t named;
};

static int count_shards(struct deciding *d, struct map *by_key, struct error *err)
{
    const uint64_t most = d->area->settings->shards;

    for (size_t i = 0; i < inventory_count(d->decision); i++) {
        const struct bundle_file *file = inventory_file(d->decision, i);
        struct shards *shards = map_get(by_key, file->to);

        if (!shards && (shards = arena_alloc(&d->area->arena, sizeof(*shards))))
            *shards = (struct shards){0};
        if (!shards || !map_put(by_key, file->to, shards))
            return error_memory(err);
        if (++shards->count > most && most > 0 && !file->is_rejects)
            return error_set(err, -E2BIG,
                             "the bundles have made more files than --shards %ju; deal the records out to that many "
                             "bundles, or leave the option out",
                             most);
    }
    return 0;
}

static int name_files(struct deciding *d, struct error *err)
{
    AUTO_FREE struct expander *expander = calloc(1, sizeof(*expander));
    struct file_identity identity = {.opened_seconds = wall_ms() / 1000};
    AUTO_MAP by_key = {0};
    AUTO_BUF name = {0};

    if (!expander)
        return error_memory(err);
    if (count_shards(d, &by_key, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < inventory_count(d->decision); i++) {
        struct bundle_file *file = inventory_file(d->decision, i);
        struct shards *shards = map_get(&by_key, file->to);
        const char *job = d->area->folder + strlen(STATE_FOLDER "/jobs/");

        identity.shard = shards->named++;
        identity.shards = shards->count;
        name.len = 0;
        if (file->is_rejects)
            buf_printf(&name, REJECTS_FOLDER "/%.*s-%ju.jsonl", (int)strlen(job) - 1, job, identity.shard);
        else
            name_file(&d->area->name, file->to, identity, expander, &name);
        identity.id += !file->is_rejects;
        file->to = slice_of(area_keep(d->area, &name));
    }
    return 0;
}

static int find_free_name(const struct deciding *d, struct shared_store *store, size_t index, struct error *err)
{
    const struct bundle_file *file = inventory_file(d->decision, index);
    const bool may_number = file->is_rejects || d->area->settings->if_exists == IF_EXISTS_NUMBER;
    AUTO_BUF name = {0};

    for (uint64_t *number = &d->numbers[index];; ++*number) {
        name.len = 0;
        format_number_name(file->to.ptr, *number, &name);

        const int taken = *buf_text(&name) ? store->ops->examine(store, name.ptr, NULL, err) : error_memory(err);
        if (taken <= 0 || (d->decision->replaces && !file->is_rejects))
            return MIN(taken, 0);
        if (!may_number)
            return name_is_taken(d->area, name.ptr, err);
    }
}

static int check_file(void *context, struct shared_store *store, size_t index, struct error *err)
{
    const struct deciding *d = context;
    const struct bundle_file *file = inventory_file(d->decision, index);
    uint64_t size = 0;
    const int there = store->ops->examine(store, file->from, &size, err);

    if (there < 0)
        return there;
    if (!there || size != file->bytes)
        return error_set(err, -EBADMSG, "%s%s %s; write its bundle again, and give the new receipt",
                         d->area->location.root, file->from, there ? "has been changed" : "is gone");
    return find_free_name(d, store, index, err);
}

static int check_files(struct deciding *d, struct error *err)
{
    const size_t count = inventory_count(d->decision);
    AUTO_FREE uint64_t *numbers = d->numbers = calloc(count + 1, sizeof(*numbers));
    AUTO_MAP used = {0};
    AUTO_BUF name = {0};

    if (!numbers)
        return error_memory(err);
    if (area_each(d->area, count, check_file, d, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < count; i++) {
        struct bundle_file *file = inventory_file(d->decision, i);

        name.len = 0;
        format_number_name(file->to.ptr, numbers[i], &name);
        file->to = slice_of(area_keep(d->area, &name));
        if (d->area->arena.failed)
            return error_memory(err);
        if (map_get(&used, file->to))
            return error_set(err, -EEXIST, "two files would be %s%s; put a dash or a slash between its placeholders",
                             d->area->location.root, file->to.ptr);
        if (!map_put(&used, file->to, file))
            return error_memory(err);
    }
    return 0;
}

static int copy_file(void *context, struct shared_store *store, size_t index, struct error *err)
{
    const struct deciding *d = context;
    struct bundle_file *file = inventory_file(d->decision, index);
    const char *original = file->from;

    file->from = d->names[index];
    return store->ops->copy(store, original, file->from, true, err);
}

/* Copies are published, so that F3 holds for them. */
static int copy_files(struct deciding *d, struct error *err)
{
    const size_t count = inventory_count(d->decision);
    AUTO_FREE const char **names = d->names = (const char **)calloc(count + 1, sizeof(*names));
    char token[TOKEN_LEN + 1];

    if (!names)
        return error_memory(err);
    if (token_new(token, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < count; i++)
        names[i] = area_name(d->area, "drafts/%s.%zu", token, i);
    return area_each(d->area, count, copy_file, d, err);
}

int decide(struct area *area, const struct finalising *request, struct inventory *ret, struct error *err)
{
    struct deciding d = {.area = area, .decision = ret};

    ret->replaces = area->settings->if_exists == IF_EXISTS_OVERWRITE;
    ret->keeps_temporary = request->keeps_temporary;
    if (gather(&d, request->receipts, request->count, err) < 0 || add_empty_shards(&d, request, err) < 0 ||
        name_files(&d, err) < 0 || check_files(&d, err) < 0)
        return error_code(err);
    return request->keeps_temporary ? copy_files(&d, err) : 0;
}

struct search {
    const struct area *area;
    const char *pattern;
};

static int refuse_match(void *context, const char *name, uint64_t size, struct error *err)
{
    const struct search *search = context;

    (void)size;
    return fnmatch(search->pattern, name, FNM_EXTMATCH) == 0 ? name_is_taken(search->area, name, err) : 0;
}

int decide_early(struct area *area, struct error *err)
{
    const struct segment *first = area->name.segments;
    /* Numbers count from 0, so the whole root need not be searched. */
    const char *prefix = first->kind == PLACE_LITERAL ? first->text.ptr : "0";
    AUTO_BUF pattern = {0};

    if (area->settings->if_exists != IF_EXISTS_FAIL || (area->name.uses & ~USES_NUMBERS))
        return 0;
    template_pattern(&area->name, &pattern);
    if (!*buf_text(&pattern))
        return error_memory(err);
    return area->store->ops->list(area->store, prefix, refuse_match, &(struct search){area, pattern.ptr}, err);
}
