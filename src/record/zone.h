/* Time zones, read from the system's TZif files (RFC 9636).
 *
 * The C library can only use the one zone that TZ names, for the whole process, and a library must not change that.
 * A zone is immutable, so any thread may use it. NULL stands for UTC everywhere. */
#pragma once

#include "base/error.h"

struct zone;

/* Takes a name such as Europe/Berlin (below TZDIR, or /usr/share/zoneinfo), an offset such as +05:30, or UTC.
 * An unknown name is a usage error. UTC yields NULL. */
int zone_open(const char *name, struct zone **ret, struct error *err);
void zone_free(struct zone *zone);

struct zone_offset {
    int32_t seconds;          /* East of UTC. */
    const char *abbreviation; /* Lives as long as the zone. */
};

struct zone_offset zone_offset_at(const struct zone *zone, int64_t utc_seconds);

/* A wall-clock time that occurs twice is the earlier one. One that was skipped takes the offset before the gap. */
int64_t zone_to_utc(const struct zone *zone, int64_t wall_seconds);

/* The longest of a day, an hour, a minute and a second that divides every offset the zone has ever had, and every
 * time at which it changes. A second for most cities, whose history begins with their local mean time. */
int64_t zone_step(const struct zone *zone);
