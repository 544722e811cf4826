/* The POSIX TZ string that ends a TZif file, such as CET-1CEST,M3.5.0,M10.5.0/3 (RFC 9636, section 3.3).
 * It gives the offset for all times after the file's last listed change. */
#pragma once

#include "record/zone.h"

#define ZONE_ABBREVIATION_MAX 32

/* When in each year the clocks change. */
struct zone_change {
    enum {
        CHANGE_ON_WEEKDAY,   /* Mm.w.d: weekday `day` of week `week` of `month`. Week 5 is the last. */
        CHANGE_ON_FIXED_DAY, /* Jn: `day` counts from 1 and passes over February 29. */
        CHANGE_ON_YEAR_DAY,  /* n: `day` counts from 0. */
    } kind;
    int month, week, day;
    int32_t time; /* From that day's midnight on the old clock. Up to a week either way. */
};

struct zone_season {
    int32_t offset; /* East of UTC. */
    char abbreviation[ZONE_ABBREVIATION_MAX];
    struct zone_change start;
};

/* Daylight time may span the new year (Sydney), and may be behind standard time (Dublin). */
struct zone_rule {
    bool has_daylight; /* If not, only the offset and abbreviation of `standard` are set. */
    struct zone_season standard, daylight;
};

/* An offset, and a later time in UTC before which it does not change. */
struct zone_period {
    struct zone_offset offset;
    int64_t end;
};

bool zone_rule_parse(struct slice text, struct zone_rule *ret);
/* The time is within CIVIL_SECONDS_MAX of 1970, give or take days. The abbreviation points into the rule. */
struct zone_period zone_rule_period(const struct zone_rule *rule, int64_t utc_seconds);
