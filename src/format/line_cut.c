#include "format/line_cut.h"

#include "base/scan.h"
#include "format/multiline.h"

size_t cut_lines(const struct preamble *preamble, struct slice data, size_t limit, struct cut *cut)
{
    struct slice fresh = slice_from(data, cut->scanned);

    (void)preamble;
    cut->scanned = data.len;
    if (limit != NO_LIMIT) {
        fresh.len = scanner()->through_nth(fresh, '\n', limit);
        cut->records = scanner()->count(fresh, '\n');
    }

    const char *last = memrchr(fresh.ptr, '\n', fresh.len);
    return last ? (size_t)(last + 1 - data.ptr) : 0;
}

size_t cut_text(const struct preamble *preamble, struct slice data, size_t limit, struct cut *cut)
{
    const struct multiline *multiline = preamble->options->multiline;

    return multiline ? cut_multiline(multiline, data, limit, cut) : cut_lines(preamble, data, limit, cut);
}

void reject_invalid_text(struct rows *rows)
{
    if (rows->count == 0 || scanner()->is_utf8(rows_span(rows)))
        return;
    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        if (!scanner()->is_utf8(row->raw))
            row_reject(row, not_utf8, NULL);
    }
}
