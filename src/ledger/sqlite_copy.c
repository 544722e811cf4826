#include "ledger/sqlite_copy.h"

#include <poll.h>

#include "base/fs.h"

/* A writer may be opening or closing the database just then. */
#define ATTEMPTS 50
#define PAUSE_MS 20

static bool has_log(const char *path)
{
    AUTO_BUF log = {0};
    struct file_facts facts;

    buf_printf(&log, "%s-wal", path);
    return fs_stat(AT_FDCWD, buf_text(&log), 0, &facts) == 0 && facts.size > 0;
}

/* Even a reader makes the log and its index, unless it is told that the database cannot change. */
static void add_uri(const char *path, bool reads_log, struct buf *out)
{
    buf_add_text(out, path[0] == '/' ? "file://" : "file:./");
    for (const char *p = path; *p; p++)
        buf_printf(out, strchr("%?#", *p) ? "%%%02x" : "%c", *p);
    buf_add_text(out, reads_log ? "?readonly_shm=1" : "?immutable=1");
}

/* Returns SQLite's result. */
static int copy_once(const char *path, bool reads_log, sqlite3 *to, int *ret_errno)
{
    AUTO_BUF uri = {0};
    sqlite3 *from = NULL;

    add_uri(path, reads_log, &uri);

    int result = uri.failed ? SQLITE_NOMEM
                            : sqlite3_open_v2(buf_text(&uri), &from, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL);
    sqlite3_backup *backup = result == SQLITE_OK ? sqlite3_backup_init(to, "main", from, "main") : NULL;
    if (result == SQLITE_OK)
        result = backup ? sqlite3_backup_step(backup, -1) : SQLITE_NOMEM;
    (void)sqlite3_backup_finish(backup);
    *ret_errno = from ? sqlite3_system_errno(from) : 0;
    (void)sqlite3_close(from);
    return result;
}

static int failure(const char *path, int result, int number, struct error *err)
{
    if (result == SQLITE_NOMEM)
        return error_memory(err);
    if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB)
        return error_set(err, -EBADMSG, "%s: %s", path, sqlite3_errstr(result));
    if (number > 0 && result != SQLITE_BUSY)
        return error_system(err, -number, "cannot read %s", path);
    return error_set(err, -EIO, "cannot read %s: %s; try again, or after the next run has started", path,
                     sqlite3_errstr(result));
}

int sqlite_copy(const char *path, sqlite3 **ret, struct error *err)
{
    if (sqlite3_open_v2(":memory:", ret, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return error_memory(err);
    for (int attempt = 1;; attempt++) {
        struct file_facts before;
        struct file_facts after;
        int number = 0;
        const int r = fs_stat(AT_FDCWD, path, 0, &before);

        if (r < 0)
            return r == -ENOENT || r == -ENOTDIR ? 0 : error_system(err, r, "cannot read %s", path);

        const bool reads_log = has_log(path);
        int result = copy_once(path, reads_log, *ret, &number) & 0xff;
        if (!reads_log &&
            (has_log(path) || fs_stat(AT_FDCWD, path, 0, &after) < 0 || after.changed_ns != before.changed_ns))
            result = SQLITE_BUSY;
        if (result == SQLITE_DONE)
            return 1;
        if (attempt == ATTEMPTS || result == SQLITE_CORRUPT || result == SQLITE_NOTADB || number == EACCES)
            return failure(path, result, number, err);
        (void)poll(NULL, 0, PAUSE_MS);
    }
}
