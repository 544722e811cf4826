#include "source/files/file_bytes.h"

#include "base/clock.h"

#define DOUBT_MS 250

void file_bytes_init(struct file_bytes *b, int fd)
{
    b->fd = fd;
    b->failure = 0;
    b->doubts_zeros = false;
    b->doubted_end = b->anchor_end = b->anchor_len = 0;
}

bool file_bytes_are_intact(const struct file_bytes *b)
{
    char now[ANCHOR_SIZE];

    if (b->anchor_len == 0)
        return true;

    /* A read that fails shows nothing, and the next one reports it. */
    const ssize_t count = fs_read_at(b->fd, now, b->anchor_len, b->anchor_end - b->anchor_len);
    return count < 0 || ((size_t)count == b->anchor_len && memcmp(now, b->anchor, b->anchor_len) == 0);
}

/* A network file system can show a file's new length before its new bytes. */
static size_t without_doubtful_zeros(struct file_bytes *b, const char *bytes, size_t len, uint64_t offset)
{
    const uint64_t end = offset + len;

    if (len == 0 || bytes[len - 1] != '\0' || (end == b->doubted_end && steady_ms() >= b->doubted_until)) {
        b->doubted_end = 0;
        return len;
    }
    if (end != b->doubted_end)
        b->doubted_until = steady_ms() + DOUBT_MS;
    b->doubted_end = end;
    while (len > 0 && bytes[len - 1] == '\0')
        len--;
    return len;
}

static void move_anchor(struct file_bytes *b, struct slice bytes, uint64_t offset)
{
    const size_t fresh = MIN(bytes.len, ANCHOR_SIZE);
    const size_t kept = offset == b->anchor_end ? MIN(b->anchor_len, ANCHOR_SIZE - fresh) : 0;

    memmove(b->anchor, b->anchor + b->anchor_len - kept, kept);
    memcpy(b->anchor + kept, bytes.ptr + bytes.len - fresh, fresh);
    b->anchor_len = kept + fresh;
    b->anchor_end = offset + bytes.len;
}

static ssize_t read_bytes(void *context, char *to, size_t len, uint64_t offset, struct error *err)
{
    struct file_bytes *b = context;
    const ssize_t count = fs_read_at(b->fd, to, len, offset);

    if (count < 0)
        return b->failure = error_system(err, (int)count, "cannot read it");
    if (!file_bytes_are_intact(b))
        return error_set(err, -ESTALE, "it was cut or rewritten while it was being read");

    const size_t believed =
        b->doubts_zeros && (size_t)count < len ? without_doubtful_zeros(b, to, (size_t)count, offset) : (size_t)count;
    if (believed > 0)
        move_anchor(b, (struct slice){to, believed}, offset);
    return (ssize_t)believed;
}

static uint64_t skip_hole(void *context, uint64_t offset)
{
    return fs_next_data(((const struct file_bytes *)context)->fd, offset);
}

struct raw_bytes file_bytes_raw(struct file_bytes *b)
{
    return (struct raw_bytes){.read = read_bytes, .skip_hole = skip_hole, .context = b};
}
