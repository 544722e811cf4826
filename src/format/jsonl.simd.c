/* JSON Lines: one JSON value on each line. Blank lines are not records. */
#include "format/json/json.h"
#include "format/json/spelling.h"
#include "format/json_read.h"
#include "format/json_write.h"
#include "format/line_cut.h"
#include "format/line_end.h"

static int begin(struct beginning *b, struct preamble *ret, struct error *err)
{
    (void)ret;
    return json_refuse_document(b, err);
}

/* Names the likely cause. `end` is that of a whole value at the start of the line, if there is one. */
static const char *explain(struct slice line, const char *end)
{
    const struct slice text = slice_trim(line);
    const struct slice before_last = slice_trim((struct slice){text.ptr, text.len - 1});

    if (end && memchr(end, '\r', (size_t)(text.ptr + text.len - end)))
        return "its lines end in a bare CR; save the input with LF or CRLF line ends";
    if (text.ptr[0] == '#' || slice_starts_with(text, SLICE("//")) || slice_starts_with(text, SLICE("/*")))
        return "JSON has no comments; remove it";
    if ((end && *json_skip_space(end) == ',') ||
        (before_last.len > 0 && before_last.ptr[before_last.len - 1] == ',' && strchr("]}", text.ptr[text.len - 1])))
        return "JSON allows no trailing comma; remove it";
    if (end && (text.ptr[0] == '{' || text.ptr[0] == '['))
        return "more text follows the JSON value; put each record on a line of its own, or use --input-format json";
    return json_invalid;
}

static void decode(const struct preamble *preamble, struct slice *data, struct rows *rows)
{
    struct json_reader *reader = json_reader_for(rows, &SIMD_NAME(jsonl_decoder));
    const char *const data_end = data->ptr + data->len;
    const char *line = data->ptr;

    (void)preamble;
    while (reader && line < data_end && rows_have_room(rows) && rows->memory.arena.used < JSON_MEMORY_MAX) {
        const char *start = json_skip_space(line);

        if (UNLIKELY(*start == '\n')) {
            line = start + 1;
            continue;
        }

        struct row *row = row_begin(rows);
        const char *end = json_read_row(rows, reader, row, start);
        const char *lf = end ? json_skip_space(end) : NULL;
        if (LIKELY(lf && *lf == '\n')) {
            row_end(rows, row, line_before(line, lf));
        } else {
            lf = rawmemchr(start, '\n');
            row_end(rows, row, line_before(line, lf));
            if (!row->problem)
                row_reject(row, explain(row->raw, end), NULL);
        }
        line = lf + 1;
    }
    reject_invalid_text(rows);
    *data = slice_between(line, data_end);
}

static void encode(struct rows *rows, struct buf *out)
{
    struct buf local = *out; /* Stores of bytes cannot touch a local, so it stays in registers. */

    respell_if_asked(rows, true);
    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        if (!row->problem) {
            json_add_row(rows, row, &local);
            if (!row->problem)
                change_line_end(chosen_line_end(rows->plan), &local);
            row->end = (uint32_t)local.len;
        }
    }
    *out = local;
}

const struct decoder SIMD_NAME(jsonl_decoder) = {.begin = begin, .cut = cut_lines, .decode = decode};
const struct encoder SIMD_NAME(jsonl_encoder) = {.encode = encode};
