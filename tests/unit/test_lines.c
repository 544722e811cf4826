/* Plain lines, at every vector width. */
#include "coders.h"
#include "naive_json.h"

static const struct preamble preamble = {.options = &no_options, .line_end = '\n'};
static const char *const pieces[] = {"\n", "\n", "\r\n", "\r", "a", "\"", "\\", "\x01", ",", "é", "😀", "é", "\xc3"};

static size_t cut_at_newlines(const struct preamble *unused, struct slice data, size_t limit, size_t *ret_records)
{
    size_t end = 0;

    (void)unused;
    *ret_records = 0;
    for (size_t i = 0; i < data.len && *ret_records < limit; i++) {
        *ret_records += data.ptr[i] == '\n';
        end = data.ptr[i] == '\n' ? i + 1 : end;
    }
    return end;
}

static void blocks_end_on_lines(void **state UNUSED)
{
    uint64_t seed = 1;

    for (int round = 0; round < 4000; round++) {
        AUTO_BUF data = {0};

        ADD_RANDOM(&seed, pieces, 40, &data);
        check_cut(&seed, round % 2 ? "lines" : "jsonl", &preamble, &data, cut_at_newlines);
    }
}

static void add_message(struct slice line, struct buf *out)
{
    if (!naive_is_utf8(line)) {
        buf_add_text(out, REJECTED);
        return;
    }
    buf_add_text(out, "{\"message\":");
    naive_json_string(line, out);
    buf_add_text(out, "}\n");
}

static void a_line_keeps_its_bytes_and_is_a_message_if_it_is_text(void **state UNUSED)
{
    uint64_t seed = 2;

    for (int round = 0; round < 300; round++) {
        AUTO_BUF data = {0};
        AUTO_BUF lines = {0};
        AUTO_BUF json = {0};

        add_random_pieces(&seed, pieces, COUNT_OF(pieces) - (size_t)(round % 2), 800, &data);
        buf_add_char(&data, '\n');
        for (struct slice rest = buf_slice(&data); rest.len > 0;) {
            struct slice line = slice_between(rest.ptr, rawmemchr(rest.ptr, '\n'));

            rest = slice_from(rest, line.len + 1);
            line.len -= line.len > 0 && line.ptr[line.len - 1] == '\r';
            buf_printf(&lines, "%.*s\n", SLICE_ARG(line));
            add_message(line, &json);
        }
        check_conversion(&seed, &(struct conversion){.from = "lines", .to = "lines", .preamble = &preamble}, &data,
                         &lines);
        check_conversion(&seed, &(struct conversion){.from = "lines", .to = "jsonl", .preamble = &preamble}, &data,
                         &json);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_end_on_lines),
        cmocka_unit_test(a_line_keeps_its_bytes_and_is_a_message_if_it_is_text),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
