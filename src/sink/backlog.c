#include "sink/backlog.h"

#define WRITE_STEP (256 * KIB)
#define COPIES_KEPT (2 * MIB)

int backlog_begin(struct backlog *b, struct part *part, struct error *err)
{
    const int r = backlog_finish(b, err);

    b->part = part;
    return r;
}

void backlog_refer(struct backlog *b, struct slice bytes)
{
    if (bytes.len > 0)
        BUF_PUSH(&b->spans, bytes);
    b->len += bytes.len;
}

void backlog_copy(struct backlog *b, struct slice bytes)
{
    buf_add(&b->copies, bytes);
    backlog_refer(b, (struct slice){NULL, bytes.len});
}

static int flush(struct backlog *b, struct error *err)
{
    const struct slice bytes = buf_slice(&b->gathered);

    b->gathered.len = 0;
    return b->gathered.failed ? error_memory(err) : b->store(b->context, b->part, bytes, err);
}

static int put(struct backlog *b, struct slice bytes, struct error *err)
{
    const bool is_large = bytes.len > WRITE_STEP / 2;

    if ((is_large || b->gathered.len + bytes.len > WRITE_STEP) && flush(b, err) < 0)
        return error_code(err);
    if (is_large)
        return b->store(b->context, b->part, bytes, err);
    buf_add(&b->gathered, bytes);
    return 0;
}

int backlog_write(struct backlog *b, uint64_t len, struct error *err)
{
    const uint64_t left = b->len - MIN(len, b->len);

    if (b->spans.failed || b->copies.failed)
        return error_memory(err);
    while (b->len > left) {
        struct slice span = BUF_ITEMS(&b->spans, struct slice)[b->spans_done++];

        if (!span.ptr) {
            span.ptr = b->copies.ptr + b->copies_done;
            b->copies_done += span.len;
        }
        b->len -= span.len;
        if (put(b, span, err) < 0)
            return error_code(err);
    }
    if (b->len == 0) {
        b->spans.len = b->spans_done = b->copies_done = 0;
        buf_recycle(&b->copies, COPIES_KEPT);
    }
    return 0;
}

int backlog_finish(struct backlog *b, struct error *err)
{
    if (b->part && (backlog_write(b, b->len, err) < 0 || flush(b, err) < 0))
        return error_code(err);
    b->part = NULL;
    return 0;
}

void backlog_done(struct backlog *b)
{
    buf_done(&b->spans);
    buf_done(&b->copies);
    buf_done(&b->gathered);
}
