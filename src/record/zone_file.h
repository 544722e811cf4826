/* The contents of a TZif file of version 2 or later (RFC 9636), checked once so that look-ups need no checks. */
#pragma once

#include "record/zone_rule.h"

/* No offset lies further from UTC. */
enum {
    ZONE_OFFSET_MAX = 26 * 3600
};

struct zone_transition {
    int64_t at;                /* In UTC. */
    struct zone_offset offset; /* From then on. */
};

/* One allocation: the abbreviations follow the transitions. */
struct zone {
    struct zone_offset initial; /* Before the first transition. */
    bool has_rule;
    struct zone_rule rule; /* From the last transition on, or always if there is none. */
    size_t count;
    struct zone_transition transitions[]; /* Strictly ascending. */
};

/* Returns 0, -ENOMEM, -EBADMSG if this is not a whole and valid file, or -ENOTSUP if its clock counts leap seconds.
 * The zone does not borrow the bytes. */
int zone_file_decode(struct slice bytes, struct zone **ret);
