#include "store/stage.h"

#include <stdio.h>

#include "base/checksum.h"
#include "base/hash.h"
#include "base/modes.h"

#define OPEN_FILES_MAX 128
/* A proof is the hash of at most this many bytes, with their count in its low byte. */
#define PROVED_MAX 255
/* Starting write-back early leaves little for the commit to wait for. */
#define WRITE_BACK_STEP (4 * MIB)
/* Recovery reads this much to compare checksums. */
#define CHECKED_MAX (128 * MIB)

struct open_file {
    uint64_t number;
    int fd;
    bool in_sync_set;
};

struct stage {
    int folder_fd;
    const char *folder_path;
    mode_t file_mode;
    bool folder_changed;
    struct sync_set unsynced;
    struct buf recovered; /* uint64_t */
    uint64_t checked;
    struct buf retired;
    size_t open_count;
    struct open_file open[OPEN_FILES_MAX]; /* By number, modulo the count. */
};

void staged_name(uint64_t number, char ret[STAGED_NAME_MAX])
{
    (void)snprintf(ret, STAGED_NAME_MAX, "f%ju", number);
}

const char *stage_path(const struct stage *stage)
{
    return stage->folder_path;
}

struct stage *stage_new(int folder_fd, const char *folder_path, mode_t file_mode)
{
    struct stage *stage = calloc(1, sizeof(*stage));
    const size_t share = fs_descriptor_limit() / 4;

    if (!stage)
        return NULL;
    stage->folder_fd = folder_fd;
    stage->folder_path = folder_path;
    stage->file_mode = mode_while_written(file_mode);
    stage->open_count = MAX(MIN(share, OPEN_FILES_MAX), 1);
    for (size_t i = 0; i < stage->open_count; i++)
        stage->open[i].fd = -1;
    sync_set_init(&stage->unsynced, folder_fd);
    return stage;
}

void stage_free(struct stage *stage)
{
    if (!stage)
        return;
    for (size_t i = 0; i < stage->open_count; i++)
        fs_close(&stage->open[i].fd);
    sync_set_done(&stage->unsynced);
    buf_done(&stage->recovered);
    buf_done(&stage->retired);
    free(stage);
}

static int fail(const struct stage *stage, uint64_t number, int code, const char *doing, struct error *err)
{
    char name[STAGED_NAME_MAX];

    staged_name(number, name);
    if (code == -ENOENT || code == -EBADMSG)
        return error_set(err, -EBADMSG, "the unfinished file %s/%s %s", stage->folder_path, name,
                         code == -ENOENT ? "is gone" : "does not hold what was written to it");
    return error_system(err, code, "cannot %s %s/%s", doing, stage->folder_path, name);
}

int stage_damaged(const struct stage *stage, uint64_t number, struct error *err)
{
    return fail(stage, number, -EBADMSG, "read", err);
}

static int open_file(struct stage *stage, uint64_t number, bool creates, struct open_file **ret)
{
    struct open_file *file = &stage->open[number % stage->open_count];
    char name[STAGED_NAME_MAX];

    *ret = file;
    if (file->fd >= 0 && file->number == number)
        return 0;
    fs_close(&file->fd);
    staged_name(number, name);
    *file = (struct open_file){.number = number};
    file->fd = creates ? fs_create(stage->folder_fd, name, O_RDWR | O_EXCL, stage->file_mode)
                       : fs_open(stage->folder_fd, name, O_RDWR | O_NOFOLLOW);
    stage->folder_changed |= creates;
    return MIN(file->fd, 0);
}

static void close_file(struct stage *stage, uint64_t number)
{
    struct open_file *file = &stage->open[number % stage->open_count];

    if (file->number == number)
        fs_close(&file->fd);
}

static int examine(const struct stage *stage, uint64_t number, struct file_facts *ret)
{
    char name[STAGED_NAME_MAX];

    staged_name(number, name);
    return fs_stat(stage->folder_fd, name, AT_SYMLINK_NOFOLLOW, ret);
}

int stage_open(const struct stage *stage, uint64_t number, struct error *err)
{
    char name[STAGED_NAME_MAX];

    staged_name(number, name);

    const int fd = fs_open(stage->folder_fd, name, O_RDONLY | O_NOFOLLOW);
    return fd < 0 ? fail(stage, number, fd, "read", err) : fd;
}

uint64_t stage_proof(struct slice written)
{
    const size_t len = MIN(written.len, PROVED_MAX);

    return hash_bytes(slice_from(written, written.len - len)) << 8 | len;
}

static int check_bytes(struct stage *stage, uint64_t number, const struct staged_bytes *bytes, struct error *err)
{
    const size_t len = MIN(bytes->proof & 0xff, bytes->length);
    char end[PROVED_MAX];
    uint32_t checksum = bytes->checksum;

    if (len == 0)
        return 0;

    AUTO_CLOSE int fd = stage_open(stage, number, err);
    if (fd < 0)
        return fd;

    const ssize_t count = fs_read_at(fd, end, len, bytes->length - len);
    int r = (int)MIN(count, 0);
    if (r == 0 && stage->checked + bytes->length <= CHECKED_MAX) {
        stage->checked += bytes->length;
        r = checksum_file(fd, bytes->length, &checksum);
    }
    if (r == 0 && (stage_proof((struct slice){end, (size_t)count}) != bytes->proof || checksum != bytes->checksum))
        r = -EBADMSG;
    return r < 0 ? fail(stage, number, r, "recover", err) : 0;
}

int stage_recover(struct stage *stage, uint64_t number, const struct staged_bytes *bytes, struct error *err)
{
    struct open_file *file = NULL;
    struct file_facts found = {0};
    int r = examine(stage, number, &found);

    /* Truncating would pad a short file with zeros and hide the loss. */
    if (r == 0 && found.size < bytes->length)
        r = -EBADMSG;
    if (r == 0 && found.size > bytes->length && (r = open_file(stage, number, false, &file)) == 0)
        r = fs_truncate(file->fd, bytes->length);
    if (r < 0)
        return fail(stage, number, r, "recover", err);
    BUF_PUSH(&stage->recovered, number);
    r = file ? sync_set_add(&stage->unsynced, file->fd, err) : 0;
    return r < 0 ? r : check_bytes(stage, number, bytes, err);
}

int stage_recover_sealed(struct stage *stage, uint64_t number, const struct staged_bytes *bytes, uint64_t *ret_stamp,
                         struct error *err)
{
    struct file_facts found = {0};
    const int r = examine(stage, number, &found);

    if (r == -ENOENT)
        return 0;
    if (r < 0 || found.size != bytes->length)
        return fail(stage, number, r < 0 ? r : -EBADMSG, "recover", err);
    *ret_stamp = found.modified_ns;
    BUF_PUSH(&stage->recovered, number);
    return check_bytes(stage, number, bytes, err) < 0 ? error_code(err) : 1;
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

int stage_sweep(struct stage *stage, struct error *err)
{
    const size_t count = BUF_COUNT(&stage->recovered, uint64_t);
    AUTO_BUF names = {0};
    const int r = fs_list(stage->folder_fd, &names);

    if (stage->recovered.failed)
        return error_memory(err);
    if (r < 0)
        return error_system(err, r, "cannot list %s", stage->folder_path);
    if (count > 0)
        qsort(stage->recovered.ptr, count, sizeof(uint64_t), compare_numbers);
    FOR_EACH_NAME (name, &names) {
        if (name[0] != 'f' || !is_digit(name[1]))
            continue;

        const uint64_t number = strtoull(name + 1, NULL, 10);
        if (number >= STAGE_FIRST_SIDE_NUMBER ||
            (count > 0 && bsearch(&number, stage->recovered.ptr, count, sizeof(number), compare_numbers)))
            continue;
        if (stage_remove(stage, number, err) < 0)
            return error_code(err);
    }
    buf_done(&stage->recovered);
    return 0;
}

/* A write past the end of a file that somebody has cut would hide the loss behind zeros. */
static int check_end(int fd, uint64_t offset)
{
    struct file_facts facts;
    const int r = fs_stat(fd, "", 0, &facts);

    return r == 0 && facts.size != offset ? -EBADMSG : r;
}

int stage_write(struct stage *stage, uint64_t number, uint64_t offset, struct slice bytes, struct error *err)
{
    const uint64_t first_step = offset / WRITE_BACK_STEP;
    const uint64_t last_step = (offset + bytes.len) / WRITE_BACK_STEP;
    struct open_file *file = NULL;
    int r = open_file(stage, number, offset == 0, &file);

    if (r == 0 && offset > 0)
        r = check_end(file->fd, offset);
    if (r == 0)
        r = fs_write_at(file->fd, bytes, offset);
    if (r < 0)
        return fail(stage, number, r, "write", err);
    if (last_step > first_step)
        fs_start_write_back(file->fd, first_step * WRITE_BACK_STEP, (last_step - first_step) * WRITE_BACK_STEP);
    if (file->in_sync_set)
        return 0;
    file->in_sync_set = true;
    return sync_set_add_near(&stage->unsynced, file->fd, err);
}

int stage_read(struct stage *stage, uint64_t number, uint64_t offset, char *to, size_t len, struct error *err)
{
    struct open_file *file = NULL;
    const int r = open_file(stage, number, false, &file);
    const ssize_t count = r < 0 ? r : fs_read_at(file->fd, to, len, offset);

    return count == (ssize_t)len ? 0 : fail(stage, number, count < 0 ? (int)count : -EBADMSG, "read", err);
}

int stage_seal(struct stage *stage, uint64_t number, uint64_t length, uint64_t *ret_stamp, struct error *err)
{
    struct file_facts found = {0};

    /* NFS gives a file its time as it closes. */
    close_file(stage, number);

    const int r = examine(stage, number, &found);
    *ret_stamp = found.modified_ns;
    return r < 0 || found.size != length ? fail(stage, number, r < 0 ? r : -EBADMSG, "examine", err) : 0;
}

int stage_date(struct stage *stage, uint64_t number, uint64_t stamp, struct error *err)
{
    struct open_file *file = NULL;
    int r = open_file(stage, number, false, &file);

    r = r < 0 ? r : fs_set_modified(file->fd, stamp);
    return r < 0 ? fail(stage, number, r, "set the time of", err) : 0;
}

int stage_has(const struct stage *stage, uint64_t number, struct error *err)
{
    struct file_facts found;
    const int r = examine(stage, number, &found);

    return r == 0 || r == -ENOENT ? r == 0 : fail(stage, number, r, "examine", err);
}

int stage_remove(struct stage *stage, uint64_t number, struct error *err)
{
    char name[STAGED_NAME_MAX];

    close_file(stage, number);
    staged_name(number, name);

    const int r = fs_remove(stage->folder_fd, name);
    return r < 0 ? fail(stage, number, r, "remove", err) : 0;
}

void stage_retire(struct stage *stage, uint64_t number)
{
    char name[STAGED_NAME_MAX];

    close_file(stage, number);
    staged_name(number, name);
    buf_append(&stage->retired, name, strlen(name) + 1);
}

struct sync_set *stage_unsynced(struct stage *stage)
{
    return &stage->unsynced;
}

int stage_hand_over(struct stage *stage, struct sync_set *unsynced, struct buf *retired, struct error *err)
{
    const int r = stage->folder_changed ? sync_set_add(&stage->unsynced, stage->folder_fd, err) : 0;

    stage->folder_changed = false;
    for (size_t i = 0; i < stage->open_count; i++)
        stage->open[i].in_sync_set = false;
    sync_set_take(unsynced, &stage->unsynced);
    buf_add(retired, buf_slice(&stage->retired));
    stage->retired.len = 0;
    return r;
}

int stage_sync(struct stage *stage, struct error *err)
{
    CLEANUP(sync_set_done) struct sync_set unsynced;
    AUTO_BUF retired = {0};

    sync_set_init(&unsynced, stage->folder_fd);
    return stage_hand_over(stage, &unsynced, &retired, err) < 0 ? error_code(err) : sync_set_flush(&unsynced, err);
}
