/* An LD_PRELOAD shim that makes file-system calls go wrong. faults.c decides what happens, and hooks.c asks it.
 *
 * Each call is described as "KIND PATH", such as "fsync /out/day=1/". The path is absolute, and that of an open folder
 * ends in a slash. A rename or link has both paths. The kinds are create, write, splice, truncate, allocate, chmod,
 * utime, fsync, fdatasync, syncfs, rename, link, unlink, mkdir, rmdir and read. An open is a create only if it makes or
 * empties a file, as is a symlink, and a sendfile is a write. A PATTERN is an extended glob for a description.
 *
 *   FAULTS_CALLS=PATTERN       The calls that count. By default all but reads.
 *   FAULTS_LOG=FILE            Appends the description of each.
 *   FAULTS_LOG_THREADS=1       With its thread's id and a space in front.
 *   FAULTS_AT=N                Picks the Nth, from 1, for FAULTS_ACTION:
 *   FAULTS_ACTION=die            SIGKILL before the call.
 *                 tear           The same, but after half of a write.
 *                 stop           SIGSTOP before the call, which goes ahead after SIGCONT.
 *                 eio, enospc    The call fails.
 *                 short          A read or write moves half of its bytes.
 *   FAULTS_FULL_WHILE=FILE     While this file exists, the calls that count and need room fail with ENOSPC.
 *   FAULTS_DROP_SYNCS=PATTERN  These syncs succeed without being made.
 *   FAULTS_SYNC_DELAY_MS=N     Each sync takes this much longer.
 *   FAULTS_NO_NOREPLACE=1      RENAME_NOREPLACE fails with EINVAL, as on NFS.
 *   FAULTS_EXDEV=PATTERN       These renames and links fail with EXDEV, and do not count.
 *   FAULTS_BOOT_ID=FILE        Is read in place of the kernel's boot id.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum kind {
    CALL_CREATE,
    CALL_WRITE,
    CALL_SPLICE,
    CALL_TRUNCATE,
    CALL_ALLOCATE,
    CALL_CHMOD,
    CALL_UTIME,
    CALL_FSYNC,
    CALL_FDATASYNC,
    CALL_SYNCFS,
    CALL_RENAME,
    CALL_LINK,
    CALL_UNLINK,
    CALL_MKDIR,
    CALL_RMDIR,
    CALL_READ
};

/* A name in a folder, or without a name the open file itself. */
struct place {
    int fd;
    const char *name;
};

struct call {
    enum kind kind;
    struct place place;
    struct place target; /* Of a rename or a link. */
    size_t len;          /* Of a read or a write. The verdict may shorten it. */
};

enum verdict {
    VERDICT_MAKE,
    VERDICT_MAKE_AND_DIE,
    VERDICT_FAIL, /* errno is set. */
    VERDICT_DROP
};

enum verdict faults_judge(struct call *call);
void faults_die(void);
bool faults_refuse_noreplace(void);
/* Returns the file to open in place of this one. */
const char *faults_redirect(const char *name);
