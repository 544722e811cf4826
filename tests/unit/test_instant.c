/* Fractions of a second, and times that have no year. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "record/timestamp.h"

static struct instant parse(const char *format, int64_t reference, const char *text)
{
    struct instant instant = {0};
    const char *problem =
        timestamp_parse_instant(&(struct time_rules){format, NULL, reference}, slice_of(text), &instant);

    if (problem)
        fail_msg("%s: %s", text, problem);
    return instant;
}

static int64_t seconds_of(const char *text)
{
    return parse(NULL, 0, text).seconds;
}

static void a_missing_year_is_the_latest_that_is_not_in_the_future(void **state)
{
    static const struct {
        const char *reference, *text, *expected;
    } cases[] = {
        {"2027-01-02T12:00:00Z", "Jan  2 03:04:05", "2027-01-02T03:04:05Z"},
        {"2027-01-01T00:00:05Z", "Dec 31 23:59:59", "2026-12-31T23:59:59Z"},
        {"2026-12-31T23:00:00Z", "Jan  1 08:00:00", "2027-01-01T08:00:00Z"},
        {"2027-06-01T00:00:00Z", "Jun  3 00:00:00", "2027-06-03T00:00:00Z"},
        {"2027-06-01T00:00:00Z", "Jun  3 00:00:01", "2026-06-03T00:00:01Z"},
        {"2027-06-01T00:00:00Z", "Feb 29 01:00:00", "2024-02-29T01:00:00Z"},
        {"2104-02-01T00:00:00Z", "Feb 29 01:00:00", "2096-02-29T01:00:00Z"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const int64_t reference = seconds_of(cases[i].reference);

        assert_int_equal(parse(NULL, reference, cases[i].text).seconds, seconds_of(cases[i].expected));
        assert_int_equal(parse("%b %e %T", reference, cases[i].text).seconds, seconds_of(cases[i].expected));
    }
}

static void a_day_that_no_year_has_is_refused(void **state)
{
    int64_t seconds;

    (void)state;
    assert_non_null(timestamp_parse(&(struct time_rules){0}, SLICE("Feb 30 01:00:00"), &seconds));
}

static void fractions_are_kept(void **state)
{
    static const struct {
        const char *format, *text;
        struct instant expected;
    } cases[] = {
        {NULL, "1970-01-01T00:00:01.5Z", {1, 500000000, false}},
        {NULL, "1970-01-01 00:00:01,000000007", {1, 7, false}},
        {NULL, "1970-01-01T00:00:01.0000000010Z", {1, 1, false}},
        {NULL, "1970-01-01T00:00:01.0000000001Z", {1, 0, true}},
        {NULL, "1970-01-01T00:00:60Z", {59, 0, true}},
        {NULL, "1700000000123", {1700000000, 123000000, false}},
        {NULL, "1700000000123456789", {1700000000, 123456789, false}},
        {NULL, "-1.25", {-2, 750000000, false}},
        {"%s.%f", "-1.25", {-2, 750000000, false}},
        {"%Y %T.%f", "1970 00:00:02.03", {2, 30000000, false}},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct instant instant = parse(cases[i].format, 0, cases[i].text);

        assert_int_equal(instant.seconds, cases[i].expected.seconds);
        assert_int_equal(instant.nanos, cases[i].expected.nanos);
        assert_int_equal(instant.is_inexact, cases[i].expected.is_inexact);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_year_is_the_latest_that_is_not_in_the_future),
        cmocka_unit_test(a_day_that_no_year_has_is_refused),
        cmocka_unit_test(fractions_are_kept),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
