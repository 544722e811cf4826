/* Reads the header of a CSV or TSV input, and with it the dialect. It looks at the first rows too, so that a title is
 * refused with one message instead of being taken for the header. */
#include "base/pack.h"
#include "base/scan.h"
#include "base/suggest.h"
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

/* Without the empty cells at the row's end. */
static size_t used_count(const struct table *t)
{
    size_t count = cell_count(t);

    while (count > 1 && slice_trim(*cell_at(t, count - 1)).len == 0)
        count--;
    return count;
}

/* How the first rows fit the header under one separator. */
struct fit {
    size_t columns;
    size_t used;
    size_t widest;
    size_t named;
    size_t rows;
    size_t matching;
    size_t wider;
    size_t fullest;
    const char *fullest_row; /* The first that is. */
};

static struct fit measure(const struct table *from, char separator)
{
    CLEANUP(table_done)
    struct table t = {
        from->rest, from->complete, {separator, from->dialect.quote, from->dialect.has_quotes, true}, {0}};
    struct fit fit = {0};
    struct slice row;

    if (!read_row(&t, &row))
        return fit;
    fit.columns = cell_count(&t);
    fit.named = filled_count(&t);
    fit.used = fit.widest = used_count(&t);
    for (; fit.rows < ROWS_COMPARED && read_row(&t, &row); fit.rows++) {
        fit.matching += cell_count(&t) == fit.columns;
        fit.wider += used_count(&t) > fit.used;
        fit.widest = MAX(fit.widest, used_count(&t));
        fit.fullest_row = filled_count(&t) > fit.fullest ? row.ptr : fit.fullest_row;
        fit.fullest = MAX(fit.fullest, filled_count(&t));
    }
    return fit;
}

static bool fits(struct fit fit)
{
    return fit.columns > 1 && fit.matching * 2 >= fit.rows;
}

static bool fits_better(struct fit fit, struct fit best, char best_separator)
{
    if (!fits(fit) || !fits(best))
        return fits(fit);
    /* Names and cells hold commas far more often than tabs. */
    if (fit.matching == best.matching)
        return best_separator != '\t' && fit.columns > best.columns;
    return fit.columns >= best.columns && fit.matching > best.matching;
}

static struct fit choose_separator(struct table *t, bool seeks_title, const char **ret_doubt)
{
    const char assumed = t->dialect.separator;
    struct fit best = measure(t, assumed);

    for (const char *other = ",;\t|"; *other; other++) {
        if (*other == assumed)
            continue;

        const struct fit fit = measure(t, *other);
        /* Under a title no separator splits the first line, and the one that splits all the rest shows the cause. */
        const bool shows_title =
            seeks_title && best.columns == 1 && best.wider == 0 && fit.wider > 1 && fit.wider + 2 >= fit.rows;
        if (fits(fit) && fits(best) && fit.matching == best.matching && t->dialect.separator != '\t')
            *ret_doubt = "two separators fit its first rows, and the one that makes more columns is taken; choose with "
                         "--input-separator";
        if (fits_better(fit, best, t->dialect.separator) || shows_title) {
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

struct names {
    struct map seen;
    struct arena texts;
    struct buf *packed;
};

static void names_done(struct names *n)
{
    map_done(&n->seen);
    arena_done(&n->texts);
}

static int add_name(struct names *n, struct slice name, struct error *err)
{
    AUTO_BUF invented = {0};

    if (name.len == 0) {
        buf_printf(&invented, "column%zu", n->seen.count + 1);
        name = buf_slice(&invented);
    }
    if (map_get(&n->seen, name))
        return error_set(
            err, -EILSEQ,
            "the header has the column \"%.*s\" twice; rename one, or name them all with --skip-rows 1 --columns",
            SLICE_ARG(name));
    name = arena_copy(&n->texts, name);
    pack_bytes(n->packed, name);
    return n->packed->failed || n->texts.failed || invented.failed || !map_put(&n->seen, name, n) ? error_memory(err)
                                                                                                  : 0;
}

static int add_header_names(const struct table *t, size_t count, struct names *names, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        struct slice name = slice_trim(*cell_at(t, i));
        const char *problem = csv_is_quoted(t->dialect, name) ? csv_unquote(t->dialect, &name, &names->texts) : NULL;

        if (problem)
            return error_set(err, -EILSEQ, "in column %zu of the header, %s", i + 1, problem);
        if (add_name(names, slice_trim(name), err) < 0)
            return error_code(err);
    }
    return 0;
}

static bool is_in_column(struct slice field, struct slice column)
{
    return field.len >= column.len && strncasecmp(field.ptr, column.ptr, column.len) == 0 &&
           (field.len == column.len || field.ptr[column.len] == '.');
}

/* Otherwise every row would land empty. */
static int check_any_is_wanted(const struct format_options *options, struct slice packed, struct error *err)
{
    struct unpacker names = {.rest = packed};

    if (options->wanted_count == 0 || packed.len == 0)
        return 0;

    struct suggestion nearest = {.typed = options->wanted[0]};
    while (names.rest.len > 0) {
        const struct slice column = unpack_bytes(&names);

        for (size_t i = 0; i < options->wanted_count; i++) {
            if (is_in_column(options->wanted[i], column))
                return 0;
        }
        suggest_consider(&nearest, column);
    }
    return error_set(err, -EILSEQ,
                     "its header has none of the fields, such as \"%.*s\"; the nearest is \"%.*s\"; mend --fields, "
                     "or pass over the file with --exclude",
                     SLICE_ARG(nearest.typed), SLICE_ARG(nearest.best));
}

static int add_given_names(const struct text_list *given, size_t count, struct names *names, struct error *err)
{
    int r = 0;

    for (size_t i = 0; r == 0 && i < (given->count > 0 ? given->count : count); i++)
        r = add_name(names, given->count > 0 ? slice_of(given->items[i]) : SLICE(""), err);
    return r;
}

static int check_header(const struct beginning *beginning, const struct settings *s, struct slice header,
                        struct fit fit, struct error *err)
{
    const bool is_narrow = fit.wider > 1 && fit.wider * 2 > fit.rows;
    const bool is_sparse = fit.named * 2 <= fit.fullest && fit.named + 1 < fit.fullest && fit.matching * 2 > fit.rows;

    if (memchr(header.ptr, '\0', header.len) || !scanner()->is_utf8(header))
        return error_set(err, -EILSEQ, "in the header, %s", not_utf8);
    if (((is_narrow && !s->ragged) || is_sparse) && !SETTING_GIVEN(s, skip_rows))
        return error_set(err, -EILSEQ,
                         "the first row names %zu %s but later rows have %zu, so it looks like a title; pass over it "
                         "with --skip-rows %zu, or keep it with --skip-rows 0",
                         fit.named, fit.named == 1 ? "column" : "columns", fit.fullest,
                         MAX(scanner()->count(slice_between(beginning->data.ptr, fit.fullest_row), '\n'), 1));
    return 0;
}

static bool is_number(struct slice cell)
{
    size_t digits = 0;

    cell = slice_trim(cell);
    for (size_t i = 0; i < cell.len; i++) {
        if (!is_digit(cell.ptr[i]) && !strchr("+-.,\"", cell.ptr[i]))
            return false;
        digits += is_digit(cell.ptr[i]);
    }
    return digits > 0;
}

/* One bit for each of the row's first cells that is a number. */
static uint64_t number_cells(const struct table *t)
{
    uint64_t numbers = 0;

    for (size_t i = 0; i < MIN(cell_count(t), 64); i++)
        numbers |= (uint64_t)is_number(*cell_at(t, i)) << i;
    return numbers;
}

/* Call with the header just read. Only the user can tell whether these rows are names or records. */
static const char *doubt_header(struct table *t)
{
    const uint64_t in_header = number_cells(t);
    uint64_t in_rest = UINT64_MAX;
    size_t rows = 0;
    struct slice row;

    if (!read_row(t, &row))
        return NULL;

    const uint64_t in_first = number_cells(t);
    if (in_header != 0 && in_header == in_first)
        return "its first row has numbers where the next has, and is taken for the header; if it is a record, add "
               "--input-no-header or --columns";
    for (; rows < ROWS_COMPARED && read_row(t, &row); rows++)
        in_rest &= number_cells(t);
    if (rows > 1 && in_first == 0 && __builtin_popcountll(in_rest) > 1)
        return "its second row has no numbers where later rows have; if it is part of the header, name the columns "
               "with --skip-rows 2 --columns";
    return NULL;
}

int csv_begin(char separator, struct beginning *beginning, struct preamble *ret, struct error *err)
{
    const struct settings *s = ret->options->settings;
    const bool has_header = !s->input_no_header && s->columns.count == 0;
    const struct csv_dialect dialect = {(char)(s->input_separator ? s->input_separator[0] : separator),
                                        (char)(s->input_quote ? s->input_quote[0] : '"'),
                                        !s->input_quote || strlen(s->input_quote) == 1, true};
    CLEANUP(table_done) struct table t = {beginning->data, beginning->complete, dialect, {0}};
    CLEANUP(names_done) struct names names = {.packed = &ret->state};
    const struct fit fit = take_separator_line(&t) || s->input_separator
                               ? measure(&t, t.dialect.separator)
                               : choose_separator(&t, has_header && !SETTING_GIVEN(s, skip_rows), &beginning->doubt);
    struct slice first = SLICE("");

    if (fit.rows == 0 && !t.complete && has_header)
        return -EAGAIN;
    if (!read_row(&t, &first))
        return t.cells.failed ? error_memory(err) : -EAGAIN;
    if (fit.columns > COLUMNS_MAX)
        return error_set(err, -EILSEQ, "the %s has more than the limit of %d columns; split the table",
                         has_header ? "header" : "first row", COLUMNS_MAX);
    if (has_header && check_header(beginning, s, first, fit, err) < 0)
        return error_code(err);
    beginning->used = (size_t)((has_header ? t.rest.ptr : first.ptr) - beginning->data.ptr);
    ret->line_end = t.rest.ptr[-1] == '\r' ? '\r' : '\n';
    /* Only names show that spaces are padding. In records they could be data. */
    t.dialect.padded = has_header && is_padded(&t);
    csv_add_dialect(t.dialect, ret);
    if (!has_header)
        return add_given_names(&s->columns, fit.columns, &names, err);

    const size_t names_start = ret->state.len;
    if (add_header_names(&t, MIN(fit.widest, fit.columns), &names, err) < 0)
        return error_code(err);
    if (slice_starts_with(first, SLICE("{\"")))
        beginning->doubt = "its header begins like JSON; if it is, add --input-format jsonl";
    if (!beginning->doubt && !SETTING_GIVEN(s, skip_rows))
        beginning->doubt = doubt_header(&t);
    return check_any_is_wanted(ret->options, slice_from(buf_slice(&ret->state), names_start), err);
}
