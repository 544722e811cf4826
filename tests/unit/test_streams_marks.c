/* The markers that the encoders of IBM Streams write for the end of a group, and of a file. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "format/format.h"

#define NO_DELAY "\0\0\0\0\0\0\0\0"

static void expect(const char *format, struct settings settings, struct slice expected)
{
    const struct encoder *encoder = format_encoder(format_by_word(slice_of(format)));
    const struct format_options options = {.settings = &settings};
    AUTO_BUF out = {0};

    encoder->add_mark(&options, &out);
    encoder->add_footer(&options, 1, &out);
    assert_int_equal(out.len, expected.len);
    assert_memory_equal(buf_slice(&out).ptr, expected.ptr, expected.len);
}

static void markers_are_written(void **state)
{
    const struct settings settings = {.punctuation = PUNCTUATION_ADD};
    const struct slice lines = SLICE("Punctuation received: WindowMarker\nPunctuation received: FinalMarker\n");

    (void)state;
    expect("streams-csv", settings, lines);
    expect("streams-txt", settings, lines);
    expect("streams-bin", settings, SLICE("\1\2"));
}

static void a_delay_comes_first(void **state)
{
    const struct settings settings = {.punctuation = PUNCTUATION_ADD, .delay = "d", .separator = ";"};

    (void)state;
    expect("streams-csv", settings,
           SLICE("0,Punctuation received: WindowMarker\n0,Punctuation received: FinalMarker\n"));
    expect("streams-bin", settings, SLICE(NO_DELAY "\1" NO_DELAY "\2"));
}

static void none_is_added_unasked(void **state)
{
    (void)state;
    expect("streams-csv", (struct settings){0}, SLICE(""));
    expect("streams-bin", (struct settings){.delay = "d"}, SLICE(""));
    expect("streams-txt", (struct settings){.punctuation = PUNCTUATION_KEEP}, SLICE(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(markers_are_written),
        cmocka_unit_test(a_delay_comes_first),
        cmocka_unit_test(none_is_added_unasked),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
