#include "source/reader.h"

#include "base/hash.h"

/* What a decoder may see of an input before it must decide how to read it. */
#define BEGINNING_SIZE (64 * KIB)
#define SKIP_STEP (256 * KIB)

void reader_start(struct reader *r, struct input *input, struct raw_bytes raw, const struct source_config *config)
{
    byte_stream_done(&r->stream);
    r->input = input;
    r->config = config;
    if (!input->preamble.options)
        input->preamble.options = config->format_options;
    r->stream = (struct byte_stream){.raw = raw, .memory = config->memory / 2};
    r->position = (struct position){0};
    r->pending.len = r->start = 0;
    r->cut = (struct cut){0};
    r->begun = r->in_oversize = r->oversize_announced = false;
}

void reader_done(struct reader *r)
{
    byte_stream_done(&r->stream);
    buf_done(&r->pending);
}

static struct slice unread(const struct reader *r)
{
    return slice_from(buf_slice(&r->pending), r->start);
}

/* Returns 1 if at least `wanted` bytes are unread, and 0 if there are no more for now. */
static int fill(struct reader *r, size_t wanted, struct error *err)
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

/* Moves the position over unread bytes, but for its line count. */
static void pass(struct reader *r, size_t len)
{
    const char *bytes = unread(r).ptr;
    struct position *p = &r->position;
    const size_t fresh = MIN(len, PROOF_SIZE);

    if (p->offset < PROOF_SIZE) {
        memcpy(r->head + p->offset, bytes, MIN(len, PROOF_SIZE - p->offset));
        p->head_hash = hash_bytes((struct slice){r->head, MIN(p->offset + len, PROOF_SIZE)});
    }
    memmove(r->tail, r->tail + fresh, PROOF_SIZE - fresh);
    memcpy(r->tail + PROOF_SIZE - fresh, bytes + len - fresh, fresh);
    p->offset += len;
    p->tail_hash = hash_bytes(slice_from((struct slice){r->tail, PROOF_SIZE}, PROOF_SIZE - MIN(p->offset, PROOF_SIZE)));
    r->start += len;
}

/* Returns 1 if the input reaches that far. */
static int pass_until(struct reader *r, uint64_t offset, struct error *err)
{
    while (r->position.offset < offset) {
        const size_t step = MIN(offset - r->position.offset, SKIP_STEP);
        const int filled = fill(r, step, err);

        if (filled <= 0)
            return filled;
        pass(r, step);
    }
    return 1;
}

static void jump(struct reader *r, uint64_t offset)
{
    if (offset > r->position.offset && byte_stream_seek(&r->stream, offset))
        r->position.offset = offset;
}

static void arrive(struct reader *r, const struct position *position)
{
    r->position = *position;
    r->cut.context = position->context;
    r->begun = position->offset > 0;
}

int reader_prove(struct reader *r, const struct position *position, struct error *err)
{
    const bool was_complete = r->stream.complete;

    /* A position is never taken before the codec is known, so sniffing need not wait here. */
    r->stream.complete = position->offset < CODEC_MAGIC_MAX;
    int found = pass_until(r, MIN(position->offset, PROOF_SIZE), err);
    r->stream.complete = was_complete;
    if (found <= 0 || r->position.head_hash != position->head_hash)
        return MIN(found, 0);
    jump(r, position->offset - MIN(position->offset, PROOF_SIZE));
    found = pass_until(r, position->offset, err);
    if (found <= 0 || r->position.tail_hash != position->tail_hash)
        return MIN(found, 0);
    arrive(r, position);
    return 1;
}

int reader_skip(struct reader *r, const struct position *position, bool trimmed, struct error *err)
{
    int found = trimmed ? 1 : pass_until(r, MIN(position->offset, CODEC_MAGIC_MAX), err);

    if (found > 0) {
        jump(r, position->offset);
        found = pass_until(r, position->offset, err);
    }
    arrive(r, position);
    return found;
}

static bool is_wide_text(struct slice data)
{
    const bool marked = slice_starts_with(data, SLICE("\xff\xfe")) || slice_starts_with(data, SLICE("\xfe\xff"));

    return marked && data.len >= 4 && memchr(data.ptr + 2, '\0', MIN(data.len - 2, 14));
}

/* Passes over what comes before the first record. Returns 1 when that is done, and 0 if more must come first. */
static int begin(struct reader *r, struct error *err)
{
    const struct decoder *decoder = format_decoder(r->input->format);
    struct preamble *preamble = &r->input->preamble;

    for (size_t wanted = BEGINNING_SIZE;; wanted *= 2) {
        const int filled = fill(r, wanted, err);
        const struct slice data = unread(r);
        const size_t mark = slice_starts_with(data, SLICE("\xef\xbb\xbf")) ? 3 : 0;
        struct beginning b = {.data = slice_from(data, mark), .complete = filled == 0 && r->stream.complete};

        if (filled < 0)
            return filled;
        if (data.len < 4 && !b.complete && !memchr(data.ptr, '\n', data.len))
            return 0;
        if (is_wide_text(data))
            return error_set(err, -EILSEQ, "this is UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8");
        preamble->line_end = '\n';
        preamble->state.len = 0;

        const int result = decoder->begin ? decoder->begin(&b, preamble, err) : 0;
        if (result == 0) {
            r->position.lines = scanner()->count((struct slice){b.data.ptr, b.used}, preamble->line_end);
            r->position.context = r->cut.context = b.context;
            pass(r, mark + b.used);
            return r->begun = true;
        }
        if (result != -EAGAIN || filled == 0)
            return result == -EAGAIN ? 0 : result;
        if (wanted > 2 * r->config->max_record)
            return error_set(err, -EILSEQ, "no header ends within --max-record; check the format, or raise that limit");
    }
}

/* When an input that had ended goes on, the rest of its last record must not become a record of its own. */
static int pass_late_ending(struct reader *r, struct error *err)
{
    const int filled = fill(r, 2, err);
    const struct slice data = unread(r);

    if (filled < 0 || data.len == 0)
        return MIN(filled, 0);

    const size_t ending = data.ptr[0] == '\n' ? 1 : slice_starts_with(data, SLICE("\r\n")) ? 2 : 0;
    r->in_oversize = r->position.unended == UNENDED_OVERSIZE && ending == 0;
    r->position.unended = UNENDED_NOTHING;
    r->position.lines += ending > 0;
    pass(r, ending);
    return 1;
}

static void describe(struct reader *r, enum block_kind kind, struct block *block)
{
    block->input = r->input;
    block->kind = kind;
    block->mark = MARK_NONE;
    block->offset = r->position.offset;
    block->line = r->position.lines + 1;
    block->context = r->position.context;
    block->line_count = 0;
    block->record_count = r->cut.records;
    block->has_crlf = block->input_exhausted = false;
    block->end = r->position;
    block->data.len = 0;
}

/* Gives the block the first `len` unread bytes. Mostly that is nearly all of them, and the buffers change places. */
static void emit(struct reader *r, enum block_kind kind, size_t len, struct block *block)
{
    const struct slice bytes = {unread(r).ptr, len};
    const bool swap = r->start == 0 && len >= r->pending.len / 2;
    const char line_end = r->input->preamble.line_end;

    describe(r, kind, block);
    block->line_count =
        line_end == '\n' ? scanner()->count_lines(bytes, &block->has_crlf) : scanner()->count(bytes, line_end);
    r->position.lines += block->line_count;
    r->position.context = r->cut.context;
    pass(r, len);
    block->end = r->position;
    buf_add(&block->data, swap ? unread(r) : bytes);
    if (swap) {
        buf_swap(&block->data, &r->pending);
        block->data.len = len;
        r->start = 0;
    }
    r->cut = (struct cut){.state = kind == BLOCK_RECORDS || kind == BLOCK_OVERSIZE_LAST ? 0 : r->cut.state,
                          .context = r->cut.context};
}

static size_t cut_within(struct reader *r, size_t window, size_t limit)
{
    const struct slice data = unread(r);

    return format_decoder(r->input->format)
        ->cut(&r->input->preamble, (struct slice){data.ptr, MIN(data.len, window)}, limit, &r->cut);
}

static int next_oversize(struct reader *r, struct demand demand, struct block *block, struct error *err)
{
    const size_t window = MAX(demand.bytes, r->cut.scanned);
    const int filled = fill(r, window, err);

    if (filled < 0)
        return filled;
    if (!r->oversize_announced) {
        r->oversize_announced = true;
        emit(r, BLOCK_OVERSIZE_FIRST, r->cut.scanned, block);
        return SOURCE_BLOCK;
    }

    const size_t end = cut_within(r, window, 1);
    const size_t len = end ? end : MIN(unread(r).len, window);
    if (len == 0 && !r->stream.complete)
        return SOURCE_IDLE;
    r->in_oversize = r->oversize_announced = end == 0 && len > 0;
    r->position.unended = len == 0 ? UNENDED_OVERSIZE : UNENDED_NOTHING;
    emit(r, r->in_oversize ? BLOCK_OVERSIZE_MORE : BLOCK_OVERSIZE_LAST, len, block);
    if (end > 0 && (block->data.ptr[end - 1] == '\n' || block->data.ptr[end - 1] == '\r'))
        block->data.len -= end > 1 && block->data.ptr[end - 2] == '\r' && block->data.ptr[end - 1] == '\n' ? 2 : 1;
    return SOURCE_BLOCK;
}

static int emit_unended(struct reader *r, struct block *block)
{
    r->position.unended = UNENDED_RECORD;
    emit(r, BLOCK_RECORDS, unread(r).len, block);
    block->has_crlf = block->data.len > 0 && block->data.ptr[block->data.len - 1] == '\r';
    block->line_count = block->record_count = 1;
    buf_add_char(&block->data, '\n');
    return SOURCE_BLOCK;
}

static int end_input(struct reader *r, struct block *block, struct error *err)
{
    const struct decoder *decoder = format_decoder(r->input->format);
    const char *problem =
        decoder->check_end ? decoder->check_end(&r->input->preamble, r->cut.context, unread(r)) : NULL;

    if (problem && r->position.unended == UNENDED_NOTHING)
        return error_set(err, -EILSEQ, "after line %ju: %s", r->position.lines, problem);
    return unread(r).len > 0 ? emit_unended(r, block) : SOURCE_ENDED;
}

static int next_records(struct reader *r, struct demand demand, struct block *block, struct error *err)
{
    /* No window is larger, so no record past the limit is ever found whole, whatever the size of blocks. */
    const size_t window_max = r->config->max_record + 1;

    for (size_t window = MAX(demand.bytes, r->cut.scanned);; window *= 2) {
        window = MIN(window, window_max);

        /* Small demands are served from what has been read, until it has no whole record left. */
        size_t end = demand.records == NO_LIMIT ? 0 : cut_within(r, window, demand.records);
        const int filled = end ? 1 : fill(r, window, err);
        if (end == 0)
            end = cut_within(r, window, demand.records);
        if (filled < 0)
            return filled;
        if (end > 0) {
            emit(r, BLOCK_RECORDS, end, block);
            return SOURCE_BLOCK;
        }
        if (filled == 0 && !r->stream.complete)
            return SOURCE_IDLE;
        if (filled == 0)
            return end_input(r, block, err);
        if (window == window_max) {
            r->in_oversize = true;
            return next_oversize(r, demand, block, err);
        }
    }
}

int reader_next(struct reader *r, struct demand demand, struct block *block, struct error *err)
{
    int result = r->begun ? 1 : begin(r, err);

    if (result > 0 && r->position.unended != UNENDED_NOTHING)
        result = pass_late_ending(r, err);
    if (result == 0)
        return r->stream.complete ? SOURCE_ENDED : SOURCE_IDLE;
    if (result > 0)
        result = (r->in_oversize ? next_oversize : next_records)(r, demand, block, err);
    return block->data.failed || r->pending.failed ? error_memory(err) : result;
}

void reader_complete(struct reader *r)
{
    r->stream.complete = true;
}

bool reader_holds_back(const struct reader *r)
{
    const struct byte_stream *s = &r->stream;

    return !r->in_oversize && (unread(r).len > 0 || (s->codec ? !s->between_members : s->stored.len > s->stored_used));
}

void reader_mark_end(struct reader *r, struct block *block)
{
    describe(r, r->oversize_announced ? BLOCK_OVERSIZE_LAST : BLOCK_RECORDS, block);
    block->mark = MARK_GROUP_END;
    if (r->in_oversize)
        block->end.unended = UNENDED_OVERSIZE;
}

void reader_give_up(struct reader *r, struct block *block)
{
    buf_add(&block->data, unread(r));
    buf_add(&block->data, slice_from(buf_slice(&r->stream.stored), r->stream.stored_used));
    block->kind = block->data.len > 0 ? BLOCK_UNREADABLE : BLOCK_RECORDS;
}
