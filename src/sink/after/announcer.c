#include "sink/after/announcer.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checksum.h"
#include "record/timestamp.h"
#include "sink/rejects.h"

#define STOP_POLL_MS 50
#define SECTOR_SIZE 512
#define SEARCHED_MAX ((size_t)ANNOUNCED_MAX * PATH_MAX)

void announcer_init(struct announcer *a, const struct after_plan *plan)
{
    *a = (struct announcer){.plan = plan, .stream_fd = -1};
}

void announcer_done(struct announcer *a)
{
    fs_close(&a->stream_fd);
    buf_done(&a->lines);
}

void announcer_add(struct announcer *a, const struct published_file *file)
{
    char id[FILE_ID_TEXT_MAX];
    char checksum[CHECKSUM_TEXT_MAX];
    char time[sizeof("2027-01-02T03:04:05")] = "";
    struct buf *out = &a->lines;
    AUTO_BUF path = {0};

    published_add_path(file, a->plan->root, &path);
    published_spell_id(file, id);
    published_spell_checksum(file, checksum);
    out->failed |= path.failed;
    if (out->failed)
        return;
    buf_add_text(out, "{\"path\":");
    reject_add_text(buf_slice(&path), out);
    buf_printf(out, ",\"records\":%ju,\"bytes\":%ju,\"checksum\":\"%s\"", file->records, file->at.size, checksum);
    buf_printf(out, ",\"id\":\"%s\",\"time\":\"%.*s.%03dZ\",\"reason\":\"%s\"}\n", id,
               (int)timestamp_format(NULL, "%FT%T", file->time_ms / 1000, time, sizeof(time)), time,
               (int)(file->time_ms % 1000), roll_reason_name(file->reason));
}

static struct slice first_line(struct slice lines)
{
    return slice_between(lines.ptr, (const char *)rawmemchr(lines.ptr, '\n') + 1);
}

/* After a power cut a file can have its new length with zeros for any of its new sectors. What follows those was not
 * synced, and so is still owed. Returns how much of `end` is left. */
static ssize_t cut_zeros(int fd, uint64_t offset, struct slice end)
{
    size_t kept = end.len;

    for (size_t i = end.len; i > 0; i--) {
        if (end.ptr[i - 1] == '\0' && (kept == i || (offset + i) % SECTOR_SIZE == 0))
            kept = i - 1;
    }

    const int r = kept < end.len ? fs_truncate(fd, offset + kept) : 0;
    return r < 0 ? r : (ssize_t)kept;
}

/* Takes out of `lines` what the file has already, down to a line that a kill has torn. */
static int catch_up(struct announcer *a, int fd, uint64_t size, struct slice *lines)
{
    const size_t len = MIN(size, SEARCHED_MAX);
    AUTO_FREE char *end = malloc(len + 1);
    ssize_t count = end ? fs_read_at(fd, end, len, size - len) : -ENOMEM;

    if (count > 0)
        count = cut_zeros(fd, size - len, (struct slice){end, (size_t)count});
    if (count < 0)
        return (int)count;
    while (lines->len > 0 && memmem(end, (size_t)count, lines->ptr, first_line(*lines).len))
        *lines = slice_from(*lines, first_line(*lines).len);
    if (lines->len == 0)
        return 0;

    const char *newline = memrchr(end, '\n', (size_t)count);
    const struct slice torn = slice_between(newline ? newline + 1 : end, end + count);
    a->is_caught_up = true;
    if (!slice_starts_with(*lines, torn))
        return fs_write(fd, SLICE("\n"));
    *lines = slice_from(*lines, torn.len);
    return 0;
}

/* It is opened anew each time, so that it can be rotated. */
static int write_file(struct announcer *a, struct slice lines)
{
    const struct modes *modes = &a->plan->modes;
    const char *name = strrchr(a->plan->announce, '/') + 1;
    AUTO_FREE char *folder_path = strndup(a->plan->announce, (size_t)(name - a->plan->announce));
    AUTO_CLOSE int folder = folder_path ? fs_make_path_as(AT_FDCWD, folder_path, modes->folder) : -ENOMEM;
    AUTO_CLOSE int fd =
        folder < 0 ? folder : fs_create(folder, name, O_RDWR | O_APPEND, mode_while_written(modes->file));
    struct file_facts facts = {0};
    int r = fd < 0 ? fd : fs_stat(fd, "", 0, &facts);
    const bool may_be_new = facts.size == 0 || !a->is_caught_up;

    if (r == 0 && !a->is_caught_up)
        r = catch_up(a, fd, facts.size, &lines);
    r = r < 0 ? r : fs_write(fd, lines);
    r = r < 0 ? r : fs_sync(fd);
    return r == 0 && may_be_new ? fs_sync(folder) : r;
}

/* A pipe that has room takes this much without blocking, and in one piece. */
static int write_stream(int fd, struct slice lines, const atomic_bool *stop)
{
    while (lines.len > 0) {
        const size_t len = MIN(first_line(lines).len, PIPE_BUF);

        while (!fs_becomes_writable(fd, STOP_POLL_MS)) {
            if (*stop)
                return -ECANCELED;
        }

        const int r = fs_write(fd, (struct slice){lines.ptr, len});
        if (r < 0)
            return r;
        lines = slice_from(lines, len);
    }
    return 0;
}

static int write_lines(struct announcer *a, const atomic_bool *stop)
{
    struct file_facts facts;

    if (strcmp(a->plan->announce, "-") == 0)
        return write_stream(STDOUT_FILENO, buf_slice(&a->lines), stop);
    if (a->stream_fd < 0 && (fs_stat(AT_FDCWD, a->plan->announce, 0, &facts) < 0 || S_ISREG(facts.mode)))
        return write_file(a, buf_slice(&a->lines));
    if (a->stream_fd < 0)
        a->stream_fd = fs_open(AT_FDCWD, a->plan->announce, O_WRONLY | O_NONBLOCK);
    return a->stream_fd < 0 ? a->stream_fd : write_stream(a->stream_fd, buf_slice(&a->lines), stop);
}

int announcer_flush(struct announcer *a, const atomic_bool *stop, struct error *err)
{
    const int r = a->lines.failed ? -ENOMEM : a->lines.len > 0 ? write_lines(a, stop) : 0;
    const char *where = r < 0 && strcmp(a->plan->announce, "-") == 0 ? "standard output" : a->plan->announce;

    buf_done(&a->lines);
    if (r == -ENXIO || r == -EPIPE)
        return error_set(err, r, "cannot announce files on %s, since nothing reads it; start its reader", where);
    return r < 0 ? error_system(err, r, "cannot announce files on %s", where) : 0;
}
