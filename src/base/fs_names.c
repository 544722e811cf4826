/* The calls of fs.h that make, move, remove and list names. */
#include <dirent.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/fs_status.h"
#include "base/hash.h"

/* The umask narrows a new folder, and a kill must not leave it so. */
static int make_folder_as(int dir_fd, const char *name, mode_t mode)
{
    char draft[sizeof(".tailrace-folder-0123456789abcdef")];
    struct file_facts facts = {0};
    int r = fs_stat(dir_fd, name, AT_SYMLINK_NOFOLLOW, &facts);

    if (r != -ENOENT)
        return r;
    (void)snprintf(draft, sizeof(draft), ".tailrace-folder-%016jx", hash_bytes(slice_of(name)));
    if (mkdirat(dir_fd, draft, mode) < 0 && errno != EEXIST)
        return status_of(-1);
    r = fs_stat(dir_fd, draft, AT_SYMLINK_NOFOLLOW, &facts);
    r = r < 0 ? r : fs_ensure_mode(dir_fd, draft, mode | (facts.mode & S_ISGID));
    r = r < 0 ? r : status_of(renameat2(dir_fd, draft, dir_fd, name, RENAME_NOREPLACE));
    if (r == -EINVAL || r == -ENOSYS)
        r = fs_rename(dir_fd, draft, dir_fd, name);
    if (r == 0)
        return 1;

    /* Someone else may have made it meanwhile, even from our draft. */
    (void)fs_remove_folder(dir_fd, draft);
    return r == -EEXIST || r == -ENOTEMPTY || r == -ENOENT ? 0 : r;
}

int fs_make_folder(int dir_fd, const char *name, mode_t mode)
{
    if (mode)
        return make_folder_as(dir_fd, name, mode);
    if (mkdirat(dir_fd, name, 0777) == 0)
        return 1;
    return errno == EEXIST ? 0 : status_of(-1);
}

static int make_durable_folder(int dir_fd, const char *name, mode_t mode)
{
    const int made = fs_make_folder(dir_fd, name, mode);

    if (made < 0)
        return made;

    AUTO_CLOSE int readable = fs_open_folder(dir_fd, ".");
    return readable < 0 ? readable : fs_sync(readable);
}

int fs_make_path(int dir_fd, const char *path)
{
    return fs_make_path_as(dir_fd, path, 0);
}

int fs_make_path_as(int dir_fd, const char *path, mode_t mode)
{
    AUTO_FREE char *copy = strdup(path);
    AUTO_CLOSE int fd = fs_open(dir_fd, path[0] == '/' ? "/" : ".", O_PATH | O_DIRECTORY);
    char *rest = NULL;

    if (!copy)
        return -ENOMEM;
    for (char *name = strtok_r(copy, "/", &rest); name && fd >= 0; name = strtok_r(NULL, "/", &rest)) {
        AUTO_CLOSE int parent = take_fd(&fd);

        fd = fs_open(parent, name, O_PATH | O_DIRECTORY);
        if (fd == -ENOENT) {
            const int r = make_durable_folder(parent, name, mode);

            fd = r < 0 ? r : fs_open(parent, name, O_PATH | O_DIRECTORY);
        }
    }
    return fd < 0 ? fd : fs_open_folder(fd, ".");
}

int fs_make_link(const char *target, int dir_fd, const char *name)
{
    return status_of(symlinkat(target, dir_fd, name));
}

int fs_rename(int from_dir, const char *from, int to_dir, const char *to)
{
    return status_of(renameat(from_dir, from, to_dir, to));
}

int fs_rename_new(int from_dir, const char *from, int to_dir, const char *to)
{
    struct file_facts source = {0};
    struct file_facts target = {0};
    int r = status_of(renameat2(from_dir, from, to_dir, to, RENAME_NOREPLACE));

    if (r == 0)
        return 0;
    if (r == -EINVAL || r == -ENOSYS)
        r = status_of(linkat(from_dir, from, to_dir, to, 0));

    /* An earlier attempt may have made the link, and NFS may report failure for a link that it made. */
    if (r < 0 && (fs_stat(from_dir, from, 0, &source) < 0 || fs_stat(to_dir, to, AT_SYMLINK_NOFOLLOW, &target) < 0 ||
                  !same_file(&source, &target)))
        return r;
    r = fs_sync(to_dir);
    return r < 0 ? r : fs_remove(from_dir, from);
}

int fs_copy_file(int from_dir, const char *from, int to_dir, const char *to)
{
    AUTO_CLOSE int source = fs_open(from_dir, from, O_RDONLY);
    AUTO_CLOSE int target = source < 0 ? source : fs_open(to_dir, to, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    struct stat st;
    ssize_t count;

    if (target < 0)
        return target;
    if (fstat(source, &st) < 0 || fchmod(target, st.st_mode & 0777) < 0)
        return status_of(-1);
    while ((count = TEMP_FAILURE_RETRY(sendfile(target, source, NULL, 64 * MIB))) > 0)
        continue;
    if (count < 0 || futimens(target, (struct timespec[]){st.st_atim, st.st_mtim}) < 0)
        return status_of(-1);
    return fs_sync(target);
}

int fs_remove(int dir_fd, const char *name)
{
    const int r = status_of(unlinkat(dir_fd, name, 0));

    return r == -ENOENT ? 0 : r;
}

int fs_remove_folder(int dir_fd, const char *name)
{
    return status_of(unlinkat(dir_fd, name, AT_REMOVEDIR));
}

int fs_lock(int fd)
{
    return status_of(flock(fd, LOCK_EX | LOCK_NB));
}

void fs_mark(int fd)
{
    (void)fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
}

bool fs_is_marked(int fd)
{
    struct flock other = {.l_type = F_RDLCK};

    return fcntl(fd, F_OFD_GETLK, &other) == 0 && other.l_type != F_UNLCK;
}

int fs_list(int dir_fd, struct buf *names)
{
    AUTO_CLOSE int fd = fs_open_folder(dir_fd, ".");
    DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    const struct dirent *entry;

    if (!dir)
        return fd < 0 ? fd : status_of(-1);
    (void)take_fd(&fd);
    for (errno = 0; (entry = readdir(dir)); errno = 0) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            buf_append(names, entry->d_name, strlen(entry->d_name) + 1);
    }

    const int r = names->failed ? -ENOMEM : -errno;
    (void)closedir(dir);
    return r;
}
