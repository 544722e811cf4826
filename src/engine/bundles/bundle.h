/* A bundle is an ordinary sink, whose settings send its files to a temporary root.
 *
 *   bundle_new -> bundle_begin -> (the sink runs, and bundle_note_file)* -> bundle_close or bundle_discard -> free */
#pragma once

#include "base/map.h"
#include "base/token.h"
#include "engine/bundles/area.h"
#include "engine/bundles/inventory.h"

struct bundle {
    struct area area;
    struct settings settings; /* For the sink. It shares the lists of the caller's. */
    char receipt[TOKEN_LEN + 1];
    const char *root; /* Below the job's. */
    char mark[8];     /* Stands in temporary names for what is not known until the job is finalised. */
    struct inventory inventory;
    struct map noted; /* The names that are in it. */
};

/* Checks all settings, and writes nothing. An `empty` bundle makes a file without records. */
int bundle_new(const struct settings *settings, const char *job, bool empty, const struct reporter *reporter,
               struct bundle **ret, struct error *err);
/* Refuses a job that has been finalised. */
int bundle_begin(struct bundle *b, struct error *err);
/* For each file that the sink publishes, once or more. */
void bundle_note_file(struct bundle *b, const char *path, const char *checksum, uint64_t records, uint64_t bytes);
/* Call once the sink has published everything. From then on the receipt is good. */
int bundle_close(struct bundle *b, uint64_t rejected, struct error *err);
/* Removes what it can of a bundle whose sink has stopped. */
void bundle_discard(struct bundle *b);
/* Accepts NULL. */
void bundle_free(struct bundle *b);
