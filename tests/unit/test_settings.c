/* The option table, and the values that options take. */
#include "config/settings.h"
#include "unit.h"

#define AUTO_SETTINGS CLEANUP(settings_done) struct settings

static int set(struct settings *s, const char *name, const char *value)
{
    const struct option_row *option = NULL;
    struct error err = {0};

    assert_int_equal(option_find(name, "--", &option, &err), 0);

    const int r = settings_set(s, option, value, &err);
    assert_true(r == 0 || (err.usage && strstr(err.message, name)));
    return r;
}

struct quantity {
    const char *text;
    uint64_t value;
};

static void sizes_are_powers_of_two(void **state UNUSED)
{
    static const struct quantity cases[] = {{"0", 0},
                                            {"7", 7},
                                            {"7B", 7},
                                            {"2k", 2048},
                                            {"64M", 1 << 26},
                                            {"64MB", 1 << 26},
                                            {"64 MiB", 1 << 26},
                                            {"1.5G", 3 << 29},
                                            {"2T", (uint64_t)1 << 41}};
    AUTO_SETTINGS s;

    settings_init(&s);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(set(&s, "roll-size", cases[i].text), 0);
        assert_int_equal(s.roll_size, cases[i].value);
    }
}

static void durations_are_milliseconds_and_never_round_to_never(void **state UNUSED)
{
    static const struct quantity cases[] = {{"0", 0},       {"500ms", 500},  {"0.25s", 250},     {"0.1ms", 1},
                                            {"5m", 300000}, {"2h", 7200000}, {"30d", 2592000000}};
    AUTO_SETTINGS s;

    settings_init(&s);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(set(&s, "roll-time", cases[i].text), 0);
        assert_int_equal(s.roll_time, cases[i].value);
    }
}

static void a_bad_value_is_refused_and_changes_nothing(void **state UNUSED)
{
    static const char *const cases[][2] = {
        {"roll-size", ""},    {"roll-size", "M"},     {"roll-size", "-1"},        {"roll-size", "1X"},
        {"roll-size", "1e3"}, {"roll-size", "1,5M"},  {"roll-size", "16777216T"}, {"roll-size", "18446744073709551617"},
        {"roll-time", "5"},   {"roll-time", "1h30m"}, {"roll-count", "1.5"},      {"roll-count", "1K"},
        {"threads", "0"},     {"threads", "100000"},  {"on-error", "rej"},        {"output", ""},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_SETTINGS s;

        settings_init(&s);
        if (set(&s, cases[i][0], cases[i][1]) == 0)
            fail_msg("--%s took \"%s\"", cases[i][0], cases[i][1]);
        assert_false(memchr(s.given, true, sizeof(s.given)));
    }
}

static void names_are_split_at_commas_and_lists_grow(void **state UNUSED)
{
    AUTO_SETTINGS s;

    settings_init(&s);
    assert_int_equal(set(&s, "fields", "a, b c ,d\\,e"), 0);
    for (int i = 0; i < 100; i++)
        assert_int_equal(set(&s, "input", "x,y"), 0);
    assert_int_equal(s.fields.count, 3);
    assert_string_equal(s.fields.items[1], "b c");
    assert_string_equal(s.fields.items[2], "d,e");
    assert_int_equal(s.inputs.count, 100);
    assert_string_equal(s.inputs.items[99], "x,y");
}

static void a_preset_is_in_force_but_not_given(void **state UNUSED)
{
    AUTO_SETTINGS s;

    settings_init(&s);
    assert_int_equal(s.commit_interval, 1000);
    assert_false(SETTING_GIVEN(&s, commit_interval));
    assert_int_equal(set(&s, "commit-interval", "1s"), 0);
    assert_true(SETTING_GIVEN(&s, commit_interval));
}

static void every_row_is_whole_and_its_own(void **state UNUSED)
{
    const struct option_row *option;
    AUTO_SETTINGS s;

    settings_init(&s);
    for (size_t i = 0; (option = option_at(i)); i++) {
        assert_non_null(option->help);
        assert_int_equal(option->argument == NULL, option->type == OPTION_SWITCH);
        assert_true(!option->preset || set(&s, option->name, option->preset) == 0);
        for (size_t j = 0; j < i; j++) {
            assert_string_not_equal(option_at(j)->name, option->name);
            assert_int_not_equal(option_at(j)->offset, option->offset);
            assert_true(!option->letter || option_at(j)->letter != option->letter);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_powers_of_two),
        cmocka_unit_test(durations_are_milliseconds_and_never_round_to_never),
        cmocka_unit_test(a_bad_value_is_refused_and_changes_nothing),
        cmocka_unit_test(names_are_split_at_commas_and_lists_grow),
        cmocka_unit_test(a_preset_is_in_force_but_not_given),
        cmocka_unit_test(every_row_is_whole_and_its_own),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
