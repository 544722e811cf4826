/* Files that grow on a local or network file system: a copy from the stage to their end. */
#include <sys/stat.h>

#include "store/local.h"

#define COPY_STEP (256 * KIB)

static int examine_open(int fd, struct target *ret)
{
    struct file_facts facts = {0};
    const int r = fd < 0 ? fd : fs_stat(fd, "", 0, &facts);

    *ret = (struct target){facts.inode, r < 0 ? 0 : fs_generation(fd), facts.size, facts.modified_ns};
    return r == 0 && !S_ISREG(facts.mode) ? -EISDIR : r;
}

static int open_named(struct local_store *s, const char *name, int flags, struct error *err)
{
    AUTO_CLOSE int folder = local_open_folder(s, name, WALK_ONLY, NULL, err);

    return folder < 0 ? folder : fs_open(folder, last_component(name), flags | O_NOFOLLOW | O_NONBLOCK);
}

int local_examine(struct store *store, const char *name, uint64_t staged, struct target *ret, struct error *err)
{
    struct local_store *s = (struct local_store *)store;
    char in_stage[STAGED_NAME_MAX];

    staged_name(staged, in_stage);

    AUTO_CLOSE int fd = name ? open_named(s, name, O_RDONLY, err) : fs_open(s->stage_fd, in_stage, O_RDONLY);
    const int r = examine_open(fd, ret);
    return r == 0 || r == -ENOENT ? r == 0 : local_fail(s, r, name ? name : in_stage, err);
}

int local_read(struct store *store, const char *name, uint64_t offset, size_t len, struct buf *out, struct error *err)
{
    struct local_store *s = (struct local_store *)store;
    AUTO_CLOSE int fd = open_named(s, name, O_RDONLY, err);
    char *to = buf_reserve(out, len);
    const ssize_t count = fd < 0 ? fd : to ? fs_read_at(fd, to, len, offset) : -ENOMEM;

    out->len += (size_t)MAX(count, 0);
    return count < 0 ? local_fail(s, (int)count, name, err) : 0;
}

int local_rely_on(struct store *store, const char *name, struct sync_set *unsynced, struct error *err)
{
    const struct local_store *s = (struct local_store *)store;
    AUTO_CLOSE int folder = local_open_folder(s, name, WALK_SYNCING, unsynced, err);

    if (folder < 0)
        return folder == -ENOENT ? 0 : folder;

    AUTO_CLOSE int fd = fs_open(folder, last_component(name), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return fd == -ENOENT ? 0 : local_fail(s, fd, name, err);
    return sync_set_add(unsynced, fd, err);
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
    AUTO_CLOSE int folder = local_open_folder(s, name, WALK_ONLY, NULL, err);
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

int local_append(struct store *store, uint64_t staged, const char *name, const struct target *target, struct error *err)
{
    struct local_store *s = (struct local_store *)store;
    char in_stage[STAGED_NAME_MAX];

    staged_name(staged, in_stage);

    AUTO_CLOSE int to = open_target(s, name, target, err);
    AUTO_CLOSE int from = to < 0 ? to : fs_open(s->stage_fd, in_stage, O_RDONLY);
    const int r = from < 0 ? from : copy_to_target(from, to, target->size);
    if (r < 0)
        return local_fail(s, r, name, err);
    buf_append(&s->appended, in_stage, strlen(in_stage) + 1);
    return sync_set_add(&s->unsynced, to, err);
}
