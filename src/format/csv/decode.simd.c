/* Reads CSV and TSV (RFC 4180, with any line end). An empty cell is null, and "" is empty text. */
#include "base/mask.h"
#include "base/pack.h"
#include "format/csv/dialect.h"
#include "format/keys.h"
#include "format/line_cut.h"

struct marks {
    uint64_t cell_ends;
    uint64_t row_ends; /* Some of the cell ends. CRLF makes two, with an empty row between them. */
};

static __attribute__((noinline)) uint64_t scan_bytes(struct csv_dialect dialect, const char *p, size_t len,
                                                     unsigned *state)
{
    uint64_t ends = 0;

    for (size_t i = 0; i < len; i++)
        ends |= (uint64_t)csv_step(dialect, state, p[i]) << i;
    return ends;
}

/* Scans up to a chunk. Counting quotes tells what is quoted, provided that each one that opens stands where one may. */
ALWAYS_INLINE struct marks scan(struct csv_dialect dialect, const char *p, size_t left, unsigned *state)
{
    const size_t len = MIN(left, CHUNK);
    const uint64_t valid = mask_first(left);
    const chunk c = chunk_load(p);
    const uint64_t quotes = dialect.has_quotes ? mask_equal(c, dialect.quote) & valid : 0;
    const uint64_t line_ends = (mask_equal(c, '\n') | mask_equal(c, '\r')) & valid;
    const uint64_t quoted = mask_parity(quotes) ^ (*state == CSV_QUOTED ? UINT64_MAX : 0);
    uint64_t ends = ((mask_equal(c, dialect.separator) & valid) | line_ends) & ~quoted;
    const uint64_t closing = quotes & ~quoted;
    uint64_t may_open = (ends | closing) << 1 | (*state != CSV_PLAIN);
    bool unsure = false;

    if (UNLIKELY(dialect.padded)) {
        may_open |= ((ends << 1) & mask_equal(c, ' ')) << 1;
        unsure = p[len - 1] == ' ';
    }
    if (UNLIKELY(unsure || (quotes & quoted & ~may_open))) {
        unsigned exact = *state;

        ends = scan_bytes(dialect, p, len, &exact);
        *state = exact;
    } else {
        const size_t last = len - 1;

        *state = quoted >> last & 1    ? CSV_QUOTED
                 : closing >> last & 1 ? CSV_JUST_CLOSED
                 : ends >> last & 1    ? CSV_CELL_START
                                       : CSV_PLAIN;
    }
    return (struct marks){ends, ends & line_ends};
}

static size_t cut(const struct preamble *preamble, struct slice data, size_t limit, struct cut *progress)
{
    const struct csv_dialect dialect = csv_dialect_of(preamble);
    unsigned state = (unsigned)progress->state;
    size_t end = 0;

    for (size_t i = progress->scanned; i < data.len; i += CHUNK) {
        uint64_t ends = scan(dialect, data.ptr + i, data.len - i, &state).row_ends;

        if (limit == NO_LIMIT) {
            end = ends ? i + mask_highest(ends) + 1 : end;
            continue;
        }
        for (; ends; ends &= ends - 1) {
            end = i + mask_lowest(ends) + 1;
            if (end < data.len && data.ptr[end - 1] == '\r' && data.ptr[end] == '\n')
                continue;
            if (++progress->records == limit)
                return end;
        }
    }
    progress->scanned = data.len;
    progress->state = state;
    return end;
}

struct header {
    struct slice packed;
    struct key *keys;
    size_t count;
};

/* Call on cleared rows. Returns NULL when memory has run out. */
static const struct header *header_for(const struct preamble *preamble, struct rows *rows)
{
    struct decoder_memory *memory = &rows->memory;
    struct header *header = memory->state;
    AUTO_BUF names = {0};

    if (memory->owner == &SIMD_NAME(csv_decoder) && slice_equal(header->packed, csv_packed_names(preamble)))
        return header;
    rows_forget(rows);
    for (struct unpacker u = {.rest = csv_packed_names(preamble)}; u.rest.len > 0 && !u.bad;) {
        const struct slice name = unpack_bytes(&u);

        BUF_PUSH(&names, name);
    }

    const size_t count = BUF_COUNT(&names, struct slice);
    struct key *keys = arena_alloc(&memory->arena, count * sizeof(*keys));
    header = arena_alloc(&memory->arena, sizeof(*header));
    memory->arena.failed |= names.failed;
    if (!keys || !header || names.failed)
        return NULL;
    *header = (struct header){arena_copy(&memory->arena, csv_packed_names(preamble)), keys, count};
    plan_header_keys(rows->plan, BUF_ITEMS(&names, struct slice), count, &memory->arena, keys);
    for (size_t i = 0; i < count; i++)
        memory->arena.failed |= !map_put(&memory->names, keys[i].name, &keys[i]);
    memory->owner = &SIMD_NAME(csv_decoder);
    memory->state = header;
    return header;
}

/* Halves the doubled quotes inside a quoted cell. Returns NULL if one stands alone. */
ALWAYS_INLINE char *undouble_quotes(char *out, struct slice inside, char quote)
{
    while (inside.len > 0) {
        const chunk c = chunk_load(inside.ptr);
        const uint64_t quotes = mask_equal(c, quote) & mask_first(inside.len);
        const size_t kept = quotes ? mask_lowest(quotes) + 1 : MIN(inside.len, CHUNK);

        if (quotes && UNLIKELY(kept == inside.len || inside.ptr[kept] != quote))
            return NULL;
        chunk_store(out, c);
        out += kept;
        inside = slice_from(inside, kept + (quotes != 0));
    }
    return out;
}

ALWAYS_INLINE struct value read_quoted(struct csv_dialect dialect, struct slice cell, struct rows *rows,
                                       struct row *row)
{
    if (LIKELY(cell.len >= 2 && cell.ptr[cell.len - 1] == dialect.quote)) {
        const struct slice inside = {cell.ptr + 1, cell.len - 2};

        if (inside.len <= CHUNK && !(mask_equal(chunk_load(inside.ptr), dialect.quote) & mask_first(inside.len)))
            return value_of(VALUE_TEXT, inside);

        char *text = arena_alloc(&rows->scratch, inside.len);
        const char *end = text ? undouble_quotes(text, inside, dialect.quote) : NULL;
        if (LIKELY(end))
            return value_of(VALUE_TEXT, slice_between(text, end));
    }

    struct slice text = cell;
    const char *problem = csv_unquote(dialect, &text, &rows->scratch);
    if (problem)
        row_reject(row, problem, NULL);
    return value_of(VALUE_TEXT, text);
}

ALWAYS_INLINE struct value read_cell(struct csv_dialect dialect, struct slice cell, struct rows *rows, struct row *row)
{
    if (UNLIKELY(dialect.padded)) {
        while (cell.len > 0 && cell.ptr[0] == ' ')
            cell = slice_from(cell, 1);
    }
    if (cell.ptr[0] == dialect.quote && dialect.has_quotes)
        return read_quoted(dialect, cell, rows, row);
    return value_of(cell.len > 0 ? VALUE_TEXT : VALUE_NULL, cell);
}

/* A walk over the cell ends of a block. */
struct walk {
    const char *base;
    const char *end;
    struct marks marks;
    unsigned state;
};

/* Returns the next cell's end, and whether it ends the row. After an unclosed quote, that is the block's last byte. */
ALWAYS_INLINE const char *next_end(struct csv_dialect dialect, struct walk *w, bool *ret_last)
{
    while (!w->marks.cell_ends) {
        if (UNLIKELY(w->end - w->base <= CHUNK)) {
            *ret_last = true;
            return w->end - 1;
        }
        w->base += CHUNK;
        w->marks = scan(dialect, w->base, (size_t)(w->end - w->base), &w->state);
    }

    const size_t index = mask_lowest(w->marks.cell_ends);
    w->marks.cell_ends &= w->marks.cell_ends - 1;
    *ret_last = w->marks.row_ends >> index & 1;
    return w->base + index;
}

static bool is_ragged(const struct rows *rows)
{
    return rows->plan->selection->format_options->settings->ragged;
}

static __attribute__((noinline)) void put_extra_cell(size_t column, struct value value, const struct header *header,
                                                     struct rows *rows, struct row *row)
{
    AUTO_BUF name = {0};

    if (row->problem)
        return;
    if (!is_ragged(rows) || column >= COLUMNS_MAX) {
        row_reject(row,
                   is_ragged(rows) ? too_many_fields
                                   : "it has more cells than the header; put quotes around any cell that holds the "
                                     "separator, or add --ragged",
                   NULL);
        return;
    }
    buf_printf(&name, "column%zu", column + 1);

    const struct key *known = map_get(&rows->memory.names, buf_slice(&name));
    const struct found_key *found = known ? NULL : key_found(rows, buf_slice(&name));
    if (known >= header->keys && known < header->keys + header->count)
        row_reject(row, repeated_key, &known->name);
    else if (known || found)
        row_put(rows, row_cells(rows, row), known ? known : &found->key, value);
}

static void discard_row(struct rows *rows, struct row *row)
{
    memset(row_cells(rows, row), 0, rows->plan->slot_count * sizeof(struct value));
    rows->fields.len = row->first_field * sizeof(struct field);
    rows->count--;
}

ALWAYS_INLINE const char *read_row(struct csv_dialect dialect, const struct header *header, struct walk *w,
                                   const char *start, struct rows *rows)
{
    struct row *row = row_begin(rows);
    struct value *cells = row_cells(rows, row);
    const struct key *key = header->keys;
    const struct key *const keys_end = key + header->count;
    const char *cell = start;
    bool last = false;

    for (; !last && key < keys_end; key++) {
        const char *end = next_end(dialect, w, &last);

        row_put(rows, cells, key, read_cell(dialect, slice_between(cell, end), rows, row));
        cell = end + 1;
    }
    for (size_t column = header->count; UNLIKELY(!last); column++) {
        const char *end = next_end(dialect, w, &last);

        if (slice_trim(slice_between(cell, end)).len > 0)
            put_extra_cell(column, read_cell(dialect, slice_between(cell, end), rows, row), header, rows, row);
        cell = end + 1;
    }

    const struct slice raw = slice_between(start, cell - 1);
    for (; UNLIKELY(key < keys_end); key++) {
        row_put(rows, cells, key, value_of(VALUE_NULL, (struct slice){start, 0}));
        if (!row->problem && !is_ragged(rows))
            row_reject(row,
                       "it has fewer cells than the header; give each row a cell for every column, or add --ragged",
                       NULL);
    }
    row_end(rows, row, raw);
    if (UNLIKELY(*start <= ' ' || *start == dialect.separator) && csv_is_blank(dialect, raw))
        discard_row(rows, row);
    return cell;
}

static void decode(const struct preamble *preamble, struct slice *data, struct rows *rows)
{
    const struct csv_dialect dialect = csv_dialect_of(preamble);
    const struct header *header = header_for(preamble, rows);
    struct walk w = {.base = data->ptr, .end = data->ptr + data->len, .state = CSV_CELL_START};
    const char *next = data->ptr;

    w.marks = scan(dialect, w.base, data->len, &w.state);
    while (header && next < w.end && rows_have_room(rows)) {
        bool unused = false;

        if (*next == '\n' || *next == '\r')
            next = next_end(dialect, &w, &unused) + 1;
        else
            next = read_row(dialect, header, &w, next, rows);
    }
    reject_invalid_text(rows);
    *data = slice_between(next, w.end);
}

static int begin_csv(struct beginning *beginning, struct preamble *ret, struct error *err)
{
    return csv_begin(',', beginning, ret, err);
}

static int begin_tsv(struct beginning *beginning, struct preamble *ret, struct error *err)
{
    return csv_begin('\t', beginning, ret, err);
}

const struct decoder SIMD_NAME(csv_decoder) = {.begin = begin_csv, .cut = cut, .decode = decode};
const struct decoder SIMD_NAME(tsv_decoder) = {.begin = begin_tsv, .cut = cut, .decode = decode};
