/* The scans of whole buffers, at every vector width, against loops over bytes. */
#include "base/scan.h"
#include "unit.h"

static const struct scanner *const scanners[] = SIMD_TABLE(scanner);

static void check_line_scans(const struct scanner *scan, struct slice s)
{
    AUTO_FREE char *copy = malloc(s.len + BUF_SLACK);
    AUTO_BUF as_lf = {0};
    size_t lines = 0;
    bool crlf = true;

    for (size_t i = 0; i < s.len; i++) {
        if (s.ptr[i] == '\n')
            assert_int_equal(scan->through_nth(s, '\n', ++lines), i + 1);
        if (!slice_starts_with(slice_from(s, i), SLICE("\r\n")))
            buf_add_char(&as_lf, s.ptr[i]);
    }
    assert_int_equal(scan->through_nth(s, '\n', lines + 1), s.len);
    assert_int_equal(scan->count(s, '\n'), lines);
    assert_int_equal(scan->count_lines(s, &crlf), lines);
    assert_int_equal(crlf, as_lf.len < s.len);
    assert_slice_equal(((struct slice){copy, scan->copy_as_lf(copy, s)}), buf_slice(&as_lf));
}

static void line_ends_are_found(void **state UNUSED)
{
    static const char *const pieces[] = {"\n", "\n", "\r", "a", "a", "\x8a", "\x8d", "\x0b"};
    uint64_t seed = 1;

    for (int round = 0; round < 4000; round++) {
        AUTO_BUF text = {0};

        ADD_RANDOM(&seed, pieces, round % 2 ? 10 : 150, &text);
        AUTO_FREE char *copy = hostile_copy(&seed, buf_slice(&text));
        for (unsigned width = 0; width < width_count(); width++)
            check_line_scans(scanners[width], (struct slice){copy, text.len});
    }
}

static void a_crlf_is_found_at_every_place(void **state UNUSED)
{
    for (size_t at = 0; at < 200; at++) {
        char text[201 + BUF_SLACK];

        memset(text, 'x', sizeof(text));
        text[at] = '\r';
        text[at + 1] = '\n';
        for (unsigned width = 0; width < width_count(); width++) {
            check_line_scans(scanners[width], (struct slice){text, 201});
            check_line_scans(scanners[width], (struct slice){text, at + 1});
        }
    }
}

static void every_byte_can_be_counted(void **state UNUSED)
{
    char text[256 + BUF_SLACK];

    for (size_t i = 0; i < sizeof(text); i++)
        text[i] = (char)i;
    for (unsigned width = 0; width < width_count(); width++) {
        for (size_t byte = 0; byte < 256; byte++) {
            assert_int_equal(scanners[width]->count((struct slice){text, 256}, (char)byte), 1);
            assert_int_equal(scanners[width]->through_nth((struct slice){text, 256}, (char)byte, 1), byte + 1);
        }
    }
}

static void check_utf8(struct slice s, bool expected)
{
    for (unsigned width = 0; width < width_count(); width++) {
        if (scanners[width]->is_utf8(s) != expected)
            fail_msg("%s is wrong about the %zu bytes \"%.*s\"", simd_width_name(width), s.len, SLICE_ARG(s));
    }
}

static void utf8_edges_are_judged_across_the_border_of_a_chunk(void **state UNUSED)
{
    static const unsigned char leads[] = {0x7f, 0x80, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1,
                                          0xec, 0xed, 0xee, 0xef, 0xf0, 0xf1, 0xf4, 0xf5, 0xff};
    static const unsigned char seconds[] = {0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xe0};
    static const char *const rests[] = {"xx", "\x80x", "x\x80", "\xbf\xbf", "\x80\xc2", "\xc2\x80"};

    for (size_t n = 0; n < COUNT_OF(leads) * COUNT_OF(seconds) * COUNT_OF(rests); n++) {
        for (size_t at = 59; at <= 64; at++) {
            char text[130 + BUF_SLACK];

            memset(text, 'x', sizeof(text));
            text[at] = (char)leads[n % COUNT_OF(leads)];
            text[at + 1] = (char)seconds[n / COUNT_OF(leads) % COUNT_OF(seconds)];
            memcpy(text + at + 2, rests[n / COUNT_OF(leads) / COUNT_OF(seconds)], 2);
            for (size_t kept = 1; kept <= 5; kept++) {
                const struct slice s = {text, kept == 5 ? 130 : at + kept};

                check_utf8(s, naive_is_utf8(s));
            }
        }
    }
}

static void one_damaged_byte_is_found_in_any_text(void **state UNUSED)
{
    static const char *const pieces[] = {"a", "é", "ß", "€", "\xe0\xa0\x80", "\xed\x9f\xbf", "😀", "\xf4\x8f\xbf\xbf"};
    uint64_t seed = 2;

    for (int round = 0; round < 8000; round++) {
        AUTO_BUF text = {0};

        add_random_pieces(&seed, pieces, 1 + random_below(&seed, COUNT_OF(pieces)), 80, &text);
        AUTO_FREE char *copy = hostile_copy(&seed, buf_slice(&text));
        const struct slice s = {copy, text.len};
        check_utf8(s, true);
        copy[random_below(&seed, s.len)] = (char)random_bits(&seed);
        check_utf8(s, naive_is_utf8(s));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(line_ends_are_found),
        cmocka_unit_test(a_crlf_is_found_at_every_place),
        cmocka_unit_test(every_byte_can_be_counted),
        cmocka_unit_test(utf8_edges_are_judged_across_the_border_of_a_chunk),
        cmocka_unit_test(one_damaged_byte_is_found_in_any_text),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
