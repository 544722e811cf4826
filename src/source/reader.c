#include "source/reader.h"

#include "base/hash.h"
#include "format/line_cut.h"
#include "format/multiline.h"

/* What a decoder may see of an input before it must decide how to read it. */
#define BEGINNING_SIZE (64 * KIB)
#define FIRST_LINE_MAX 256
#define HOLE_MIN 512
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
    r->ran_out = r->begun = r->in_oversize = r->oversize_announced = false;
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

/* Moves the position over unread bytes, but for its line count. */
static void pass(struct reader *r, size_t len)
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
    const int filled = fill(r, len, err);

    *ret = unread(r);
    return MIN(filled, 0);
}

/* Returns 1 if the input reaches that far. */
static int pass_until(struct reader *r, uint64_t offset, struct error *err)
{
    while (r->position.offset < offset) {
        const size_t step = MIN(offset - r->position.offset, SKIP_STEP);
        const int filled = fill(r, step, err);

        r->ran_out = filled == 0;
        if (filled <= 0)
            return filled;
        pass(r, step);
    }
    return 1;
}

static void jump(struct reader *r, uint64_t offset)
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
    jump(r, offset - MIN(offset, PROOF_SIZE));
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

static const char *foreign_container(struct slice first)
{
    static const struct {
        const char *name;
        const char *magic;
        size_t len;
    } containers[] = {
        {"legacy lz4", "\x02\x21\x4c\x18", 4},
        {"zip", "PK\x03\x04", 4},
        {"Parquet", "PAR1\x15", 5},
    };

    for (size_t i = 0; i < COUNT_OF(containers); i++) {
        if (slice_starts_with(first, (struct slice){containers[i].magic, containers[i].len}))
            return containers[i].name;
    }
    return NULL;
}

static size_t leading_zeros(struct slice data)
{
    size_t count = 0;

    while (count < data.len && data.ptr[count] == '\0')
        count++;
    return count;
}

/* A writer without O_APPEND goes on at its old offset in a file that has been cut, and leaves NULs before it. */
static int pass_hole(struct reader *r, struct error *err)
{
    const struct raw_bytes *raw = &r->stream.raw;

    for (;;) {
        const int filled = fill(r, BEGINNING_SIZE, err);
        const size_t zeros = leading_zeros(unread(r));

        if (filled < 0 || zeros == 0 || (r->position.offset == 0 && zeros < HOLE_MIN && !r->config->settings->follow))
            return MIN(filled, 0);
        pass(r, zeros);
        if (filled > 0 && unread(r).len == 0 && !r->stream.codec)
            jump(r, raw->skip_hole(raw->context, r->position.offset));
    }
}

static bool is_wide_text(struct slice data)
{
    const bool marked = slice_starts_with(data, SLICE("\xff\xfe")) || slice_starts_with(data, SLICE("\xfe\xff"));

    return marked && data.len >= 4 && memchr(data.ptr + 2, '\0', MIN(data.len - 2, 14));
}

static bool has_only_cr_ends(struct slice data)
{
    return !memchr(data.ptr, '\n', data.len) && scanner()->count(data, '\r') > 1;
}

/* The length of a byte-order mark and the rows to skip, or SIZE_MAX if they are not all there yet. */
static size_t before_content(struct slice data, uint64_t rows)
{
    size_t len = slice_starts_with(data, SLICE("\xef\xbb\xbf")) ? 3 : 0;

    for (; rows > 0 && len < data.len; len++)
        rows -= data.ptr[len] == '\n' || (data.ptr[len] == '\r' && len + 1 < data.len && data.ptr[len + 1] != '\n');
    return rows > 0 ? SIZE_MAX : len;
}

/* Passes over what comes before the first record. Returns 1 when that is done, and 0 if more must come first. */
static int begin(struct reader *r, struct error *err)
{
    const struct decoder *decoder = format_decoder(r->input->format);
    struct preamble *preamble = &r->input->preamble;
    const bool is_text = !r->input->format->is_binary;

    if (r->stream.raw.skip_hole && is_text && !r->stream.encoding && pass_hole(r, err) < 0)
        return error_code(err);
    for (size_t wanted = BEGINNING_SIZE;; wanted *= 2) {
        const int filled = fill(r, wanted, err);
        const struct slice data = unread(r);
        const size_t mark = is_text ? before_content(data, r->config->settings->skip_rows) : 0;
        struct beginning b = {.data = slice_from(data, MIN(mark, data.len)),
                              .complete = filled == 0 && r->stream.complete};

        if (filled < 0)
            return filled;
        if (data.len < 4 && !b.complete && !memchr(data.ptr, '\n', data.len))
            return 0;
        if (is_text && foreign_container(data))
            return error_set(err, -EILSEQ, "this is %s data, which cannot be read here; unpack or convert it first",
                             foreign_container(data));
        if (is_text && is_wide_text(data))
            return error_set(err, -EILSEQ, "this is UTF-16 text; say so with --input-encoding UTF-16");
        preamble->line_end = '\n';
        preamble->state.len = 0;

        const int result = mark > data.len ? -EAGAIN : decoder->begin ? decoder->begin(&b, preamble, err) : 0;
        if (result == 0) {
            if (is_text && !decoder->begin && has_only_cr_ends(b.data))
                b.doubt = "its lines end in a bare CR, so they are read as one; save it with LF or CRLF line ends";
            if (b.doubt)
                report(r->config->reporter, "%s: %s", r->input->names.shown, b.doubt);
            if (r->position.offset > 0)
                report(r->config->reporter,
                       "%s begins with %ju NULs, as when a log is cut under its writer; they are skipped",
                       r->input->names.shown, r->position.offset);
            r->position.lines = scanner()->count((struct slice){data.ptr, mark + b.used}, preamble->line_end);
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

/* Whether the line end closes the long record that the position lies in. Between quotes it does not. */
static bool ends_long_record(const struct reader *r, struct slice line_end)
{
    struct cut cut = {.state = r->position.cut_state, .context = r->position.context};

    return format_decoder(r->input->format)->cut(&r->input->preamble, line_end, 1, &cut) > 0;
}

/* When an input that had ended goes on, the rest of its last record must not become a record of its own. */
static int pass_late_ending(struct reader *r, struct error *err)
{
    const int filled = fill(r, 2, err);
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
    pass(r, ending);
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
    block->line_count =
        line_end == '\n' ? scanner()->count_lines(bytes, &block->has_crlf) : scanner()->count(bytes, line_end);
    r->position.lines +=
        block->line_count - scanner()->count((struct slice){bytes.ptr, MIN(len, r->borrowed)}, line_end);
    r->position.context = r->cut.context;
    r->position.cut_state = r->cut.state;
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
    const int filled = fill(r, window, err);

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
    int result = r->begun ? 1 : begin(r, err);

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
