/* JSON Lines, at every vector width, against a parser that takes one byte at a time. */
#include "coders.h"
#include "naive_json.h"

static const struct preamble preamble = {.options = &no_options, .line_end = '\n'};

/* Each begins like another, and two are too long to predict in one comparison. */
static const char *const names[] = {
    "a",
    "ab",
    "a b",
    "é",
    "a_name_that_with_its_quotes_and_its_colon_just_fills_a_chunk_",
    "a_name_that_with_its_quotes_and_its_colon_just_fills_a_chunk_1",
    "a_name_that_with_its_quotes_and_its_colon_just_fills_a_chunk_and_more",
};

/* Appends a record that mostly has the shape of the last, and what choosing all of the names makes of it. */
static void add_record(uint64_t *seed, struct buf *out, struct buf *chosen)
{
    const size_t first = random_below(seed, 4) ? 0 : random_below(seed, COUNT_OF(names));
    struct buf values[COUNT_OF(names)] = {0};
    const char *comma = "";

    buf_add_char(out, '{');
    for (size_t n = 0; n < COUNT_OF(names); n++) {
        const size_t i = (first + n) % COUNT_OF(names);

        if (random_below(seed, 5) == 0)
            continue;
        add_random_json(seed, 2, &values[i]);
        buf_add_text(out, comma);
        add_random_json_space(seed, out);
        buf_printf(out, "\"%s\"", i == 1 && random_below(seed, 8) == 0 ? "\\u0061b" : names[i]);
        add_random_json_space(seed, out);
        buf_add_char(out, ':');
        add_random_json_space(seed, out);
        buf_add(out, buf_slice(&values[i]));
        add_random_json_space(seed, out);
        comma = ",";
    }
    buf_add_char(out, '}');

    comma = "";
    buf_add_char(chosen, '{');
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (values[i].len > 0) {
            buf_printf(chosen, "%s\"%s\":%s", comma, names[i], buf_text(&values[i]));
            comma = ",";
        }
        buf_done(&values[i]);
    }
    buf_add_text(chosen, "}\n");
}

static void fields_are_found_whatever_was_predicted(void **state UNUSED)
{
    const struct conversion choose = {"jsonl", "jsonl", &preamble, names, COUNT_OF(names)};
    uint64_t seed = 1;

    for (int round = 0; round < 30; round++) {
        AUTO_BUF data = {0};
        AUTO_BUF expected = {0};

        for (int i = 0; i < 150; i++) {
            add_record(&seed, &data, &expected);
            buf_add_text(&data, i % 7 ? "\n" : " \r\n\n");
        }
        check_conversion(&seed, &choose, &data, &expected);
    }
}

static void damage(uint64_t *seed, struct buf *line)
{
    static const char bytes[] = "\"\\{}[],: 0-+.eEuntf/\t\x1f\x7f\x80\xff";
    const size_t at = random_below(seed, line->len);
    const size_t how = random_below(seed, 4);

    if (how == 0)
        line->len = at + 1;
    else if (how == 1 && line->len > 1)
        memmove(line->ptr + at, line->ptr + at + 1, --line->len - at);
    else
        line->ptr[at] = PICK(seed, bytes);
}

/* Appends a line that may be damaged, and returns whether it is still JSON. It begins with no space. */
static bool add_doubtful_line(uint64_t *seed, struct buf *out)
{
    AUTO_BUF line = {0};
    AUTO_BUF unused = {0};

    if (random_below(seed, 2))
        add_record(seed, &line, &unused);
    else
        add_random_json(seed, 3, &line);
    if (random_below(seed, 4))
        damage(seed, &line);
    if (line.ptr[0] == ' ' || line.ptr[0] == '\t')
        line.ptr[0] = '?';
    buf_add_text(&line, " \n");
    buf_add(out, buf_slice(&line));

    const char *end = naive_value(buf_text(&line));
    return end && *naive_space(end) == '\n' && naive_is_utf8(buf_slice(&line));
}

static void a_line_is_copied_if_and_only_if_it_is_json(void **state UNUSED)
{
    static const char *const absent[] = {"absent"};
    uint64_t seed = 2;

    for (int round = 0; round < 100; round++) {
        AUTO_BUF data = {0};
        AUTO_BUF copied = {0};
        AUTO_BUF emptied = {0};

        for (int i = 0; i < 100; i++) {
            const size_t start = data.len;
            const bool valid = add_doubtful_line(&seed, &data);
            const struct slice line = slice_from(buf_slice(&data), start);

            /* A name with half of a surrogate pair is JSON, and yet cannot be looked up. */
            if (valid && (memmem(line.ptr, line.len, "\\uD", 3) || memmem(line.ptr, line.len, "\\ud", 3))) {
                data.len = start;
                continue;
            }
            buf_add(&copied, valid ? line : SLICE(REJECTED));
            buf_add_text(&emptied, valid ? "{}\n" : REJECTED);
        }
        check_conversion(&seed, &(struct conversion){.from = "jsonl", .to = "jsonl", .preamble = &preamble}, &data,
                         &copied);
        check_conversion(&seed, &(struct conversion){"jsonl", "jsonl", &preamble, absent, 1}, &data, &emptied);
    }
}

static void all_widths_write_damaged_records_alike(void **state UNUSED)
{
    static const char *const targets[] = {"csv", "tsv", "lines"};
    uint64_t seed = 3;

    for (size_t round = 0; round < 60; round++) {
        const struct conversion c = {"jsonl", targets[round % 3], &preamble, names, round % 2 ? 1 : COUNT_OF(names)};
        AUTO_BUF data = {0};

        for (int i = 0; i < 100; i++)
            (void)add_doubtful_line(&seed, &data);
        check_conversion(&seed, &c, &data, NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_found_whatever_was_predicted),
        cmocka_unit_test(a_line_is_copied_if_and_only_if_it_is_json),
        cmocka_unit_test(all_widths_write_damaged_records_alike),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
