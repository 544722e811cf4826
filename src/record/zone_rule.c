#include "record/zone_rule.h"

#include "record/time_scan.h"

enum {
    OFFSET_HOURS_MAX = 24,
    CHANGE_HOURS_MAX = 167
};

/* Letters, or anything between angle brackets. */
static bool scan_abbreviation(struct slice *s, struct zone_season *season)
{
    struct slice name;

    if (scan_char(s, '<')) {
        const char *close = memchr(s->ptr, '>', s->len);

        if (!close)
            return false;
        name = scan_bytes(s, (size_t)(close - s->ptr));
        (void)scan_char(s, '>');
    } else {
        name = scan_word(s);
    }
    if (name.len == 0 || name.len >= sizeof(season->abbreviation))
        return false;
    memcpy(season->abbreviation, name.ptr, name.len);
    season->abbreviation[name.len] = '\0';
    return true;
}

static bool scan_between(struct slice *s, int least, int most, int *ret)
{
    return scan_number(s, 1, 3, ret) && *ret >= least && *ret <= most;
}

/* [+-]h[:mm[:ss]] */
static bool scan_duration(struct slice *s, int most_hours, int32_t *ret)
{
    const bool negative = scan_minus(s);
    int hours, minutes = 0, seconds = 0;

    if (!scan_between(s, 0, most_hours, &hours))
        return false;
    if (scan_char(s, ':') && !scan_between(s, 0, 59, &minutes))
        return false;
    if (scan_char(s, ':') && !scan_between(s, 0, 59, &seconds))
        return false;
    *ret = (negative ? -1 : 1) * (hours * HOUR_SECONDS + minutes * MINUTE_SECONDS + seconds);
    return true;
}

static bool scan_season_offset(struct slice *s, struct zone_season *season)
{
    int32_t west;

    if (!scan_duration(s, OFFSET_HOURS_MAX, &west))
        return false;
    season->offset = -west;
    return true;
}

static bool scan_change_day(struct slice *s, struct zone_change *change)
{
    if (scan_char(s, 'M')) {
        change->kind = CHANGE_ON_WEEKDAY;
        return scan_between(s, 1, 12, &change->month) && scan_char(s, '.') && scan_between(s, 1, 5, &change->week) &&
               scan_char(s, '.') && scan_between(s, 0, 6, &change->day);
    }
    if (scan_char(s, 'J')) {
        change->kind = CHANGE_ON_FIXED_DAY;
        return scan_between(s, 1, 365, &change->day);
    }
    change->kind = CHANGE_ON_YEAR_DAY;
    return scan_between(s, 0, 365, &change->day);
}

/* ,day[/time] */
static bool scan_change(struct slice *s, struct zone_change *change)
{
    change->time = 2 * HOUR_SECONDS;
    return scan_char(s, ',') && scan_change_day(s, change) &&
           (!scan_char(s, '/') || scan_duration(s, CHANGE_HOURS_MAX, &change->time));
}

static bool scan_daylight(struct slice *s, struct zone_rule *rule)
{
    rule->daylight.offset = rule->standard.offset + HOUR_SECONDS;
    return scan_abbreviation(s, &rule->daylight) && (scan_peek(s) == ',' || scan_season_offset(s, &rule->daylight)) &&
           scan_change(s, &rule->daylight.start) && scan_change(s, &rule->standard.start);
}

bool zone_rule_parse(struct slice text, struct zone_rule *ret)
{
    struct zone_rule rule = {0};

    if (!scan_abbreviation(&text, &rule.standard) || !scan_season_offset(&text, &rule.standard))
        return false;
    rule.has_daylight = text.len > 0;
    if (rule.has_daylight && (!scan_daylight(&text, &rule) || text.len > 0))
        return false;
    *ret = rule;
    return true;
}

static int64_t change_day(const struct zone_change *change, int year)
{
    const int last_of_february = 31 + 28;

    if (change->kind != CHANGE_ON_WEEKDAY) {
        const int64_t day = civil_to_days((struct civil_date){year, 1, 1}) + change->day;

        if (change->kind == CHANGE_ON_YEAR_DAY)
            return day;
        return day - 1 + (change->day > last_of_february && civil_is_leap(year));
    }

    const int64_t first = civil_to_days((struct civil_date){year, change->month, 1});
    const int passed = (change->day - civil_weekday(first) + 7) % 7 + (change->week - 1) * 7;

    return first + (passed < civil_month_length(year, change->month) ? passed : passed - 7);
}

struct zone_period zone_rule_period(const struct zone_rule *rule, int64_t utc_seconds)
{
    const struct zone_season *current = &rule->standard;

    if (!rule->has_daylight)
        return (struct zone_period){{current->offset, current->abbreviation}, INT64_MAX};

    const struct zone_season *const seasons[] = {&rule->daylight, &rule->standard};
    const int this_year = civil_from_days(floor_divide(utc_seconds, DAY_SECONDS)).year;
    int64_t begin = INT64_MIN;
    int64_t end = civil_to_days((struct civil_date){this_year + 1, 1, 1}) * DAY_SECONDS;

    /* A change can spill into a neighbouring year. Of two at one instant the later year's holds, which is how
     * daylight time all year round is written. */
    for (int year = this_year - 2; year <= this_year + 1; year++) {
        for (size_t i = 0; i < COUNT_OF(seasons); i++) {
            const struct zone_change *change = &seasons[i]->start;
            const int64_t at = change_day(change, year) * DAY_SECONDS + change->time - seasons[1 - i]->offset;

            if (at > utc_seconds) {
                end = MIN(end, at);
            } else if (at >= begin) {
                begin = at;
                current = seasons[i];
            }
        }
    }
    return (struct zone_period){{current->offset, current->abbreviation}, end};
}
