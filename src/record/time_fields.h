/* A time as a text spells it. Every parser fills one in, so that ranges and zones are dealt with in one place.
 * Functions that return a string return NULL or a reason, as timestamp_parse() does. */
#pragma once

#include "record/time_scan.h"
#include "record/timestamp.h"

/* 0000-01-01T00:00:00Z and 9999-12-31T23:59:59Z. */
#define TIMESTAMP_MIN INT64_C(-62167219200)
#define TIMESTAMP_MAX INT64_C(253402300799)

struct time_fields {
    struct civil_date date;
    int hour, minute, second;
    struct slice fraction; /* Its digits. */
    bool lacks_year;
    bool has_offset;
    int32_t offset;
    struct slice abbreviation; /* Counts only where there is no offset. */
    bool is_mail_date;         /* RFC 5322 defines some abbreviations, which elsewhere are ambiguous. */
};

static inline bool time_fields_clock_exists(const struct time_fields *f)
{
    return f->hour <= 23 && f->minute <= 59 && f->second <= 60;
}

/* The date and the clock time must exist. A leap second stays in its minute. */
static inline int64_t time_fields_wall_seconds(const struct time_fields *f)
{
    const int clock = f->hour * HOUR_SECONDS + f->minute * MINUTE_SECONDS + MIN(f->second, 59);

    return civil_to_days(f->date) * DAY_SECONDS + clock;
}

const char *time_fields_resolve(const struct time_fields *f, const struct time_rules *rules, struct instant *ret);

static inline void instant_set_fraction(struct instant *instant, struct slice digits)
{
    instant->nanos = 0;
    instant->is_inexact = false;
    for (size_t i = 0; digits.len > 0 && i < NANO_DIGITS; i++)
        instant->nanos = instant->nanos * 10 + (i < digits.len ? (uint32_t)(digits.ptr[i] - '0') : 0);
    for (size_t i = NANO_DIGITS; i < digits.len; i++)
        instant->is_inexact |= digits.ptr[i] != '0';
}

/* Rounds down. */
static inline void instant_negate(struct instant *instant)
{
    const uint32_t nanos = instant->nanos + instant->is_inexact;

    instant->seconds = -instant->seconds - (nanos > 0);
    instant->nanos = nanos > 0 ? SECOND_NANOS - nanos : 0;
}

/* Passes on a time that lies in the years 0000 to 9999. */
static inline const char *time_check_range(int64_t seconds, int64_t *ret_seconds)
{
    if (seconds < TIMESTAMP_MIN || seconds > TIMESTAMP_MAX)
        return "the time is outside the years 0000 to 9999; correct it, or say how to read it with --time-format";
    *ret_seconds = seconds;
    return NULL;
}
