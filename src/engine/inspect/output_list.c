#include "engine/inspect/output_list.h"

#include "record/path_text.h"

struct loading {
    struct output_list *list;
    const struct resident *resident;
    struct buf path;
};

void add_unfinished_name(const struct template *name, struct slice key, int64_t opened_ms, struct buf *out)
{
    struct segment *segment = name->segments;

    for (size_t i = 0; i < key.len; i++) {
        if (key.ptr[i] != '\0') {
            buf_add_char(out, key.ptr[i]);
            continue;
        }
        while (segment < name->segments + name->count && !(USES(segment->kind) & USES_FILE))
            segment++;
        if (segment == name->segments + name->count)
            return;
        if (USES(segment->kind) & USES_CLOCK)
            template_add_clock(segment, opened_ms / 1000, out);
        else
            template_spell(&(struct template){.segments = segment, .count = 1}, out);
        segment++;
    }
}

static int add_file(struct loading *l, struct output_file output, struct error *err)
{
    struct output_list *list = l->list;
    struct output_file *kept = arena_alloc(&list->arena, sizeof(*kept));
    struct placed_file *at = &output.file.at;

    if (!kept || l->path.failed)
        return error_memory(err);
    output.path = arena_copy(&list->arena, buf_slice(&l->path)).ptr;
    at->folder = *at->folder ? arena_copy(&list->arena, slice_of(at->folder)).ptr : "";
    at->name = arena_copy(&list->arena, slice_of(at->name)).ptr;
    *kept = output;
    BUF_PUSH(&list->files, kept);
    if (!output.is_open || output.file.grew_in_place) {
        struct output_file *earlier = map_get(&list->by_path, slice_of(output.path));

        if (earlier)
            earlier->is_replaced = true;
        list->arena.failed |= !map_put(&list->by_path, slice_of(output.path), kept);
    }
    return list->files.failed || list->arena.failed ? error_memory(err) : 0;
}

static int add_published(void *context, const struct published_file *file, struct error *err)
{
    struct loading *l = context;

    l->path.len = 0;
    published_add_path(file, l->resident->root, &l->path);
    return add_file(l, (struct output_file){.file = *file, .has_checksum = file->has_checksum}, err);
}

static int add_open(void *context, uint64_t number, struct unpacker *value, struct error *err)
{
    struct loading *l = context;
    struct part *part = part_unpack(number, value);

    if (!part)
        return error_memory(err);
    l->path.len = 0;
    buf_add_text(&l->path, l->resident->root);
    if (part->is_rejects)
        buf_add_text(&l->path, REJECTS_FOLDER "/");
    else if (part->grows)
        buf_add_text(&l->path, part->name);
    else
        add_unfinished_name(&l->resident->description.name, part_key(part), part->opened_ms, &l->path);

    const struct published_file file = {
        .at = {.folder = "",
               .name = part->grows ? part->name : "",
               .staged = number,
               .size = part->grows ? part->target.size : part->stored + part->tail.spilled},
        .records = part->records,
        .checksum = part->shown_checksum,
        .time_ms = part->opened_ms,
        .is_rejects = part->is_rejects,
        .grew_in_place = part->grows,
        .kind = ENTRY_OPEN_PART,
    };
    const bool has_checksum = part->grows && part->shown == part->target.size;
    const int r = add_file(l, (struct output_file){.file = file, .is_open = true, .has_checksum = has_checksum}, err);
    part_free(part);
    return r;
}

int output_list_load(struct output_list *list, const struct resident *resident, struct error *err)
{
    struct loading l = {.list = list, .resident = resident};
    int r = published_visit(resident->ledger, add_published, &l, err);

    if (r == 0)
        r = ledger_load(resident->ledger, ENTRY_OPEN_PART, add_open, &l, err);
    buf_done(&l.path);
    return r;
}

void output_list_done(struct output_list *list)
{
    buf_done(&list->files);
    map_done(&list->by_path);
    arena_done(&list->arena);
}

bool output_is_asked_about(const struct output_file *output, const struct resident *resident, struct asked_paths *asked)
{
    AUTO_BUF path = {0};

    if (asked->count == 0)
        return true;
    if (!*output->file.at.folder && !resident->location.kind->is_remote)
        buf_printf(&path, "%s/%s", resident->absolute_root, output->path + strlen(resident->root));
    return asked_paths_match(asked, path.len > 0 ? buf_text(&path) : output->path);
}
