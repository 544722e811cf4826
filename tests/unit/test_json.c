/* JSON strings and members, at every vector width. */
#include "base/json.h"
#include "naive_json.h"

static const struct json_text *const texts[] = SIMD_TABLE(json_text);

/* NULL expects a refusal. */
static void check_unescape(uint64_t *seed, struct slice escaped, const struct slice *expected)
{
    AUTO_FREE char *copy = hostile_copy(seed, escaped);
    AUTO_FREE char *plain = hostile_copy(seed, escaped);

    for (unsigned width = 0; width < width_count(); width++) {
        const char *end = texts[width]->unescape(plain, (struct slice){copy, escaped.len});

        assert_int_equal(end != NULL, expected != NULL);
        if (end && expected)
            assert_slice_equal(slice_between(plain, end), *expected);
    }
}

static void strings_are_escaped_and_restored(void **state UNUSED)
{
    static const char *const pieces[] = {"\"", "\\",   "\n", "\r\t",  "\b\f", "\x01", "\x1f",
                                         " ",  "\x7f", "/",  "u0041", "é",    "😀"};
    uint64_t seed = 1;

    for (int round = 0; round < 4000; round++) {
        AUTO_BUF text = {0};
        AUTO_BUF expected = {0};

        ADD_RANDOM(&seed, pieces, 20, &text);
        buf_add_char(&text, (char)random_below(&seed, 0x30));
        text.len -= random_below(&seed, 2);
        AUTO_FREE char *copy = hostile_copy(&seed, buf_slice(&text));
        const struct slice plain = {copy, text.len};
        naive_json_string(plain, &expected);
        for (unsigned width = 0; width < width_count(); width++) {
            AUTO_BUF written = {0};

            texts[width]->add_string(&written, plain);
            assert_slice_equal(buf_slice(&written), buf_slice(&expected));
        }
        check_unescape(&seed, (struct slice){expected.ptr + 1, expected.len - 2}, &plain);
    }
}

static void unicode_escapes_are_decoded_at_every_place(void **state UNUSED)
{
    static const char *const cases[][2] = {
        {"\\u007f\\u0080", "\x7f\xc2\x80"},
        {"\\u07FF\\u0800", "\xdf\xbf\xe0\xa0\x80"},
        {"\\ud7ff\\ue000\\uffff", "\xed\x9f\xbf\xee\x80\x80\xef\xbf\xbf"},
        {"\\ud800\\udc00", "\xf0\x90\x80\x80"},
        {"\\uDBFF\\uDFFF\\/", "\xf4\x8f\xbf\xbf/"},
        {"\\\\ud800", "\\ud800"},
        {"\\ud800", NULL},
        {"\\udc00\\ud800", NULL},
        {"\\ud800\\ud800", NULL},
        {"\\ud800\\u0041", NULL},
        {"\\ud800\\\\dc00", NULL},
    };
    uint64_t seed = 2;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (int before = 0; before < 130; before++) {
            AUTO_BUF escaped = {0};
            AUTO_BUF plain = {0};

            buf_printf(&escaped, "%*s%s", before, "", cases[i][0]);
            buf_printf(&plain, "%*s%s", before, "", cases[i][1] ? cases[i][1] : "");

            const struct slice expected = buf_slice(&plain);
            check_unescape(&seed, buf_slice(&escaped), cases[i][1] ? &expected : NULL);
        }
    }
}

static void check_members(const struct json_text *json, const char *object)
{
    const char *cursor = object;
    struct json_member member;

    for (const char *p = naive_space(object + 1); *p == '"';) {
        const char *name_end = naive_string(p);
        const char *value = naive_space(naive_space(name_end) + 1);
        const char *end = naive_value(value);

        assert_true(json->next_member(&cursor, &member));
        assert_slice_equal(member.name, slice_between(p + 1, name_end - 1));
        assert_slice_equal(member.value, slice_between(value, end));
        assert_slice_equal(member.whole, slice_between(p, end));
        p = naive_space(end);
        p = *p == ',' ? naive_space(p + 1) : p;
    }
    assert_false(json->next_member(&cursor, &member));
}

static void members_are_walked_in_order(void **state UNUSED)
{
    uint64_t seed = 3;

    for (int round = 0; round < 10000; round++) {
        AUTO_BUF text = {0};

        add_random_json(&seed, 4, &text);
        buf_add(&text, SLICE("\n\0"));
        AUTO_FREE char *copy = hostile_copy(&seed, buf_slice(&text));
        for (unsigned width = 0; width < width_count(); width++) {
            if (*copy == '{')
                check_members(texts[width], copy);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_are_escaped_and_restored),
        cmocka_unit_test(unicode_escapes_are_decoded_at_every_place),
        cmocka_unit_test(members_are_walked_in_order),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
