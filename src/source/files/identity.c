#include "source/files/identification.h"
#include "source/files/proof.h"

static void identification_done(struct identification *id)
{
    map_done(&id->by_home);
    buf_done(&id->folder);
    map_done(&id->by_inode);
    arena_done(&id->names);
}

void displace(struct file_source *s, struct file *file)
{
    file->may_be_short |= !file->packed;
    file_release(s, file);
    return_loan(s, file);
    file->facts.inode = file->generation = 0;
    file->missing = true;
    file->seen = false;
    if (file->stored)
        catalog_touch(&s->catalog, file);
    scan_soon(s);
}

/* An open inode cannot be reused, and a reused one has a new ctime. */
static bool is_same_inode(const struct file *file, const char *path, const struct file_facts *facts)
{
    if (facts->inode != file->facts.inode)
        return false;
    if (same_file(facts, &file->facts) && (file->fd >= 0 || facts->changed_ns == file->facts.changed_ns))
        return true;
    if (file->generation == 0)
        return same_file(facts, &file->facts) && (file_is_begun(file) || strcmp(path, file->path) == 0);

    AUTO_CLOSE int fd = open_path(path);
    return fd < 0 ? same_file(facts, &file->facts) && strcmp(path, file->path) == 0
                  : fs_generation(fd) == file->generation;
}

static void find_at(struct identification *id, struct file *file, const char *path, const struct file_facts *facts,
                    bool rotated)
{
    if (file->stored && !same_file(facts, &file->facts))
        catalog_touch(id->catalog, file);
    id->failed |= !catalog_set_text(id->catalog, file, &file->path, path);
    file->facts = *facts;
    file->seen = true;
    file->missing = file->closing = false;
    file->scans_missed = 0;
    if (rotated && !file->rotated) {
        file->quiet_since = id->source->now;
        if (file->was_open && !file->exhausted)
            wake_file_at(id->source, file, id->source->now);
    }
    file->rotated = rotated;
}

void attach(struct identification *id, struct file *file, struct sighting *s)
{
    const bool at_rest = !file->cursor && file->in_flight == 0 && !file->loan;

    s->file = file;
    find_at(id, file, s->found.path, &s->found.facts, s->is_generation);
    file->dormant = false;
    file->argument = s->argument->key;
    id->failed |= !catalog_set_text(id->catalog, file, &file->home, s->home) ||
                  !catalog_set_text(id->catalog, file, &file->origin, s->origin);
    if (at_rest && s->is_direct && (id->source->scans == 0 || !file_is_begun(file)))
        id->failed |= !catalog_rename(id->catalog, file, s->found.shown, s->found.below);
}

static void match_inodes(struct identification *id)
{
    AUTO_MAP by_bare_inode = {0}; /* For when the device number has changed. */

    FOR_EACH_FILE (file, id->catalog) {
        struct sighting *s = map_get(&id->listing->by_inode, inode_key(&file->facts));

        if (!s && file->generation != 0 && file->fd < 0 && by_bare_inode.count == 0) {
            FOR_EACH_SIGHTING (each, id->listing)
                id->failed |= !map_put(&by_bare_inode, map_number_key(&each->found.facts.inode), each);
        }
        if (!s && file->generation != 0 && file->fd < 0)
            s = map_get(&by_bare_inode, map_number_key(&file->facts.inode));
        file->seen = file->has_copy = file->unsettled = false;
        if (s && !s->file && is_same_inode(file, s->found.path, &s->found.facts))
            attach(id, file, s);
    }
}

struct named_inode {
    uint64_t inode;
    const char *path;
};

static void list_by_inode(struct identification *id, struct slice prefix)
{
    AUTO_BUF names = {0};
    AUTO_BUF path = {0};

    id->folder.len = 0;
    buf_add(&id->folder, prefix);
    map_clear(&id->by_inode);
    arena_reset(&id->names);

    AUTO_CLOSE int fd = fs_open_folder(AT_FDCWD, buf_text(&id->folder));
    if (fd < 0 || fs_list(fd, &names) < 0)
        return;
    FOR_EACH_NAME (name, &names) {
        struct named_inode *entry = arena_alloc(&id->names, sizeof(*entry));
        struct file_facts facts;

        if (!entry || fs_stat(fd, name, AT_SYMLINK_NOFOLLOW, &facts) < 0)
            continue;
        path.len = 0;
        buf_printf(&path, "%.*s%s", SLICE_ARG(prefix), name);
        *entry = (struct named_inode){facts.inode, arena_copy(&id->names, buf_slice(&path)).ptr};
        id->failed |= !map_put(&id->by_inode, map_number_key(&entry->inode), entry);
    }
}

static bool find_out_of_view(struct identification *id, struct file *file, const char *path)
{
    struct file_facts facts;

    if (fs_stat(AT_FDCWD, path, 0, &facts) < 0 || !is_same_inode(file, path, &facts))
        return false;

    /* One that a filter or a changed link now hides is not a rotated one, unless it was being read. */
    const bool moved = strcmp(path, file->origin) != 0;
    const bool has_argument = map_get(&id->source->by_argument, map_number_key(&file->argument)) != NULL;
    file->dormant = !has_argument || (!moved && !file->was_open && strcmp(file->home, file->origin) == 0);
    find_at(id, file, path, &facts, true);
    return true;
}

static void look_for(struct identification *id, struct file *file)
{
    const struct slice prefix = slice_between(file->path, basename(file->path));

    if (file->facts.inode != 0 && !find_out_of_view(id, file, file->path)) {
        if (!slice_equal(buf_slice(&id->folder), prefix))
            list_by_inode(id, prefix);

        const struct named_inode *entry = map_get(&id->by_inode, map_number_key(&file->facts.inode));
        if (entry)
            (void)find_out_of_view(id, file, entry->path);
    }
    if (file->seen)
        return;
    if (file->fd >= 0 && !file->missing) {
        file->quiet_since = id->source->now;
        file->may_be_short = true;
        wake_file_at(id->source, file, id->source->now);
    }
    file->missing = file->rotated = true;
}

/* Packed files are proved when they are read. */
bool verify(struct identification *id, struct file *file)
{
    const bool is_ahead = file->in_flight > 0 && file->reached.offset > file->position.offset;
    const struct position *position = is_ahead ? &file->reached : &file->position;
    struct file_facts facts;

    if ((!file->seen && file->fd < 0) || file->packed || file->covered || position->offset == 0 ||
        (file->cursor && file_bytes_are_intact(&file->cursor->bytes)))
        return true;
    if (file->cursor)
        cursor_close(file->cursor);

    AUTO_CLOSE int fd = file->fd >= 0 ? fs_duplicate(file->fd) : open_path(file->path);
    if (fd < 0 || fs_stat(fd, "", 0, &facts) < 0)
        return fd != -ENOENT;
    if (!same_file(&facts, &file->facts))
        return false;
    if (prove_position(id->source, fd, position) >= PROOF_MORE)
        return true;

    struct sighting *s = map_get(&id->listing->by_inode, inode_key(&file->facts));
    if (s && s->file == file)
        s->file = NULL;
    displace(id->source, file);
    return true;
}

static void link_generations(struct identification *id)
{
    map_clear(&id->by_home);
    FOR_EACH_FILE (file, id->catalog) {
        struct file *first = id->source->takes_arrivals ? NULL : map_get(&id->by_home, slice_of(file->home));
        struct file **link = &first;

        for (file->older = NULL; *link && (*link)->rank < file->rank; link = &(*link)->newer)
            file->older = *link;
        file->newer = *link;
        *link = file;
        if (file->newer)
            file->newer->older = file;
        /* attach() may replace a file's home while this map is in use, so the key is a copy. */
        id->failed |= !map_put(&id->by_home, arena_copy(&id->listing->arena, slice_of(file->home)), first);
    }
}

static int unproved(const struct file_source *s, const char *home, struct error *err)
{
    return error_system(err, s->proof_failure, "cannot tell how much of %s and its rotated files has landed", home);
}

int identify(struct file_source *source, struct listing *listing, struct error *err)
{
    CLEANUP(identification_done)
    struct identification id = {.source = source, .catalog = &source->catalog, .listing = listing};

    match_inodes(&id);
    FOR_EACH_FILE (file, id.catalog) {
        if (!file->seen)
            look_for(&id, file);
        if (file_has_news(file) && !file->dormant &&
            (source->scans == 0 || file->ignored || file->facts.size < file->position.offset))
            (void)verify(&id, file);
        if (source->proof_failure < 0)
            return unproved(source, file->home, err);
        if (file->ignored)
            file->looked = stamp_of(&file->facts);
    }
    link_generations(&id);
    FOR_EACH_SIGHTING (each, listing) {
        struct sighting *oldest = map_get(&listing->by_home, slice_of(each->home));

        if (!oldest->placed && !id.failed)
            place_generations(&id, oldest);
        if (source->proof_failure < 0)
            return unproved(source, each->home, err);
        oldest->placed = true;
    }
    if (!id.failed)
        link_generations(&id);
    return id.failed || id.names.failed || listing->arena.failed ? error_memory(err) : 0;
}
