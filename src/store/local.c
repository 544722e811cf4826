/* Publishing on a local or network file system: a rename from the stage. */
#include "store/local.h"

#include <sys/stat.h>

/* A consumer that removes empty folders can take one away between our making and using it. */
#define ATTEMPTS 5

int local_fail(const struct local_store *s, int code, const char *name, struct error *err)
{
    if (code == -EXDEV)
        return error_set(err, code,
                         "cannot publish %s%s: its folder is on another file system than the root; give that "
                         "folder a pipeline of its own",
                         s->root_path, name);
    return error_system(err, code, "cannot publish %s%s", s->root_path, name);
}

int local_open_folder(const struct local_store *s, const char *name, enum walk walk, struct sync_set *unsynced,
                      struct error *err)
{
    AUTO_FREE char *folders = strndup(name, (size_t)(last_component(name) - name));
    AUTO_CLOSE int fd = folders ? fs_duplicate(s->root_fd) : -ENOMEM;
    char *rest = NULL;

    for (char *next = fd < 0 ? NULL : strtok_r(folders, "/", &rest); next && fd >= 0;
         next = strtok_r(NULL, "/", &rest)) {
        AUTO_CLOSE int parent = take_fd(&fd);
        const int made =
            walk == WALK_MAKING ? fs_make_folder(parent, next, s->base.modes.folder) : walk == WALK_SYNCING;

        if (made > 0 && sync_set_add(unsynced, parent, err) < 0)
            return error_code(err);
        fd = made < 0 ? made : fs_open(parent, next, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    }
    if (fd < 0)
        return local_fail(s, fd, name, err);
    return walk != WALK_ONLY && sync_set_add(unsynced, fd, err) < 0 ? error_code(err) : take_fd(&fd);
}

static int exists(struct store *store, const char *name, struct error *err)
{
    const struct local_store *s = (struct local_store *)store;
    struct file_facts facts;
    const int r = fs_stat(s->root_fd, name, AT_SYMLINK_NOFOLLOW, &facts);

    if (r == 0 || r == -ENOENT)
        return r == 0;
    return local_fail(s, r, name, err);
}

static int recognise(struct store *store, const struct placed_file *file, struct error *err)
{
    const struct local_store *s = (struct local_store *)store;
    struct file_facts facts = {0};
    AUTO_BUF path = {0};

    buf_printf(&path, "%s%s", file->folder, file->name);

    const int r = *buf_text(&path) ? fs_stat(s->root_fd, path.ptr, AT_SYMLINK_NOFOLLOW, &facts) : -ENOMEM;
    if (r == -ENOENT || r == -ENOTDIR)
        return FOUND_NOTHING;
    if (r < 0)
        return error_system(err, r, "cannot examine %s%s", *file->folder ? file->folder : s->root_path, file->name);
    return S_ISREG(facts.mode) && facts.size == file->size && facts.modified_ns == file->stamp ? FOUND_OURS
                                                                                               : FOUND_ANOTHER;
}

/* A folder that somebody has given other permissions would come back without them. */
static bool has_usual_mode(const struct local_store *s, const char *path)
{
    struct file_facts usual = {.mode = s->base.modes.folder};
    struct file_facts found;

    return fs_stat(s->root_fd, path, AT_SYMLINK_NOFOLLOW, &found) == 0 &&
           (usual.mode || fs_stat(s->stage_fd, "..", 0, &usual) == 0) && ((found.mode ^ usual.mode) & ACCESSPERMS) == 0;
}

void local_store_drop_folders(const struct store *store, const char *name)
{
    const struct local_store *s = (const struct local_store *)store;
    AUTO_FREE char *path = strdup(name);

    for (char *slash; path && (slash = strrchr(path, '/'));) {
        *slash = '\0';
        if (!has_usual_mode(s, path) || fs_remove_folder(s->root_fd, path) < 0)
            break;
    }
}

static int remove_unsynced(struct store *store, const struct placed_file *file, struct sync_set *unsynced,
                           struct error *err)
{
    const struct local_store *s = (struct local_store *)store;
    AUTO_CLOSE int base = fs_open_folder(s->root_fd, *file->folder ? file->folder : ".");
    const struct local_store at = {.base = s->base,
                                   .stage_fd = s->stage_fd,
                                   .root_fd = base,
                                   .root_path = *file->folder ? file->folder : s->root_path};
    AUTO_CLOSE int folder = base < 0 ? base : local_open_folder(&at, file->name, WALK_ONLY, NULL, err);
    const int r = folder < 0 ? folder : fs_remove(folder, last_component(file->name));

    if (r < 0 && r != -ENOENT)
        return error_system(err, r, "cannot remove %s%s", at.root_path, file->name);
    if (r == 0 && sync_set_add(unsynced, folder, err) < 0)
        return error_code(err);
    local_store_drop_folders(&at.base, file->name);
    return 0;
}

static int remove_file(struct store *store, const struct placed_file *file, struct error *err)
{
    CLEANUP(sync_set_done) struct sync_set unsynced;

    sync_set_init(&unsynced, -1);
    return remove_unsynced(store, file, &unsynced, err) < 0 ? error_code(err) : sync_set_flush(&unsynced, err);
}

/* Most files go where the one before went. */
static int enter_folder(struct local_store *s, const char *name, struct error *err)
{
    const struct slice folder = slice_between(name, last_component(name));

    if (s->last_folder_fd >= 0 && !s->last_folder.failed && slice_equal(folder, buf_slice(&s->last_folder)))
        return s->last_folder_fd;
    fs_close(&s->last_folder_fd);
    s->last_folder.len = 0;
    buf_add(&s->last_folder, folder);
    return s->last_folder_fd = local_open_folder(s, name, WALK_MAKING, &s->unsynced, err);
}

static int rename_in(struct local_store *s, int from_folder, const char *from, const char *name, bool replace,
                     struct error *err)
{
    int r = -ENOENT;

    for (int attempt = 0; r == -ENOENT && attempt < ATTEMPTS; attempt++) {
        const int folder = enter_folder(s, name, err);

        r = folder < 0 ? folder
                       : (replace ? fs_rename : fs_rename_new)(from_folder, from, folder, last_component(name));
        if (r < 0 && folder >= 0)
            r = local_fail(s, r, name, err);
        if (r < 0)
            fs_close(&s->last_folder_fd);
    }
    return r;
}

static int publish(struct store *store, uint64_t staged, const char *name, bool replace, struct error *err)
{
    struct local_store *s = (struct local_store *)store;
    char from[STAGED_NAME_MAX];

    staged_name(staged, from);

    /* It may have been staged writable, or by a run with other settings. */
    const int r = store->modes.file ? fs_ensure_mode(s->stage_fd, from, store->modes.file) : 0;
    s->has_unsynced_stage = true;
    return r < 0 ? local_fail(s, r, name, err) : rename_in(s, s->stage_fd, from, name, replace, err);
}

int local_store_take(struct store *store, const struct store *from, const char *from_name, const char *name,
                     bool replace, struct error *err)
{
    struct local_store *s = (struct local_store *)store;
    AUTO_CLOSE int folder = local_open_folder((const struct local_store *)from, from_name, WALK_ONLY, NULL, err);
    const int r = folder < 0 ? folder : rename_in(s, folder, last_component(from_name), name, replace, err);

    return r < 0 ? r : sync_set_add(&s->unsynced, folder, err);
}

static int adopt(struct store *store, const char *name, struct error *err)
{
    struct local_store *s = (struct local_store *)store;
    AUTO_CLOSE int folder = local_open_folder(s, name, WALK_SYNCING, &s->unsynced, err);

    if (folder < 0 && folder != -ENOENT && folder != -ENOTDIR)
        return folder;
    s->has_unsynced_stage = true;
    return 0;
}

static int settle(struct store *store, struct error *err)
{
    struct local_store *s = (struct local_store *)store;
    const char *root = *s->root_path ? s->root_path : ".";
    const bool has_unsynced_stage = s->has_unsynced_stage;

    fs_close(&s->last_folder_fd);
    s->has_unsynced_stage = false;
    if ((has_unsynced_stage && sync_set_add(&s->unsynced, s->stage_fd, err) < 0) ||
        sync_set_flush(&s->unsynced, err) < 0)
        return error_prefix(err, "%s", root);
    FOR_EACH_NAME (name, &s->appended) {
        const int r = fs_remove(s->stage_fd, name);

        if (r < 0)
            return error_system(err, r, "cannot remove the staged file %s of %s", name, root);
    }
    s->appended.len = 0;
    return 0;
}

static void close_store(struct store *store)
{
    struct local_store *s = (struct local_store *)store;

    sync_set_done(&s->unsynced);
    fs_close(&s->last_folder_fd);
    buf_done(&s->last_folder);
    buf_done(&s->appended);
    free(s);
}

int local_store_open(int root_fd, const char *root_path, int stage_fd, struct store **ret, struct error *err)
{
    static const struct store_ops ops = {.exists = exists,
                                         .publish = publish,
                                         .adopt = adopt,
                                         .settle = settle,
                                         .close = close_store,
                                         .recognise = recognise,
                                         .remove = remove_file,
                                         .remove_unsynced = remove_unsynced,
                                         .examine = local_examine,
                                         .read = local_read,
                                         .rely_on = local_rely_on,
                                         .append = local_append};
    struct local_store *s = malloc(sizeof(*s));

    if (!s)
        return error_memory(err);
    *s = (struct local_store){
        .base.ops = &ops, .root_fd = root_fd, .root_path = root_path, .stage_fd = stage_fd, .last_folder_fd = -1};
    sync_set_init(&s->unsynced, stage_fd);
    *ret = &s->base;
    return 0;
}
