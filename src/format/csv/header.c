/* Reads the header of a CSV or TSV input, and with it the dialect. It looks at the first rows too, so that a title is
 * refused with one message instead of being taken for the header. */
#include "base/pack.h"
#include "base/scan.h"
#include "format/csv/dialect.h"

#define ROWS_COMPARED 20

struct table {
    struct slice rest;
    bool complete;
    struct csv_dialect dialect;
    struct buf cells; /* struct slice: those of the row that was read last. */
};

static void table_done(struct table *t)
{
    buf_done(&t->cells);
}

static size_t cell_count(const struct table *t)
{
    return BUF_COUNT(&t->cells, struct slice);
}

static struct slice *cell_at(const struct table *t, size_t index)
{
    return BUF_ITEMS(&t->cells, struct slice) + index;
}

/* Reads one row. Returns false if there is no whole one. */
static bool read_any_row(struct table *t, struct slice *ret)
{
    const struct slice data = t->rest;
    unsigned state = CSV_CELL_START;
    size_t start = 0;

    t->cells.len = 0;
    for (size_t i = 0; i < data.len + (t->complete && data.len > 0); i++) {
        if (i < data.len && !csv_step(t->dialect, &state, data.ptr[i]))
            continue;

        const struct slice cell = {data.ptr + start, i - start};
        if (cell_count(t) <= COLUMNS_MAX)
            BUF_PUSH(&t->cells, cell);
        start = i + 1;
        if (i == data.len || data.ptr[i] != t->dialect.separator) {
            start += i + 1 < data.len && data.ptr[i] == '\r' && data.ptr[i + 1] == '\n';
            t->rest = slice_from(data, MIN(start, data.len));
            *ret = (struct slice){data.ptr, i};
            return true;
        }
    }
    return false;
}

static bool read_row(struct table *t, struct slice *ret)
{
    while (read_any_row(t, ret)) {
        if (!csv_is_blank(t->dialect, *ret))
            return true;
    }
    return false;
}

static size_t filled_count(const struct table *t)
{
    size_t filled = 0;

    for (size_t i = 0; i < cell_count(t); i++)
        filled += slice_trim(*cell_at(t, i)).len > 0;
    return filled;
}

/* How the first rows fit the header under one separator. */
struct fit {
    size_t columns;
    size_t named;
    size_t rows;
    size_t matching;
    size_t wider;
    size_t fullest;
};

static struct fit measure(const struct table *from, char separator)
{
    CLEANUP(table_done) struct table t = {from->rest, from->complete, {separator, true}, {0}};
    struct fit fit = {0};
    struct slice row;

    if (!read_row(&t, &row))
        return fit;
    fit.columns = cell_count(&t);
    fit.named = filled_count(&t);
    for (; fit.rows < ROWS_COMPARED && read_row(&t, &row); fit.rows++) {
        fit.matching += cell_count(&t) == fit.columns;
        fit.wider += filled_count(&t) > fit.columns;
        fit.fullest = MAX(fit.fullest, filled_count(&t));
    }
    return fit;
}

static struct fit choose_separator(struct table *t)
{
    struct fit best = measure(t, t->dialect.separator);

    for (const char *other = ",;\t|"; *other; other++) {
        const struct fit fit = measure(t, *other);
        const bool fits = fit.columns > 1 && fit.matching * 2 >= fit.rows;
        const bool best_fits = best.columns > 1 && best.matching * 2 >= best.rows;
        /* Under a title no separator splits the first line, and the one that splits all the rest shows the cause. */
        const bool shows_title =
            best.columns == 1 && best.wider == 0 && fit.wider > 1 && fit.wider + 2 >= fit.rows && fit.fullest > 2;

        if ((fits && (!best_fits || (fit.columns >= best.columns && fit.matching > best.matching))) || shows_title) {
            best = fit;
            t->dialect.separator = *other;
        }
    }
    return best;
}

/* Excel's first line sep=; */
static bool take_separator_line(struct table *t)
{
    const struct slice data = t->rest;

    if (data.len < 6 || !slice_is_word((struct slice){data.ptr, 4}, "sep=") || !strchr("\r\n", data.ptr[5]) ||
        strchr("\r\n\"", data.ptr[4]))
        return false;
    t->dialect.separator = data.ptr[4];
    t->rest = slice_from(data, 5);
    return true;
}

static bool is_padded(const struct table *t)
{
    for (size_t i = 1; i < cell_count(t); i++) {
        if (!slice_starts_with(*cell_at(t, i), SLICE(" ")) && (cell_at(t, i)->len > 0 || i + 1 < cell_count(t)))
            return false;
    }
    return cell_count(t) > 1 && cell_at(t, 1)->len > 0;
}

static int pack_names(const struct table *t, struct buf *out, struct error *err)
{
    CLEANUP(arena_done) struct arena scratch = {0};
    AUTO_MAP seen = {0};
    AUTO_BUF invented = {0};
    size_t count = cell_count(t);

    while (count > 1 && slice_trim(*cell_at(t, count - 1)).len == 0)
        count--;
    for (size_t i = 0; i < count; i++) {
        struct slice name = slice_trim(*cell_at(t, i));
        const char *problem = slice_starts_with(name, SLICE("\"")) ? csv_unquote(t->dialect, &name, &scratch) : NULL;

        if (problem)
            return error_set(err, -EILSEQ, "in column %zu of the header, %s", i + 1, problem);
        if (slice_trim(name).len == 0) {
            invented.len = 0;
            buf_printf(&invented, "column%zu", i + 1);
            name = arena_copy(&scratch, buf_slice(&invented));
        }
        name = slice_trim(name);
        if (map_get(&seen, name))
            return error_set(err, -EILSEQ,
                             "the header has the column \"%.*s\" twice; rename one, or remove any row above the header",
                             SLICE_ARG(name));
        out->failed |= !map_put(&seen, name, &seen);
        pack_bytes(out, name);
    }
    return out->failed || scratch.failed ? error_memory(err) : 0;
}

static int check_header(struct slice header, struct fit fit, struct error *err)
{
    if (fit.columns > COLUMNS_MAX)
        return error_set(err, -EILSEQ, "the header has more than the limit of %d columns; split the table",
                         COLUMNS_MAX);
    if (memchr(header.ptr, '\0', header.len) || !scanner()->is_utf8(header))
        return error_set(err, -EILSEQ, "in the header, %s", not_utf8);
    if ((fit.wider > 1 && fit.wider * 2 > fit.rows) ||
        (fit.named * 2 <= fit.fullest && fit.named + 1 < fit.fullest && fit.matching * 2 > fit.rows))
        return error_set(err, -EILSEQ,
                         "the first row names %zu %s but later rows have %zu, so it looks like a title; remove what "
                         "stands above the header",
                         fit.named, fit.named == 1 ? "column" : "columns", fit.fullest);
    return 0;
}

int csv_begin(char separator, struct beginning *beginning, struct preamble *ret, struct error *err)
{
    CLEANUP(table_done) struct table t = {beginning->data, beginning->complete, {separator, true}, {0}};
    const struct fit fit = take_separator_line(&t) ? measure(&t, t.dialect.separator) : choose_separator(&t);
    struct slice header = SLICE("");

    if (fit.rows == 0 && !t.complete)
        return -EAGAIN;
    if (!read_row(&t, &header))
        return t.cells.failed ? error_memory(err) : -EAGAIN;

    const int r = check_header(header, fit, err);
    if (r < 0)
        return r;
    beginning->used = beginning->data.len - t.rest.len;
    ret->line_end = t.rest.ptr[-1] == '\r' ? '\r' : '\n';
    buf_add_char(&ret->state, t.dialect.separator);
    buf_add_char(&ret->state, (char)is_padded(&t));
    return pack_names(&t, &ret->state, err);
}
