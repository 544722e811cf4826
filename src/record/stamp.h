/* The text of a typed time: RFC 3339 in UTC, with a fraction of 3, 6 or 9 digits if it has one.
 *
 *   2027-01-02T03:04:05.120Z
 *   2027-01-02T03:04:05Z[_machine=7]
 *
 * IBM Streams gives each time the number of a machine. Where that is not 0 it follows as a tag, as in RFC 9557. */
#pragma once

#include "base/util.h"

#define STAMP_TEXT_MAX 64
#define STAMP_DATE_LEN (sizeof("2027-01-02") - 1)
#define STAMP_SECONDS_LEN (sizeof("2027-01-02T03:04:05") - 1)

struct stamp {
    int64_t seconds; /* In the years 0000 to 9999. */
    uint32_t nanos;
    int32_t machine;
};

char *stamp_put(char *out, struct stamp stamp);
/* Reads what stamp_put() wrote. */
struct stamp stamp_of_text(struct slice text);
/* Takes the tag off the end of any text, or returns 0. */
int32_t stamp_take_machine(struct slice *text);
