/* What is left of the published files that a run has found gone, so that `verify` can still tell of them. It has a
 * bounded size. A zeroed one is empty and valid. */
#pragma once

#include "sink/published.h"

/* Its id among the entries of ENTRY_HISTORY. */
#define MISSING_FILES_ID 1

struct missing_files {
    uint64_t count;
    uint64_t records;
    struct buf first_few; /* Each as published_pack() has it. */
};

int missing_files_load(struct missing_files *m, struct ledger *ledger, struct error *err);
void missing_files_add(struct missing_files *m, const struct published_file *file);
void missing_files_save(const struct missing_files *m, struct transaction *t);
void missing_files_done(struct missing_files *m);
