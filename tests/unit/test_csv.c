/* CSV and TSV, at every vector width, against csv_step() and a writer that takes one byte at a time. */
#include "coders.h"
#include "format/csv/dialect.h"
#include "naive_json.h"

static const char *const columns[] = {"a", "b", "c"};
static const struct csv_dialect dialects[] = {
    {',', '"', true, false}, {',', '"', true, true}, {'\t', '"', true, false}, {';', '"', true, true}};

static void preamble_done(struct preamble *preamble)
{
    buf_done(&preamble->state);
}

#define AUTO_PREAMBLE CLEANUP(preamble_done) struct preamble

static struct preamble preamble_for(struct csv_dialect dialect)
{
    struct preamble preamble = {.options = &no_options};
    AUTO_BUF header = {0};
    struct error err;

    for (size_t i = 0; i < COUNT_OF(columns); i++)
        buf_printf(&header, "%.*s%s%s", i > 0, &dialect.separator, i > 0 && dialect.padded ? " " : "", columns[i]);
    buf_add_char(&header, '\n');
    assert_int_equal(csv_begin(',', &(struct beginning){.data = buf_slice(&header), .complete = true}, &preamble, &err),
                     0);
    assert_int_equal(csv_dialect_of(&preamble).separator, dialect.separator);
    assert_int_equal(csv_dialect_of(&preamble).padded, dialect.padded);
    return preamble;
}

/* Stray quotes make a chunk take the slow path, so half of the texts have only whole cells. */
static void add_hostile(uint64_t *seed, struct csv_dialect dialect, size_t most, struct buf *out)
{
    static const char *const pieces[] = {",",           ",",          "\n", "\r\n", "\r", "a",    " ",   ",\"a,\n\",",
                                         ", \"\"\"\",", ",  \"\r\",", "é",  "\"",   "\"", "\"\"", " \"", "\xff"};

    add_random_pieces(seed, pieces, COUNT_OF(pieces) - 5 * random_below(seed, 2), most, out);
    for (size_t i = 0; i < out->len; i++) {
        if (out->ptr[i] == ',')
            out->ptr[i] = dialect.separator;
    }
}

static size_t cut_by_steps(const struct preamble *preamble, struct slice data, size_t limit, size_t *ret_records)
{
    const struct csv_dialect dialect = csv_dialect_of(preamble);
    unsigned state = CSV_CELL_START;
    size_t end = 0;

    *ret_records = 0;
    for (size_t i = 0; i < data.len && *ret_records < limit; i++) {
        if (csv_step(dialect, &state, data.ptr[i]) && data.ptr[i] != dialect.separator) {
            *ret_records += !slice_starts_with(slice_from(data, i), SLICE("\r\n"));
            end = i + 1;
        }
    }
    return end;
}

static void blocks_end_where_single_steps_say(void **state UNUSED)
{
    uint64_t seed = 1;

    for (size_t round = 0; round < 12000; round++) {
        const struct csv_dialect dialect = dialects[round % COUNT_OF(dialects)];
        AUTO_PREAMBLE preamble = preamble_for(dialect);
        AUTO_BUF data = {0};

        add_hostile(&seed, dialect, 80, &data);
        check_cut(&seed, "csv", &preamble, &data, cut_by_steps);
    }
}

static bool add_cell_as_json(struct csv_dialect dialect, struct slice cell, struct buf *out)
{
    CLEANUP(arena_done) struct arena scratch = {0};

    while (dialect.padded && slice_starts_with(cell, SLICE(" ")))
        cell = slice_from(cell, 1);
    if (cell.len == 0) {
        buf_add_text(out, "null");
        return true;
    }

    const bool sound = cell.ptr[0] != '"' || !csv_unquote(dialect, &cell, &scratch);
    naive_json_string(cell, out);
    return sound;
}

/* Takes one row off the front. After an unclosed quote that is all of the data, less its last newline. */
static void read_row_by_steps(struct csv_dialect dialect, struct slice *data, struct buf *out)
{
    AUTO_BUF json = {0};
    unsigned state = CSV_CELL_START;
    size_t count = 0;
    size_t end = 0;
    bool sound = true;

    for (size_t start = 0;; end++) {
        if (!csv_step(dialect, &state, data->ptr[end]) && end + 1 < data->len)
            continue;

        const struct slice cell = {data->ptr + start, end - start};
        if (count < COUNT_OF(columns)) {
            buf_printf(&json, "%c\"%s\":", count > 0 ? ',' : '{', columns[count]);
            sound &= add_cell_as_json(dialect, cell, &json);
        } else {
            sound &= slice_trim(cell).len == 0;
        }
        count++;
        start = end + 1;
        if (data->ptr[end] != dialect.separator)
            break;
    }

    const struct slice row = {data->ptr, end};
    *data = slice_from(*data, end + 1);
    buf_add_text(&json, "}\n");
    if (!csv_is_blank(dialect, row))
        buf_add(out, sound && count >= COUNT_OF(columns) && naive_is_utf8(row) ? buf_slice(&json) : SLICE(REJECTED));
}

static void hostile_rows_are_read_as_single_steps_read_them(void **state UNUSED)
{
    uint64_t seed = 2;

    for (size_t round = 0; round < 1500; round++) {
        const struct csv_dialect dialect = dialects[round % COUNT_OF(dialects)];
        AUTO_PREAMBLE preamble = preamble_for(dialect);
        AUTO_BUF data = {0};
        AUTO_BUF expected = {0};

        add_hostile(&seed, dialect, 600, &data);
        buf_add_char(&data, '\n');
        for (struct slice rest = buf_slice(&data); rest.len > 0;)
            read_row_by_steps(dialect, &rest, &expected);
        check_conversion(&seed, &(struct conversion){.from = "csv", .to = "jsonl", .preamble = &preamble}, &data,
                         &expected);
    }
}

static void add_cell(struct slice text, char separator, struct buf *out)
{
    bool quoted = text.len == 0;

    for (size_t i = 0; i < text.len; i++)
        quoted |= text.ptr[i] == separator || strchr("\"\r\n", text.ptr[i]);
    buf_append(out, "\"", quoted);
    for (size_t i = 0; i < text.len; i++) {
        buf_append(out, "\"", text.ptr[i] == '"');
        buf_add_char(out, text.ptr[i]);
    }
    buf_append(out, "\"", quoted);
}

static void add_record(uint64_t *seed, char separator, struct buf *json, struct buf *table)
{
    static const char *const pieces[] = {"a", "a", " ", ",", "\t", ";", "\"", "\n", "\r", "\\", "é", "😀"};

    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        AUTO_BUF text = {0};

        buf_append(&text, "n", i == 1); /* No row is blank. */
        ADD_RANDOM(seed, pieces, random_below(seed, 2) ? 2 : 30, &text);
        buf_printf(json, "%c\"%s\":", i > 0 ? ',' : '{', columns[i]);
        buf_append(table, &separator, i > 0);
        if (i != 1 && random_below(seed, 8) == 0) {
            buf_add_text(json, "null");
        } else {
            naive_json_string(buf_slice(&text), json);
            add_cell(buf_slice(&text), separator, table);
        }
    }
    buf_add_text(json, "}\n");
    buf_add_char(table, '\n');
}

static void cells_are_quoted_where_needed_and_read_back(void **state UNUSED)
{
    uint64_t seed = 3;

    for (int round = 0; round < 60; round++) {
        const char *format = round % 2 ? "csv" : "tsv";
        const struct csv_dialect dialect = {round % 2 ? ',' : '\t', '"', true, false};
        AUTO_PREAMBLE preamble = preamble_for(dialect);
        AUTO_BUF json = {0};
        AUTO_BUF table = {0};

        for (int i = 0; i < 100; i++)
            add_record(&seed, dialect.separator, &json, &table);
        check_conversion(&seed, &(struct conversion){"jsonl", format, &preamble, columns, 3}, &json, &table);
        check_conversion(&seed, &(struct conversion){format, "jsonl", &preamble, columns, 3}, &table, &json);
        check_conversion(&seed, &(struct conversion){format, format, &preamble, columns, 3}, &table, &table);
    }
}

static void any_beginning_gives_a_header_or_a_reason(void **state UNUSED)
{
    uint64_t seed = 4;

    for (int round = 0; round < 3000; round++) {
        AUTO_PREAMBLE preamble = {.options = &no_options};
        AUTO_BUF data = {0};
        struct error err = {0};

        buf_add_text(&data, round % 10 ? "" : "sep=");
        add_hostile(&seed, PICK(&seed, dialects), 30, &data);

        struct beginning beginning = {.data = buf_slice(&data), .complete = round % 2};
        const int r = csv_begin(',', &beginning, &preamble, &err);
        if (r == 0) {
            assert_in_range(beginning.used, 1, data.len);
            assert_true(csv_packed_names(&preamble).len > 0);
        } else {
            assert_true(r == -EAGAIN || (r == -EILSEQ && err.message[0]));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_end_where_single_steps_say),
        cmocka_unit_test(hostile_rows_are_read_as_single_steps_read_them),
        cmocka_unit_test(cells_are_quoted_where_needed_and_read_back),
        cmocka_unit_test(any_beginning_gives_a_header_or_a_reason),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
