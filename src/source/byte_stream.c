#include "source/byte_stream.h"

#define SNIFF_STEP (4 * KIB)
#define RESTART_STEP (4 * MIB)
#define STORED_STEP (64 * KIB)

static struct slice unused_bytes(const struct byte_stream *s)
{
    return slice_from(buf_slice(&s->stored), s->stored_used);
}

static ssize_t read_raw(struct byte_stream *s, char *to, size_t len, struct error *err)
{
    const ssize_t count = s->raw.read(s->raw.context, to, len, s->raw_offset, err);

    s->raw_offset += (uint64_t)MAX(count, 0);
    return count;
}

static ssize_t store_more(struct byte_stream *s, size_t len, struct error *err)
{
    buf_drop_front(&s->stored, s->stored_used);
    s->stored_used = 0;

    char *to = buf_reserve(&s->stored, len);
    const ssize_t count = to ? read_raw(s, to, len, err) : error_memory(err);
    s->stored.len += (size_t)MAX(count, 0);
    return count;
}

/* Returns 1 once the codec is known. No magic number holds a newline, so a short first line need not wait. */
static int sniff(struct byte_stream *s, struct error *err)
{
    while (s->stored.len < CODEC_MAGIC_MAX && !memchr(buf_slice(&s->stored).ptr, '\n', s->stored.len)) {
        const ssize_t count = store_more(s, SNIFF_STEP, err);

        if (count < 0 || (count == 0 && !s->complete))
            return (int)count;
        if (count == 0)
            break;
    }

    s->sniffed = true;
    s->codec = codec_by_magic(buf_slice(&s->stored));
    if (s->codec && library_load(s->codec->library, err) < 0)
        return error_code(err);
    s->decompressor = s->codec ? s->codec->decompressor_new(s->memory) : NULL;
    return s->codec && !s->decompressor ? error_memory(err) : 1;
}

static ssize_t decompress(struct byte_stream *s, char *to, size_t len, struct error *err)
{
    struct codec_stream step = {.out = to, .out_room = len, .between_members = s->between_members};

    for (;;) {
        step.in = unused_bytes(s);

        const size_t offered = step.in.len;
        const char *problem = s->codec->decompress(s->decompressor, &step);
        if (problem)
            return error_set(err, -EILSEQ, "cannot read it as %s: %s; %s", s->codec->name, problem,
                             problem == codec_needs_memory ? "raise that" : "replace it with a sound copy");
        s->stored_used += offered - step.in.len;
        s->between_members = step.between_members;
        if (step.out_len > 0)
            return (ssize_t)step.out_len;
        if (step.in.len > 0 && step.in.len < offered)
            continue;

        const ssize_t count = store_more(s, STORED_STEP, err);
        if (count == 0 && s->complete && !s->between_members)
            return error_set(err, -EILSEQ, "its %s data stops short; run again when the file is whole", s->codec->name);
        if (count <= 0)
            return count;
    }
}

static ssize_t read_unconverted(struct byte_stream *s, char *to, size_t len, struct error *err)
{
    const int known = s->sniffed ? 1 : sniff(s, err);

    if (known <= 0)
        return known;
    if (s->codec)
        return decompress(s, to, len, err);

    const struct slice sniffed = unused_bytes(s);
    if (sniffed.len == 0)
        return read_raw(s, to, len, err);
    len = MIN(len, sniffed.len);
    memcpy(to, sniffed.ptr, len);
    s->stored_used += len;
    return (ssize_t)len;
}

/* Between characters, unless the encoding has a byte-order mark or shift states to remember. */
static void note_restart(struct byte_stream *s)
{
    const struct restart here = {s->raw_offset - unused_bytes(s).len - s->foreign.len, s->converted_total};
    const size_t count = BUF_COUNT(&s->restarts, struct restart);
    const uint64_t last = count > 0 ? BUF_ITEMS(&s->restarts, struct restart)[count - 1].offset : 0;

    if (!s->codec && s->encoding->mark_len == 0 && (s->encoding->keeps_ascii || s->encoding->unit > 1) &&
        here.offset >= last + RESTART_STEP)
        BUF_PUSH(&s->restarts, here);
}

struct restart byte_stream_restart(struct byte_stream *s, uint64_t offset)
{
    const struct restart *restarts = BUF_ITEMS(&s->restarts, struct restart);

    if (!s->codec && !s->encoding)
        return (struct restart){offset, offset};
    while (BUF_COUNT(&s->restarts, struct restart) > 1 && restarts[1].offset <= offset)
        buf_drop_front(&s->restarts, sizeof(*restarts));
    return s->restarts.len > 0 && restarts[0].offset <= offset ? restarts[0] : (struct restart){0};
}

void byte_stream_start_at(struct byte_stream *s, struct restart restart)
{
    s->sniffed = true;
    s->raw_offset = restart.stored;
    s->converted_total = restart.offset;
    BUF_PUSH(&s->restarts, restart);
}

static ssize_t convert_more(struct byte_stream *s, struct error *err)
{
    note_restart(s);
    char *to = buf_reserve(&s->foreign, STORED_STEP);
    const ssize_t count = to ? read_unconverted(s, to, STORED_STEP, err) : error_memory(err);

    if (count < 0)
        return count;
    s->foreign.len += (size_t)count;
    s->converted.len = s->converted_used = 0;

    struct slice rest = buf_slice(&s->foreign);
    charset_decode(s->encoding, &s->converter, &rest, count == 0 && s->complete, &s->converted);
    buf_drop_front(&s->foreign, s->foreign.len - rest.len);
    s->converted_total += s->converted.len;
    return s->converted.failed ? error_memory(err) : count + (ssize_t)s->converted.len;
}

ssize_t byte_stream_read(struct byte_stream *s, char *to, size_t len, struct error *err)
{
    if (!s->encoding)
        return read_unconverted(s, to, len, err);
    while (s->converted_used == s->converted.len) {
        const ssize_t progress = convert_more(s, err);

        if (progress <= 0)
            return progress;
    }
    len = MIN(len, s->converted.len - s->converted_used);
    memcpy(to, s->converted.ptr + s->converted_used, len);
    s->converted_used += len;
    return (ssize_t)len;
}

bool byte_stream_seek(struct byte_stream *s, uint64_t offset)
{
    if (s->codec || s->encoding || s->raw.is_sequential)
        return false;
    s->sniffed = true;
    s->stored.len = s->stored_used = 0;
    s->raw_offset = offset;
    return true;
}

void byte_stream_done(struct byte_stream *s)
{
    if (s->decompressor)
        s->codec->decompressor_free(s->decompressor);
    s->decompressor = NULL;
    converter_done(&s->converter);
    buf_done(&s->stored);
    buf_done(&s->foreign);
    buf_done(&s->converted);
    buf_done(&s->restarts);
}
