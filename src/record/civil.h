/* Arithmetic on the proleptic Gregorian calendar. Days and seconds count from 1970-01-01, and no zone is involved. */
#pragma once

#include "base/util.h"

enum {
    MINUTE_SECONDS = 60,
    HOUR_SECONDS = 3600,
    DAY_SECONDS = 86400
};

/* The calendar repeats after an era of 400 years. Eras are counted from 0000-03-01, so that a leap day ends a year. */
enum {
    ERA_YEARS = 400,
    ERA_DAYS = 146097,
    ERA_DAYS_BEFORE_1970 = 719468
};

/* About a billion years. This far either side of 1970 a year fits an int and no sum overflows. */
#define CIVIL_SECONDS_MAX ((int64_t)1 << 55)

struct civil_date {
    int year;
    int month; /* From 1. */
    int day;   /* From 1. */
};

/* The divisor is positive. */
static inline int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static inline bool civil_is_leap(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % ERA_YEARS == 0);
}

static inline int civil_month_length(int year, int month)
{
    static const unsigned char lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

    return lengths[month - 1] + (month == 2 && civil_is_leap(year));
}

static inline bool civil_date_exists(struct civil_date d)
{
    return d.month >= 1 && d.month <= 12 && d.day >= 1 && (d.day <= 28 || d.day <= civil_month_length(d.year, d.month));
}

static inline int civil_days_since_march(int month)
{
    static const short days[] = {306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};

    return days[month - 1];
}

static inline int64_t civil_to_days(struct civil_date d)
{
    /* Starting this many eras early keeps the year positive, and unsigned division is cheaper. */
    const int64_t eras = 5000000;
    const uint32_t year = (uint32_t)(d.year - (d.month <= 2) + eras * ERA_YEARS);
    const int64_t march = (int64_t)year * 365 + (year / 4 - year / 100 + year / ERA_YEARS);

    return march + civil_days_since_march(d.month) + d.day - 1 - (eras * ERA_DAYS + ERA_DAYS_BEFORE_1970);
}

static inline struct civil_date civil_from_days(int64_t days)
{
    /* Mean years miss the true new year by under two days, so this is the right year or the one after. */
    struct civil_date d = {(int)(1970 + floor_divide((days + 2) * ERA_YEARS, ERA_DAYS)), 1, 1};

    if (civil_to_days(d) > days)
        d.year--;
    d.day += (int)(days - civil_to_days(d));
    while (d.day > civil_month_length(d.year, d.month)) {
        d.day -= civil_month_length(d.year, d.month);
        d.month++;
    }
    return d;
}

/* Sunday is 0. */
static inline int civil_weekday(int64_t days)
{
    return (int)((days % 7 + 11) % 7);
}
