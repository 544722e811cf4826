/* A preloaded library for what live input meets and a test cannot otherwise arrange. A mishap is on while the folder
 * "mishaps" has a file of its name. Those that happen once remove that file. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(name) (__extension__(__typeof__(name) *) dlsym(RTLD_NEXT, #name))
#define SLOW_SYNC_US 40000

static bool is_on(const char *mishap)
{
    return access(mishap, F_OK) == 0;
}

static bool is_input(int fd, const char *path)
{
    char link[32];
    char target[PATH_MAX] = "";

    (void)snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    return strstr(path, "logs/") || (readlink(link, target, sizeof(target) - 1) > 0 && strstr(target, "/logs"));
}

/* Stops the process once, if the folder has a file such as stop-at-read. */
static void stop_at(const char *event, const char *name)
{
    char mishap[PATH_MAX];

    (void)snprintf(mishap, sizeof(mishap), "mishaps/stop-at-%s%s", event, name);
    if (unlink(mishap) == 0)
        (void)raise(SIGSTOP);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library has its own names.
int statx(int fd, const char *path, int flags, unsigned mask, struct statx *buf)
{
    const int r = REAL(statx)(fd, path, flags, mask, buf);

    if (r == 0 && is_on("mishaps/other-device"))
        buf->stx_dev_minor++;
    if (r == 0 && S_ISREG(buf->stx_mode) && is_on("mishaps/short-size") && is_input(fd, path))
        buf->stx_size /= 4;
    return r;
}

int openat(int fd, const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    stop_at("open-", basename(path));
    return (int)syscall(SYS_openat, fd, path, flags, mode);
}

ssize_t pread(int fd, void *buf, size_t len, off_t offset)
{
    const bool of_input = is_input(fd, "");

    if (of_input)
        stop_at("read", "");

    const ssize_t count = REAL(pread)(fd, buf, len, offset);
    if (of_input && count > 0 && (size_t)count < len && unlink("mishaps/zeros") == 0)
        memset(buf, 0, (size_t)count);
    if (of_input && count > 0 && (size_t)count == len && unlink("mishaps/short-read") == 0)
        return 0;
    return count;
}

int fsync(int fd)
{
    if (is_on("mishaps/slow-sync"))
        (void)usleep(SLOW_SYNC_US);
    return is_on("mishaps/no-sync") ? 0 : REAL(fsync)(fd);
}

int inotify_init1(int flags)
{
    errno = EMFILE;
    return is_on("mishaps/no-inotify") ? -1 : REAL(inotify_init1)(flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
