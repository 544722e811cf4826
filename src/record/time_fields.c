#include "record/time_fields.h"

#include "base/clock.h"

/* Covers a wrong zone, and a clock that runs ahead. */
#define FUTURE_ALLOWED (2 * DAY_SECONDS)
#define LEAP_YEAR_GAP_MAX 8

static bool mail_zone_offset(struct slice abbreviation, int32_t *ret)
{
    static const struct {
        char name[4];
        int hours;
    } zones[] = {{"edt", -4}, {"est", -5}, {"cdt", -5}, {"cst", -6},
                 {"mdt", -6}, {"mst", -7}, {"pdt", -7}, {"pst", -8}};

    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        if (word_is(abbreviation, slice_of(zones[i].name))) {
            *ret = zones[i].hours * HOUR_SECONDS;
            return true;
        }
    }
    return false;
}

/* Finds the offset with which the zone's clocks show this time under this abbreviation. The days either side supply
 * both candidates for an hour that occurs twice. */
static bool own_zone_offset(const struct zone *zone, int64_t wall, struct slice abbreviation, int32_t *ret)
{
    for (int64_t probe = wall - DAY_SECONDS; probe <= wall + DAY_SECONDS; probe += DAY_SECONDS) {
        const int32_t candidate = zone_offset_at(zone, probe).seconds;
        const struct zone_offset actual = zone_offset_at(zone, wall - candidate);

        if (actual.seconds == candidate && slice_equal(abbreviation, slice_of(actual.abbreviation))) {
            *ret = candidate;
            return true;
        }
    }
    return false;
}

static const char *resolve(const struct time_fields *f, const struct zone *zone, int64_t *ret_seconds)
{
    if (!civil_date_exists(f->date))
        return "there is no such date; correct it, or say how to read it with --time-format";
    if (!time_fields_clock_exists(f))
        return "there is no such time of day; correct it, or say how to read it with --time-format";

    const int64_t wall = time_fields_wall_seconds(f);
    int32_t offset = 0;

    if (f->has_offset)
        return time_check_range(wall - f->offset, ret_seconds);
    if (f->abbreviation.len == 0)
        return time_check_range(zone_to_utc(zone, wall), ret_seconds);
    if (word_is_utc(f->abbreviation) || own_zone_offset(zone, wall, f->abbreviation, &offset) ||
        (f->is_mail_date && mail_zone_offset(f->abbreviation, &offset)))
        return time_check_range(wall - offset, ret_seconds);
    return "the letters after the time name no known offset; "
           "give the zone that they stand for with --time-zone, or spell them out in --time-format";
}

static const char *resolve_in_latest_year(struct time_fields f, const struct time_rules *rules, int64_t *ret_seconds)
{
    const int64_t latest = (rules->reference ? rules->reference : wall_ms() / 1000) + FUTURE_ALLOWED;
    const int last_year = civil_from_days(floor_divide(latest, DAY_SECONDS)).year;

    for (f.date.year = last_year; f.date.year > last_year - 1 - LEAP_YEAR_GAP_MAX; f.date.year--) {
        if (civil_date_exists(f.date) && time_fields_wall_seconds(&f) <= latest)
            break;
    }
    return resolve(&f, rules->zone, ret_seconds);
}

const char *time_fields_resolve(const struct time_fields *f, const struct time_rules *rules, struct instant *ret)
{
    instant_set_fraction(ret, f->fraction);
    ret->is_inexact |= f->second == 60;
    return f->lacks_year ? resolve_in_latest_year(*f, rules, &ret->seconds) : resolve(f, rules->zone, &ret->seconds);
}
