#include "base/fs.h"

#include <linux/fs.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/fs_status.h"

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
