/* Writes CSV and TSV. Null is an empty cell, and empty text is "". */
#include "base/json_scan.h"
#include "format/json/spelling.h"

/* Two quotes, and the apostrophe before a formula. */
#define CELL_OVERHEAD 3

struct style {
    struct slice separator;
    struct slice line_end;
    char quote;
    enum quoting quoting;
    bool for_excel;
    /* Nothing in a table of one column shows which separator is meant, so a reader would split its rows at any. */
    bool has_one_column;
};

static const char cannot_quote[] =
    "it holds the separator or a line break, and --quoting never cannot write that; allow quotes";

ALWAYS_INLINE uint64_t special_bytes(chunk c, struct style s)
{
    uint64_t special = mask_equal(c, s.separator.ptr[0]) | mask_equal(c, '\n') | mask_equal(c, '\r');

    if (s.quoting != QUOTING_NEVER)
        special |= mask_equal(c, s.quote);
    if (s.line_end.len > 0 && s.line_end.ptr[0] != '\n')
        special |= mask_equal(c, s.line_end.ptr[0]);
    if (s.has_one_column && s.quoting != QUOTING_NEVER)
        special |= mask_equal(c, ',') | mask_equal(c, ';') | mask_equal(c, '\t') | mask_equal(c, '|');
    return special;
}

ALWAYS_INLINE char *put_quoted(char *out, struct slice text, char quote, bool disarm)
{
    *out++ = quote;
    *out = '\'';
    out += disarm;
    while (text.len > 0) {
        const chunk c = chunk_load(text.ptr);
        const uint64_t quotes = mask_equal(c, quote) & mask_first(text.len);
        const size_t kept = quotes ? mask_lowest(quotes) + 1 : MIN(text.len, CHUNK);

        chunk_store(out, c);
        out[kept] = quote;
        out += kept + (quotes != 0);
        text = slice_from(text, kept);
    }
    *out++ = quote;
    return out;
}

/* Whether a spreadsheet would run the text. A signed number is only a number. */
static inline bool is_formula(struct slice text)
{
    size_t start = 0;

    while (start < text.len && text.ptr[start] == ' ')
        start++;
    if (start == text.len || text.ptr[start] == '\0' || !strchr("=+-@\t\r\n", text.ptr[start]))
        return false;
    if (text.ptr[start] != '+' && text.ptr[start] != '-')
        return true;
    for (size_t i = start + 1; i < text.len; i++) {
        if (!is_digit(text.ptr[i]) && text.ptr[i] != '.' && text.ptr[i] != ',')
            return true;
    }
    return false;
}

/* Returns NULL if the text needs quotes and may not have them. */
ALWAYS_INLINE char *put_text(char *out, struct slice text, bool is_text, struct style s)
{
    const bool disarm = s.for_excel && is_text && is_formula(text);

    if (disarm || s.quoting == QUOTING_ALWAYS || (s.quoting == QUOTING_TEXT && is_text))
        return put_quoted(out, text, s.quote, disarm);
    for (size_t done = 0; done < text.len; done += CHUNK) {
        const chunk c = chunk_load(text.ptr + done);

        if (special_bytes(c, s) & mask_first(text.len - done))
            break;
        chunk_store(out + done, c);
        if (LIKELY(text.len - done <= CHUNK))
            return out + text.len;
    }
    if (s.quoting == QUOTING_NEVER)
        return text.len == 0 ? out : NULL;
    return put_quoted(out, text, s.quote, false);
}

/* Returns the end, or NULL after rejecting the row. */
ALWAYS_INLINE char *put_cell(char *out, struct value value, struct style s, struct rows *rows, struct row *row,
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
    out = put_text(out, text, value.kind != VALUE_NUMBER && value.kind != VALUE_BOOLEAN, s);
    if (s.quoting == QUOTING_NEVER && !out)
        row_reject(row, cannot_quote, &key->name);
    return out;
}

ALWAYS_INLINE char *put_mark(char *out, struct slice mark)
{
    *out = mark.ptr[0];
    return mark.len <= 1 ? out + mark.len : mempcpy(out, mark.ptr, mark.len);
}

ALWAYS_INLINE char *put_cells(char *out, struct style s, struct rows *rows, struct row *row)
{
    const struct plan *plan = rows->plan;
    const struct value *cells = row_cells(rows, row);

    for (const struct key *key = plan->columns, *end = key + plan->column_count; key < end; key++) {
        out = put_cell(out, cells[key->slot], s, rows, row, key);
        if (UNLIKELY(!out))
            return NULL;
        out = put_mark(out, s.separator);
    }
    return plan->column_count > 0 ? out - s.separator.len : out;
}

/* A reader skips a row of nothing but spaces and separators, so quotes must show that spaces are a value. */
static __attribute__((noinline)) char *keep_blank_row(char *start, char *end, struct style s, struct rows *rows,
                                                      struct row *row)
{
    for (const char *p = start; p < end; p++) {
        if (*p != ' ' && *p != '\t' && *p != s.separator.ptr[0])
            return end;
    }
    s.quoting = QUOTING_ALWAYS;
    return put_cells(start, s, rows, row);
}

ALWAYS_INLINE size_t most_bytes(const struct plan *plan, size_t text_len, struct style s)
{
    return text_len * 2 + plan->column_count * (CELL_OVERHEAD + s.separator.len) + s.line_end.len;
}

ALWAYS_INLINE void encode_row(struct rows *rows, struct row *row, struct style s, struct buf *out)
{
    const struct plan *plan = rows->plan;
    const struct value *cells = row_cells(rows, row);
    size_t text_len = 0;

    for (const struct key *key = plan->columns, *end = key + plan->column_count; key < end; key++)
        text_len += cells[key->slot].len;

    char *start = buf_reserve(out, most_bytes(plan, text_len, s));
    char *end = start ? put_cells(start, s, rows, row) : NULL;
    if (UNLIKELY(end && end > start && (*start == ' ' || *start == '\t' || *start == s.separator.ptr[0])) &&
        s.quoting == QUOTING_NEEDED)
        end = keep_blank_row(start, end, s, rows, row);
    if (UNLIKELY(!end))
        return;
    out->len = (size_t)(put_mark(end, s.line_end) - out->ptr);
    row->end = (uint32_t)out->len;
}

ALWAYS_INLINE void encode_rows(struct rows *rows, struct style s, struct buf *out)
{
    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        if (!row->problem)
            encode_row(rows, row, s, out);
    }
}

static struct style style_for(const struct plan *plan, const char *separator, bool for_excel)
{
    const struct settings *s = plan->selection->format_options->settings;

    return (struct style){
        .separator = slice_of(s->separator ? s->separator : separator),
        .line_end = slice_of(s->line_end ? s->line_end
                             : for_excel ? "\r\n"
                                         : "\n"),
        .quote = (char)(s->quote ? s->quote[0] : '"'),
        .quoting = (enum quoting)s->quoting,
        .for_excel = for_excel,
        .has_one_column = plan->column_count == 1,
    };
}

/* The usual style is compiled on its own, with its choices made. */
static void encode(struct rows *rows, struct style s, struct buf *out)
{
    respell_if_asked(rows, false);
    if (s.separator.len == 1 && slice_equal(s.line_end, SLICE("\n")) && s.quote == '"' && s.quoting == QUOTING_NEEDED &&
        !s.for_excel && !s.has_one_column)
        encode_rows(
            rows,
            (struct style){.separator = {(const char[]){s.separator.ptr[0]}, 1}, .line_end = SLICE("\n"), .quote = '"'},
            out);
    else
        encode_rows(rows, s, out);
}

static void add_header(const struct plan *plan, struct style s, struct buf *out)
{
    if (plan->selection->format_options->settings->no_header)
        return;
    for (size_t i = 0; i < plan->column_count; i++) {
        const struct slice name = plan->columns[i].name;

        buf_add(out, i > 0 ? s.separator : SLICE(""));

        char *to = buf_reserve(out, name.len * 2 + CELL_OVERHEAD);
        if (!to)
            return;

        /* A name cannot be rejected, so it has quotes if it must. */
        const char *end = put_text(to, name, true, s);
        out->len = (size_t)((end ? end : put_quoted(to, name, s.quote, false)) - out->ptr);
    }
    buf_add(out, s.line_end);
}

#define DEFINE_ENCODER(name, separator, for_excel) \
    static void encode_##name(struct rows *rows, struct buf *out) \
    { \
        encode(rows, style_for(rows->plan, separator, for_excel), out); \
    } \
    static void add_##name##_header(const struct plan *plan, struct buf *out) \
    { \
        add_header(plan, style_for(plan, separator, for_excel), out); \
    } \
    const struct encoder SIMD_NAME(name##_encoder) = {.add_header = add_##name##_header, .encode = encode_##name}

DEFINE_ENCODER(csv, ",", false);
DEFINE_ENCODER(tsv, "\t", false);
DEFINE_ENCODER(excel, ",", true);
