#include "source/kept_pipe.h"

#include "base/fs.h"
#include "base/scan.h"

#define READ_STEP (256 * KIB)

/* The first line may have begun in the spool, and the last may go on in the pipe, so both stay. */
int64_t kept_pipe_drop_lines(struct kept_pipe *pipe, size_t max_record)
{
    struct buf *carry = &pipe->carry;
    char *to = pipe->has_lines && carry->len <= 2 * max_record ? buf_reserve(carry, READ_STEP) : NULL;

    if (!to || !fs_is_readable(pipe->fd))
        return to ? 0 : -1;

    const ssize_t count = fs_read(pipe->fd, to, READ_STEP);
    if (count <= 0)
        return count == -EAGAIN ? 0 : -1;
    carry->len += (size_t)count;

    char *first = memchr(carry->ptr, '\n', carry->len);
    if (!first)
        return 0;

    const struct slice dropped = slice_between(first + 1, (const char *)memrchr(carry->ptr, '\n', carry->len) + 1);
    const size_t lines = scanner()->count(dropped, '\n');
    carry->len -= dropped.len;
    memmove(first + 1, dropped.ptr + dropped.len, (size_t)(carry->ptr + carry->len - dropped.ptr));
    return (int64_t)lines;
}

void kept_pipe_done(struct kept_pipe *pipe)
{
    fs_close(&pipe->fd);
    buf_done(&pipe->carry);
}
