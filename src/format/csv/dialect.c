#include "format/csv/dialect.h"

const char *csv_unquote(struct csv_dialect dialect, struct slice *cell, struct arena *scratch)
{
    const char *const end = cell->ptr + cell->len;
    const char *p = cell->ptr + 1;
    char *text = arena_alloc(scratch, cell->len);
    char *out = text;

    for (; text; p++) {
        const char *quote = memchr(p, dialect.quote, (size_t)(end - p));

        if (!quote)
            return "a quote is never closed; close it, or use --input-quote none";
        out = mempcpy(out, p, (size_t)(quote - p));
        p = quote + 1;
        if (p == end || *p != dialect.quote)
            break;
        *out++ = dialect.quote;
    }
    if (slice_trim(slice_between(p, end)).len == 0) {
        *cell = slice_between(text, out);
        return NULL;
    }

    /* In a cell such as "Moby Dick" by Melville, the quotes are part of the text, unless they hid a cell's end. */
    for (p = cell->ptr; p < end; p++) {
        if (*p == dialect.separator || *p == '\n' || *p == '\r')
            return "text follows a closing quote; write each quote inside a quoted cell twice, or use --input-quote "
                   "none";
    }
    return NULL;
}

bool csv_is_blank(struct csv_dialect dialect, struct slice row)
{
    for (size_t i = 0; i < row.len; i++) {
        if (row.ptr[i] != dialect.separator && row.ptr[i] != ' ' && row.ptr[i] != '\t')
            return false;
    }
    return true;
}
