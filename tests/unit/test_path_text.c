/* Values in paths stay data. */
#include "record/path_text.h"
#include "unit.h"

typedef void path_adder(struct buf *path, struct slice value);

static const char *const pieces[] = {".",
                                     ".",
                                     "..",
                                     "/",
                                     "/",
                                     "_",
                                     "%",
                                     "%2E",
                                     "a",
                                     "\n",
                                     "é",
                                     STATE_FOLDER,
                                     REJECTS_FOLDER,
                                     "__HIVE_DEFAULT_PARTITION__"};

static void check_components(const char *path)
{
    for (const char *p = path;; p++) {
        const struct slice component = {p, strcspn(p, "/")};

        if (slice_starts_with(SLICE(".."), component) || slice_equal(component, SLICE(STATE_FOLDER)) ||
            slice_equal(component, SLICE(REJECTS_FOLDER)))
            fail_msg("%s has the component \"%.*s\"", path, SLICE_ARG(component));
        p += component.len;
        if (!*p)
            return;
    }
}

static void add_decoded(const char *p, struct buf *out)
{
    for (; *p; p += *p == '%' ? 3 : 1) {
        if (*p == '%')
            buf_add_char(out, (char)strtol((char[]){p[1], p[2], '\0'}, NULL, 16));
        else
            buf_add_char(out, *p);
    }
}

static void check_values(path_adder *add, bool makes_folders)
{
    static const char *const prefixes[] = {"", "a/", "k=", ".", "a/.."};
    uint64_t seed = 1;

    for (int round = 0; round < 20000; round++) {
        const char *prefix = PICK(&seed, prefixes);
        AUTO_BUF value = {0};
        AUTO_BUF path = {0};
        AUTO_BUF decoded = {0};

        ADD_RANDOM(&seed, pieces, 5, &value);
        buf_add_text(&path, prefix);
        add(&path, buf_slice(&value));
        check_components(buf_text(&path));

        const char *added = buf_text(&path) + strlen(prefix);
        assert_true(makes_folders || !strchr(added, '/'));
        assert_int_equal(strcmp(added, "__HIVE_DEFAULT_PARTITION__") == 0, value.len == 0);
        add_decoded(added, &decoded);
        if (value.len > 0)
            assert_slice_equal(buf_slice(&decoded), buf_slice(&value));
    }
}

static void a_value_is_one_harmless_component_that_decodes_to_itself(void **state UNUSED)
{
    check_values(path_add_value, false);
}

static void folders_are_harmless_and_decode_to_their_value(void **state UNUSED)
{
    check_values(path_add_folders, true);
}

static void no_source_has_a_component_with_another_meaning(void **state UNUSED)
{
    uint64_t seed = 2;

    for (int round = 0; round < 20000; round++) {
        AUTO_BUF source = {0};
        AUTO_BUF path = {0};

        ADD_RANDOM(&seed, pieces, 5, &source);
        path_add_source(&path, buf_slice(&source));
        check_components(buf_text(&path));
    }
}

static void only_what_must_be_is_encoded(void **state UNUSED)
{
    static const struct {
        path_adder *add;
        const char *value;
        const char *path;
    } cases[] = {
        {path_add_value, "a.b_c d+é~", "a.b_c d+é~"},
        {path_add_value, "\"#%'*/:=?\\{[]^\x7f\t", "%22%23%25%27%2A%2F%3A%3D%3F%5C%7B%5B%5D%5E%7F%09"},
        {path_add_folders, "a/b/.c", "a/b/%2Ec"},
        {path_add_folders, "/a//b/", "%2Fa/%2Fb%2F"},
        {path_add_source, "k=1/.a%.log", "k=1/.a%.log"},
        {path_add_source, "../_rejects/a", "%2E./%5Frejects/a"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF path = {0};

        cases[i].add(&path, slice_of(cases[i].value));
        assert_string_equal(buf_text(&path), cases[i].path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_one_harmless_component_that_decodes_to_itself),
        cmocka_unit_test(folders_are_harmless_and_decode_to_their_value),
        cmocka_unit_test(no_source_has_a_component_with_another_meaning),
        cmocka_unit_test(only_what_must_be_is_encoded),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
