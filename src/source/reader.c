#include "base/hash.h"
#include "source/reader_inside.h"

#define FIRST_LINE_MAX 256
#define SKIP_STEP (256 * KIB)

void reader_start(struct reader *r, struct input *input, struct raw_bytes raw, const struct source_config *config)
{
    byte_stream_done(&r->stream);
    r->input = input;
    r->config = config;

    r->stream = (struct byte_stream){.raw = raw,
                                     .memory = config->memory / 2,
                                     .encoding = config->encoding,
                                     .sniffed = config->format && config->format->is_raw};
    r->position = (struct position){.encoding = source_encoding_hash(config)};
    r->pending.len = r->start = 0;
    r->cut = (struct cut){0};
    r->loan.len = r->borrowed = 0;
    r->ran_out = r->begun = r->in_oversize = r->oversize_announced = r->has_only_records = false;
}

void reader_done(struct reader *r)
{
    byte_stream_done(&r->stream);
    buf_done(&r->pending);
}

int reader_fill(struct reader *r, size_t wanted, struct error *err)
{
    if (unread(r).len >= wanted)
        return 1;
    buf_drop_front(&r->pending, r->start);
    r->start = 0;
    if (!buf_reserve(&r->pending, wanted - r->pending.len))
        return error_memory(err);
    while (r->pending.len < wanted) {
        const ssize_t count =
            byte_stream_read(&r->stream, r->pending.ptr + r->pending.len, wanted - r->pending.len, err);

        if (count <= 0)
            return (int)count;
        r->pending.len += (size_t)count;
    }
    return 1;
}

static void take_head(struct reader *r, const char *bytes, size_t len)
{
    struct position *p = &r->position;
    const struct slice head = {r->head, MIN(p->offset + len, PROOF_SIZE)};

    memcpy(r->head + p->offset, bytes, head.len - p->offset);
    p->head_hash = hash_bytes(head);

    const char *lf = memchr(head.ptr, '\n', MIN(head.len, FIRST_LINE_MAX));
    p->first_line_len = (uint32_t)(lf ? (size_t)(lf + 1 - head.ptr) : MIN(head.len, FIRST_LINE_MAX));
    p->first_line_hash = hash_bytes((struct slice){head.ptr, p->first_line_len});
}

void reader_pass(struct reader *r, size_t len)
{
    const size_t foreign = MIN(len, r->borrowed);
    struct position *p = &r->position;

    r->start += foreign;
    r->borrowed -= foreign;
    len -= foreign;

    const char *bytes = unread(r).ptr;
    const size_t fresh = MIN(len, PROOF_SIZE);
    if (p->offset < PROOF_SIZE)
        take_head(r, bytes, len);
    memmove(r->tail, r->tail + fresh, PROOF_SIZE - fresh);
    memcpy(r->tail + PROOF_SIZE - fresh, bytes + len - fresh, fresh);
    p->offset += len;
    p->tail_hash = hash_bytes(slice_from((struct slice){r->tail, PROOF_SIZE}, PROOF_SIZE - MIN(p->offset, PROOF_SIZE)));
    r->start += len;
}

int reader_peek(struct reader *r, size_t len, struct slice *ret, struct error *err)
{
    const int filled = reader_fill(r, len, err);

    *ret = unread(r);
    return MIN(filled, 0);
}

/* Returns 1 if the input reaches that far. */
static int pass_until(struct reader *r, uint64_t offset, struct error *err)
{
    while (r->position.offset < offset) {
        const size_t step = MIN(offset - r->position.offset, SKIP_STEP);
        const int filled = reader_fill(r, step, err);

        r->ran_out = filled == 0;
        if (filled <= 0)
            return filled;
        reader_pass(r, step);
    }
    return 1;
}

void reader_jump(struct reader *r, uint64_t offset)
{
    if (offset > r->position.offset + unread(r).len && byte_stream_seek(&r->stream, offset)) {
        r->position.offset = offset;
        r->pending.len = r->start = 0;
    }
}

static int walk_head(struct reader *r, uint64_t offset, struct error *err)
{
    const bool was_complete = r->stream.complete;

    /* A position is never taken before the codec is known, so sniffing need not wait here. */
    r->stream.complete |= offset < CODEC_MAGIC_MAX && !r->stream.sniffed;

    const int found = pass_until(r, MIN(offset, PROOF_SIZE), err);
    r->stream.complete = was_complete;
    return found;
}

int reader_walk_to(struct reader *r, uint64_t offset, struct error *err)
{
    const int found = walk_head(r, offset, err);

    if (found <= 0)
        return found;
    reader_jump(r, offset - MIN(offset, PROOF_SIZE));
    return pass_until(r, offset, err);
}

static void arrive(struct reader *r, const struct position *position)
{
    r->position = *position;
    r->cut.context = position->context;
    r->begun = position->offset > 0;
}

int reader_prove(struct reader *r, const struct position *position, struct error *err)
{
    int found = walk_head(r, position->offset, err);

    if (found <= 0 || r->position.head_hash != position->head_hash)
        return MIN(found, 0);
    found = reader_walk_to(r, position->offset, err);
    if (found <= 0 || r->position.tail_hash != position->tail_hash)
        return MIN(found, 0);
    arrive(r, position);
    return 1;
}

bool reader_ended_alike(const struct reader *r, const struct position *position)
{
    const struct slice all = unread(r);

    if (!r->ran_out || r->position.offset > 0)
        return r->ran_out;
    return all.len >= position->first_line_len &&
           hash_bytes((struct slice){all.ptr, position->first_line_len}) == position->first_line_hash;
}

int reader_skip(struct reader *r, const struct position *position, struct restart restart, struct error *err)
{
    if (restart.stored > 0) {
        byte_stream_start_at(&r->stream, restart);
        r->position.offset = restart.offset;
    }

    const int found = pass_until(r, position->offset, err);
    arrive(r, position);
    return found;
}
