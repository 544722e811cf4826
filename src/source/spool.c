#include "source/spool.h"

#include <stdio.h>

#include "base/hash.h"

#define SEGMENT_NAME_MAX 96
#define COPY_STEP (256 * KIB)

static void name_segment(const struct spool *s, uint64_t start, char ret[SEGMENT_NAME_MAX])
{
    (void)snprintf(ret, SEGMENT_NAME_MAX, "spool-%ju-%ju-%ju-%ju", s->name.stream, s->name.boot, s->name.inode, start);
}

bool spool_parse_name(const char *file_name, struct spool_name *ret, uint64_t *ret_start)
{
    uint64_t *const numbers[] = {&ret->stream, &ret->boot, &ret->inode, ret_start};

    if (strncmp(file_name, "spool", 5) != 0)
        return false;

    char *p = (char *)file_name + 5;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (p[0] != '-' || !is_digit(p[1]))
            return false;
        *numbers[i] = strtoull(p + 1, &p, 10);
    }
    return *p == '\0';
}

uint64_t spool_boot(void)
{
    AUTO_BUF id = {0};

    return fs_read_small_file("/proc/sys/kernel/random/boot_id", &id) < 0 ? 0 : hash_bytes(buf_slice(&id));
}

void spool_init(struct spool *s, struct spool_name name, int folder_fd, const char *folder_path)
{
    *s =
        (struct spool){.name = name, .folder_fd = folder_fd, .folder_path = folder_path, .write_fd = -1, .read_fd = -1};
    pthread_mutex_init(&s->lock, NULL);
}

void spool_done(struct spool *s)
{
    fs_close(&s->write_fd);
    fs_close(&s->read_fd);
    buf_done(&s->starts);
    pthread_mutex_destroy(&s->lock);
}

static int fail(const struct spool *s, int code, const char *doing, struct error *err)
{
    return error_system(err, code, "cannot %s the pipe's spool in %s", doing, s->folder_path);
}

static int add_start(struct spool *s, uint64_t start, struct error *err)
{
    pthread_mutex_lock(&s->lock);
    BUF_PUSH(&s->starts, start);

    uint64_t *starts = BUF_ITEMS(&s->starts, uint64_t);
    const bool failed = s->starts.failed;
    for (size_t i = BUF_COUNT(&s->starts, uint64_t); !failed && i > 1 && starts[i - 2] > start; i--) {
        starts[i - 1] = starts[i - 2];
        starts[i - 2] = start;
    }
    pthread_mutex_unlock(&s->lock);
    return failed ? error_memory(err) : 0;
}

int spool_adopt(struct spool *s, uint64_t start, struct error *err)
{
    char name[SEGMENT_NAME_MAX];
    struct file_facts facts;

    name_segment(s, start, name);

    const int r = fs_stat(s->folder_fd, name, 0, &facts);
    if (r < 0)
        return fail(s, r, "read", err);
    s->end = MAX(s->end, start + facts.size);
    return add_start(s, start, err);
}

/* Returns the start of the segment that holds the offset, or UINT64_MAX. */
static uint64_t segment_of(struct spool *s, uint64_t offset)
{
    uint64_t start = UINT64_MAX;

    pthread_mutex_lock(&s->lock);
    for (size_t i = 0; i < BUF_COUNT(&s->starts, uint64_t) && BUF_ITEMS(&s->starts, uint64_t)[i] <= offset; i++)
        start = BUF_ITEMS(&s->starts, uint64_t)[i];
    pthread_mutex_unlock(&s->lock);
    return start;
}

static int open_for_writing(struct spool *s, uint64_t *ret_start, struct error *err)
{
    char name[SEGMENT_NAME_MAX];
    const uint64_t last = segment_of(s, s->end);
    const bool is_new = last == UINT64_MAX || s->end - last >= SPOOL_SEGMENT_SIZE;

    *ret_start = is_new ? s->end : last;
    if (s->write_fd >= 0 && !is_new)
        return 0;
    fs_close(&s->write_fd);
    name_segment(s, *ret_start, name);
    s->write_fd = fs_create_inside(s->folder_fd, name, O_WRONLY | O_NOFOLLOW);
    if (s->write_fd < 0)
        return fail(s, s->write_fd, "write", err);
    return is_new ? add_start(s, s->end, err) : 0;
}

/* For what cannot be spliced. Taking the room first keeps a full disk from costing what has been read. */
static ssize_t copy_in(struct spool *s, int fd, uint64_t offset, size_t len)
{
    AUTO_FREE char *bytes = malloc(len);
    const int r = bytes ? fs_reserve(s->write_fd, offset, len) : -ENOMEM;
    const ssize_t count = r < 0 ? r : fs_read(fd, bytes, len);

    if (count <= 0)
        return count;

    const int written = fs_write_at(s->write_fd, (struct slice){bytes, (size_t)count}, offset);
    return written < 0 ? written : count;
}

ssize_t spool_fill(struct spool *s, int fd, bool is_pipe, size_t len, struct error *err)
{
    uint64_t start = 0;
    const int r = open_for_writing(s, &start, err);

    if (r < 0)
        return r;

    ssize_t count = is_pipe ? fs_splice(fd, s->write_fd, s->end - start, len) : -EINVAL;
    if (count == -EINVAL)
        count = copy_in(s, fd, s->end - start, MIN(len, COPY_STEP));
    if (count < 0 && count != -EAGAIN)
        return fail(s, (int)count, "move input to", err);
    s->end += (uint64_t)MAX(count, 0);
    return count;
}

ssize_t spool_add(struct spool *s, struct slice bytes, struct error *err)
{
    uint64_t start = 0;

    if (open_for_writing(s, &start, err) < 0)
        return error_code(err);

    int r = fs_reserve(s->write_fd, s->end - start, bytes.len);
    if (r == 0 && (r = fs_write_at(s->write_fd, bytes, s->end - start)) < 0)
        (void)fs_truncate(s->write_fd, s->end - start);
    if (r < 0)
        return fail(s, r, "move input to", err);
    s->end += bytes.len;
    return (ssize_t)bytes.len;
}

ssize_t spool_read(struct spool *s, char *to, size_t len, uint64_t offset, struct error *err)
{
    const uint64_t start = segment_of(s, offset);
    char name[SEGMENT_NAME_MAX];

    if (offset >= s->end)
        return 0;
    if (s->read_fd < 0 || s->read_start != start) {
        fs_close(&s->read_fd);
        name_segment(s, start, name);
        s->read_fd = fs_open(s->folder_fd, name, O_RDONLY | O_NOFOLLOW);
        s->read_start = start;
    }

    const ssize_t count = s->read_fd < 0 ? s->read_fd : fs_read_at(s->read_fd, to, len, offset - start);
    if (count == 0 || count == -ENOENT)
        return error_set(err, -ENODATA,
                         "part of the pipe's spool in %s is gone; remove the rest of it to go on without",
                         s->folder_path);
    return count < 0 ? fail(s, (int)count, "read", err) : count;
}

void spool_retire(struct spool *s, uint64_t offset, struct buf *names)
{
    char name[SEGMENT_NAME_MAX];
    size_t done = 0;

    pthread_mutex_lock(&s->lock);
    const uint64_t *starts = BUF_ITEMS(&s->starts, uint64_t);
    const size_t count = BUF_COUNT(&s->starts, uint64_t);
    for (; done < count && (done + 1 < count ? starts[done + 1] <= offset : offset == UINT64_MAX); done++) {
        name_segment(s, starts[done], name);
        buf_append(names, name, strlen(name) + 1);
    }
    buf_drop_front(&s->starts, done * sizeof(*starts));
    pthread_mutex_unlock(&s->lock);
}
