/* Fills in a template for one record. A zeroed expander is valid, and belongs to one thread. */
#pragma once

#include "record/origin.h"
#include "record/rows.h"

#define TIME_CACHE_SIZE 64
#define TIME_CACHE_FORMATS 8

/* Formatting a time costs more than all else that is done to a record, and neighbours mostly share the result. */
struct time_cache {
    const struct segment *segment;
    int64_t step;
    struct {
        int64_t bucket;
        uint8_t len;
        char text[55];
    } entries[TIME_CACHE_SIZE];
};

struct expander {
    struct time_cache times[TIME_CACHE_FORMATS];
    unsigned char random[256];
    size_t random_left;
};

enum expansion {
    EXPAND_TEXT,
    EXPAND_PATH, /* Values are encoded, and each placeholder of USES_FILE leaves a NUL. */
};

/* Appends to `out`, or rejects the row. `row` may be NULL for a template that uses no fields. */
void expand(struct expander *e, const struct bound_template *bound, enum expansion how, struct rows *rows,
            struct row *row, struct origin *origin, struct buf *out);

void expander_add_uuid(struct expander *e, struct buf *out);
