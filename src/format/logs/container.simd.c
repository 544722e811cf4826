/* Container logs. The lines of standard output and standard error are mixed in one file, and each stream's pieces and
 * multi-line records are joined apart from the other's. Records come in the order of their first lines. */
#include "format/line_read.h"
#include "format/logs/container_line.h"

/* A record ends after this many lines of the other stream, so that a quiet one cannot hold the other back for good. */
#define GAP_MAX 255
#define PIECE_GAP_MAX 32767

/* What the next line of each stream may be. It fits a decoder's context. */
struct streams {
    struct {
        uint16_t gap_left : 15; /* 0 if no record is open. */
        uint16_t is_partial : 1;
    } of[2];
};

_Static_assert(sizeof(struct streams) == sizeof(uint32_t), "it is the context");

struct joiner {
    enum runtime runtime;
    const struct multiline *multiline;
    struct matcher *matcher;
    struct arena *scratch;
};

struct step {
    struct container_line line;
    bool is_sound;
    unsigned stream;
    bool continues;
    bool is_next_piece;
};

static bool starts_record(const struct joiner *j, struct value value)
{
    struct slice text;

    return value_text(value, j->scratch, &text) || multiline_starts(j->multiline, j->matcher, text) != MATCH_NO;
}

/* With `only` below 2, a line of the other stream is not examined further. */
ALWAYS_INLINE struct step take_step(const struct joiner *j, struct streams *streams, struct slice text, unsigned only)
{
    struct step step = {0};

    step.is_sound = read_container_line(j->runtime, text, &step.line);
    step.stream = step.is_sound && slice_equal(step.line.stream, SLICE("stderr"));
    for (unsigned i = 0; i < 2; i++) {
        if (streams->of[i].gap_left > 0 && (!step.is_sound || i != step.stream))
            streams->of[i].gap_left--;
    }
    if (!step.is_sound || (only < 2 && only != step.stream))
        return step;

    const bool is_open = streams->of[step.stream].gap_left > 0;
    step.is_next_piece = is_open && streams->of[step.stream].is_partial;
    step.continues = step.is_next_piece || (is_open && !starts_record(j, step.line.text));
    streams->of[step.stream].is_partial = step.line.is_partial;
    streams->of[step.stream].gap_left = step.line.is_partial ? PIECE_GAP_MAX : j->multiline ? GAP_MAX : 0;
    return step;
}

static struct joiner joiner_for(enum runtime runtime, const struct preamble *preamble, struct arena *scratch)
{
    const struct multiline *m = preamble->options->multiline;
    struct matcher *matcher = m && m->regex ? matcher_new(m->regex) : NULL;

    scratch->failed |= m && m->regex && !matcher;
    return (struct joiner){runtime, scratch->failed ? NULL : m, matcher, scratch};
}

/* Past --max-record there is no telling where a record began, so it ends with the next whole line. */
static size_t cut_oversize(struct slice data, struct cut *progress)
{
    const char *lf = memchr(data.ptr, '\n', data.len);

    progress->scanned = data.len;
    return lf ? (size_t)(lf + 1 - data.ptr) : 0;
}

/* A place will do if no record before it can still grow. Records that overlap stand or fall together. */
ALWAYS_INLINE size_t cut(enum runtime runtime, const struct preamble *preamble, struct slice data, size_t limit,
                         struct cut *progress)
{
    if (progress->state != 0 && progress->scanned == 0)
        return cut_oversize(data, progress);

    CLEANUP(arena_done) struct arena scratch = {0};
    const struct joiner j = joiner_for(runtime, preamble, &scratch);
    const char *last = memrchr(data.ptr, '\n', data.len);
    struct line_walk w = line_walk_over((struct slice){data.ptr, last ? (size_t)(last + 1 - data.ptr) : 0});
    struct streams streams = {0};
    size_t overlap_start[2] = {0, 0};
    size_t records = 0;
    size_t end = 0;

    while (w.next < w.end && (end == 0 || records < limit)) {
        const size_t offset = (size_t)(w.next - data.ptr);
        const struct step step = take_step(&j, &streams, line_walk_take(&w), 2);

        records += !step.continues;
        if (step.continues)
            overlap_start[!step.stream] = MIN(overlap_start[0], overlap_start[1]);
        else if (step.is_sound)
            overlap_start[step.stream] = offset;
        end = (size_t)(w.next - data.ptr);
        for (unsigned i = 0; i < 2; i++)
            end = streams.of[i].gap_left > 0 ? MIN(end, overlap_start[i]) : end;
    }
    matcher_free(j.matcher);
    progress->scanned = data.len;
    progress->state = data.len > 0;
    progress->records = end > 0 ? records : 0;
    return end;
}

static const char *add_text(struct value value, struct buf *out)
{
    char *to = buf_reserve(out, value.len);
    const char *end = !to                           ? NULL
                      : value.kind == VALUE_ESCAPED ? json_unescape(to, value_bytes(value))
                                                    : copy_chunks(to, value_bytes(value));

    out->len = end ? (size_t)(end - out->ptr) : out->len;
    return end ? NULL : half_surrogate;
}

/* Looks ahead for the rest of the record that begins with `first`. */
ALWAYS_INLINE struct value gather(const struct joiner *j, struct streams streams, struct line_walk w,
                                  const struct step *first, struct buf *text, struct row *row)
{
    bool joined = false;

    text->len = 0;
    while (w.next < w.end && streams.of[first->stream].gap_left > 0) {
        const struct slice line = line_walk_take(&w);
        const struct step step = take_step(j, &streams, line, first->stream);

        if (!step.is_sound || step.stream != first->stream)
            continue;
        if (!step.continues)
            break;

        const char *problem = joined ? NULL : add_text(first->line.text, text);
        if (!step.is_next_piece && j->multiline)
            buf_add(text, j->multiline->joiner);
        problem = problem ? problem : add_text(step.line.text, text);
        row->problem = problem ? problem : row->problem;
        row->raw = slice_between(row->raw.ptr, line.ptr + line.len);
        joined = true;
    }
    j->scratch->failed |= text->failed;
    return joined ? value_of(VALUE_TEXT, arena_copy(j->scratch, buf_slice(text))) : first->line.text;
}

static void put_more_fields(struct slice line, struct rows *rows, struct row *row)
{
    const char *cursor = json_skip_space(line.ptr);
    struct json_member member;

    for (size_t count = 0; json_text()->next_member(&cursor, &member) && !row->problem; count++) {
        struct slice name;

        row->problem = count < COLUMNS_MAX ? value_text(value_of(VALUE_ESCAPED, member.name), &rows->scratch, &name)
                                           : too_many_fields;
        if (row->problem || slice_equal(name, SLICE("log")) || slice_equal(name, SLICE("stream")) ||
            slice_equal(name, SLICE("time")))
            continue;

        const struct found_key *found = key_found(rows, name);
        if (found && slice_equal(name, SLICE("message")))
            row_reject(row, repeated_key, &found->key.name);
        else if (found)
            row_put(rows, row_cells(rows, row), &found->key, value_from_json(member.value));
    }
}

static void put_fields(const struct key *keys, const struct container_line *line, struct slice first_line,
                       struct value text, bool all_text, struct rows *rows, struct row *row)
{
    struct value *cells = row_cells(rows, row);

    /* A character may be cut in two between pieces, so the text is checked when it is whole. */
    if (!all_text &&
        !(scanner()->is_utf8(value_bytes(text)) && scanner()->is_utf8(slice_between(first_line.ptr, line->text.ptr)) &&
          scanner()->is_utf8(slice_between(line->text.ptr + line->text.len, first_line.ptr + first_line.len))))
        row->problem = not_utf8;
    row_put(rows, cells, &keys[0], value_of(VALUE_TEXT, line->time));
    row_put(rows, cells, &keys[1], value_of(VALUE_TEXT, line->stream));
    row_put(rows, cells, &keys[2], text);
    if (UNLIKELY(line->has_more_fields))
        put_more_fields(first_line, rows, row);
}

ALWAYS_INLINE void decode(enum runtime runtime, const struct preamble *preamble, struct slice *data, struct rows *rows)
{
    const struct key *keys =
        keys_named(rows, &SIMD_NAME(cri_decoder), (const char *const[]){"time", "stream", "message"}, 3);
    const struct joiner j = joiner_for(runtime, preamble, &rows->scratch);
    struct line_walk w = line_walk_over(*data);
    AUTO_BUF text = {0};
    struct streams streams;

    memcpy(&streams, &rows->context, sizeof(streams));
    for (; keys && w.next < w.end && rows_have_room(rows); memcpy(&rows->context, &streams, sizeof(streams))) {
        const struct slice line = line_walk_take(&w);
        const struct step step = take_step(&j, &streams, line, 2);

        if (step.continues || slice_trim(line).len == 0)
            continue;

        struct row *row = row_begin(rows);
        row->raw = line;
        if (step.is_sound) {
            const struct value whole =
                streams.of[step.stream].gap_left > 0 ? gather(&j, streams, w, &step, &text, row) : step.line.text;

            put_fields(keys, &step.line, line, whole, scanner()->is_utf8(row->raw), rows, row);
        } else {
            row->problem = runtime == RUNTIME_CRI
                               ? "this is not a line of a CRI log; if it is JSON, use --input-format docker"
                               : "this is not a line of a Docker log; if it is not JSON, use --input-format cri";
        }
        row_end(rows, row, row->raw);
    }
    matcher_free(j.matcher);
    *data = slice_between(w.next, w.end);
}

static size_t cut_cri(const struct preamble *preamble, struct slice data, size_t limit, struct cut *progress)
{
    return cut(RUNTIME_CRI, preamble, data, limit, progress);
}

static size_t cut_docker(const struct preamble *preamble, struct slice data, size_t limit, struct cut *progress)
{
    return cut(RUNTIME_DOCKER, preamble, data, limit, progress);
}

static void decode_cri(const struct preamble *preamble, struct slice *data, struct rows *rows)
{
    decode(RUNTIME_CRI, preamble, data, rows);
}

static void decode_docker(const struct preamble *preamble, struct slice *data, struct rows *rows)
{
    decode(RUNTIME_DOCKER, preamble, data, rows);
}

const struct decoder SIMD_NAME(cri_decoder) = {.cut = cut_cri, .decode = decode_cri};
const struct decoder SIMD_NAME(docker_decoder) = {.cut = cut_docker, .decode = decode_docker};
