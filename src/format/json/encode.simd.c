/* Writes one array to a file, with a record on each line, or all on one as JavaScript does. */
#include "format/json/json.h"
#include "format/json/spelling.h"
#include "format/json_write.h"
#include "format/line_end.h"

static void add_header(const struct plan *plan, struct buf *out)
{
    (void)plan;
    buf_add_char(out, '[');
}

static void add_footer(const struct format_options *options, uint64_t records, struct buf *out)
{
    const char *line_end = options->settings->line_end ? options->settings->line_end : "\n";

    buf_printf(out, "%s]%s", records > 0 && !is_spelled_as_javascript(options) ? line_end : "", line_end);
}

static void encode(struct rows *rows, struct buf *out)
{
    const struct format_options *options = rows->plan->selection->format_options;
    const char *line_end = is_spelled_as_javascript(options) ? "" : options->settings->line_end;
    struct buf local = *out; /* Stores of bytes cannot touch a local, so it stays in registers. */

    respell_if_asked(rows, true);
    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        const size_t start = local.len;

        if (row->problem)
            continue;
        buf_append(&local, ",\n", 2);
        change_line_end(line_end, &local);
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
