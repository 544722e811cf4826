/* Blocks of messages: whatever its bytes and its neighbours, a message is one row, and keeps its offset and key. */
#include "coders.h"
#include "source/messages.h"

struct kind {
    const char *value; /* NULL for a tombstone. */
    const char *n;     /* Its field n, or NULL. */
    bool is_bad;
};

static const struct kind json_kinds[] = {
    {"{\"n\":1}", "1", false},
    {"{\"n\":2}\r\n", "2", false},
    {"{\n  \"n\": 3\n}\n", "3", false},
    {" [1,\n2] ", NULL, false},
    {NULL, NULL, false},
    {"", NULL, true},
    {" \t", NULL, true},
    {"\n\n", NULL, true},
    {"{\"n\":", NULL, true},
    {"{\n\"n\":", NULL, true},
    {"{\"n\":\"open", NULL, true},
    {"{\"n\":\"a\nb\"}", NULL, true},
    {"{\"n\":1}\n{\"n\":2}", NULL, true},
    {"{\"n\":\"\xff\"}", NULL, true},
    {"{\"n\":\"this one is past the limit on a record\"}", NULL, true},
};

static const struct kind csv_kinds[] = {
    {"1,a", "1", false},      {"2,\"a\nb\"\n", "2", false}, {NULL, NULL, false},      {"", NULL, true},
    {"1", NULL, true},        {"1,\"open", NULL, true},     {"1,a\n2,b", NULL, true}, {"shut\",a,b", NULL, true},
    {"1,a\r2,b", NULL, true}, {"\r", NULL, true},
};

static void check_row(const struct rows *rows, const struct row *row, const struct kind *kind, uint64_t offset)
{
    const struct value *cells = row_cells(rows, row);
    AUTO_BUF number = {0};

    assert_int_equal(row->problem != NULL, kind->is_bad);
    if (kind->is_bad)
        return;
    buf_add_number(&number, offset, 1);
    assert_slice_equal(value_bytes(cells[0]), slice_of(kind->n ? kind->n : ""));
    assert_slice_equal(value_bytes(cells[1]), buf_slice(&number));
    assert_slice_equal(value_bytes(cells[2]), offset % 2 ? buf_slice(&number) : SLICE(""));
}

static void check_block(uint64_t *seed, const struct message_format *format, struct plan *plan,
                        const struct kind *kinds, size_t kind_count)
{
    CLEANUP(message_tables_done) struct message_tables tables = {0};
    CLEANUP(rows_done) struct rows rows = {0};
    const struct kind *sent[200];
    const size_t count = 1 + random_below(seed, COUNT_OF(sent));
    const size_t rarity = 1 + random_below(seed, 40);
    struct message_input input;
    struct block block = {0};

    for (size_t i = 0; i < count; i++) {
        AUTO_BUF key = {0};

        sent[i] = &kinds[random_below(seed, rarity) == 0 ? random_below(seed, kind_count) : 0];
        buf_add_number(&key, i * 3, 1);
        message_add(&tables, format,
                    &(struct message){.offset = i * 3,
                                      .value = sent[i]->value ? slice_of(sent[i]->value) : (struct slice){0},
                                      .key = i % 2 ? buf_slice(&key) : (struct slice){0}},
                    &block);
    }
    message_end_block(&tables, &block);
    message_input_init(&input, format);

    AUTO_FREE char *copy = hostile_copy(seed, buf_slice(&block.data));
    struct slice data = {copy, block.data.len};
    struct origin origin = {.at = copy, .message = message_places(data)};
    size_t next = 0;
    assert_true(rows_use_plan(&rows, plan));
    while (data.len > 0) {
        rows_clear(&rows);
        format_decoder(input.input.format)->decode(&input.input.preamble, &data, &rows);
        for (const struct row *row = rows.row; row < rows.row + rows.count; row++, next++) {
            assert_true(next < count);
            origin_move(&origin, row->raw.ptr);
            assert_int_equal(origin.offset, next * 3);
            check_row(&rows, row, sent[next], next * 3);
        }
    }
    assert_int_equal(next, count);
    buf_done(&block.data);
}

static void check_format(const char *name, const struct kind *kinds, size_t kind_count)
{
    const struct settings settings = {.columns = {(const char *[]){"n", "text"}, 2}};
    const struct format_options options = {.settings = &settings, .max_record = 32};
    const struct selection selection = {.fields = (const char *const[]){"n", "@offset", "@key"},
                                        .field_count = 3,
                                        .route = &(struct template){0},
                                        .format_options = &options};
    struct plan *plan = plan_new(&selection, NULL);
    const struct source_config config = {
        .settings = &settings, .format = format_named(name), .format_options = &options, .asking = plan};
    CLEANUP(message_format_done) struct message_format format = {0};
    struct error err;
    uint64_t seed = 1;

    assert_int_equal(message_format_open(&format, &config, &err), 0);
    for (int round = 0; round < 300; round++)
        check_block(&seed, &format, plan, kinds, kind_count);
    plan_release(plan);
}

static void a_json_message_is_one_row(void **state UNUSED)
{
    check_format("jsonl", json_kinds, COUNT_OF(json_kinds));
}

static void a_csv_message_is_one_row(void **state UNUSED)
{
    check_format("csv", csv_kinds, COUNT_OF(csv_kinds));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_json_message_is_one_row),
        cmocka_unit_test(a_csv_message_is_one_row),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
