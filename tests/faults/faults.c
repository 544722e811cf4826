#include "faults.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DESCRIPTION_MAX (4 * PATH_MAX)

static const struct {
    const char *name;
    bool needs_room;
    bool is_sync;
} kinds[] = {
    [CALL_CREATE] = {"create", .needs_room = true},
    [CALL_WRITE] = {"write", .needs_room = true},
    [CALL_SPLICE] = {"splice", .needs_room = true},
    [CALL_TRUNCATE] = {.name = "truncate"},
    [CALL_ALLOCATE] = {"allocate", .needs_room = true},
    [CALL_CHMOD] = {.name = "chmod"},
    [CALL_UTIME] = {.name = "utime"},
    [CALL_FSYNC] = {"fsync", .is_sync = true},
    [CALL_FDATASYNC] = {"fdatasync", .is_sync = true},
    [CALL_SYNCFS] = {"syncfs", .is_sync = true},
    [CALL_RENAME] = {.name = "rename"},
    [CALL_LINK] = {"link", .needs_room = true},
    [CALL_UNLINK] = {.name = "unlink"},
    [CALL_MKDIR] = {"mkdir", .needs_room = true},
    [CALL_RMDIR] = {.name = "rmdir"},
    [CALL_READ] = {.name = "read"},
};

static atomic_ulong counted;

static unsigned long number_in(const char *variable)
{
    const char *text = getenv(variable);

    return text ? strtoul(text, NULL, 10) : 0;
}

static bool matches(const char *variable, const char *description, bool if_unset)
{
    const char *pattern = getenv(variable);

    return pattern ? fnmatch(pattern, description, FNM_EXTMATCH) == 0 : if_unset;
}

static void append(char description[DESCRIPTION_MAX], const char *text)
{
    const size_t len = strlen(description);

    (void)snprintf(description + len, DESCRIPTION_MAX - len, "%s", text);
}

/* Returns false for what is not a file or a folder, and for the standard streams. */
static bool append_place(char description[DESCRIPTION_MAX], struct place place)
{
    char link[64] = "/proc/self/cwd";
    char path[PATH_MAX] = "";
    struct stat st = {.st_mode = S_IFDIR};

    if (!place.name && (place.fd <= STDERR_FILENO || fstat(place.fd, &st) < 0))
        return false;
    if (!S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode))
        return false;
    if (place.fd != AT_FDCWD)
        (void)snprintf(link, sizeof(link), "/proc/self/fd/%d", place.fd);
    append(description, " ");
    if ((!place.name || place.name[0] != '/') && readlink(link, path, sizeof(path) - 1) > 0) {
        append(description, path);
        append(description, S_ISDIR(st.st_mode) ? "/" : "");
    }
    append(description, place.name ? place.name : "");
    return true;
}

/* By raw system calls, which pass the hooks by. */
static void log_call(const char *description)
{
    const char *path = getenv("FAULTS_LOG");
    char line[DESCRIPTION_MAX + 16];

    if (!path)
        return;

    const int len = getenv("FAULTS_LOG_THREADS") ? snprintf(line, sizeof(line), "%d %s\n", gettid(), description)
                                                 : snprintf(line, sizeof(line), "%s\n", description);
    const long fd = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0 || syscall(SYS_write, fd, line, (size_t)len) < 0)
        abort();
    (void)syscall(SYS_close, fd);
}

void faults_die(void)
{
    (void)kill(getpid(), SIGKILL);
    for (;;)
        (void)pause();
}

static enum verdict fail_with(int number)
{
    errno = number;
    return VERDICT_FAIL;
}

static bool action_is(const char *name)
{
    const char *action = getenv("FAULTS_ACTION");

    return strcmp(action ? action : "die", name) == 0;
}

static enum verdict strike(struct call *call)
{
    if (action_is("eio"))
        return fail_with(EIO);
    if (action_is("enospc"))
        return fail_with(ENOSPC);
    if (action_is("stop")) {
        (void)raise(SIGSTOP);
        return VERDICT_MAKE;
    }
    call->len -= call->len / 2;
    if (action_is("short"))
        return VERDICT_MAKE;
    if (!action_is("die") && !action_is("tear"))
        abort();
    if (action_is("die") || call->len == 0)
        faults_die();
    return VERDICT_MAKE_AND_DIE;
}

enum verdict faults_judge(struct call *call)
{
    const char *full_flag = getenv("FAULTS_FULL_WHILE");
    const int saved = errno;
    enum verdict verdict = VERDICT_MAKE;
    char description[DESCRIPTION_MAX];

    description[0] = '\0';
    append(description, kinds[call->kind].name);
    if (!append_place(description, call->place) || (call->target.name && !append_place(description, call->target)))
        return VERDICT_MAKE;
    if (call->target.name && matches("FAULTS_EXDEV", description, false))
        return fail_with(EXDEV);
    if (matches("FAULTS_CALLS", description, call->kind != CALL_READ)) {
        log_call(description);
        if (++counted == number_in("FAULTS_AT"))
            verdict = strike(call);
        if (kinds[call->kind].needs_room && full_flag && access(full_flag, F_OK) == 0)
            verdict = fail_with(ENOSPC);
    }
    if (verdict == VERDICT_FAIL)
        return verdict;
    if (kinds[call->kind].is_sync && number_in("FAULTS_SYNC_DELAY_MS") > 0)
        (void)usleep((useconds_t)number_in("FAULTS_SYNC_DELAY_MS") * 1000);
    if (kinds[call->kind].is_sync && matches("FAULTS_DROP_SYNCS", description, false))
        verdict = VERDICT_DROP;
    errno = saved;
    return verdict;
}

bool faults_refuse_noreplace(void)
{
    return number_in("FAULTS_NO_NOREPLACE") != 0;
}

const char *faults_redirect(const char *name)
{
    const char *boot_id = getenv("FAULTS_BOOT_ID");

    return boot_id && strcmp(name, "/proc/sys/kernel/random/boot_id") == 0 ? boot_id : name;
}
