/* Writes CSV and TSV, quoted only where needed. Null is an empty cell, and empty text is "". */
#include "base/json_scan.h"
#include "format/format.h"

/* Two quotes and a separator. */
#define CELL_OVERHEAD 3

/* Stands for the separator in a table of one column. Nothing there shows which one is meant, so a reader would split
 * its rows at any. */
#define ANY_SEPARATOR '\0'

ALWAYS_INLINE uint64_t needs_quoting(chunk c, char separator)
{
    const uint64_t separators = separator == ANY_SEPARATOR
                                    ? mask_equal(c, ',') | mask_equal(c, ';') | mask_equal(c, '\t') | mask_equal(c, '|')
                                    : mask_equal(c, separator);

    return separators | mask_equal(c, '"') | mask_equal(c, '\n') | mask_equal(c, '\r');
}

ALWAYS_INLINE char *put_quoted(char *out, struct slice text)
{
    *out++ = '"';
    while (text.len > 0) {
        const chunk c = chunk_load(text.ptr);
        const uint64_t quotes = mask_equal(c, '"') & mask_first(text.len);
        const size_t kept = quotes ? mask_lowest(quotes) + 1 : MIN(text.len, CHUNK);

        chunk_store(out, c);
        out[kept] = '"';
        out += kept + (quotes != 0);
        text = slice_from(text, kept);
    }
    *out++ = '"';
    return out;
}

ALWAYS_INLINE char *put_text(char *out, struct slice text, char separator)
{
    for (size_t done = 0; done < text.len; done += CHUNK) {
        const chunk c = chunk_load(text.ptr + done);

        if (needs_quoting(c, separator) & mask_first(text.len - done))
            break;
        chunk_store(out + done, c);
        if (LIKELY(text.len - done <= CHUNK))
            return out + text.len;
    }
    return put_quoted(out, text);
}

/* Returns the end, or NULL after rejecting the row. */
ALWAYS_INLINE char *put_cell(char *out, struct value value, char separator, struct rows *rows, struct row *row,
                             const struct key *key)
{
    struct slice text = value_bytes(value);

    if (value_is_absent(value))
        return out;
    if (value.kind == VALUE_ESCAPED) {
        char *plain = arena_alloc(&rows->scratch, text.len);
        const char *end = plain ? json_unescape(plain, text) : NULL;

        if (UNLIKELY(!end)) {
            row_reject(row, half_surrogate, &key->name);
            return NULL;
        }
        text = slice_between(plain, end);
    } else if (UNLIKELY(value.kind == VALUE_BYTES)) {
        row_reject(row, not_utf8, NULL);
        return NULL;
    }
    return put_text(out, text, separator);
}

/* A reader skips a row of nothing but spaces and separators, so quotes must show that spaces are a value. */
static char *keep_blank_row(char *start, char *end, char separator, const struct plan *plan, const struct value *cells,
                            struct arena *scratch)
{
    for (const char *p = start; p < end - 1; p++) {
        if (*p != ' ' && *p != '\t' && (*p != separator || separator == ANY_SEPARATOR))
            return end;
    }
    for (size_t i = 0; i < plan->column_count; i++) {
        struct slice text;

        if (!value_text(cells[plan->columns[i].slot], scratch, &text) && !value_is_absent(cells[plan->columns[i].slot]))
            start = put_quoted(start, text);
        *start++ = separator;
    }
    return start;
}

ALWAYS_INLINE void encode_row(struct rows *rows, struct row *row, char separator, struct buf *out)
{
    const struct plan *plan = rows->plan;
    const struct value *cells = row_cells(rows, row);
    const struct key *const keys_end = plan->columns + plan->column_count;
    size_t bytes = 0;

    for (const struct key *key = plan->columns; key < keys_end; key++)
        bytes += cells[key->slot].len;

    char *start = buf_reserve(out, bytes * 2 + plan->column_count * CELL_OVERHEAD + 1);
    char *to = start;
    if (UNLIKELY(!start))
        return;
    for (const struct key *key = plan->columns; key < keys_end; key++) {
        to = put_cell(to, cells[key->slot], separator, rows, row, key);
        if (UNLIKELY(!to))
            return;
        *to++ = separator;
    }
    if (UNLIKELY(to == start))
        to++;
    else if (UNLIKELY(*start == ' ' || *start == '\t' || *start == separator))
        to = keep_blank_row(start, to, separator, plan, cells, &rows->scratch);
    to[-1] = '\n';
    out->len = (size_t)(to - out->ptr);
    row->end = (uint32_t)out->len;
}

ALWAYS_INLINE void encode(struct rows *rows, char separator, struct buf *out)
{
    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        if (!row->problem)
            encode_row(rows, row, separator, out);
    }
}

static void add_header(const struct plan *plan, char separator, struct buf *out)
{
    for (size_t i = 0; i < plan->column_count; i++) {
        const struct slice name = plan->columns[i].name;
        char *to = buf_reserve(out, name.len * 2 + CELL_OVERHEAD);

        if (!to)
            return;
        if (i > 0)
            *to++ = separator;
        to = plan->column_count == 1 ? put_text(to, name, ANY_SEPARATOR) : put_text(to, name, separator);
        out->len = (size_t)(to - out->ptr);
    }
    buf_add_char(out, '\n');
}

static void encode_csv(struct rows *rows, struct buf *out)
{
    if (rows->plan->column_count == 1)
        encode(rows, ANY_SEPARATOR, out);
    else
        encode(rows, ',', out);
}

static void encode_tsv(struct rows *rows, struct buf *out)
{
    if (rows->plan->column_count == 1)
        encode(rows, ANY_SEPARATOR, out);
    else
        encode(rows, '\t', out);
}

static void add_csv_header(const struct plan *plan, struct buf *out)
{
    add_header(plan, ',', out);
}

static void add_tsv_header(const struct plan *plan, struct buf *out)
{
    add_header(plan, '\t', out);
}

const struct encoder SIMD_NAME(csv_encoder) = {.add_header = add_csv_header, .encode = encode_csv};
const struct encoder SIMD_NAME(tsv_encoder) = {.add_header = add_tsv_header, .encode = encode_tsv};
