/* The shared store on a local or network file system. A file is written under a draft name, and renamed. */
#include <sys/stat.h>

#include "base/token.h"
#include "store/local.h"
#include "store/shared.h"

#define OWN_FOLDER ".tailrace/"
#define DRAFT_MARK "~draft-"
/* Another process that removes empty folders can take one away between our making and using it. */
#define ATTEMPTS 5
#define COMPARED_STEP (64 * KIB)

struct shared_folder {
    struct shared_store base;
    int root_fd;
    struct local_store *local;
};

static struct shared_folder *folder_of(struct shared_store *store)
{
    return (struct shared_folder *)store;
}

static int fail(const struct shared_folder *s, int code, const char *doing, const char *name, struct error *err)
{
    return error_system(err, code, "cannot %s %s%s", doing, s->local->root_path, name);
}

static int open_folder_of(struct shared_folder *s, const char *name, enum walk walk, struct error *err)
{
    return local_open_folder(s->local, name, walk, walk == WALK_ONLY ? NULL : &s->local->unsynced, err);
}

static bool is_gone(int folder_fd, const char *file)
{
    struct file_facts facts;

    return fs_stat(folder_fd, file, AT_SYMLINK_NOFOLLOW, &facts) == -ENOENT;
}

/* Returns -ENOENT only if the file is gone. */
static int rename_to(struct shared_folder *s, int from_fd, const char *file, const char *name, bool replace,
                     struct error *err)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        AUTO_CLOSE int folder = open_folder_of(s, name, WALK_MAKING, err);
        const int r =
            folder < 0 ? folder : (replace ? fs_rename : fs_rename_new)(from_fd, file, folder, last_component(name));

        if (r == 0)
            return sync_set_add(&s->local->unsynced, from_fd, err);
        if (is_gone(from_fd, file))
            return fail(s, -ENOENT, "find the file for", name, err);
        if (r != -ENOENT)
            return folder < 0 ? folder : local_fail(s->local, r, name, err);
    }
    return error_set(err, -EIO, "cannot publish %s%s, since its folder keeps being removed; stop what removes it",
                     s->local->root_path, name);
}

static int write_durably(int folder_fd, const char *file, mode_t mode, struct slice bytes)
{
    AUTO_CLOSE int fd = fs_create(folder_fd, file, O_WRONLY | O_TRUNC | O_NOFOLLOW, mode);
    const int r = fd < 0 ? fd : fs_write(fd, bytes);

    return r < 0 ? r : fs_sync(fd);
}

struct contents {
    struct slice bytes;
    int folder_fd;
    const char *file; /* NULL for the bytes. */
};

/* A draft lies beside its name where that is hidden anyway, so that clear() finds what a crash has left. */
static int write_and_rename(struct shared_folder *s, const struct contents *from, const char *name, bool replace,
                            struct error *err)
{
    AUTO_CLOSE int folder = -1;
    AUTO_BUF draft = {0};
    char token[TOKEN_LEN + 1];
    int r = -ENOENT;

    if (token_new(token, err) < 0)
        return error_code(err);
    buf_printf(&draft, "%s" DRAFT_MARK "%.16s",
               slice_starts_with(slice_of(name), SLICE(OWN_FOLDER)) ? name : OWN_FOLDER, token);
    if (!*buf_text(&draft))
        return error_memory(err);

    const char *file = last_component(draft.ptr);
    for (int attempt = 0; r == -ENOENT && attempt < ATTEMPTS; attempt++) {
        fs_close(&folder);
        folder = open_folder_of(s, draft.ptr, WALK_MAKING, err);
        r = folder < 0   ? folder
            : from->file ? fs_copy_file(from->folder_fd, from->file, folder, file)
                         : write_durably(folder, file, s->local->base.modes.file, from->bytes);
    }
    r = r < 0 ? fail(s, r, "write", name, err) : rename_to(s, folder, file, name, replace, err);
    if (r < 0 && folder >= 0)
        (void)fs_remove(folder, file);
    return r;
}

static int put(struct shared_store *store, const char *name, struct slice bytes, bool replace, struct error *err)
{
    return write_and_rename(folder_of(store), &(struct contents){.bytes = bytes}, name, replace, err);
}

static int upload(struct shared_store *store, int folder_fd, const char *file, const char *name, struct error *err)
{
    struct shared_folder *s = folder_of(store);
    AUTO_CLOSE int fd = fs_open(folder_fd, file, O_RDONLY | O_NOFOLLOW);
    int r = fd < 0 ? fd : fs_sync(fd);

    if (r == 0 && s->local->base.modes.file)
        r = fs_ensure_mode(folder_fd, file, s->local->base.modes.file);
    if (r < 0)
        return fail(s, r, "sync the file for", name, err);
    r = rename_to(s, folder_fd, file, name, true, err);
    if (r != -EXDEV)
        return r;
    if (write_and_rename(s, &(struct contents){.folder_fd = folder_fd, .file = file}, name, true, err) < 0 ||
        sync_set_flush(&s->local->unsynced, err) < 0)
        return error_code(err);
    r = fs_remove(folder_fd, file);
    return r < 0 ? fail(s, r, "remove the local copy of", name, err) : 0;
}

static int get(struct shared_store *store, const char *name, struct buf *out, struct error *err)
{
    struct shared_folder *s = folder_of(store);
    struct file_facts facts = {0};
    AUTO_CLOSE int fd = fs_open(s->root_fd, name, O_RDONLY | O_NOFOLLOW);
    const int r = fd < 0 ? fd : fs_stat(fd, "", 0, &facts);
    char *to = buf_reserve(out, facts.size);
    const ssize_t count = r < 0 ? r : to ? fs_read_at(fd, to, facts.size, 0) : -ENOMEM;

    if (count < 0)
        return fail(s, (int)count, "read", name, err);
    out->len += (size_t)count;
    return 0;
}

static int examine(struct shared_store *store, const char *name, uint64_t *ret_size, struct error *err)
{
    struct shared_folder *s = folder_of(store);
    struct file_facts facts = {0};
    const int r = fs_stat(s->root_fd, name, AT_SYMLINK_NOFOLLOW, &facts);

    if (ret_size)
        *ret_size = facts.size;
    return r == 0 || r == -ENOENT ? r == 0 : fail(s, r, "examine", name, err);
}

struct search {
    shared_visitor *visit; /* NULL to remove all that is found. */
    void *context;
};

static int search_below(struct shared_folder *s, const char *prefix, const struct search *search, struct error *err);

static int search_entry(struct shared_folder *s, int folder, struct buf *name, const struct search *search,
                        struct error *err)
{
    const char *file = last_component(name->ptr);
    struct file_facts facts = {0};
    int r = fs_stat(folder, file, AT_SYMLINK_NOFOLLOW, &facts);

    if (r == 0 && S_ISDIR(facts.mode)) {
        buf_add_char(name, '/');
        return *buf_text(name) ? search_below(s, name->ptr, search, err) : error_memory(err);
    }
    if (r == 0 && search->visit)
        return strstr(file, DRAFT_MARK) ? 0 : search->visit(search->context, name->ptr, facts.size, err);
    if (r == 0)
        r = fs_remove(folder, file);
    return r < 0 && r != -ENOENT ? fail(s, r, search->visit ? "examine" : "remove", name->ptr, err) : 0;
}

static int search_below(struct shared_folder *s, const char *prefix, const struct search *search, struct error *err)
{
    const char *start = last_component(prefix);
    AUTO_CLOSE int folder = open_folder_of(s, prefix, search->visit ? WALK_ONLY : WALK_SYNCING, err);
    AUTO_BUF files = {0};
    AUTO_BUF name = {0};
    int r = folder < 0 ? folder : fs_list(folder, &files);

    if (r < 0)
        return r == -ENOENT ? 0 : fail(s, r, "list", prefix, err);
    FOR_EACH_NAME (file, &files) {
        if (r < 0 || !slice_starts_with(slice_of(file), slice_of(start)))
            continue;
        name.len = 0;
        buf_printf(&name, "%.*s%s", SLICE_ARG(slice_between(prefix, start)), file);
        r = *buf_text(&name) ? search_entry(s, folder, &name, search, err) : error_memory(err);
    }
    if (r == 0 && !search->visit && !*start)
        (void)fs_remove_folder(s->root_fd, prefix);
    return r;
}

static int list(struct shared_store *store, const char *prefix, shared_visitor *visit, void *context, struct error *err)
{
    return search_below(folder_of(store), prefix, &(struct search){visit, context}, err);
}

static int clear(struct shared_store *store, const char *prefix, struct error *err)
{
    return search_below(folder_of(store), prefix, &(struct search){0}, err);
}

static int move(struct shared_store *store, const char *from, const char *to, bool replace, struct error *err)
{
    struct shared_folder *s = folder_of(store);
    AUTO_CLOSE int folder = open_folder_of(s, from, WALK_SYNCING, err);
    struct error unused;

    if (folder >= 0 && !is_gone(folder, last_component(from)))
        return rename_to(s, folder, last_component(from), to, replace, err);
    if (folder < 0 && folder != -ENOENT)
        return folder;

    /* Whoever moved it may not have settled that. */
    int target = open_folder_of(s, to, WALK_SYNCING, &unused);
    fs_close(&target);
    return fail(s, -ENOENT, "move", from, err);
}

static bool hold_the_same(const struct shared_folder *s, const char *first, const char *second)
{
    AUTO_CLOSE int a = fs_open(s->root_fd, first, O_RDONLY | O_NOFOLLOW);
    AUTO_CLOSE int b = fs_open(s->root_fd, second, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    AUTO_FREE char *bytes = malloc(2 * COMPARED_STEP);

    for (uint64_t offset = 0; a >= 0 && b >= 0 && bytes; offset += COMPARED_STEP) {
        const ssize_t count = fs_read_at(a, bytes, COMPARED_STEP, offset);

        if (count < 0 || fs_read_at(b, bytes + COMPARED_STEP, COMPARED_STEP, offset) != count ||
            memcmp(bytes, bytes + COMPARED_STEP, (size_t)count) != 0)
            return false;
        if (count == 0)
            return true;
    }
    return false;
}

static int copy(struct shared_store *store, const char *from, const char *to, bool replace, struct error *err)
{
    struct shared_folder *s = folder_of(store);
    const int r = write_and_rename(s, &(struct contents){.folder_fd = s->root_fd, .file = from}, to, replace, err);

    return r == -EEXIST && hold_the_same(s, from, to) ? 0 : r;
}

static int remove_file(struct shared_store *store, const char *name, struct error *err)
{
    struct shared_folder *s = folder_of(store);
    AUTO_CLOSE int folder = open_folder_of(s, name, WALK_SYNCING, err);
    const int r = folder < 0 ? folder : fs_remove(folder, last_component(name));

    return r < 0 && r != -ENOENT ? fail(s, r, "remove", name, err) : 0;
}

static int settle(struct shared_store *store, struct error *err)
{
    struct store *local = &folder_of(store)->local->base;

    return local->ops->settle(local, err);
}

static void close_store(struct shared_store *store)
{
    struct shared_folder *s = folder_of(store);

    if (s->local)
        s->local->base.ops->close(&s->local->base);
    fs_close(&s->root_fd);
    free(s);
}

int shared_folder_open(const struct location *where, struct shared_store **ret, struct error *err)
{
    static const struct shared_store_ops ops = {.put = put,
                                                .upload = upload,
                                                .get = get,
                                                .examine = examine,
                                                .list = list,
                                                .move = move,
                                                .copy = copy,
                                                .remove = remove_file,
                                                .clear = clear,
                                                .settle = settle,
                                                .close = close_store};
    struct shared_folder *s = malloc(sizeof(*s));
    struct store *local = NULL;

    if (!s)
        return error_memory(err);
    *s = (struct shared_folder){.base.ops = &ops,
                                .root_fd = fs_make_path_as(AT_FDCWD, where->root, where->modes.folder)};

    const int r = s->root_fd < 0
                      ? error_system(err, s->root_fd, "cannot use the folder %s", *where->root ? where->root : ".")
                      : store_open(where, s->root_fd, s->root_fd, where->root, &local, err);
    s->local = (struct local_store *)local;
    if (local)
        local->modes = where->modes;
    if (r < 0)
        close_store(&s->base);
    else
        *ret = &s->base;
    return r;
}
