/* Writes one array to a file, with a record on each line. */
#include "format/json/json.h"
#include "format/json_write.h"

static void add_header(const struct plan *plan, struct buf *out)
{
    (void)plan;
    buf_add_char(out, '[');
}

static void add_footer(const struct format_options *options, uint64_t records, struct buf *out)
{
    (void)options;
    buf_add_text(out, records > 0 ? "\n]\n" : "]\n");
}

static void encode(struct rows *rows, struct buf *out)
{
    struct buf local = *out; /* Stores of bytes cannot touch a local, so it stays in registers. */

    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        const size_t start = local.len;

        if (row->problem)
            continue;
        buf_append(&local, ",\n", 2);
        json_add_row(rows, row, &local);
        local.len = row->problem || local.failed ? start : local.len - 1;
        row->end = (uint32_t)local.len;
    }
    *out = local;
}

const struct encoder SIMD_NAME(json_encoder) = {
    .add_header = add_header,
    .add_footer = add_footer,
    .separator_len = 1,
    .encode = encode,
};
