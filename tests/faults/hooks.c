/* The C library's functions that the shim stands in for. Each goes on to the next definition, which in a sanitizer
 * build is the sanitizer's. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "faults.h"

/* Only the symbol has the library's name, so that fortified headers have nothing to clash with. */
#define HOOK(type, name, ...) \
    type hook_##name(__VA_ARGS__) __asm__(#name); \
    type hook_##name(__VA_ARGS__)

#define REAL(name) ((__typeof__(&hook_##name))dlsym(RTLD_NEXT, #name))

/* The body of a hook. `real` may use call.len. */
#define JUDGE(real, ...) \
    struct call call = {__VA_ARGS__}; \
    const enum verdict verdict = faults_judge(&call); \
    if (verdict == VERDICT_FAIL || verdict == VERDICT_DROP) \
        return verdict == VERDICT_FAIL ? -1 : 0; \
    const __auto_type result = (real); \
    if (verdict == VERDICT_MAKE_AND_DIE) \
        faults_die(); \
    return result

static int open_in(int folder, const char *name, int flags, va_list rest);

#define OPEN_IN(folder) \
    va_list rest; \
    va_start(rest, flags); \
    const int fd = open_in(folder, name, flags, rest); \
    va_end(rest); \
    return fd

HOOK(int, open, const char *name, int flags, ...)
{
    OPEN_IN(AT_FDCWD);
}

HOOK(int, open64, const char *name, int flags, ...)
{
    OPEN_IN(AT_FDCWD);
}

HOOK(int, openat, int folder, const char *name, int flags, ...)
{
    OPEN_IN(folder);
}

HOOK(int, openat64, int folder, const char *name, int flags, ...)
{
    OPEN_IN(folder);
}

static bool exists(int folder, const char *name)
{
    const int saved = errno;
    const bool found = faccessat(folder, name, F_OK, 0) == 0;

    errno = saved;
    return found;
}

static int open_in(int folder, const char *name, int flags, va_list rest)
{
    const mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;

    if (!(flags & O_TRUNC) && (!(flags & O_CREAT) || exists(folder, name)))
        return REAL(openat64)(folder, faults_redirect(name), flags, mode);
    JUDGE(REAL(openat64)(folder, name, flags, mode), CALL_CREATE, .place = {folder, name});
}

HOOK(ssize_t, read, int fd, void *to, size_t len)
{
    JUDGE(REAL(read)(fd, to, call.len), CALL_READ, .place = {.fd = fd}, .len = len);
}

HOOK(ssize_t, pread, int fd, void *to, size_t len, off_t offset)
{
    JUDGE(REAL(pread)(fd, to, call.len, offset), CALL_READ, .place = {.fd = fd}, .len = len);
}

HOOK(ssize_t, pread64, int fd, void *to, size_t len, off64_t offset)
{
    JUDGE(REAL(pread64)(fd, to, call.len, offset), CALL_READ, .place = {.fd = fd}, .len = len);
}

HOOK(ssize_t, write, int fd, const void *from, size_t len)
{
    JUDGE(REAL(write)(fd, from, call.len), CALL_WRITE, .place = {.fd = fd}, .len = len);
}

HOOK(ssize_t, pwrite, int fd, const void *from, size_t len, off_t offset)
{
    JUDGE(REAL(pwrite)(fd, from, call.len, offset), CALL_WRITE, .place = {.fd = fd}, .len = len);
}

HOOK(ssize_t, pwrite64, int fd, const void *from, size_t len, off64_t offset)
{
    JUDGE(REAL(pwrite64)(fd, from, call.len, offset), CALL_WRITE, .place = {.fd = fd}, .len = len);
}

HOOK(ssize_t, splice, int from, off64_t *from_offset, int fd, off64_t *offset, size_t len, unsigned flags)
{
    JUDGE(REAL(splice)(from, from_offset, fd, offset, call.len, flags), CALL_SPLICE, .place = {.fd = fd}, .len = len);
}

/* Callers ask for more than there is, and half of that would still be all. */
static size_t at_most_the_file(int fd, size_t len)
{
    struct stat st;

    return fstat(fd, &st) == 0 && (size_t)st.st_size < len ? (size_t)st.st_size : len;
}

HOOK(ssize_t, sendfile, int fd, int from, off_t *offset, size_t len)
{
    JUDGE(REAL(sendfile)(fd, from, offset, call.len), CALL_WRITE, .place = {.fd = fd},
          .len = at_most_the_file(from, len));
}

HOOK(ssize_t, sendfile64, int fd, int from, off64_t *offset, size_t len)
{
    JUDGE(REAL(sendfile64)(fd, from, offset, call.len), CALL_WRITE, .place = {.fd = fd},
          .len = at_most_the_file(from, len));
}

HOOK(int, fchmod, int fd, mode_t mode)
{
    JUDGE(REAL(fchmod)(fd, mode), CALL_CHMOD, .place = {.fd = fd});
}

HOOK(int, futimens, int fd, const struct timespec *times)
{
    JUDGE(REAL(futimens)(fd, times), CALL_UTIME, .place = {.fd = fd});
}

HOOK(int, ftruncate, int fd, off_t len)
{
    JUDGE(REAL(ftruncate)(fd, len), CALL_TRUNCATE, .place = {.fd = fd});
}

HOOK(int, ftruncate64, int fd, off64_t len)
{
    JUDGE(REAL(ftruncate64)(fd, len), CALL_TRUNCATE, .place = {.fd = fd});
}

HOOK(int, fallocate, int fd, int mode, off_t offset, off_t len)
{
    JUDGE(REAL(fallocate)(fd, mode, offset, len), CALL_ALLOCATE, .place = {.fd = fd});
}

HOOK(int, fallocate64, int fd, int mode, off64_t offset, off64_t len)
{
    JUDGE(REAL(fallocate64)(fd, mode, offset, len), CALL_ALLOCATE, .place = {.fd = fd});
}

HOOK(int, fsync, int fd)
{
    JUDGE(REAL(fsync)(fd), CALL_FSYNC, .place = {.fd = fd});
}

HOOK(int, fdatasync, int fd)
{
    JUDGE(REAL(fdatasync)(fd), CALL_FDATASYNC, .place = {.fd = fd});
}

HOOK(int, syncfs, int fd)
{
    JUDGE(REAL(syncfs)(fd), CALL_SYNCFS, .place = {.fd = fd});
}

HOOK(int, rename, const char *from, const char *to)
{
    JUDGE(REAL(rename)(from, to), CALL_RENAME, .place = {AT_FDCWD, from}, .target = {AT_FDCWD, to});
}

HOOK(int, renameat, int from_folder, const char *from, int to_folder, const char *to)
{
    JUDGE(REAL(renameat)(from_folder, from, to_folder, to), CALL_RENAME, .place = {from_folder, from},
          .target = {to_folder, to});
}

HOOK(int, renameat2, int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    if ((flags & RENAME_NOREPLACE) && faults_refuse_noreplace()) {
        errno = EINVAL;
        return -1;
    }
    JUDGE(REAL(renameat2)(from_folder, from, to_folder, to, flags), CALL_RENAME, .place = {from_folder, from},
          .target = {to_folder, to});
}

HOOK(int, link, const char *from, const char *to)
{
    JUDGE(REAL(link)(from, to), CALL_LINK, .place = {AT_FDCWD, from}, .target = {AT_FDCWD, to});
}

HOOK(int, linkat, int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    JUDGE(REAL(linkat)(from_folder, from, to_folder, to, flags), CALL_LINK, .place = {from_folder, from},
          .target = {to_folder, to});
}

HOOK(int, symlinkat, const char *target, int folder, const char *name)
{
    JUDGE(REAL(symlinkat)(target, folder, name), CALL_CREATE, .place = {folder, name});
}

HOOK(int, unlink, const char *name)
{
    JUDGE(REAL(unlink)(name), CALL_UNLINK, .place = {AT_FDCWD, name});
}

HOOK(int, unlinkat, int folder, const char *name, int flags)
{
    JUDGE(REAL(unlinkat)(folder, name, flags), flags & AT_REMOVEDIR ? CALL_RMDIR : CALL_UNLINK,
          .place = {folder, name});
}

HOOK(int, mkdir, const char *name, mode_t mode)
{
    JUDGE(REAL(mkdir)(name, mode), CALL_MKDIR, .place = {AT_FDCWD, name});
}

HOOK(int, mkdirat, int folder, const char *name, mode_t mode)
{
    JUDGE(REAL(mkdirat)(folder, name, mode), CALL_MKDIR, .place = {folder, name});
}

HOOK(int, rmdir, const char *name)
{
    JUDGE(REAL(rmdir)(name), CALL_RMDIR, .place = {AT_FDCWD, name});
}
