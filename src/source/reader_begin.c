#include "format/line_cut.h"
#include "source/reader_inside.h"

#define HOLE_MIN 512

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
        const int filled = reader_fill(r, BEGINNING_SIZE, err);
        const size_t zeros = leading_zeros(unread(r));

        if (filled < 0 || zeros == 0 || (r->position.offset == 0 && zeros < HOLE_MIN && !r->config->settings->follow))
            return MIN(filled, 0);
        reader_pass(r, zeros);
        if (filled > 0 && unread(r).len == 0 && !r->stream.codec)
            reader_jump(r, raw->skip_hole(raw->context, r->position.offset));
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

int reader_begin(struct reader *r, struct error *err)
{
    const struct decoder *decoder = format_decoder(r->input->format);
    struct preamble *preamble = &r->input->preamble;
    const bool is_text = !r->input->format->is_binary;

    if (r->stream.raw.skip_hole && is_text && !r->stream.encoding && pass_hole(r, err) < 0)
        return error_code(err);
    for (size_t wanted = BEGINNING_SIZE;; wanted *= 2) {
        const int filled = reader_fill(r, wanted, err);
        const struct slice data = unread(r);
        const size_t mark = is_text ? before_content(data, r->config->settings->skip_rows) : 0;
        struct beginning b = {.data = slice_from(data, MIN(mark, data.len)),
                              .complete = filled == 0 && r->stream.complete,
                              .has_only_records = r->has_only_records};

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
            reader_pass(r, mark + b.used);
            return r->begun = true;
        }
        if (result != -EAGAIN || filled == 0)
            return result == -EAGAIN ? 0 : result;
        if (wanted > 2 * r->config->max_record)
            return error_set(err, -EILSEQ, "no header ends within --max-record; check the format, or raise that limit");
    }
}
