/* Bytes as they are. A record ends after an LF, or at a fixed length where there is none, so that files can roll. */
#include "format/json/spelling.h"
#include "format/line_end.h"
#include "format/line_read.h"

#define RECORD_MAX (64 * KIB)

/* Returns 0 if the record may go on. */
static size_t record_length(struct slice data)
{
    const char *lf = memchr(data.ptr, '\n', MIN(data.len, RECORD_MAX));

    return lf ? (size_t)(lf + 1 - data.ptr) : data.len >= RECORD_MAX ? RECORD_MAX : 0;
}

static size_t cut(const struct preamble *preamble, struct slice data, size_t limit, struct cut *progress)
{
    const char *last = limit == NO_LIMIT ? memrchr(data.ptr, '\n', data.len) : NULL;
    size_t end = last ? (size_t)(last + 1 - data.ptr) : 0;

    (void)preamble;
    progress->scanned = data.len;
    for (size_t len; progress->records < limit && (len = record_length(slice_from(data, end))) > 0; end += len)
        progress->records++;
    return end;
}

static void decode(const struct preamble *preamble, struct slice *data, struct rows *rows)
{
    const struct key *key = keys_named(rows, &SIMD_NAME(raw_decoder), (const char *const[]){"message"}, 1);

    (void)preamble;
    while (key && data->len > 0 && rows_have_room(rows)) {
        const size_t len = record_length(*data);
        const struct slice record = {data->ptr, len > 0 ? len : data->len};
        const bool is_text = !rows->plan->selection->format_options->copies_bytes && scanner()->is_utf8(record);
        struct row *row = row_begin(rows);

        row_put(rows, row_cells(rows, row), key, value_of(is_text ? VALUE_TEXT : VALUE_BYTES, record));
        row_end(rows, row, record);
        *data = slice_from(*data, record.len);
    }
}

static void encode(struct rows *rows, struct buf *out)
{
    const char *line_end = chosen_line_end(rows->plan);

    respell_if_asked(rows, false);
    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        struct value value = {0};

        if (row->problem)
            continue;

        const struct key *key = row_only_field(rows, row, &value);
        struct slice bytes = value_bytes(value);
        if (!key)
            row_reject(row, "raw output is one field's bytes, and this record has others; choose one with --fields",
                       NULL);
        else if (value.kind != VALUE_BYTES)
            row_reject(row, value_text(value, &rows->scratch, &bytes), &key->name);
        if (!row->problem)
            buf_add(out, bytes);
        if (!row->problem && line_end)
            buf_add_text(out, line_end);
        row->end = (uint32_t)out->len;
    }
}

const struct decoder SIMD_NAME(raw_decoder) = {.cut = cut, .decode = decode};
const struct encoder SIMD_NAME(raw_encoder) = {.encode = encode};
