#include "base/fs.h"

#include <dirent.h>
#include <linux/fs.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/hash.h"

static int status_of(long result)
{
    if (result >= 0)
        return (int)result;
    return errno > 0 ? -errno : -EIO;
}

static ssize_t count_of(ssize_t result)
{
    return result < 0 ? status_of(result) : result;
}

static uint64_t nanoseconds(struct statx_timestamp t)
{
    return (uint64_t)t.tv_sec * 1000000000 + t.tv_nsec;
}

void fs_close(int *fd)
{
    if (*fd >= 0)
        (void)close(*fd);
    *fd = -1;
}

static int open_as(int dir_fd, const char *path, int flags, mode_t mode)
{
    return status_of(TEMP_FAILURE_RETRY(openat(dir_fd, path, flags | O_CLOEXEC | O_NOCTTY, mode)));
}

int fs_open(int dir_fd, const char *path, int flags)
{
    return open_as(dir_fd, path, flags, DEFFILEMODE);
}

int fs_create(int dir_fd, const char *name, int flags, mode_t mode)
{
    AUTO_CLOSE int fd = open_as(dir_fd, name, flags | O_CREAT, mode ? mode : DEFFILEMODE);
    struct stat st;

    if (fd >= 0 && mode &&
        (fstat(fd, &st) < 0 || (st.st_size == 0 && (st.st_mode & ALLPERMS) != mode && fchmod(fd, mode) < 0)))
        return status_of(-1);
    return take_fd(&fd);
}

int fs_create_inside(int dir_fd, const char *name, int flags)
{
    struct stat st;

    return fstat(dir_fd, &st) < 0 ? status_of(-1) : open_as(dir_fd, name, flags | O_CREAT, st.st_mode & DEFFILEMODE);
}

int fs_ensure_mode(int dir_fd, const char *name, mode_t mode)
{
    struct file_facts facts = {0};
    const int r = fs_stat(dir_fd, name, AT_SYMLINK_NOFOLLOW, &facts);

    if (r < 0 || (facts.mode & ALLPERMS) == mode)
        return r;

    AUTO_CLOSE int fd = fs_open(dir_fd, name, O_RDONLY | O_NOFOLLOW);
    return fd < 0 ? fd : fchmod(fd, mode) < 0 ? status_of(-1) : fs_sync(fd);
}

int fs_set_modified(int fd, uint64_t ns)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {(time_t)(ns / 1000000000), (long)(ns % 1000000000)}};

    return status_of(futimens(fd, times));
}

int fs_open_folder(int dir_fd, const char *path)
{
    return fs_open(dir_fd, path, O_RDONLY | O_DIRECTORY);
}

int fs_duplicate(int fd)
{
    return status_of(fcntl(fd, F_DUPFD_CLOEXEC, 3));
}

int fs_stat(int dir_fd, const char *path, int flags, struct file_facts *ret)
{
    struct statx st;

    if (statx(dir_fd, path, flags | (*path ? 0 : AT_EMPTY_PATH), STATX_BASIC_STATS | STATX_BTIME, &st) < 0)
        return status_of(-1);
    *ret = (struct file_facts){
        .device = makedev(st.stx_dev_major, st.stx_dev_minor),
        .inode = st.stx_ino,
        .size = st.stx_size,
        .modified_ns = nanoseconds(st.stx_mtime),
        .changed_ns = nanoseconds(st.stx_ctime),
        .born_ns = st.stx_mask & STATX_BTIME ? nanoseconds(st.stx_btime) : 0,
        .mode = st.stx_mode,
        .links = st.stx_nlink,
    };
    return 0;
}

uint64_t fs_generation(int fd)
{
    unsigned long generation = 0;
    struct statx st;

    if (ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 && generation != 0)
        return generation;
    if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &st) == 0 && (st.stx_mask & STATX_BTIME))
        return nanoseconds(st.stx_btime);
    return 0;
}

bool fs_has_writer(int fd)
{
    /* The kernel refuses a read lease while the file is open for writing. Whoever opens it during the lease makes the
     * kernel signal us, so choose a signal that is ignored by default. */
    if (fcntl(fd, F_SETSIG, SIGURG) < 0)
        return false;
    if (fcntl(fd, F_SETLEASE, F_RDLCK) < 0)
        return errno == EAGAIN;
    (void)fcntl(fd, F_SETLEASE, F_UNLCK);
    return false;
}

int fs_absolute_path(const char *path, struct buf *out)
{
    AUTO_FREE char *existing = strdup(path);
    AUTO_FREE char *resolved = NULL;

    if (!existing)
        return -ENOMEM;
    while (!(resolved = realpath(*existing ? existing : path[0] == '/' ? "/" : ".", NULL))) {
        char *slash = strrchr(existing, '/');

        if (errno != ENOENT || !*existing)
            return status_of(-1);
        *(slash ? slash : existing) = '\0';
    }

    const char *missing = path + strlen(existing);
    missing += strspn(missing, "/");
    buf_printf(out, "%s%s%s", resolved, *missing && resolved[1] ? "/" : "", missing);
    return out->failed ? -ENOMEM : 0;
}

size_t fs_descriptor_limit(void)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_NOFILE, &limit) < 0 ? 256 : (size_t)limit.rlim_cur;
}

bool fs_is_readable(int fd)
{
    struct pollfd poller = {.fd = fd, .events = POLLIN};

    return poll(&poller, 1, 0) == 1;
}

bool fs_becomes_writable(int fd, int ms)
{
    struct pollfd poller = {.fd = fd, .events = POLLOUT};

    return poll(&poller, 1, ms) == 1;
}

ssize_t fs_read(int fd, void *to, size_t len)
{
    return count_of(TEMP_FAILURE_RETRY(read(fd, to, len)));
}

ssize_t fs_read_at(int fd, void *to, size_t len, uint64_t offset)
{
    size_t done = 0;

    while (done < len) {
        const ssize_t count = TEMP_FAILURE_RETRY(pread(fd, (char *)to + done, len - done, (off_t)(offset + done)));

        if (count < 0)
            return status_of(count);
        if (count == 0)
            break;
        done += (size_t)count;
    }
    return (ssize_t)done;
}

int fs_read_steps(int fd, uint64_t len, size_t step, int (*take)(void *context, struct slice bytes), void *context)
{
    AUTO_FREE char *bytes = malloc(MIN(len, step) + BUF_SLACK);
    int r = bytes ? 0 : -ENOMEM;

    for (uint64_t offset = 0; r == 0 && offset < len; offset += step) {
        const size_t wanted = MIN(len - offset, step);
        const ssize_t count = fs_read_at(fd, bytes, wanted, offset);

        r = count < 0 ? (int)count : (size_t)count < wanted ? -ENODATA : take(context, (struct slice){bytes, wanted});
    }
    return r;
}

ssize_t fs_splice(int pipe_fd, int file_fd, uint64_t offset, size_t len)
{
    off64_t at = (off64_t)offset;

    return count_of(TEMP_FAILURE_RETRY(splice(pipe_fd, NULL, file_fd, &at, len, SPLICE_F_NONBLOCK)));
}

uint64_t fs_next_data(int fd, uint64_t offset)
{
    const off_t data = lseek(fd, (off_t)offset, SEEK_DATA);

    return data < 0 ? offset : (uint64_t)data;
}

int fs_read_small_file(const char *path, struct buf *out)
{
    AUTO_CLOSE int fd = fs_open(AT_FDCWD, path, O_RDONLY);

    if (fd < 0)
        return fd;
    while (out->len <= 16 * MIB) {
        char *to = buf_reserve(out, 4 * KIB);
        const ssize_t count = to ? fs_read(fd, to, 4 * KIB) : -ENOMEM;

        if (count <= 0)
            return (int)count;
        out->len += (size_t)count;
    }
    return -EFBIG;
}

int fs_write(int fd, struct slice bytes)
{
    while (bytes.len > 0) {
        const ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes.ptr, bytes.len));

        if (count < 0)
            return status_of(count);
        bytes = slice_from(bytes, (size_t)count);
    }
    return 0;
}

int fs_write_at(int fd, struct slice bytes, uint64_t offset)
{
    while (bytes.len > 0) {
        const ssize_t count = TEMP_FAILURE_RETRY(pwrite(fd, bytes.ptr, bytes.len, (off_t)offset));

        if (count < 0)
            return status_of(count);
        bytes = slice_from(bytes, (size_t)count);
        offset += (uint64_t)count;
    }
    return 0;
}

int fs_reserve(int fd, uint64_t offset, uint64_t len)
{
    const int r = status_of(TEMP_FAILURE_RETRY(fallocate(fd, FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)len)));

    return r == -EOPNOTSUPP ? 0 : r;
}

int fs_truncate(int fd, uint64_t len)
{
    return status_of(TEMP_FAILURE_RETRY(ftruncate(fd, (off_t)len)));
}

void fs_start_write_back(int fd, uint64_t offset, uint64_t len)
{
    /* The waiting flags would collect errors that the next sync must see. */
    (void)sync_file_range(fd, (off64_t)offset, (off64_t)len, SYNC_FILE_RANGE_WRITE);
}

int fs_sync(int fd)
{
    return status_of(fsync(fd));
}

int fs_sync_everything(int fd)
{
    return status_of(syncfs(fd));
}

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
