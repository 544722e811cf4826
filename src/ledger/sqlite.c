/* The ledger as one SQLite table, in WAL mode with a sync for each commit. SQLite does not check the contents of its
 * pages, so each value carries a hash. */
#include <sqlite3.h>
#include <sys/mman.h>

#include "base/fs.h"
#include "base/hash.h"
#include "ledger/ledger.h"
#include "ledger/sqlite_copy.h"

#define UNFINISHED_NAME SQLITE_LEDGER_NAME "-new"
/* SQLite maps the index of its log in regions of this size. The first serves 4,062 pages. */
#define INDEX_REGION_SIZE 32768
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

struct sqlite_ledger {
    struct ledger base;
    sqlite3 *db;
    sqlite3_file *mapped; /* The database file, once we have mapped the index of its log. */
    sqlite3_stmt *changes[CHANGE_REMOVE_ALL + 1];
    struct buf path;
};

static void finalize_at(sqlite3_stmt **statement)
{
    (void)sqlite3_finalize(*statement);
}

/* Returns NULL unless SQLite has the log open. */
static sqlite3_file *log_of(struct sqlite_ledger *l)
{
    sqlite3_file *log = NULL;

    (void)sqlite3_file_control(l->db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    return log && log->pMethods ? log : NULL;
}

/* The error of the last read, write or sync that failed on the database or its log, or 0. */
static int file_errno(struct sqlite_ledger *l)
{
    sqlite3_file *log = log_of(l);
    int number = 0;

    if (log)
        (void)log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &number);
    if (number == 0)
        (void)sqlite3_file_control(l->db, "main", SQLITE_FCNTL_LAST_ERRNO, &number);
    return number;
}

static int fail(struct sqlite_ledger *l, int result, const char *doing, struct error *err)
{
    const int cause = l->db ? file_errno(l) : 0;
    const int number = l->db ? sqlite3_system_errno(l->db) : 0;

    /* SQLite calls a failed read corruption, and keeps no error number for a failed commit. */
    if (cause > 0)
        return error_system(err, -cause, "cannot %s %s", doing, l->path.ptr);
    switch (result & 0xff) {
    case SQLITE_NOMEM:
        return error_memory(err);
    case SQLITE_FULL:
        return error_system(err, -ENOSPC, "cannot %s %s", doing, l->path.ptr);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_ERROR:
        return error_set(err, -EBADMSG, "%s: %s", l->path.ptr, sqlite3_errstr(result));
    case SQLITE_BUSY:
        return error_system(err, -EBUSY, "cannot %s %s", doing, l->path.ptr);
    case SQLITE_READONLY:
        return error_system(err, number > 0 ? -number : -EACCES, "cannot %s %s", doing, l->path.ptr);
    default:
        return error_system(err, number > 0 ? -number : -EIO, "cannot %s %s", doing, l->path.ptr);
    }
}

static int execute(struct sqlite_ledger *l, const char *sql, const char *doing, struct error *err)
{
    const int result = sqlite3_exec(l->db, sql, NULL, NULL, NULL);

    return result == SQLITE_OK ? 0 : fail(l, result, doing, err);
}

static sqlite3_int64 hash_of(enum entry_kind kind, uint64_t id, struct slice value)
{
    const uint64_t hash = hash_bytes(value) + id * 256 + kind;

    return (sqlite3_int64)hash;
}

static int load_from(struct ledger *ledger, enum entry_kind kind, uint64_t first, entry_visitor *visit, void *context,
                     struct error *err)
{
    struct sqlite_ledger *l = (struct sqlite_ledger *)ledger;
    CLEANUP(finalize_at) sqlite3_stmt *rows = NULL;
    int result = sqlite3_prepare_v2(l->db, "SELECT id, value, hash FROM entry WHERE kind = ? AND id >= ? ORDER BY id",
                                    -1, &rows, NULL);

    if (result != SQLITE_OK)
        return fail(l, result, "read", err);
    (void)sqlite3_bind_int(rows, 1, (int)kind);
    (void)sqlite3_bind_int64(rows, 2, first > 0 ? (sqlite3_int64)first : INT64_MIN);
    while ((result = sqlite3_step(rows)) == SQLITE_ROW) {
        const uint64_t id = (uint64_t)sqlite3_column_int64(rows, 0);
        const char *bytes = sqlite3_column_blob(rows, 1);
        struct unpacker value = {.rest = {bytes ? bytes : "", (size_t)sqlite3_column_bytes(rows, 1)}};

        value.bad = hash_of(kind, id, value.rest) != sqlite3_column_int64(rows, 2);
        const int r = value.bad ? 0 : visit(context, id, &value, err);
        if (value.bad)
            return fail(l, SQLITE_CORRUPT, "read", err);
        if (r < 0)
            return r;
    }
    return result == SQLITE_DONE ? 0 : fail(l, result, "read", err);
}

static int load(struct ledger *ledger, enum entry_kind kind, entry_visitor *visit, void *context, struct error *err)
{
    return load_from(ledger, kind, 0, visit, context, err);
}

static int apply(struct sqlite_ledger *l, const struct change *change, struct error *err)
{
    static const char *const sql[] = {
        [CHANGE_PUT] = "REPLACE INTO entry VALUES (?, ?, ?, ?)",
        [CHANGE_REMOVE] = "DELETE FROM entry WHERE kind = ? AND id = ?",
        [CHANGE_REMOVE_ALL] = "DELETE FROM entry WHERE kind = ?",
    };
    sqlite3_stmt **statement = &l->changes[change->action];
    int result = *statement ? SQLITE_OK : sqlite3_prepare_v2(l->db, sql[change->action], -1, statement, NULL);

    if (result != SQLITE_OK)
        return fail(l, result, "write", err);
    (void)sqlite3_bind_int(*statement, 1, (int)change->kind);
    if (change->action != CHANGE_REMOVE_ALL)
        (void)sqlite3_bind_int64(*statement, 2, (sqlite3_int64)change->id);
    if (change->action == CHANGE_PUT) {
        (void)sqlite3_bind_blob64(*statement, 3, change->value.ptr, change->value.len, SQLITE_STATIC);
        (void)sqlite3_bind_int64(*statement, 4, hash_of(change->kind, change->id, change->value));
    }
    result = sqlite3_step(*statement);

    const int r = result == SQLITE_DONE ? 0 : fail(l, result, "write", err);
    (void)sqlite3_reset(*statement);
    return r;
}

static int commit(struct ledger *ledger, const struct transaction *t, struct error *err)
{
    struct sqlite_ledger *l = (struct sqlite_ledger *)ledger;
    struct unpacker cursor = {.rest = buf_slice(&t->changes)};
    struct change change;
    int r = execute(l, "BEGIN IMMEDIATE", "write", err);

    while (r == 0 && transaction_next(&cursor, &change))
        r = apply(l, &change, err);
    return r < 0 ? r : execute(l, "COMMIT", "write", err);
}

static void disconnect(struct sqlite_ledger *l)
{
    for (size_t i = 0; i < COUNT_OF(l->changes); i++)
        finalize_at(&l->changes[i]);
    /* SQLite unmaps the index only as it closes the log. */
    if (l->mapped && !log_of(l))
        (void)l->mapped->pMethods->xShmUnmap(l->mapped, false);
    l->mapped = NULL;
    (void)sqlite3_close(l->db);
    l->db = NULL;
}

static void close_ledger(struct ledger *ledger)
{
    struct sqlite_ledger *l = (struct sqlite_ledger *)ledger;

    disconnect(l);
    buf_done(&l->path);
    free(l);
}

static int connect_to(struct sqlite_ledger *l, const char *folder_path, const char *name, int flags, struct error *err)
{
    /* SQLite may take a relative path that begins with "file:" for a URI. */
    l->path.len = 0;
    buf_printf(&l->path, "%s%s/%s", strncmp(folder_path, "file:", 5) == 0 ? "./" : "", folder_path, name);
    if (!*buf_text(&l->path))
        return error_memory(err);

    const int result = sqlite3_open_v2(l->path.ptr, &l->db, flags | SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (result != SQLITE_OK)
        return fail(l, result, "open", err);
    /* Someone may be copying it. */
    (void)sqlite3_busy_timeout(l->db, 5000);
    return 0;
}

/* The ledger gets its name only when it is whole, so an empty or broken one is always damage. */
static int create(struct sqlite_ledger *l, int folder_fd, const char *folder_path, struct error *err)
{
    AUTO_BUF sql = {0};
    AUTO_CLOSE int fd = fs_create_inside(folder_fd, UNFINISHED_NAME, O_WRONLY | O_TRUNC);

    if (fd < 0)
        return error_system(err, fd, "cannot make the ledger in %s", folder_path);
    buf_printf(&sql,
               "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF;"
               "CREATE TABLE entry (kind INTEGER, id INTEGER, value BLOB, hash INTEGER, PRIMARY KEY (kind, id))"
               " WITHOUT ROWID; PRAGMA user_version = %d; PRAGMA journal_mode = WAL",
               STATE_FORMAT_VERSION);

    int r = sql.failed ? error_memory(err) : connect_to(l, folder_path, UNFINISHED_NAME, 0, err);
    if (r == 0)
        r = execute(l, buf_text(&sql), "make", err);
    disconnect(l);
    if (r < 0)
        return r;
    r = fs_sync(fd);
    if (r == 0)
        r = fs_rename(folder_fd, UNFINISHED_NAME, folder_fd, SQLITE_LEDGER_NAME);
    return r < 0 ? error_system(err, r, "cannot make the ledger in %s", folder_path) : 0;
}

static int check_version(struct sqlite_ledger *l, struct error *err)
{
    CLEANUP(finalize_at) sqlite3_stmt *query = NULL;
    int result = sqlite3_prepare_v2(l->db, "PRAGMA user_version", -1, &query, NULL);

    if (result == SQLITE_OK)
        result = sqlite3_step(query);
    if (result != SQLITE_ROW)
        return fail(l, result, "read", err);

    const int version = sqlite3_column_int(query, 0);
    if (version > STATE_FORMAT_VERSION)
        return error_set(err, -ENOTSUP,
                         "%s has state format %d, and this tailrace reads up to %d; use a newer tailrace", l->path.ptr,
                         version, STATE_FORMAT_VERSION);
    return version < 1 ? fail(l, SQLITE_NOTADB, "read", err) : 0;
}

/* When SQLite cannot make these files it tries to open them for reading, and reports that error instead. */
static int make_companions(int folder_fd, const char *folder_path, struct error *err)
{
    static const char *const names[] = {SQLITE_LEDGER_NAME "-wal", SQLITE_LEDGER_NAME "-shm"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_CLOSE int fd = fs_create_inside(folder_fd, names[i], O_WRONLY | O_NOFOLLOW);

        if (fd < 0)
            return error_system(err, fd, "cannot make %s/%s", folder_path, names[i]);
    }
    return 0;
}

/* SQLite reserves one byte in each 4K of the index. Where blocks are smaller and the disk is full, its first store
 * into the rest raises SIGBUS. So map the index as it would, and have the kernel find the room. */
static int reserve_index(struct sqlite_ledger *l, struct error *err)
{
    sqlite3_file *file = NULL;
    volatile void *region = NULL;

    (void)sqlite3_file_control(l->db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    /* The lock keeps a reader that is closing from deleting the index. SQLite takes it over with its first read. */
    if (file->pMethods->xLock(file, SQLITE_LOCK_SHARED) != SQLITE_OK)
        return 0;

    errno = 0;
    const int result = file->pMethods->xShmMap(file, 0, INDEX_REGION_SIZE, true, &region);
    int r = result == SQLITE_OK ? 0 : errno > 0 ? -errno : -EIO;

    /* Kernels before 5.14 answer EINVAL. */
    if (r == 0 && madvise((void *)region, INDEX_REGION_SIZE, MADV_POPULATE_WRITE) < 0 && errno == EFAULT)
        r = -ENOSPC;
    l->mapped = file;
    return r < 0 ? error_system(err, r, "cannot open %s", l->path.ptr) : 0;
}

static int open_database(struct sqlite_ledger *l, int folder_fd, const char *folder_path, struct error *err)
{
    struct file_facts facts;
    int r = fs_stat(folder_fd, SQLITE_LEDGER_NAME, 0, &facts);

    if (r == -ENOENT)
        r = create(l, folder_fd, folder_path, err);
    else if (r < 0)
        return error_system(err, r, "cannot open the ledger in %s", folder_path);
    else if (facts.size == 0) /* SQLite would delete its log, and start afresh. */
        return error_set(err, -EBADMSG, "%s/%s is empty", folder_path, SQLITE_LEDGER_NAME);
    if (r == 0)
        r = make_companions(folder_fd, folder_path, err);
    if (r == 0)
        r = connect_to(l, folder_path, SQLITE_LEDGER_NAME, 0, err);
    if (r == 0)
        r = reserve_index(l, err);
    if (r == 0)
        r = check_version(l, err);
    if (r < 0)
        return r;

    /* L1: the checkpoint makes a killed writer's last commit durable before anyone acts on it. */
    r = execute(l, "PRAGMA synchronous = FULL; PRAGMA cache_size = -512; PRAGMA wal_autocheckpoint = 256", "open", err);
    if (r < 0)
        return r;

    const int result = sqlite3_wal_checkpoint_v2(l->db, NULL, SQLITE_CHECKPOINT_FULL, NULL, NULL);
    if (result != SQLITE_OK)
        return fail(l, result, "open", err);
    r = fs_sync(folder_fd);
    return r < 0 ? error_system(err, r, "cannot sync %s", folder_path) : 0;
}

static struct sqlite_ledger *ledger_new(void)
{
    static const struct ledger_ops ops = {
        .load = load, .commit = commit, .close = close_ledger, .load_from = load_from};
    struct sqlite_ledger *l = calloc(1, sizeof(*l));

    if (l)
        l->base.ops = &ops;
    return l;
}

int sqlite_ledger_open(int folder_fd, const char *folder_path, struct ledger **ret, struct error *err)
{
    struct sqlite_ledger *l = ledger_new();

    if (!l)
        return error_memory(err);

    const int r = open_database(l, folder_fd, folder_path, err);
    if (r < 0)
        close_ledger(&l->base);
    else
        *ret = &l->base;
    return r;
}

int sqlite_ledger_view(const char *folder_path, struct ledger **ret, struct error *err)
{
    struct sqlite_ledger *l = ledger_new();

    if (!l)
        return error_memory(err);
    buf_printf(&l->path, "%s/" SQLITE_LEDGER_NAME, folder_path);

    int r = *buf_text(&l->path) ? sqlite_copy(l->path.ptr, &l->db, err) : error_memory(err);
    if (r > 0 && check_version(l, err) < 0)
        r = error_code(err);
    if (r > 0)
        *ret = &l->base;
    else
        close_ledger(&l->base);
    return r;
}
