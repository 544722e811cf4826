/* Zones and times, against fixed cases and against the C library. The process's own zone is never UTC here. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "record/time_fields.h"
#include "record/timestamp.h"
#include "record/zone_file.h"

/* 2027-01-02T00:00:00Z and 2027-01-02T03:04:05Z. */
#define DATE INT64_C(1798848000)
#define TIME (DATE + 3 * HOUR + 4 * 60 + 5)
#define HOUR INT64_C(3600)
#define DAY INT64_C(86400)
#define YEAR INT64_C(31556952)

static const char *const zone_names[] = {
    "Europe/Berlin",    "Europe/Dublin",       "Europe/London",     "America/New_York",  "America/St_Johns",
    "America/Nuuk",     "America/Santiago",    "America/Sao_Paulo", "Africa/Casablanca", "Africa/Cairo",
    "Africa/Monrovia",  "Asia/Kolkata",        "Asia/Kathmandu",    "Asia/Jerusalem",    "Asia/Gaza",
    "Australia/Sydney", "Australia/Lord_Howe", "Pacific/Apia",      "Pacific/Chatham",   "Pacific/Kiritimati",
    "Antarctica/Troll", "Etc/GMT+5",           "Etc/UTC",
};

static int64_t random_between(uint64_t *seed, int64_t low, int64_t high)
{
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return low + (int64_t)((*seed >> 16) % (uint64_t)(high - low + 1));
}

static void set_process_zone(const char *name)
{
    assert_int_equal(setenv("TZ", name, 1), 0);
    tzset();
}

static int use_odd_process_zone(void **state)
{
    (void)state;
    set_process_zone("ODD-7:13");
    return 0;
}

static struct zone *must_open(const char *name)
{
    struct zone *zone = NULL;
    struct error err;

    if (zone_open(name, &zone, &err) < 0)
        fail_msg("%s", err.message);
    return zone;
}

/* Parses a copy with nothing after it, so that a sanitizer sees any read past the end. */
static const char *parse(const struct zone *zone, const char *format, struct slice text, int64_t *ret)
{
    AUTO_FREE char *copy = malloc(MAX(text.len, 1));

    memcpy(copy, text.ptr, text.len);
    return timestamp_parse(&(struct time_rules){format, zone, TIME}, (struct slice){copy, text.len}, ret);
}

static void expect_time(const struct zone *zone, const char *format, const char *text, int64_t expected)
{
    int64_t seconds = 0;
    const char *reason = parse(zone, format, slice_of(text), &seconds);

    if (reason || seconds != expected)
        fail_msg("\"%s\": %s, %" PRId64 " instead of %" PRId64, text, reason ?: "read", seconds, expected);
}

static void expect_refusal(const struct zone *zone, const char *format, const char *text, const char *cause)
{
    int64_t seconds = 42;
    const char *reason = parse(zone, format, slice_of(text), &seconds);

    if (!reason || !strstr(reason, cause) || !strstr(reason, "; ") || seconds != 42)
        fail_msg("\"%s\": %s", text, reason ?: "accepted");
}

static void expect_text(const struct zone *zone, const char *format, int64_t seconds, const char *expected)
{
    char text[256];

    assert_int_equal(timestamp_format(zone, format, seconds, text, sizeof(text)), strlen(expected));
    assert_string_equal(text, expected);
}

/* Zones. */

static void compare_instant(const struct zone *zone, int64_t seconds)
{
    static const char format[] = "%Y-%m-%d %H:%M:%S %a %j %U %V %z %Z";
    const time_t t = seconds;
    char expected[128];
    struct tm tm;

    assert_non_null(localtime_r(&t, &tm));
    assert_int_equal(zone_offset_at(zone, seconds).seconds, tm.tm_gmtoff);
    assert_true(strftime(expected, sizeof(expected), format, &tm) > 0);
    expect_text(zone, format, seconds, expected);

    const int64_t wall = seconds + tm.tm_gmtoff, back = zone_to_utc(zone, wall);

    assert_true(back <= seconds);
    assert_int_equal(back + zone_offset_at(zone, back).seconds, wall);
}

/* Random instants, and both sides of any change in the months after each. */
static void compare_with_libc(const struct zone *zone, int64_t low, int64_t high)
{
    uint64_t seed = 1;

    for (int i = 0; i < 1000; i++) {
        int64_t before = random_between(&seed, low, high), after = before + 150 * DAY;
        const int32_t offset = zone_offset_at(zone, before).seconds;

        compare_instant(zone, before);
        while (after - before > 1) {
            const int64_t middle = before + (after - before) / 2;

            *(zone_offset_at(zone, middle).seconds == offset ? &before : &after) = middle;
        }
        compare_instant(zone, before);
        compare_instant(zone, after);
    }
}

static void named_zones_agree_with_libc(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(zone_names); i++) {
        struct zone *zone = must_open(zone_names[i]);

        set_process_zone(zone_names[i]);
        compare_with_libc(zone, -130 * YEAR, 130 * YEAR);
        compare_with_libc(zone, TIMESTAMP_MIN, TIMESTAMP_MAX);
        (void)zone_to_utc(zone, INT64_MIN);
        (void)zone_to_utc(zone, INT64_MAX);
        assert_non_null(zone_offset_at(zone, INT64_MIN).abbreviation);
        assert_non_null(zone_offset_at(zone, INT64_MAX).abbreviation);
        zone_free(zone);
    }
}

/* A slim file: one transition, in 1970, and then the rule. */
static struct slice slim_file(const char *rule, char out[static 256])
{
    static const char header[] = "TZif2\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";
    static const char old_block[] = "\0\0\0\0\0\0\0\1\0\0\0\1\0\0\0\0\0\0\0";
    static const char block[] = "\0\0\0\1\0\0\0\1\0\0\0\4\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0LMT\0";
    char *end = mempcpy(out, header, sizeof(header) - 1);

    end = mempcpy(end, old_block, sizeof(old_block) - 1);
    end = mempcpy(end, header, sizeof(header) - 1);
    end = mempcpy(end, block, sizeof(block) - 1);
    return slice_between(out, end + sprintf(end, "\n%s\n", rule));
}

static void footer_rules_agree_with_libc(void **state)
{
    static const char *const rules[] = {
        "CET-1CEST,M3.5.0,M10.5.0/3",      "IST-1GMT0,M10.5.0,M3.5.0/1", "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0",
        "<-02>2<-01>,M3.5.0/-1,M10.5.0/0", "AAA3BBB,J59/167,J300/-167",  "AAA3BBB,J60,J300",
        "AAA-0:20:30BBB,59/1:02:03,300",   "AAA5BBB,M2.5.1,M11.4.6",     "JST-9",
    };
    struct zone *zone;
    char file[256];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        assert_int_equal(zone_file_decode(slim_file(rules[i], file), &zone), 0);
        set_process_zone(rules[i]);
        compare_with_libc(zone, YEAR, 500 * YEAR);
        assert_string_equal(zone_offset_at(zone, -1).abbreviation, "LMT");
        zone_free(zone);
    }

    assert_int_equal(zone_file_decode(slim_file("EST5EDT,0/0,J365/25", file), &zone), 0);
    for (int64_t t = DATE - 3 * DAY; t < DATE + 800 * DAY; t += HOUR) {
        assert_string_equal(zone_offset_at(zone, t).abbreviation, "EDT");
        assert_int_equal(zone_to_utc(zone, t), t + 4 * HOUR);
    }
    zone_free(zone);
}

static int decode_and_use(struct slice file)
{
    AUTO_FREE char *copy = malloc(MAX(file.len, 1));
    struct zone *zone;
    char text[256];

    memcpy(copy, file.ptr, file.len);

    const int r = zone_file_decode((struct slice){copy, file.len}, &zone);

    if (r == 0) {
        assert_true(timestamp_format(zone, "%c %Z", zone_to_utc(zone, TIME), text, sizeof(text)) > 0);
        assert_true(zone_step(zone) >= 1);
        zone_free(zone);
    }
    return r;
}

static void damaged_zone_files_are_refused(void **state)
{
    static const char *const rules[] = {
        "CET",           "5",         "<CET-1",      "CET-25",  "CET-1CEST", "CET-1CEST,M3.5.0", "A1B,M13.1.0,J1",
        "A1B,M1.6.0,J1", "A1B,J0,J1", "A1B,1/168,2", "A1B,1,2x"};
    char bytes[256];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        assert_int_equal(decode_and_use(slim_file(rules[i], bytes)), -EBADMSG);
    assert_int_equal(decode_and_use(slim_file("", bytes)), 0);

    const struct slice file = slim_file("CET-1CEST,M3.5.0,M10.5.0/3", bytes);

    for (size_t i = 0; i < file.len; i++) {
        const char original = bytes[i];

        assert_int_equal(decode_and_use((struct slice){bytes, i}), -EBADMSG);
        for (int value = 0; value <= UCHAR_MAX; value++) {
            bytes[i] = (char)value;
            (void)decode_and_use(file);
        }
        bytes[i] = original;
    }
}

static void expect_bad_zone(const char *name, const char *phrase)
{
    struct zone *zone;
    struct error err;

    assert_int_equal(zone_open(name, &zone, &err), -EINVAL);
    if (!err.usage || !strstr(err.message, name) || !strstr(err.message, phrase))
        fail_msg("%s", err.message);
}

static void zone_names_are_checked(void **state)
{
    char folder[] = "/tmp/tailrace-zones-XXXXXX";
    char path[sizeof(folder) + 16];

    (void)state;
    assert_non_null(mkdtemp(folder));
    (void)snprintf(path, sizeof(path), "%s/Empty", folder);
    assert_int_equal(fclose(fopen(path, "w")), 0);
    assert_int_equal(setenv("TZDIR", folder, 1), 0);
    expect_bad_zone("Empty", "damaged");
    expect_bad_zone("Mars/Olympus", "like Europe/Berlin");
    expect_bad_zone("Empty/x", "like Europe/Berlin");
    expect_bad_zone("", "not the name");
    expect_bad_zone(path, "not the name");
    expect_bad_zone("../Empty", "not the name");
    expect_bad_zone("Europe/../../Empty", "not the name");
    expect_bad_zone("+24:00", "offset");
    expect_bad_zone("+5:30", "offset");
    expect_bad_zone("+05:", "offset");

    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(folder), 0);
    expect_bad_zone("Europe/Berlin", "install tzdata");
    assert_null(must_open("uTc"));
    assert_null(must_open("z"));

    struct zone *east = must_open("+05:30"), *west = must_open("-0800");

    expect_text(east, "%R %z %Z", TIME, "08:34 +0530 +0530");
    assert_int_equal(zone_to_utc(west, TIME), TIME + 8 * HOUR);
    zone_free(east);
    zone_free(west);
    assert_int_equal(unsetenv("TZDIR"), 0);
    expect_bad_zone("Europe", "like Europe/Berlin");
}

static void repeated_and_skipped_hours(void **state)
{
    struct zone *berlin = must_open("Europe/Berlin"), *apia = must_open("Pacific/Apia");
    const int64_t spring = 1806195600, autumn = 1824944400; /* The changes of 2027. */

    (void)state;
    expect_time(berlin, NULL, "2027-03-28 02:30", spring + HOUR / 2);
    expect_time(berlin, NULL, "2027-03-28 03:00", spring);
    expect_time(berlin, NULL, "2027-10-31 02:00", autumn - HOUR);
    expect_time(berlin, NULL, "2027-10-31 03:00", autumn + HOUR);
    expect_time(berlin, NULL, "2027-10-31 02:00 CEST", autumn - HOUR);
    expect_time(berlin, NULL, "2027-10-31 02:00 CET", autumn);
    expect_refusal(berlin, NULL, "2027-01-02 03:04 CEST", "--time-zone");
    expect_time(apia, NULL, "2011-12-30 12:00", 1325282400);
    zone_free(berlin);
    zone_free(apia);
}

/* Reading. */

static const char *const spellings[] = {
    "2027-01-02T03:04:05Z",
    "2027-01-02t03:04:05z",
    "2027-01-02 03:04:05",
    "2027-01-02T03:04:05.999999999999Z",
    "2027-01-02 03:04:05,123",
    " \t2027-01-02T03:04:05Z ",
    "2027-01-02T08:34:05+05:30",
    "2027-01-01T19:04:05.1-0800",
    "2027-01-02 04:04:05 +01",
    "2027-01-02 03:04:05 UTC",
    "2027-01-02 03:04:05GMT",
    "2027-01-02 03:04:05.1 +0000 UTC",
    "2027-01-02 04:04:05 +0100 CET m=+0.000012",
    "2027-01-02 00:04:05 -0300 -03",
    "2027-01-02T04:04:05+01:00[Europe/Berlin]",
    "2027-01-02T03:04:05Z[UTC]",
    "2027/01/02 03:04:05",
    "2027.1.2 3:04:05",
    "20270102T030405Z",
    "20270102T040405.5+0100",
    "20270102 03:04:05",
    "20270102030405",
    "20270102030405.123Z",
    "02/Jan/2027:03:04:05 +0000",
    "Sat, 02 Jan 2027 03:04:05 GMT",
    "2 jan 2027 04:04:05 +0100 (CET)",
    "Fri, 1 Jan 2027 22:04:05 EST",
    "Saturday, 02-Jan-27 03:04:05 GMT",
    "02-January-2027 03:04:05.123",
    "Sat Jan  2 03:04:05 2027",
    "Sat Jan 2 03:04:05 UTC 2027",
    "Sat Jan 2 04:04:05 2027 +0100",
    "1798859045",
    "+1798859045.999",
    "1798859045999",
    "1798859045999999",
    "1798859045999999999",
    "1.798859045e9",
    "1.798859045999E+12",
    "17988590459e-1",
    "0.001798859045e12",
    "0001798859045",
};

static void common_spellings_are_read(void **state)
{
    struct zone *zone = must_open("+01");

    (void)state;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        expect_time(NULL, NULL, spellings[i], TIME);
    expect_time(NULL, NULL, "2027-01-02T03:04Z", TIME - 5);
    expect_time(NULL, NULL, "2027-01-01T23:59:60Z", DATE - 1);
    expect_time(NULL, NULL, "2027-01-01 23:59:60", DATE - 1);
    expect_time(NULL, NULL, "0000-01-01T00:00:00Z", TIMESTAMP_MIN);
    expect_time(NULL, NULL, "9999-12-31T23:59:59Z", TIMESTAMP_MAX);
    expect_time(zone, NULL, "2027-01-02", DATE - HOUR);
    expect_time(zone, NULL, "20270102", DATE - HOUR);
    expect_time(zone, NULL, "2027-01-02T04:04:05.5", TIME);
    expect_time(zone, NULL, "2027-01-02 03:04:05 utc", TIME);
    expect_time(zone, NULL, "1798859045", TIME);
    zone_free(zone);
}

static void epoch_numbers_round_down(void **state)
{
    static const struct {
        const char *text;
        int64_t seconds;
    } cases[] = {
        {"0", 0},
        {"-0.0", 0},
        {"0e999999999", 0},
        {"-1e-999999999", -1},
        {"-1.000", -1},
        {"-1.001", -2},
        {".5", 0},
        {"2027.01", 2027},
        {"99999999999", 99999999999},
        {"1e11", 100000000},
        {"99999999999999", 99999999999},
        {"1e14", 100000000},
        {"99999999999999999", 99999999999},
        {"1e17", 100000000},
        {"-100000000001", -100000001},
        {"20271301", 20271301},
        {"18991231", 18991231},
        {"20270102.5", 20270102},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_time(NULL, NULL, cases[i].text, cases[i].seconds);
}

static void doubtful_times_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {" ", "empty"},
        {"01/02/2027", "order"},
        {"13.02.2027 03:04", "order"},
        {"27-01-02", "order"},
        {"02-Jan-27", "--time-format"},
        {"2027-01-02 03:04:05 CST", "--time-format"},
        {"2027-01-02 03:04:05 PM", "--time-format"},
        {"2027-01-02 03:04:05 PM UTC", "--time-format"},
        {"2027-01-02 03:04:05 GMT+01", "--time-format"},
        {"2027-02-29T00:00:00Z", "no such date"},
        {"2100-02-29", "no such date"},
        {"20270230", "no such date"},
        {"2027-00-01T00:00:00Z", "no such date"},
        {"2027-01-02T24:00:00Z", "no such time"},
        {"2027-01-02T03:04:61Z", "no such time"},
        {"2027-01-02T03:04:05.Z", "spelling"},
        {"2027-01-02T03:04:05+24:00", "spelling"},
        {"2027-01-02T03:04:05+01:0", "spelling"},
        {"2027-01/02", "spelling"},
        {"2027-01", "spelling"},
        {"10000-01-01", "spelling"},
        {"-", "spelling"},
        {"1e", "spelling"},
        {"NaN", "spelling"},
        {"1e999999999", "outside"},
        {"-99999999999", "outside"},
        {"9999-12-31T23:59:59-01:00", "outside"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refusal(NULL, NULL, cases[i][0], cases[i][1]);
}

/* A leading space keeps a text off the fast path. */
static void expect_both_paths_agree(const char *spaced, size_t len)
{
    int64_t fast = 0, general = 0;
    const struct slice text = {spaced + 1, len};

    assert_ptr_equal(parse(NULL, NULL, text, &fast), parse(NULL, NULL, (struct slice){spaced, len + 1}, &general));
    assert_int_equal(fast, general);
    (void)parse(NULL, "%F%n%T.%f%z", text, &fast);
}

static void damaged_texts_read_alike_on_both_paths(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        char text[64];
        const size_t len = (size_t)snprintf(text, sizeof(text), " %s", spellings[i]) - 1;

        for (size_t at = 1; at <= len; at++) {
            expect_both_paths_agree(text, at);
            for (int value = 0; value <= UCHAR_MAX; value++) {
                text[at] = (char)value;
                expect_both_paths_agree(text, len);
            }
            text[at] = spellings[i][at - 1];
        }
    }
}

static void every_day_agrees_with_libc(void **state)
{
    (void)state;
    for (time_t t = TIMESTAMP_MIN; t <= TIMESTAMP_MAX; t += DAY - 1) {
        const struct civil_date date = civil_from_days(floor_divide(t, DAY));
        struct tm tm;

        assert_non_null(gmtime_r(&t, &tm));
        assert_true(date.year == tm.tm_year + 1900 && date.month == tm.tm_mon + 1 && date.day == tm.tm_mday);
        assert_int_equal(civil_to_days(date), floor_divide(t, DAY));
    }
}

static void formats_are_followed(void **state)
{
    struct zone *berlin = must_open("Europe/Berlin");
    char huge[300] = {0};

    (void)state;
    expect_time(NULL, "%d/%m/%Y", " 02/01/2027 ", DATE);
    expect_time(NULL, "%Y-%m", "2027-01", DATE - DAY);
    expect_time(NULL, "%m/%d/%y %I:%M:%S.%f %p", "01/02/27 03:04:05.123 PM", TIME + 12 * HOUR);
    expect_time(NULL, "%j %T,%f %Y", "033 03:04:05,1 2027", TIME + 31 * DAY);
    expect_time(NULL, "%Y%m%d%H%M%S%f", "20270102030405123", TIME);
    expect_time(NULL, "%%s|%F", "%s|2027-01-02", DATE);
    expect_time(berlin, "%b %e %Y %T", "Jan  2 2027 04:04:05", TIME);
    expect_time(berlin, "%FT%T%z", "2027-01-02T03:04:05Z", TIME);
    expect_time(berlin, "%F%:z:%T", "2027-01-02+05:30:08:34:05", TIME);
    expect_time(berlin, "%F %T %Z", "2027-01-02 04:04:05 CET", TIME);
    expect_time(berlin, "%F %T %z (%Z)", "2027-01-02 12:04:05 +0900 (JST)", TIME);
    expect_time(berlin, "%s", "1798859045", TIME);
    expect_time(berlin, "%s", "20270102", 20270102);
    expect_time(berlin, "@%s.%f", "@-0.5", -1);

    expect_refusal(NULL, "%e %T", "2 03:04:05", "no year");
    expect_refusal(NULL, "%%Y", "%Y", "no year");
    expect_refusal(NULL, "%Y-W%V", "2027-W05", "week");
    expect_refusal(NULL, "%F", "2027-01-02 03:04", "does not match");
    expect_refusal(NULL, "%F%", "2027-01-02", "does not match");
    expect_refusal(NULL, "%F.%f", "2027-01-02.", "does not match");
    expect_refusal(NULL, "%F", "2027-02-30", "no such date");
    expect_refusal(NULL, "%Y %j", "2027 366", "no such date");
    expect_refusal(NULL, "%F %Z", "2027-01-02 CET", "--time-zone");
    expect_refusal(NULL, "%s", "99999999999999999999999", "outside");
    memset(huge, '1', sizeof(huge) - 1);
    expect_refusal(NULL, "%s", huge, "longer");
    expect_refusal(NULL, huge, "1", "longer");
    assert_non_null(parse(NULL, "%F", SLICE("2027-01-02\0x"), &(int64_t){0}));
    zone_free(berlin);
}

/* Writing. */

static void times_are_written(void **state)
{
    struct zone *berlin = must_open("Europe/Berlin");
    char text[11];

    (void)state;
    expect_text(NULL, "%FT%T %z %Z %s", TIME, "2027-01-02T03:04:05 +0000 UTC 1798859045");
    expect_text(berlin, "%-d %^b %H %z %Z %s %%s %012s %", TIME, "2 JAN 04 +0100 CET 1798859045 %s 001798859045 %");
    expect_text(NULL, "%F %T %s", -1, "1969-12-31 23:59:59 -1");
    expect_text(NULL, "", TIME, "");
    for (size_t room = 0; room <= sizeof(text); room++) {
        const size_t expected = room == sizeof(text) ? 10 : 0;

        assert_int_equal(timestamp_format(NULL, "%F", TIME, text, room), expected);
        assert_int_equal(timestamp_format(NULL, "%s", TIME, text, room), expected);
        assert_int_equal(timestamp_format(NULL, "%Y-month", TIME, text, room), expected);
    }
    assert_int_equal(timestamp_format(berlin, "%d", INT64_MAX, text, sizeof(text)), 0);
    zone_free(berlin);
}

static void text_is_constant_within_a_step(void **state)
{
    static const struct {
        const char *zone, *format;
        int64_t step;
    } cases[] = {
        {"UTC", "%Y/%m/%d %%S", DAY},
        {"UTC", "%F/%-H", HOUR},
        {"UTC", "%R", 60},
        {"UTC", "%s", 1},
        {"UTC", "%F%Q", 1},
        {"+01", "%F", HOUR},
        {"+05:30", "%F", 60},
        {"Etc/GMT+5", "%F", HOUR},
        {"Europe/Berlin", "%F", 1},
        {"Europe/Berlin", "100%%", DAY},
    };
    uint64_t seed = 2;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct zone *zone = must_open(cases[i].zone);

        assert_int_equal(timestamp_format_step(zone, cases[i].format), cases[i].step);
        for (char format[] = "%A"; format[1] <= 'z'; format[1]++) {
            const int64_t step = timestamp_format_step(zone, format);
            const int64_t start = floor_divide(random_between(&seed, -100 * YEAR, 100 * YEAR), step) * step;
            char text[64];

            assert_true(timestamp_format(zone, format, start, text, sizeof(text)) > 0);
            expect_text(zone, format, start + step - 1, text);
        }
        zone_free(zone);
    }
}

#define TEST(function) cmocka_unit_test_setup(function, use_odd_process_zone)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(named_zones_agree_with_libc),
        TEST(footer_rules_agree_with_libc),
        TEST(damaged_zone_files_are_refused),
        TEST(zone_names_are_checked),
        TEST(repeated_and_skipped_hours),
        TEST(common_spellings_are_read),
        TEST(epoch_numbers_round_down),
        TEST(doubtful_times_are_refused),
        TEST(damaged_texts_read_alike_on_both_paths),
        TEST(every_day_agrees_with_libc),
        TEST(formats_are_followed),
        TEST(times_are_written),
        TEST(text_is_constant_within_a_step),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
