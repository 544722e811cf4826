#include "record/time_pattern.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <time.h>

#include "record/time_fields.h"

/* strptime wants terminated strings, which are made on the stack. */
enum {
    PATTERN_MAX = 256,
    TEXT_MAX = 256,
    CONVERSION_MAX = 16
};

/* Stands in both pattern and text for a piece that strptime is not to see. */
#define CUT_MARK '|'

static const char no_match[] = "the text does not match --time-format; correct the one or the other";

/* %, flags, width, modifier, letter. */
struct conversion {
    struct slice text;
    bool pad_with_zeros;
    int width;
    char letter; /* NUL if the pattern ends first. */
};

static bool is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c);
}

/* Takes the literal text up to the next conversion, and that conversion, which is empty at the end of the pattern. */
static struct conversion next_conversion(struct slice *pattern, struct slice *ret_literal)
{
    const char *percent = memchr(pattern->ptr, '%', pattern->len);
    struct conversion c = {0};

    *ret_literal = scan_bytes(pattern, percent ? (size_t)(percent - pattern->ptr) : pattern->len);
    c.text.ptr = pattern->ptr;
    if (!scan_char(pattern, '%'))
        return c;
    while (is_one_of(scan_peek(pattern), "_-0^#"))
        c.pad_with_zeros = *scan_bytes(pattern, 1).ptr == '0';
    (void)scan_number(pattern, 1, 9, &c.width);
    if (is_one_of(scan_peek(pattern), "EO") || slice_starts_with(*pattern, SLICE(":z")))
        (void)scan_bytes(pattern, 1);
    if (pattern->len > 0)
        c.letter = *scan_bytes(pattern, 1).ptr;
    c.text.len = (size_t)(pattern->ptr - c.text.ptr);
    return c;
}

/* glibc hands out one static object for the C locale: this cannot fail, allocates nothing and needs no freeing. */
static locale_t c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Reading.
 *
 * strptime lacks %f, ignores %Z and takes %s through the process's zone. So those and %z are read here and cut out of
 * both pattern and text. One last call reads all that is left, because %I and %p, say, only work in the same call. */

struct reading {
    struct time_fields fields;
    bool has_epoch, epoch_is_negative;
    int64_t epoch;
};

static const char *check_pattern(struct slice pattern, bool *ret_lacks_year)
{
    bool year = false, month = false, week = false, day = false, day_of_year = false;
    struct slice literal;

    if (pattern.len >= PATTERN_MAX)
        return "--time-format is longer than 255 bytes; shorten it";
    while (pattern.len > 0) {
        const char letter = next_conversion(&pattern, &literal).letter;

        year |= is_one_of(letter, "YyFDcxs");
        month |= is_one_of(letter, "mbBh");
        day_of_year |= letter == 'j';
        week |= is_one_of(letter, "UWVGg");
        day |= is_one_of(letter, "dejFDcxs");
    }
    if (week && !day)
        return "--time-format gives the date by its week, which is not supported; use %m and %d, or %j";
    if (!year && (!month || !day || day_of_year))
        return "--time-format has no year, nor a month and day to tell it by; add %Y, or use a field that has the date";
    *ret_lacks_year = !year;
    return NULL;
}

const char *timestamp_check_format(const char *format)
{
    bool lacks_year = false;

    return check_pattern(slice_trim(slice_of(format)), &lacks_year);
}

static bool read_epoch(struct slice *s, struct reading *r)
{
    r->has_epoch = true;
    r->epoch_is_negative = scan_minus(s);
    r->epoch = 0;

    const struct slice digits = scan_digits(s);

    for (size_t i = 0; i < digits.len && r->epoch <= TIMESTAMP_MAX; i++)
        r->epoch = r->epoch * 10 + (digits.ptr[i] - '0');
    return digits.len > 0;
}

static bool read_own_conversion(char letter, struct slice *s, struct reading *r)
{
    if (letter == 'f') {
        r->fields.fraction = scan_digits(s);
        return r->fields.fraction.len > 0;
    }
    (void)scan_spaces(s);
    if (letter == 's')
        return read_epoch(s, r);
    if (scan_offset(s, &r->fields.offset)) {
        r->fields.has_offset = true;
        return true;
    }
    r->fields.abbreviation = scan_word(s);
    return letter == 'Z' ? r->fields.abbreviation.len > 0 : word_is_utc(r->fields.abbreviation);
}

static char *put_terminated(char *out, struct slice s)
{
    memcpy(out, s.ptr, s.len);
    out[s.len] = '\0';
    return out + s.len;
}

/* Both are shorter than their limits, and cutting never makes them longer. */
static bool read_pattern(struct slice pattern, struct slice text, struct reading *r)
{
    char kept_pattern[PATTERN_MAX], kept_text[TEXT_MAX];
    char *pattern_end = kept_pattern, *text_end = kept_text;
    const char *unkept = pattern.ptr;
    const locale_t locale = c_locale();
    struct tm tm = {.tm_mday = 1};

    while (pattern.len > 0) {
        struct slice literal;
        const struct conversion c = next_conversion(&pattern, &literal);

        if (!is_one_of(c.letter, "fszZ"))
            continue;

        const char *piece = pattern_end;
        struct tm ignored = tm;

        pattern_end = put_terminated(pattern_end, slice_between(unkept, c.text.ptr));
        (void)put_terminated(text_end, text);

        const char *stop = strptime_l(text_end, piece, &ignored, locale);

        if (!stop)
            return false;
        text_end += scan_bytes(&text, (size_t)(stop - text_end)).len;
        if (!read_own_conversion(c.letter, &text, r))
            return false;
        *pattern_end++ = *text_end++ = CUT_MARK;
        unkept = pattern.ptr;
    }
    (void)put_terminated(pattern_end, slice_between(unkept, pattern.ptr));
    text_end = put_terminated(text_end, text);
    if (strptime_l(kept_text, kept_pattern, &tm, locale) != text_end)
        return false;

    r->fields.date = (struct civil_date){tm.tm_year + 1900, tm.tm_mon + 1, tm.tm_mday};
    r->fields.hour = tm.tm_hour;
    r->fields.minute = tm.tm_min;
    r->fields.second = tm.tm_sec;
    return true;
}

const char *time_pattern_parse(const struct time_rules *rules, struct slice text, struct instant *ret)
{
    const struct slice pattern = slice_trim(slice_of(rules->format));
    struct reading r = {0};
    const char *reason = check_pattern(pattern, &r.fields.lacks_year);

    if (reason)
        return reason;
    text = slice_trim(text);
    if (text.len >= TEXT_MAX)
        return "the text is longer than 255 bytes; use a field that holds only the time";
    if (text.len == 0 || !read_pattern(pattern, text, &r))
        return no_match;
    if (!r.has_epoch)
        return time_fields_resolve(&r.fields, rules, ret);
    ret->seconds = r.epoch;
    instant_set_fraction(ret, r.fields.fraction);
    if (r.epoch_is_negative)
        instant_negate(ret);
    return time_check_range(ret->seconds, &ret->seconds);
}

/* Writing. */

static struct tm break_down(const struct zone *zone, int64_t seconds)
{
    const struct zone_offset offset = zone_offset_at(zone, seconds);
    const int64_t days = floor_divide(seconds + offset.seconds, DAY_SECONDS);
    const int clock = (int)(seconds + offset.seconds - days * DAY_SECONDS);
    const struct civil_date date = civil_from_days(days);

    return (struct tm){
        .tm_year = date.year - 1900,
        .tm_mon = date.month - 1,
        .tm_mday = date.day,
        .tm_hour = clock / HOUR_SECONDS,
        .tm_min = clock / MINUTE_SECONDS % 60,
        .tm_sec = clock % MINUTE_SECONDS,
        .tm_wday = civil_weekday(days),
        .tm_yday = (int)(days - civil_to_days((struct civil_date){date.year, 1, 1})),
        .tm_gmtoff = offset.seconds,
        /* For an empty name, strftime would write that of the process's zone. */
        .tm_zone = offset.abbreviation[0] != '\0' ? offset.abbreviation : "-00",
    };
}

/* Returns the length, or 0 if it does not fit. No conversion is empty in the C locale. */
static size_t write_conversion(const struct conversion *c, const struct tm *tm, int64_t seconds, char *out, size_t room)
{
    char pattern[CONVERSION_MAX];

    /* strftime would work %s out with mktime, in the process's zone. */
    if (c->letter == 's') {
        const size_t len =
            (size_t)snprintf(out, room, c->pad_with_zeros ? "%0*" PRId64 : "%*" PRId64, c->width, seconds);

        return len < room ? len : 0;
    }
    if (c->text.len >= sizeof(pattern))
        return 0;
    (void)put_terminated(pattern, c->text);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    return strftime_l(out, room, pattern, tm, c_locale());
#pragma GCC diagnostic pop
}

size_t timestamp_format(const struct zone *zone, const char *format, int64_t seconds, char *out, size_t room)
{
    if (seconds < -CIVIL_SECONDS_MAX || seconds > CIVIL_SECONDS_MAX)
        return 0;

    const struct tm tm = break_down(zone, seconds);
    struct slice pattern = slice_of(format);
    size_t used = 0;

    for (;;) {
        struct slice literal;
        const struct conversion c = next_conversion(&pattern, &literal);

        if (literal.len >= room - used)
            return 0;
        used = (size_t)(put_terminated(out + used, literal) - out);
        if (c.text.len == 0)
            return used;

        const size_t len = write_conversion(&c, &tm, seconds, out + used, room - used);

        if (len == 0)
            return 0;
        used += len;
    }
}

static int64_t conversion_step(char letter)
{
    if (is_one_of(letter, "aAbBCdDeFgGhjmuUVwWxyYzZ"))
        return DAY_SECONDS;
    if (is_one_of(letter, "HIklpP"))
        return HOUR_SECONDS;
    return is_one_of(letter, "MR") ? MINUTE_SECONDS : 1;
}

int64_t timestamp_format_step(const struct zone *zone, const char *format)
{
    const int64_t longest = zone_step(zone);
    struct slice pattern = slice_of(format), literal;
    int64_t step = DAY_SECONDS;

    while (pattern.len > 0) {
        const struct conversion c = next_conversion(&pattern, &literal);

        if (c.text.len > 0 && !is_one_of(c.letter, "%nt"))
            step = MIN(step, MIN(longest, conversion_step(c.letter)));
    }
    return step;
}
