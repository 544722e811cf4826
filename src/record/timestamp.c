/* The common spellings of a time. What could mean two things is refused, never guessed. */
#include "record/timestamp.h"

#include <endian.h>

#include "record/time_epoch.h"
#include "record/time_fields.h"
#include "record/time_pattern.h"

static const char not_a_time[] = "the text is not a time in a known spelling; describe it with --time-format";
static const char unclear_order[] = "the order of day, month and year is unclear; "
                                    "give it with --time-format, such as %d/%m/%Y or %m/%d/%Y";

/* Clock times and zones. */

static void read_fraction(struct slice *s, struct time_fields *f)
{
    if (s->len >= 2 && (s->ptr[0] == '.' || s->ptr[0] == ',') && is_digit(s->ptr[1])) {
        *s = slice_from(*s, 1);
        f->fraction = scan_digits(s);
    }
}

/* h:mm[:ss[.fraction]] */
static bool read_clock(struct slice *s, struct time_fields *f)
{
    if (!scan_number(s, 1, 2, &f->hour) || !scan_char(s, ':') || !scan_number(s, 2, 2, &f->minute))
        return false;
    if (!scan_char(s, ':'))
        return true;
    if (!scan_number(s, 2, 2, &f->second))
        return false;
    read_fraction(s, f);
    return true;
}

/* hhmm[ss[.fraction]] */
static bool read_basic_clock(struct slice *s, struct time_fields *f)
{
    if (!scan_number(s, 2, 2, &f->hour) || !scan_number(s, 2, 2, &f->minute))
        return false;
    if (scan_number(s, 2, 2, &f->second))
        read_fraction(s, f);
    return true;
}

static void read_zone(struct slice *s, struct time_fields *f)
{
    (void)scan_spaces(s);
    f->has_offset = scan_offset(s, &f->offset);
    if (!f->has_offset) {
        f->abbreviation = scan_word(s);
        f->has_offset = word_is_utc(f->abbreviation);
    }
    (void)scan_spaces(s);
}

static bool is_enclosed(struct slice s, char open, char close)
{
    return s.len > 2 && s.ptr[0] == open && memchr(s.ptr, close, s.len) == s.ptr + s.len - 1;
}

/* What may follow an offset and adds nothing to it: (CET) in mail, [Europe/Berlin] in RFC 9557, and from Go the name
 * of the zone and then perhaps the monotonic clock. */
static bool is_remark(struct slice s)
{
    int32_t offset;

    if (is_enclosed(s, '(', ')') || is_enclosed(s, '[', ']'))
        return true;
    if (!scan_offset(&s, &offset) && scan_word(&s).len < 3)
        return false;
    return s.len == 0 || slice_starts_with(s, SLICE(" m="));
}

/* All that follows the clock time. */
static bool read_ending(struct slice s, struct time_fields *f)
{
    read_zone(&s, f);
    if (s.len == 0)
        return true;
    /* GMT+01 is east of Greenwich to some programs and west of it to others. */
    if (f->abbreviation.len > 0 && is_sign(s.ptr[0]))
        return false;
    return f->has_offset && is_remark(s);
}

/* Dates in digits. */

/* All that follows a date that began with its year. */
static bool read_iso_clock(struct slice s, struct time_fields *f)
{
    if (s.len == 0)
        return true;
    if (!scan_char(&s, 'T') && !scan_char(&s, 't') && !scan_spaces(&s))
        return false;

    const bool has_colon = memchr(s.ptr, ':', MIN(s.len, sizeof("hh:") - 1));

    return (has_colon ? read_clock(&s, f) : read_basic_clock(&s, f)) && read_ending(s, f);
}

static bool is_date_separator(char c)
{
    return c == '-' || c == '/' || c == '.';
}

/* Three numbers with the same separator between them, the first of `least` to `most` digits. */
static bool read_separated_date(struct slice *s, size_t least, size_t most, struct civil_date *d)
{
    if (!scan_number(s, least, most, &d->year) || !is_date_separator(scan_peek(s)))
        return false;

    const char separator = *scan_bytes(s, 1).ptr;

    return scan_number(s, 1, 2, &d->month) && scan_char(s, separator) && scan_number(s, 1, 2, &d->day);
}

static bool read_year_first(struct slice s, struct time_fields *f)
{
    return read_separated_date(&s, 4, 4, &f->date) && read_iso_clock(s, f);
}

/* YYYYMMDD and YYYYMMDDhhmmss. As epoch numbers these would lie in 1970 and after 2570, so where one looks like a
 * date of 1900 to 2199, it is taken for one. */
static bool read_compact(struct slice s, struct time_fields *f)
{
    struct civil_date *d = &f->date;

    if (!scan_number(&s, 4, 4, &d->year) || !scan_number(&s, 2, 2, &d->month) || !scan_number(&s, 2, 2, &d->day))
        return false;
    if (s.len > 0 && !is_digit(s.ptr[0]))
        return read_iso_clock(s, f);
    if (d->year < 1900 || d->year > 2199 || d->month < 1 || d->month > 12 || d->day < 1 || d->day > 31)
        return false;
    return s.len == 0 || (read_basic_clock(&s, f) && read_ending(s, f));
}

/* Dates with the name of their month. */

/* Takes one of the names, or its first three letters. Returns its number from 1, or 0. */
static int scan_name(struct slice *s, const char *const *names, size_t count)
{
    struct slice rest = *s;
    const struct slice word = scan_word(&rest);

    for (size_t i = 0; i < count && word.len > 0; i++) {
        if (word_is(word, word.len == 3 ? (struct slice){names[i], 3} : slice_of(names[i]))) {
            *s = rest;
            return (int)i + 1;
        }
    }
    return 0;
}

static bool read_month(struct slice *s, struct time_fields *f)
{
    static const char *const names[] = {"january", "february", "march",     "april",   "may",      "june",
                                        "july",    "august",   "september", "october", "november", "december"};

    f->date.month = scan_name(s, names, COUNT_OF(names));
    return f->date.month > 0;
}

static bool skip_weekday(struct slice *s)
{
    static const char *const names[] = {"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"};

    if (scan_name(s, names, COUNT_OF(names)) == 0)
        return false;
    (void)scan_char(s, ',');
    (void)scan_spaces(s);
    return true;
}

static bool scan_name_separator(struct slice *s)
{
    return scan_char(s, '/') || scan_char(s, '-') || scan_spaces(s);
}

/* 02/Jan/2027:03:04:05 +0000, and Sat, 02 Jan 2027 03:04:05 GMT with its older form Saturday, 02-Jan-27. */
static bool read_day_first(struct slice s, struct time_fields *f)
{
    const bool has_weekday = skip_weekday(&s);
    struct civil_date *d = &f->date;

    if (!scan_number(&s, 1, 2, &d->day))
        return false;
    f->is_mail_date = has_weekday || scan_peek(&s) == ' ';
    if (!scan_name_separator(&s) || !read_month(&s, f) || !scan_name_separator(&s))
        return false;
    if (!scan_number(&s, 4, 4, &d->year)) {
        /* Without the weekday that marks a mail or HTTP date, 02-Jan-27 could begin with its year. */
        if (!has_weekday || !scan_number(&s, 2, 2, &d->year))
            return false;
        d->year += d->year < 50 ? 2000 : 1900;
    }
    return s.len == 0 || ((scan_char(&s, ':') || scan_spaces(&s)) && read_clock(&s, f) && read_ending(s, f));
}

/* Sat Jan  2 03:04:05 2027, as asctime writes it. date(1) puts a zone before the year, and git puts one after it.
 * syslog has no year. */
static bool read_month_first(struct slice s, struct time_fields *f)
{
    (void)skip_weekday(&s);
    if (!read_month(&s, f) || !scan_spaces(&s) || !scan_number(&s, 1, 2, &f->date.day) || !scan_spaces(&s) ||
        !read_clock(&s, f) || (s.len > 0 && !scan_spaces(&s)))
        return false;
    if (scan_number(&s, 4, 4, &f->date.year))
        return read_ending(s, f);
    read_zone(&s, f);
    f->lacks_year = !scan_number(&s, 4, 4, &f->date.year);
    return s.len == 0;
}

/* Kept out of line, so that the fast path does not pay for its stack frame. */
__attribute__((noinline)) static const char *parse_any(const struct time_rules *rules, struct slice text,
                                                       struct instant *ret)
{
    struct time_fields f = {0};

    text = slice_trim(text);
    if (text.len == 0)
        return "the text is empty; give every record a time, or use another field";

    struct slice rest = text;
    const size_t digits = scan_digits(&rest).len;

    if ((digits == 4 && read_year_first(text, &f)) || ((digits == 8 || digits == 14) && read_compact(text, &f)) ||
        (digits <= 2 && read_day_first(text, &f)))
        return time_fields_resolve(&f, rules, ret);
    if (time_epoch_parse(text, ret))
        return time_check_range(ret->seconds, &ret->seconds);

    f = (struct time_fields){0};
    if (read_month_first(text, &f))
        return time_fields_resolve(&f, rules, ret);
    return read_separated_date(&text, 1, 2, &f.date) ? unclear_order : not_a_time;
}

/* The fast path: YYYY-MM-DDThh:mm:ss, eight bytes at a time. */

enum {
    CANONICAL_LENGTH = sizeof("YYYY-MM-DDThh:mm:ss") - 1
};

ALWAYS_INLINE uint64_t load_word(const char *p)
{
    uint64_t word;

    memcpy(&word, p, sizeof(word));
    return le64toh(word);
}

/* Compares eight bytes with a shape in which 0 stands for any digit. `digits` has 0x0f in those bytes. Byte i of the
 * result holds the two-digit number that begins at byte i. */
ALWAYS_INLINE bool match_word(const char *p, const char *shape, uint64_t digits, uint64_t *ret_pairs)
{
    const uint64_t values = load_word(p) ^ load_word(shape);
    const uint64_t above_nine = (values + 0x0606060606060606) & 0x1010101010101010;

    *ret_pairs = values * 10 + (values >> 8);
    return ((values & ~digits) | above_nine) == 0;
}

ALWAYS_INLINE int pair_at(uint64_t pairs, int index)
{
    return (int)(pairs >> (8 * index) & 0xff);
}

/* Takes RFC 3339 and nothing doubtful, so that every reason comes from the general path. */
ALWAYS_INLINE bool parse_canonical(struct slice s, int64_t *ret_seconds, struct slice *ret_fraction)
{
    uint64_t date, day, clock;
    int32_t offset = 0;

    if (s.len <= CANONICAL_LENGTH || !match_word(s.ptr, "0000-00-", 0x000f0f000f0f0f0f, &date) ||
        !match_word(s.ptr + 2, "00-00-00", 0x0f0f000f0f000f0f, &day) || (s.ptr[10] != 'T' && s.ptr[10] != ' ') ||
        !match_word(s.ptr + 11, "00:00:00", 0x0f0f000f0f000f0f, &clock))
        return false;

    const struct time_fields f = {
        .date = {pair_at(date, 0) * 100 + pair_at(date, 2), pair_at(date, 5), pair_at(day, 6)},
        .hour = pair_at(clock, 0),
        .minute = pair_at(clock, 3),
        .second = pair_at(clock, 6),
    };

    if (!civil_date_exists(f.date) || !time_fields_clock_exists(&f))
        return false;

    const int64_t wall = time_fields_wall_seconds(&f);

    s = slice_from(s, CANONICAL_LENGTH);
    if (scan_char(&s, '.') && (*ret_fraction = scan_digits(&s)).len == 0)
        return false;
    return (scan_char(&s, 'Z') || scan_offset(&s, &offset)) && s.len == 0 &&
           !time_check_range(wall - offset, ret_seconds);
}

const char *timestamp_parse(const struct time_rules *rules, struct slice text, int64_t *ret_seconds)
{
    struct slice fraction;

    if (LIKELY(!rules->format && parse_canonical(text, ret_seconds, &fraction)))
        return NULL;

    struct instant instant = {0};
    const char *problem = (rules->format ? time_pattern_parse : parse_any)(rules, text, &instant);
    if (!problem)
        *ret_seconds = instant.seconds;
    return problem;
}

const char *timestamp_parse_instant(const struct time_rules *rules, struct slice text, struct instant *ret)
{
    struct slice fraction = {0};

    if (rules->format)
        return time_pattern_parse(rules, text, ret);
    if (!parse_canonical(text, &ret->seconds, &fraction))
        return parse_any(rules, text, ret);
    instant_set_fraction(ret, fraction);
    ret->is_inexact |= text.ptr[CANONICAL_LENGTH - 2] == '6';
    return NULL;
}
