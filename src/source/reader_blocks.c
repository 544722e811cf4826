#include "format/line_cut.h"
#include "format/multiline.h"
#include "source/reader_inside.h"

/* Whether the line end closes the long record that the position lies in. Between quotes it does not. */
static bool ends_long_record(const struct reader *r, struct slice line_end)
{
    struct cut cut = {.state = r->position.cut_state, .context = r->position.context};

    return format_decoder(r->input->format)->cut(&r->input->preamble, line_end, 1, &cut) > 0;
}

/* When an input that had ended goes on, the rest of its last record must not become a record of its own. */
static int pass_late_ending(struct reader *r, struct error *err)
{
    const int filled = reader_fill(r, 2, err);
    const struct slice data = unread(r);

    if (filled < 0 || data.len == 0)
        return MIN(filled, 0);

    const size_t ending = data.ptr[0] == '\n' ? 1 : slice_starts_with(data, SLICE("\r\n")) ? 2 : 0;
    r->in_oversize = r->position.unended == UNENDED_OVERSIZE && !ends_long_record(r, (struct slice){data.ptr, ending});
    r->position.unended = UNENDED_NOTHING;
    if (r->in_oversize) {
        r->cut.state = r->position.cut_state;
        return 1;
    }
    r->position.lines += ending > 0;
    reader_pass(r, ending);
    return 1;
}

static void describe(struct reader *r, enum block_kind kind, struct block *block)
{
    block_clear(block, r->input);
    block->kind = kind;
    block->offset = r->position.offset;
    block->line = r->position.lines + 1;
    block->context = r->position.context;
    block->record_count = r->cut.records;
    block->end = r->begun ? r->position : (struct position){0};
}

/* Gives the block the first `len` unread bytes. Mostly that is nearly all of them, and the buffers change places. */
static void emit(struct reader *r, enum block_kind kind, size_t len, struct block *block)
{
    const struct slice bytes = {unread(r).ptr, len};
    const bool swap = r->start == 0 && len >= r->pending.len / 2;
    const char line_end = r->input->preamble.line_end;

    describe(r, kind, block);
    if (block->before)
        memcpy(block->before, r->tail, PROOF_SIZE);
    block->line_count =
        line_end == '\n' ? scanner()->count_lines(bytes, &block->has_crlf) : scanner()->count(bytes, line_end);
    r->position.lines +=
        block->line_count - scanner()->count((struct slice){bytes.ptr, MIN(len, r->borrowed)}, line_end);
    r->position.context = r->cut.context;
    r->position.cut_state = r->cut.state;
    reader_pass(r, len);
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

/* A piece of a long record stops before a last CR, which may be half of its line end. */
static size_t before_last_cr(const struct reader *r, size_t len)
{
    return len - (len > 0 && unread(r).ptr[len - 1] == '\r' && !r->input->format->is_binary);
}

/* A line end belongs to a multi-line record only if another of its lines follows, so it waits for the next piece. */
static void defer_line_end(struct reader *r, struct block *block)
{
    struct buf *data = &block->data;

    if (data->len > 0 && buf_reserve(data, r->deferred)) {
        memmove(data->ptr + r->deferred, data->ptr, data->len);
        memcpy(data->ptr, r->deferred == 2 ? "\r\n" : "\n", r->deferred);
        data->len += r->deferred;
        r->deferred = 0;
    }

    const struct slice piece = buf_slice(data);
    if (r->config->format_options->multiline && piece.len > 0 && piece.ptr[piece.len - 1] == '\n') {
        r->deferred = piece.len - line_before(piece.ptr, piece.ptr + piece.len - 1).len;
        data->len -= r->deferred;
    }
}

static int next_oversize(struct reader *r, struct demand demand, struct block *block, struct error *err)
{
    const size_t window = MAX(MAX(demand.bytes, BEGINNING_SIZE), r->cut.scanned);
    const int filled = reader_fill(r, window, err);

    if (filled < 0)
        return filled;
    if (!r->oversize_announced) {
        r->oversize_announced = true;
        emit(r, BLOCK_OVERSIZE_FIRST, before_last_cr(r, r->cut.scanned), block);
        r->deferred = 0;
        defer_line_end(r, block);
        return SOURCE_BLOCK;
    }

    const size_t end = cut_within(r, window, 1);
    const bool found = end > 0 || r->cut.records > 0;
    const size_t piece = before_last_cr(r, r->cut.scanned);
    const bool input_over = !found && piece == 0;
    if (input_over && !r->stream.complete)
        return SOURCE_IDLE;
    r->in_oversize = r->oversize_announced = !found && !input_over;
    r->position.unended = input_over ? UNENDED_OVERSIZE : UNENDED_NOTHING;
    emit(r, r->in_oversize ? BLOCK_OVERSIZE_MORE : BLOCK_OVERSIZE_LAST,
         found        ? end
         : input_over ? unread(r).len
                      : piece,
         block);
    defer_line_end(r, block);

    const struct slice data = buf_slice(&block->data);
    if (found && r->deferred == 0 && data.len > 0 && (data.ptr[data.len - 1] == '\n' || data.ptr[data.len - 1] == '\r'))
        block->data.len = line_before(data.ptr, data.ptr + data.len - 1).len;
    return SOURCE_BLOCK;
}

static int emit_unended(struct reader *r, struct block *block)
{
    const struct slice rest = unread(r);
    const bool has_end = rest.ptr[rest.len - 1] == '\n' || r->input->format->is_binary;

    r->position.unended = has_end ? UNENDED_NOTHING : UNENDED_RECORD;
    emit(r, BLOCK_RECORDS, rest.len, block);
    block->record_count = 1;
    if (!has_end) {
        block->has_crlf |= block->data.len > 0 && block->data.ptr[block->data.len - 1] == '\r';
        block->line_count++;
        buf_add_char(&block->data, '\n');
    }
    return SOURCE_BLOCK;
}

static int end_input(struct reader *r, struct block *block, struct error *err)
{
    const struct decoder *decoder = format_decoder(r->input->format);
    const char *problem =
        decoder->check_end ? decoder->check_end(&r->input->preamble, r->cut.context, unread(r)) : NULL;

    if (problem && r->input->format->is_binary)
        return error_set(err, -EILSEQ, "at byte %ju: %s", r->position.offset, problem);
    if (problem && r->position.unended == UNENDED_NOTHING)
        return error_set(err, -EILSEQ, "after line %ju: %s", r->position.lines, problem);
    return unread(r).len > 0 ? emit_unended(r, block) : SOURCE_ENDED;
}

static int next_records(struct reader *r, struct demand demand, struct block *block, struct error *err)
{
    /* No window is larger, so no record past the limit is ever found whole, whatever the size of blocks. */
    size_t window_max =
        r->config->max_record + 1 + (r->config->format_options->multiline ? MULTILINE_LOOKAHEAD + 1 : 0);

    for (size_t window = MAX(demand.bytes, r->cut.scanned);; window *= 2) {
        window = MIN(window, window_max);

        /* Small demands are served from what has been read, until it has no whole record left. */
        size_t end = demand.records == NO_LIMIT ? 0 : cut_within(r, window, demand.records);
        const int filled = end ? 1 : reader_fill(r, window, err);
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
        if (window == r->config->max_record + 1 && unread(r).ptr[window - 1] == '\r') {
            window_max = MAX(window_max, window + 1); /* For the LF of a CRLF. */
        } else if (window == window_max) {
            const struct decoder *decoder = format_decoder(r->input->format);

            /* Nothing shows where the next binary record begins, so there is no way past one that is too long. */
            if (r->input->format->is_binary && decoder->check_end)
                return error_set(
                    err, -EILSEQ, "at byte %ju: %s", r->position.offset,
                    decoder->check_end(&r->input->preamble, r->cut.context, (struct slice){unread(r).ptr, window}));
            r->in_oversize = true;
            return next_oversize(r, demand, block, err);
        }
    }
}

static void take_loan(struct reader *r)
{
    AUTO_BUF joined = {0};

    buf_add(&joined, r->loan);
    buf_add(&joined, unread(r));
    buf_swap(&joined, &r->pending);
    r->start = 0;
    r->borrowed = r->loan.len;
    r->loan.len = 0;
}

int reader_next(struct reader *r, struct demand demand, struct block *block, struct error *err)
{
    int result = r->begun ? 1 : reader_begin(r, err);

    if (result > 0 && r->position.unended != UNENDED_NOTHING)
        result = pass_late_ending(r, err);
    if (result == 0)
        return r->stream.complete ? SOURCE_ENDED : SOURCE_IDLE;
    if (result > 0 && r->loan.len > 0)
        take_loan(r);
    demand.records = r->borrowed > 0 ? 1 : demand.records;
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

    return !r->in_oversize && (unread(r).len > 0 || s->foreign.len > 0 ||
                               (s->codec ? !s->between_members : s->stored.len > s->stored_used));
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

bool reader_release_lines(struct reader *r, struct block *block)
{
    const struct slice rest = unread(r);
    const char *lf =
        r->begun && !r->in_oversize && r->config->format_options->multiline ? memrchr(rest.ptr, '\n', rest.len) : NULL;

    if (!lf)
        return false;
    emit(r, BLOCK_RECORDS, (size_t)(lf + 1 - rest.ptr), block);
    block->record_count = 1;
    return true;
}

bool reader_give_rest(struct reader *r, struct block *block)
{
    return r->begun && !r->in_oversize && unread(r).len > 0 && (!r->stream.codec || r->stream.between_members) &&
           emit_unended(r, block);
}

void reader_pause_oversize(struct reader *r, struct block *block)
{
    r->in_oversize = r->oversize_announced = false;
    r->position.unended = UNENDED_OVERSIZE;
    emit(r, BLOCK_OVERSIZE_LAST, 0, block);
}

void reader_borrow(struct reader *r, struct slice lines)
{
    r->loan = lines;
}
