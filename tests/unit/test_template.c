/* Parsing, spelling and matching templates. */
#include <fnmatch.h>

#include "record/template.h"
#include "unit.h"

#define AUTO_ARENA CLEANUP(arena_done) struct arena

static struct template parsed(const char *text, struct arena *arena)
{
    struct template t = {0};
    struct error err;

    if (template_parse(text, ~0U, arena, &t, &err) < 0)
        fail_msg("%s: %s", text, err.message);
    return t;
}

static void each_placeholder_has_its_kind(void **state UNUSED)
{
    static const char *const texts[] = {
        [PLACE_FIELD] = "{.a.b}",
        [PLACE_FIELD_PATH] = "{.a:path}",
        [PLACE_FIELD_TIME] = "{.a:%H:%M}",
        [PLACE_ID] = "{id:05}",
        [PLACE_GMTIME] = "{gmtime:%F}",
        [PLACE_LOCALTIME] = "{localtime:%F}",
        [PLACE_UUID] = "{uuid}",
        [PLACE_FIELD_FOLDERS] = "{.a:folders}",
        [PLACE_GROUP] = "{group:03}",
        [PLACE_SHARD] = "{shard}",
        [PLACE_SHARDS] = "{shards:05}",
        [PLACE_SOURCE_BASE] = "{source.base}",
        [PLACE_SOURCE_MODIFIED] = "{source.modified}",
        [PLACE_TOPIC] = "{topic}",
        [PLACE_PARTITION] = "{partition:02}",
        [PLACE_SOURCE] = "{source}",
        [PLACE_SOURCE_NAME] = "{source.name}",
        [PLACE_SOURCE_STEM] = "{source.stem}",
        [PLACE_WORKER] = "{worker}",
        [PLACE_LINE] = "{line}",
        [PLACE_OFFSET] = "{offset}",
    };
    AUTO_ARENA arena = {0};
    struct template t;
    struct error err;

    for (unsigned kind = PLACE_FIELD; kind < COUNT_OF(texts); kind++) {
        assert_int_equal(parsed(texts[kind], &arena).uses, USES(kind));
        assert_true(template_parse(texts[kind], ~USES(kind), &arena, &t, &err) < 0);
    }
}

static void mistakes_are_usage_errors(void **state UNUSED)
{
    static const char *const texts[] = {
        "{",       "a{id",    "{}",       "{.}",      "{ID}",  "{id:}",    "{id:-1}",
        "{id:21}", "{id:5x}", "{uuid:4}", "{gmtime}", "{.a:}", "{.a:day}", "{.a:%c%c%c%c%c%c}"};
    AUTO_ARENA arena = {0};

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct error err = {0};
        struct template t;

        if (template_parse(texts[i], ~0U, &arena, &t, &err) == 0 || !err.usage)
            fail_msg("%s was not refused", texts[i]);
    }
}

static void the_root_is_the_folders_before_the_first_placeholder(void **state UNUSED)
{
    static const char *const cases[][3] = {
        {"out/day={.ts:%F}/{id}.csv", "out/", "day={.ts:%F}/{id}.csv"},
        {"/a/b/{id}", "/a/b/", "{id}"},
        {"{.a}/b/c", "", "{.a}/b/c"},
        {"a.csv", "", "a.csv"},
        {"../{{a}}/{{b}}.csv", "../{a}/", "{{b}}.csv"},
    };
    AUTO_ARENA arena = {0};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct template t = parsed(cases[i][0], &arena);
        AUTO_BUF rest = {0};

        assert_slice_equal(template_take_root(&t, &arena), slice_of(cases[i][1]));
        template_spell(&t, &rest);
        assert_string_equal(buf_text(&rest), cases[i][2]);
    }
}

static void a_spelling_parses_to_the_same(void **state UNUSED)
{
    static const char *const pieces[] = {"{", "}",  "{{",   "}}",     ".",    ":",      "/",
                                         "%", "id", "{id}", "{id:3}", "{.a}", "{.a:%F}"};
    uint64_t seed = 1;

    for (int round = 0; round < 10000; round++) {
        AUTO_ARENA arena = {0};
        AUTO_BUF text = {0};
        AUTO_BUF spelt = {0};
        struct template t;
        struct error err;

        ADD_RANDOM(&seed, pieces, 7, &text);
        if (template_parse(buf_text(&text), ~0U, &arena, &t, &err) < 0)
            continue;
        template_spell(&t, &spelt);

        const struct template again = parsed(buf_text(&spelt), &arena);
        assert_int_equal(again.count, t.count);
        for (size_t i = 0; i < MIN(t.count, again.count); i++) {
            assert_int_equal(again.segments[i].kind, t.segments[i].kind);
            assert_slice_equal(again.segments[i].text, t.segments[i].text);
        }
    }
}

static void a_pattern_matches_what_the_template_can_yield(void **state UNUSED)
{
    static const char *const cases[][3] = {
        {"part-{id:05}.log", "part-00012.log", "part-one.log"},
        {"{.a}/[*].csv", "x y/[*].csv", "x/y/[*].csv"},
        {"{.a:path}.csv", "x/y.csv", "x/y.tsv"},
        {"{.ts:%F}.csv", "2027-01-02.csv", "orders.csv"},
        {"{.ts:%F}.csv", "__HIVE_DEFAULT_PARTITION__.csv", "_.csv"},
        {"{uuid}", "01234567-89ab-4def-8123-456789abcdef", "a-b-c"},
    };
    AUTO_ARENA arena = {0};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct template t = parsed(cases[i][0], &arena);
        AUTO_BUF pattern = {0};

        template_pattern(&t, &pattern);
        assert_int_equal(fnmatch(buf_text(&pattern), cases[i][1], FNM_EXTMATCH), 0);
        assert_int_equal(fnmatch(buf_text(&pattern), cases[i][2], FNM_EXTMATCH), FNM_NOMATCH);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_placeholder_has_its_kind),
        cmocka_unit_test(mistakes_are_usage_errors),
        cmocka_unit_test(the_root_is_the_folders_before_the_first_placeholder),
        cmocka_unit_test(a_spelling_parses_to_the_same),
        cmocka_unit_test(a_pattern_matches_what_the_template_can_yield),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
