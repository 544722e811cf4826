/* Plain lines. A line is a record with the one field `message`. A record with more fields is written as JSON. */
#include "base/scan.h"
#include "format/json_write.h"
#include "format/line_end.h"
#include "format/line_read.h"

static void decode(const struct preamble *preamble, struct slice *data, struct rows *rows)
{
    const struct key *key = keys_named(rows, &SIMD_NAME(lines_decoder), (const char *const[]){"message"}, 1);
    const char *start = data->ptr;
    struct text_record records[ROWS_MAX];
    const size_t count = key ? take_text_records(preamble, data, rows, records) : 0;
    const bool all_text = scanner()->is_utf8(slice_between(start, data->ptr));

    for (size_t i = 0; i < count; i++) {
        struct row *row = row_begin(rows);
        const bool is_text = all_text || scanner()->is_utf8(records[i].text);

        row_put(rows, row_cells(rows, row), key, value_of(is_text ? VALUE_TEXT : VALUE_BYTES, records[i].text));
        row_end(rows, row, records[i].raw);
        row->problem = !is_text && preamble->options->settings->input_encoding ? not_utf8 : records[i].problem;
    }
}

static bool would_split(const struct plan *plan, struct slice text)
{
    const char *line_end = chosen_line_end(plan);

    if (plan->selection->format_options->multiline || (line_end && !*line_end))
        return false;
    if (line_end && !strchr(line_end, '\n'))
        return memmem(text.ptr, text.len, line_end, strlen(line_end)) != NULL;
    return memchr(text.ptr, '\n', text.len) != NULL;
}

static void add_line(struct rows *rows, struct row *row, const struct key *key, struct value value, struct buf *out)
{
    struct slice text = value_bytes(value);
    const char *problem = value.kind == VALUE_BYTES ? NULL : value_text(value, &rows->scratch, &text);

    if (!problem && would_split(rows->plan, text))
        problem = "it holds a line break, so it would become several lines; write jsonl or csv";
    if (problem) {
        row_reject(row, problem, &key->name);
        return;
    }
    buf_add(out, text);
    buf_add_char(out, '\n');
}

static void encode(struct rows *rows, struct buf *out)
{
    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        struct value value = {0};

        if (row->problem)
            continue;

        const struct key *key = row_only_field(rows, row, &value);
        if (key && (!rows->plan->open || !row->is_json || slice_equal(key->name, SLICE("message"))))
            add_line(rows, row, key, value, out);
        else
            json_add_row(rows, row, out);
        if (!row->problem)
            change_line_end(chosen_line_end(rows->plan), out);
        row->end = (uint32_t)out->len;
    }
}

const struct decoder SIMD_NAME(lines_decoder) = {.cut = cut_text, .decode = decode};
const struct encoder SIMD_NAME(lines_encoder) = {.encode = encode};
