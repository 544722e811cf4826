/* Publishing on a local or network file system: a rename from the stage. */
#include <sys/stat.h>

#include "store/stage.h"
#include "store/store.h"

/* A consumer that removes empty folders can take one away between our making and using it. */
#define ATTEMPTS 5
#define COPY_STEP (256 * KIB)

struct local_store {
    struct store base;
    int root_fd;
    const char *root_path;
    int stage_fd;
    struct sync_set unsynced;
    struct buf appended; /* Terminated names in the stage. */
};

enum walk {
    WALK_MAKING,
    WALK_SYNCING,
    WALK_ONLY
};

static const char *last_component(const char *name)
{
    const char *slash = strrchr(name, '/');

    return slash ? slash + 1 : name;
}

static int fail(const struct local_store *s, int code, const char *name, struct error *err)
{
    if (code == -EXDEV)
        return error_set(err, code,
                         "cannot publish %s%s: its folder is on another file system than the root; give that "
                         "folder a pipeline of its own",
                         s->root_path, name);
    return error_system(err, code, "cannot publish %s%s", s->root_path, name);
}

/* Returns a descriptor of the name's folder. It follows no links, so that no value leads outside the root. */
static int open_folder(struct local_store *s, const char *name, enum walk walk, struct error *err)
{
    AUTO_FREE char *folders = strndup(name, (size_t)(last_component(name) - name));
    AUTO_CLOSE int fd = folders ? fs_duplicate(s->root_fd) : -ENOMEM;
    char *rest = NULL;

    for (char *next = fd < 0 ? NULL : strtok_r(folders, "/", &rest); next && fd >= 0;
         next = strtok_r(NULL, "/", &rest)) {
        AUTO_CLOSE int parent = take_fd(&fd);
        const int made = walk == WALK_MAKING ? fs_make_folder(parent, next) : walk == WALK_SYNCING;

        if (made > 0 && sync_set_add(&s->unsynced, parent, err) < 0)
            return error_code(err);
        fd = made < 0 ? made : fs_open(parent, next, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    }
    if (fd < 0)
        return fail(s, fd, name, err);
    return walk != WALK_ONLY && sync_set_add(&s->unsynced, fd, err) < 0 ? error_code(err) : take_fd(&fd);
}

static int exists(struct store *store, const char *name, struct error *err)
{
    const struct local_store *s = (struct local_store *)store;
    struct file_facts facts;
    const int r = fs_stat(s->root_fd, name, AT_SYMLINK_NOFOLLOW, &facts);

    if (r == 0 || r == -ENOENT)
        return r == 0;
    return fail(s, r, name, err);
}

static int publish(struct store *store, uint64_t staged, const char *name, bool replace, struct error *err)
{
    struct local_store *s = (struct local_store *)store;
    char from[STAGED_NAME_MAX];
    int r = -ENOENT;

    staged_name(staged, from);
    for (int attempt = 0; r == -ENOENT && attempt < ATTEMPTS; attempt++) {
        AUTO_CLOSE int folder = open_folder(s, name, WALK_MAKING, err);

        r = folder < 0 ? folder
                       : (replace ? fs_rename : fs_rename_new)(s->stage_fd, from, folder, last_component(name));
        if (r < 0 && folder >= 0)
            r = fail(s, r, name, err);
    }
    return r < 0 ? r : sync_set_add(&s->unsynced, s->stage_fd, err);
}

static int adopt(struct store *store, const char *name, struct error *err)
{
    struct local_store *s = (struct local_store *)store;
    AUTO_CLOSE int folder = open_folder(s, name, WALK_SYNCING, err);

    if (folder < 0 && folder != -ENOENT && folder != -ENOTDIR)
        return folder;
    return sync_set_add(&s->unsynced, s->stage_fd, err);
}

static int examine_open(int fd, struct target *ret)
{
    struct file_facts facts = {0};
    const int r = fd < 0 ? fd : fs_stat(fd, "", 0, &facts);

    *ret = (struct target){facts.inode, r < 0 ? 0 : fs_generation(fd), facts.size};
    return r == 0 && !S_ISREG(facts.mode) ? -EISDIR : r;
}

static int open_named(struct local_store *s, const char *name, int flags, struct error *err)
{
    AUTO_CLOSE int folder = open_folder(s, name, WALK_ONLY, err);

    return folder < 0 ? folder : fs_open(folder, last_component(name), flags | O_NOFOLLOW | O_NONBLOCK);
}

static int examine(struct store *store, const char *name, uint64_t staged, struct target *ret, struct error *err)
{
    struct local_store *s = (struct local_store *)store;
    char in_stage[STAGED_NAME_MAX];

    staged_name(staged, in_stage);

    AUTO_CLOSE int fd = name ? open_named(s, name, O_RDONLY, err) : fs_open(s->stage_fd, in_stage, O_RDONLY);
    const int r = examine_open(fd, ret);
    return r == 0 || r == -ENOENT ? r == 0 : fail(s, r, name ? name : in_stage, err);
}

static int read_named(struct store *store, const char *name, uint64_t offset, size_t len, struct buf *out,
                      struct error *err)
{
    struct local_store *s = (struct local_store *)store;
    AUTO_CLOSE int fd = open_named(s, name, O_RDONLY, err);
    char *to = buf_reserve(out, len);
    const ssize_t count = fd < 0 ? fd : to ? fs_read_at(fd, to, len, offset) : -ENOMEM;

    out->len += (size_t)MAX(count, 0);
    return count < 0 ? fail(s, (int)count, name, err) : 0;
}

static int open_if_intact(int folder, const char *name, const struct target *target)
{
    struct file_facts facts;
    struct target found;

    if (fs_stat(folder, name, AT_SYMLINK_NOFOLLOW, &facts) < 0 || facts.inode != target->inode)
        return -ESTALE;

    AUTO_CLOSE int fd = fs_open(folder, name, O_RDWR | O_NOFOLLOW);
    const int r = examine_open(fd, &found);
    if (r < 0)
        return r == -ENOENT ? -ESTALE : r;
    return target_is_intact(target, &found) ? take_fd(&fd) : -ESTALE;
}

/* A log rotator may have just renamed it. */
static int open_target(struct local_store *s, const char *name, const struct target *target, struct error *err)
{
    AUTO_CLOSE int folder = open_folder(s, name, WALK_ONLY, err);
    AUTO_BUF names = {0};
    int fd = folder < 0 ? folder : open_if_intact(folder, last_component(name), target);

    if (fd == -ESTALE)
        (void)fs_list(folder, &names);
    FOR_EACH_NAME (other, &names)
        fd = fd == -ESTALE ? open_if_intact(folder, other, target) : fd;
    return fd == -ENOENT ? -ESTALE : fd;
}

/* After a power cut a file can have its new length with zeros for its new bytes. */
static bool agrees(const char *there, const char *ours, size_t len)
{
    for (size_t i = 0; i < len; i++) {
        if (there[i] != ours[i] && there[i] != '\0')
            return false;
    }
    return true;
}

/* Bytes that are there already are written again, since a failed sync may have dropped them. */
static int copy_to_target(int from, int to, uint64_t offset)
{
    AUTO_FREE char *ours = malloc(2 * COPY_STEP);

    for (uint64_t done = 0; ours;) {
        const ssize_t len = fs_read_at(from, ours, COPY_STEP, done);
        const ssize_t there = len > 0 ? fs_read_at(to, ours + COPY_STEP, (size_t)len, offset + done) : len;

        if (len == 0 || there < 0)
            return (int)there;
        if (!agrees(ours + COPY_STEP, ours, (size_t)there))
            return -ESTALE;

        const int r = fs_write_at(to, (struct slice){ours, (size_t)len}, offset + done);
        if (r < 0)
            return r;
        done += (uint64_t)len;
    }
    return -ENOMEM;
}

static int append(struct store *store, uint64_t staged, const char *name, const struct target *target,
                  struct error *err)
{
    struct local_store *s = (struct local_store *)store;
    char in_stage[STAGED_NAME_MAX];

    staged_name(staged, in_stage);

    AUTO_CLOSE int to = open_target(s, name, target, err);
    AUTO_CLOSE int from = to < 0 ? to : fs_open(s->stage_fd, in_stage, O_RDONLY);
    const int r = from < 0 ? from : copy_to_target(from, to, target->size);
    if (r < 0)
        return fail(s, r, name, err);
    buf_append(&s->appended, in_stage, strlen(in_stage) + 1);
    return sync_set_add(&s->unsynced, to, err);
}

static int settle(struct store *store, struct error *err)
{
    struct local_store *s = (struct local_store *)store;

    if (sync_set_flush(&s->unsynced, err) < 0)
        return error_prefix(err, "%s", *s->root_path ? s->root_path : ".");
    /* One that stays is swept at the next start. */
    FOR_EACH_NAME (name, &s->appended)
        (void)fs_remove(s->stage_fd, name);
    s->appended.len = 0;
    return 0;
}

static void close_store(struct store *store)
{
    struct local_store *s = (struct local_store *)store;

    sync_set_done(&s->unsynced);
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
                                         .examine = examine,
                                         .read = read_named,
                                         .append = append};
    struct local_store *s = malloc(sizeof(*s));

    if (!s)
        return error_memory(err);
    *s = (struct local_store){.base.ops = &ops, .root_fd = root_fd, .root_path = root_path, .stage_fd = stage_fd};
    sync_set_init(&s->unsynced, stage_fd);
    *ret = &s->base;
    return 0;
}
