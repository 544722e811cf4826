/* Reading text as a time, and writing a time as text. Times are whole seconds since 1970 in UTC, rounded down. */
#pragma once

#include "record/zone.h"

/* How the user's times are to be read and shown. */
struct time_rules {
    const char *format;      /* For strptime, with %f for a fraction. NULL takes the common spellings. */
    const struct zone *zone; /* For times that name no offset, and for writing. */
    /* A time without a year takes the latest that puts it no more than two days after this. 0 stands for now. */
    int64_t reference;
};

#define NANO_DIGITS 9
#define SECOND_NANOS 1000000000

struct instant {
    int64_t seconds;
    uint32_t nanos;
    bool is_inexact; /* The text was finer than a nanosecond, or a leap second. */
};

/* Returns NULL, or why the text is not a time and what to do about it, as a constant string. Never allocates.
 * Reads nothing past the slice. */
const char *timestamp_parse(const struct time_rules *rules, struct slice text, int64_t *ret_seconds);
/* The same, with the fraction. */
const char *timestamp_parse_instant(const struct time_rules *rules, struct slice text, struct instant *ret);

/* Returns NULL, or why no text at all could be read with this format. */
const char *timestamp_check_format(const char *format);

/* strftime in the C locale. Returns the length, or 0 if the text is empty or does not fit. */
size_t timestamp_format(const struct zone *zone, const char *format, int64_t seconds, char *out, size_t room);

/* The longest of a day, an hour, a minute and a second such that two times with the same floor(time / step) always
 * give the same text. Callers cache by it. */
int64_t timestamp_format_step(const struct zone *zone, const char *format);
