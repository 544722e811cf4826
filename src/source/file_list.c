#include "source/file_list.h"

/* A file's share of the maps, the list and the ledger's entries while they are matched. */
#define FILE_OVERHEAD 160

static struct slice inode_key(const struct file_facts *facts)
{
    _Static_assert(offsetof(struct file_facts, inode) == sizeof(uint64_t), "the key is the device, then the inode");
    return (struct slice){(const char *)facts, 2 * sizeof(uint64_t)};
}

int file_list_add(void *context, const struct found_file *found, struct error *err)
{
    struct file_list *list = context;

    if (map_get(&list->by_inode, inode_key(&found->facts)))
        return 0;
    if (list->arena.used + file_count(list) * FILE_OVERHEAD > list->config->memory / 2)
        return error_usage(err, "the list of input files outgrows half of --memory after %zu of them; raise it",
                           file_count(list));

    struct file *file = arena_alloc(&list->arena, sizeof(*file));
    if (!file)
        return error_memory(err);
    *file = (struct file){
        .path = arena_copy(&list->arena, slice_of(found->path)).ptr,
        .facts = found->facts,
        .like_output = found->like_output,
    };
    input_name(&file->input, arena_copy(&list->arena, slice_of(found->shown)).ptr,
               list->arena.failed ? 0 : found->below, list->config->format);
    BUF_PUSH(&list->files, file);
    if (list->arena.failed || list->files.failed || !map_put(&list->by_inode, inode_key(&file->facts), file))
        return error_memory(err);
    return 0;
}

void file_list_touch(struct file_list *list, struct file *file)
{
    if (file->dirty)
        return;
    file->dirty = true;
    file->next_dirty = list->first_dirty;
    list->first_dirty = file;
}

static void pack_file(const struct file *file, struct buf *out)
{
    pack_bytes(out, slice_of(file->path));
    pack_number(out, file->facts.device);
    pack_number(out, file->facts.inode);
    pack_number(out, file->generation);
    pack_number(out, file->facts.size);
    pack_number(out, file->facts.modified_ns);
    pack_number(out, file->facts.changed_ns);
    pack_number(out, file->exhausted);
    input_pack_place(&file->input, &file->position, out);
}

/* The path is borrowed from the entry. */
static struct slice unpack_file(struct unpacker *u, struct file *ret)
{
    const struct slice path = unpack_bytes(u);

    ret->facts.device = unpack_number(u);
    ret->facts.inode = unpack_number(u);
    ret->generation = unpack_number(u);
    ret->facts.size = unpack_number(u);
    ret->facts.modified_ns = unpack_number(u);
    ret->facts.changed_ns = unpack_number(u);
    ret->exhausted = unpack_number(u) != 0;
    input_unpack_place(&ret->input, &ret->position, u);
    return path;
}

void file_list_save(struct file_list *list, struct transaction *t)
{
    t->changes.failed |= list->forgotten.failed;
    for (size_t i = 0; i < BUF_COUNT(&list->forgotten, uint64_t); i++)
        transaction_remove(t, ENTRY_INPUT, BUF_ITEMS(&list->forgotten, uint64_t)[i]);
    list->forgotten.len = 0;
    for (struct file *file = list->first_dirty; file; file = file->next_dirty) {
        pack_file(file, &t->value);
        transaction_put(t, ENTRY_INPUT, file->input.id);
        file->dirty = false;
    }
    list->first_dirty = NULL;
}

struct recall {
    struct file_list *list;
    const struct resumption *from;
    struct map by_path;
    struct map by_bare_inode; /* For when the device number has changed. */
    struct buf unmatched;     /* uint64_t, rising. */
    size_t unmatched_seen;
    uint64_t next_id;
    bool any_changed;
};

static void recall_done(struct recall *r)
{
    map_done(&r->by_path);
    map_done(&r->by_bare_inode);
    buf_done(&r->unmatched);
}

static void entry_done(struct file *entry)
{
    buf_done(&entry->input.preamble.state);
}

static uint64_t generation_of(const struct file *file)
{
    AUTO_CLOSE int fd = fs_open(AT_FDCWD, file->path, O_RDONLY | O_NONBLOCK);

    return fd < 0 ? 0 : fs_generation(fd);
}

static bool is_unchanged(const struct file_facts *now, const struct file_facts *then)
{
    return now->size == then->size && now->modified_ns == then->modified_ns;
}

static int claim(struct recall *r, struct file *file, struct file *entry, struct slice old_path, struct error *err)
{
    const bool unchanged = is_unchanged(&file->facts, &entry->facts);
    const bool moved = !slice_equal(old_path, slice_of(file->path));

    if (entry->position.offset > 0 && entry->input.format != file->input.format && r->list->config->format &&
        !(unchanged && entry->exhausted) && r->from->reread == REREAD_NEVER)
        return error_usage(err, "%s was begun as %s; go on with --input-format %s, or write to a new place",
                           file->input.names.shown, entry->input.format->name, entry->input.format->name);
    r->any_changed |= !unchanged;
    file->known = true;
    file->input.id = entry->input.id;
    file->generation = entry->generation;
    if (moved)
        file_list_touch(r->list, file);
    if (!unchanged && r->from->reread == REREAD_CHANGED) {
        file_list_touch(r->list, file);
        return 0;
    }
    file->position = entry->position;
    file->exhausted = entry->exhausted && unchanged && file->facts.inode == entry->facts.inode &&
                      file->facts.changed_ns == entry->facts.changed_ns;
    if (entry->position.offset > 0) {
        file->input.format = entry->input.format;
        file->input.preamble = entry->input.preamble;
        entry->input.preamble = (struct preamble){0};
    }
    return 0;
}

static int match_by_inode(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    struct recall *r = context;
    CLEANUP(entry_done) struct file entry = {.input.id = id};
    const struct slice path = unpack_file(value, &entry);
    struct file *file = map_get(&r->list->by_inode, inode_key(&entry.facts));

    r->next_id = id + 1;
    if (!file && entry.generation != 0)
        file = map_get(&r->by_bare_inode, map_number_key(&entry.facts.inode));
    if (file && !file->known && !value->bad &&
        ((same_file(&file->facts, &entry.facts) && slice_equal(path, slice_of(file->path))) ||
         generation_of(file) == entry.generation))
        return claim(r, file, &entry, path, err);
    BUF_PUSH(&r->unmatched, id);
    return 0;
}

/* A file that is out of sight because its file system is not mounted must not be forgotten. */
static bool is_gone(struct slice old_path, const struct file_facts *old)
{
    AUTO_FREE char *path = strndup(old_path.ptr, old_path.len);
    struct file_facts facts;
    char *slash;

    if (!path || fs_stat(AT_FDCWD, path, 0, &facts) != -ENOENT)
        return false;
    while ((slash = strrchr(path, '/'))) {
        *slash = '\0';
        if (fs_stat(AT_FDCWD, *path ? path : "/", 0, &facts) == 0)
            return facts.device == old->device;
    }
    return false;
}

static int match_by_path(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    struct recall *r = context;
    CLEANUP(entry_done) struct file entry = {.input.id = id};

    if (r->unmatched_seen == BUF_COUNT(&r->unmatched, uint64_t) ||
        BUF_ITEMS(&r->unmatched, uint64_t)[r->unmatched_seen] != id)
        return 0;
    r->unmatched_seen++;

    const struct slice path = unpack_file(value, &entry);
    struct file *file = map_get(&r->by_path, path);
    if (file && !file->known)
        return claim(r, file, &entry, path, err);
    if (r->from->reread == REREAD_REFUSE)
        return error_set(err, -ERESTART, "%.*s is no longer among the inputs", SLICE_ARG(path));
    if (!file && !is_gone(path, &entry.facts))
        return 0;
    if (!entry.exhausted)
        report(r->list->config->reporter, "%.*s is gone, and whatever followed its line %ju is lost", SLICE_ARG(path),
               entry.position.lines);
    BUF_PUSH(&r->list->forgotten, id);
    return 0;
}

static void drop_own_output(struct recall *r)
{
    struct file_list *list = r->list;
    const struct file *example = NULL;
    size_t kept = 0;

    for (size_t i = 0; i < file_count(list); i++) {
        struct file *file = file_at(list, i);

        /* Before the first run nothing is output yet. An entry remembers that for later ones. */
        if (file->like_output && !file->known && r->from->is_first_run)
            file_list_touch(list, file);
        else if (file->like_output && !file->known)
            example = file;
        if (example != file)
            BUF_ITEMS(&list->files, struct file *)[kept++] = file;
    }
    if (example)
        report(list->config->reporter,
               "not reading files that have the output's names, such as %s; if they are input, "
               "write to a folder of its own",
               example->input.names.shown);
    list->files.len = kept * sizeof(struct file *);
}

static void number_and_rewind(struct recall *r)
{
    struct file_list *list = r->list;

    for (size_t i = 0; i < file_count(list); i++) {
        if (!file_at(list, i)->known) {
            file_at(list, i)->input.id = r->next_id++;
            r->any_changed |= file_at(list, i)->facts.size > 0;
        }
    }
    for (size_t i = 0; r->from->reread == REREAD_ALL && r->any_changed && i < file_count(list); i++) {
        struct file *file = file_at(list, i);

        file->position = (struct position){0};
        file->exhausted = false;
        if (file->known)
            file_list_touch(list, file);
    }
}

int file_list_recall(struct file_list *list, const struct resumption *from, struct error *err)
{
    CLEANUP(recall_done) struct recall r = {.list = list, .from = from, .next_id = 1};

    for (size_t i = 0; !from->is_first_run && i < file_count(list); i++) {
        struct file *file = file_at(list, i);

        if (!map_put(&r.by_path, slice_of(file->path), file) ||
            !map_put(&r.by_bare_inode, map_number_key(&file->facts.inode), file))
            return error_memory(err);
    }

    int result = ledger_load(from->ledger, ENTRY_INPUT, match_by_inode, &r, err);
    if (result == 0 && r.unmatched.failed)
        result = error_memory(err);
    if (result == 0 && r.unmatched.len > 0)
        result = ledger_load(from->ledger, ENTRY_INPUT, match_by_path, &r, err);
    if (result < 0)
        return result;
    if (from->reread == REREAD_REFUSE && r.any_changed)
        return error_set(err, -ERESTART, "an input has changed");
    map_done(&list->by_inode);
    drop_own_output(&r);
    number_and_rewind(&r);
    return 0;
}

void file_list_done(struct file_list *list)
{
    for (size_t i = 0; i < file_count(list); i++)
        entry_done(file_at(list, i));
    buf_done(&list->files);
    map_done(&list->by_inode);
    buf_done(&list->forgotten);
    arena_done(&list->arena);
}
