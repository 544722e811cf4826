/* Reads standard input or a named pipe through a spool. What an earlier run left in the spool comes first. */
#include <poll.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "source/reader.h"
#include "source/spool.h"

struct stream {
    struct input input;
    struct stream *next;
    struct spool spool;
    bool is_live;             /* The pipe that we have now feeds it. */
    atomic_bool transformed;  /* Its positions are not offsets in its spool. */
    uint64_t terms;           /* Stands for its format and encoding. */
    struct position position; /* These four belong to landed() and save(). */
    struct restart restart;
    bool ended;
    bool dirty;
};

struct pipe_source {
    struct source base;
    const struct source_config *config;
    const char *name;
    int fd;
    struct file_facts facts;
    bool spools;
    bool at_end;
    int64_t quiet_since;
    size_t allowance; /* What may still be taken from the pipe. */
    struct stream *first;
    struct stream *current;
    bool reading;
    struct reader reader;
    struct buf forgotten; /* uint64_t */
    uint64_t last_id;
};

static ssize_t take_from_pipe(struct pipe_source *s, char *to, size_t len, struct error *err)
{
    struct buf *carry = &s->config->pipe->carry;
    ssize_t count = -EAGAIN;

    if (carry->len > 0) {
        count = spool_add(&s->current->spool, buf_slice(carry), err);
        carry->len = count < 0 ? carry->len : 0;
        return count;
    }
    len = MIN(len, s->allowance);
    if (len > 0 && !s->at_end && fs_is_readable(s->fd)) {
        count = s->spools ? spool_fill(&s->current->spool, s->fd, S_ISFIFO(s->facts.mode), len, err)
                          : fs_read(s->fd, to, len);
        if (count < 0 && count != -EAGAIN)
            return s->spools ? count : error_system(err, (int)count, "cannot read it");
    }
    s->at_end |= count == 0;
    if (count > 0)
        s->quiet_since = steady_ms();
    if (count > 0 && s->allowance != SIZE_MAX)
        s->allowance -= (size_t)count;
    return MAX(count, 0);
}

static ssize_t read_stream(void *context, char *to, size_t len, uint64_t offset, struct error *err)
{
    struct pipe_source *s = context;
    struct spool *spool = &s->current->spool;

    if (s->current->is_live && (!s->spools || offset >= spool->end)) {
        const ssize_t count = take_from_pipe(s, to, len, err);

        if (count <= 0 || !s->spools)
            return count;
    }
    return spool_read(spool, to, len, offset, err);
}

static int start_reading(struct pipe_source *s, struct error *err)
{
    struct stream *stream = s->current;

    reader_start(&s->reader, &stream->input, (struct raw_bytes){.read = read_stream, .context = s}, s->config);
    s->reading = true;
    return stream->position.offset > 0 ? reader_skip(&s->reader, &stream->position, stream->restart, err) : 0;
}

static bool writer_is_gone(const struct pipe_source *s)
{
    struct pollfd poller = {.fd = s->fd, .events = POLLIN};

    return s->at_end || (poll(&poller, 1, 0) == 1 && poller.revents == POLLHUP);
}

static bool is_named(const struct pipe_source *s)
{
    return strcmp(s->name, "-") != 0;
}

/* After a stop, half a line stays in the spool if the pipe may bring the rest and a later run will look. */
static bool is_complete(const struct pipe_source *s)
{
    if (!s->current->is_live || s->at_end)
        return true;
    return s->base.winding_down && (!s->spools || s->config->own.is_one_file || is_named(s) || writer_is_gone(s));
}

static bool has_lines(const struct pipe_source *s, const struct input *input)
{
    return format_is_among(input->format, "lines jsonl logfmt pattern") && !s->config->format_options->multiline;
}

static int time_out_record(struct pipe_source *s, struct block *block)
{
    const int64_t due = s->quiet_since + (int64_t)s->config->settings->multiline_timeout;

    if (steady_ms() >= due)
        return reader_release_lines(&s->reader, block) ? SOURCE_BLOCK : SOURCE_IDLE;
    s->base.wake_at = due;
    return SOURCE_IDLE;
}

static int read_block(struct pipe_source *s, struct demand demand, struct block *block, struct error *err)
{
    int r = s->reading ? 0 : start_reading(s, err);

    s->base.wake_at = NEVER;
    if (r >= 0)
        r = reader_next(&s->reader, demand, block, err);
    if (r == SOURCE_IDLE && is_complete(s)) {
        reader_complete(&s->reader);
        r = reader_next(&s->reader, demand, block, err);
    }
    if (r == SOURCE_IDLE && s->config->format_options->multiline && reader_holds_back(&s->reader))
        r = time_out_record(s, block);
    s->current->transformed = s->reader.stream.codec || s->reader.stream.encoding;
    if (s->current->is_live)
        s->config->pipe->has_lines =
            s->reader.stream.sniffed && !s->current->transformed && has_lines(s, &s->current->input);
    if (r == SOURCE_BLOCK)
        block->receipt.restart = byte_stream_restart(&s->reader.stream, block->end.offset);
    return r;
}

static int next(struct source *source, struct demand demand, struct block *block, struct error *err)
{
    struct pipe_source *s = (struct pipe_source *)source;

    while (s->current && !s->reading && s->current->ended)
        s->current = s->current->next;
    if (!s->current)
        return SOURCE_ENDED;

    const int r = read_block(s, demand, block, err);
    if (r == SOURCE_BLOCK || (r == SOURCE_IDLE && !source->winding_down))
        return r;
    if (r < 0) {
        (void)error_prefix(err, "%s", s->name);
        if (r != -EILSEQ)
            return r;
        report(s->config->reporter, "%s", err->message);
        source->failed_inputs++;
    }
    reader_mark_end(&s->reader, block);
    /* Left in the spool, these bytes would fail every later run. */
    if (r < 0 && s->spools && block->kind == BLOCK_RECORDS)
        reader_give_up(&s->reader, block);
    block->receipt.exhausted = r != SOURCE_IDLE;
    block->receipt.restart = byte_stream_restart(&s->reader.stream, block->end.offset);
    s->reading = false;
    s->current = s->current->next;
    return SOURCE_BLOCK;
}

static void wind_down(struct source *source)
{
    struct pipe_source *s = (struct pipe_source *)source;
    int waiting = 0;

    s->allowance = ioctl(s->fd, FIONREAD, &waiting) == 0 && !S_ISREG(s->facts.mode) ? (size_t)waiting : 0;
}

static void landed(struct source *source, const struct block *block)
{
    struct stream *stream = (struct stream *)block->input;

    source->wants_commit |= block->end.offset / SPOOL_SEGMENT_SIZE != stream->position.offset / SPOOL_SEGMENT_SIZE;
    stream->position = block->end;
    stream->restart = block->receipt.restart;
    if (block->receipt.exhausted)
        stream->ended = true;
    stream->dirty = true;
}

static int save(struct source *source, const struct source_commit *commit, struct error *err)
{
    struct pipe_source *s = (struct pipe_source *)source;
    struct transaction *t = commit->transaction;

    (void)err;
    for (size_t i = 0; i < BUF_COUNT(&s->forgotten, uint64_t); i++)
        transaction_remove(t, ENTRY_STREAM, BUF_ITEMS(&s->forgotten, uint64_t)[i]);
    s->forgotten.len = 0;
    for (struct stream *stream = s->first; stream; stream = stream->next) {
        if (!stream->dirty || !s->spools)
            continue;
        pack_number(&t->value, stream->ended);
        pack_number(&t->value, stream->transformed);
        pack_number(&t->value, stream->terms);
        pack_number(&t->value, stream->restart.stored);
        pack_number(&t->value, stream->restart.offset);
        input_pack_place(&stream->input, &stream->position, &t->value);
        transaction_put(t, ENTRY_STREAM, stream->input.id);
        spool_retire(&stream->spool, stream->ended ? UINT64_MAX : stream->restart.stored, commit->retired);
        stream->dirty = false;
    }
    source->wants_commit = false;
    return 0;
}

static uint64_t terms_of(const struct pipe_source *s, const struct input *input)
{
    return hash_bytes(slice_of(input->format->name)) + source_encoding_hash(s->config);
}

static struct stream *stream_for(struct pipe_source *s, struct spool_name name, const struct resumption *from)
{
    struct stream **link = &s->first;

    while (*link && (*link)->input.id < name.stream)
        link = &(*link)->next;
    if (*link && (*link)->input.id == name.stream)
        return *link;

    struct stream *stream = calloc(1, sizeof(*stream));
    if (!stream)
        return NULL;
    stream->input.id = name.stream;
    input_name(&stream->input, s->name, (size_t)(basename(s->name) - s->name), s->config);
    stream->terms = terms_of(s, &stream->input);
    spool_init(&stream->spool, name, from->stage_fd, from->stage_path);
    stream->next = *link;
    *link = stream;
    s->last_id = MAX(s->last_id, name.stream);
    return stream;
}

static int find_segments(struct pipe_source *s, const struct resumption *from, struct error *err)
{
    AUTO_BUF names = {0};
    int r = fs_list(from->stage_fd, &names);

    if (r < 0)
        return error_system(err, r, "cannot list %s", from->stage_path);
    FOR_EACH_NAME (file_name, &names) {
        struct spool_name name;
        uint64_t start;

        if (r == 0 && spool_parse_name(file_name, &name, &start)) {
            struct stream *stream = stream_for(s, name, from);

            r = stream ? spool_adopt(&stream->spool, start, err) : error_memory(err);
        }
    }
    return r;
}

static void report_lost(const struct pipe_source *s, const char *why, uint64_t lines)
{
    report(s->config->reporter, "%s, so what came from %s after its line %ju is lost", why, s->name, lines);
}

static int load_stream(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    struct pipe_source *s = context;
    struct stream *stream = s->first;
    struct stream gone = {0};

    (void)err;
    s->last_id = MAX(s->last_id, id);
    while (stream && stream->input.id != id)
        stream = stream->next;
    stream = stream ? stream : &gone;
    stream->ended = unpack_number(value) != 0;
    stream->transformed = unpack_number(value) != 0;
    stream->terms = unpack_number(value);
    stream->restart.stored = unpack_number(value);
    stream->restart.offset = unpack_number(value);
    input_unpack_place(&stream->input, &stream->position, value);
    if (stream != &gone)
        return 0;
    if (!gone.ended && gone.position.offset > 0)
        report_lost(s, "the spool is gone", gone.position.lines);
    buf_done(&gone.input.preamble.state);
    BUF_PUSH(&s->forgotten, id);
    return 0;
}

/* Returns whether the pipe that we have now is the one that fed the stream. */
static bool sort_out(struct pipe_source *s, struct stream *stream, const struct spool_name *now)
{
    const struct spool *spool = &stream->spool;
    /* A position counts bytes after decompression, so it says nothing about the length of a compressed spool. */
    const bool is_whole = stream->transformed || spool->end >= stream->position.offset;
    const bool has_more = stream->transformed || spool->end > stream->position.offset;

    if (!stream->ended && (spool->name.boot != now->boot || !is_whole)) {
        report_lost(s, spool->name.boot != now->boot ? "the machine has restarted" : "the spool was cut short",
                    stream->position.lines);
        stream->ended = true;
    }
    stream->dirty = stream->ended;
    if (stream->ended)
        return false;
    if (!stream->next && spool->name.inode == now->inode && S_ISFIFO(s->facts.mode)) {
        if (is_named(s) && (has_more || stream->input.preamble.state.len > 0))
            report(s->config->reporter, "%s is taken to have the same writer as in the interrupted run", s->name);
        return true;
    }
    if (has_more)
        report(s->config->reporter, "first landing what an earlier run had taken from its pipe");
    return false;
}

static int resume(struct source *source, const struct resumption *from, struct error *err)
{
    struct pipe_source *s = (struct pipe_source *)source;
    struct stream *live = NULL;

    s->spools = from->ledger != NULL;

    int r = s->spools ? find_segments(s, from, err) : 0;
    if (r == 0)
        r = ledger_load(from->ledger, ENTRY_STREAM, load_stream, s, err);
    if (r < 0)
        return r;

    const struct spool_name now = {s->last_id + 1, s->spools ? spool_boot() : 0, s->facts.inode};
    struct input as_now = {0};

    input_name(&as_now, s->name, 0, s->config);
    for (struct stream *stream = s->first; stream; stream = stream->next) {
        live = sort_out(s, stream, &now) ? stream : NULL;
        if (!stream->ended && stream->spool.end > 0 && stream->terms != terms_of(s, &as_now))
            return error_usage(
                err,
                "an interrupted run read its pipe with another --input-format or --input-encoding; run once more that "
                "way, with nothing to read, to land the rest");
        stream->terms = terms_of(s, &as_now);
    }
    live = live ? live : stream_for(s, now, from);
    if (!live)
        return error_memory(err);
    /* Its terms are committed before its first byte is taken. */
    live->is_live = live->dirty = true;
    s->current = s->first;
    return 0;
}

static int preview(struct source *source, input_visitor *visit, void *context, struct error *err)
{
    const struct pipe_source *s = (struct pipe_source *)source;
    struct input input = {0};

    input_name(&input, s->name, 0, s->config);
    return visit(context, &input, err);
}

static void close_source(struct source *source)
{
    struct pipe_source *s = (struct pipe_source *)source;

    while (s->first) {
        struct stream *stream = s->first;

        s->first = stream->next;
        spool_done(&stream->spool);
        buf_done(&stream->input.preamble.state);
        free(stream);
    }
    reader_done(&s->reader);
    buf_done(&s->forgotten);
    free(s);
}

/* Returns 1 if the input is one stream. */
static int find_stream(const struct source_config *config, const char *name, struct file_facts *ret, struct error *err)
{
    AUTO_BUF path = {0};

    if (strcmp(name, "-") != 0) {
        if (fs_stat(AT_FDCWD, name, 0, ret) < 0 || S_ISREG(ret->mode) || S_ISDIR(ret->mode))
            return 0;
    } else if (standard_input_is_file(&path, ret)) {
        return 0;
    }
    if (config->pipe->fd < 0)
        config->pipe->fd =
            strcmp(name, "-") == 0 ? fs_duplicate(STDIN_FILENO) : fs_open(AT_FDCWD, name, O_RDONLY | O_NONBLOCK);

    const int r = config->pipe->fd < 0 ? config->pipe->fd : fs_stat(config->pipe->fd, "", 0, ret);
    return r < 0 ? error_system(err, r, "cannot read %s", name) : 1;
}

int pipe_source_open(const struct source_config *config, struct source **ret, struct error *err)
{
    static const struct source_ops ops = {.preview = preview,
                                          .resume = resume,
                                          .next = next,
                                          .wind_down = wind_down,
                                          .landed = landed,
                                          .save = save,
                                          .close = close_source};
    const struct text_list *inputs = &config->settings->inputs;
    const char *name = inputs->count > 0 ? inputs->items[0] : "-";
    struct file_facts facts;
    const int r = inputs->count > 1 ? 0 : find_stream(config, name, &facts, err);

    if (r <= 0)
        return r;

    struct pipe_source *s = calloc(1, sizeof(*s));
    if (!s)
        return error_memory(err);
    s->fd = config->pipe->fd;
    s->base = (struct source){.ops = &ops, .is_stream = true, .is_pipe = true, .wait_fd = s->fd, .wake_at = NEVER};
    s->config = config;
    s->name = name;
    s->facts = facts;
    s->allowance = SIZE_MAX;
    s->quiet_since = steady_ms();
    (void)fcntl(s->fd, F_SETPIPE_SZ, (int)MIB);
    *ret = &s->base;
    return 1;
}
