/* Compares the published files with what the ledger says of them. A file with the same length and checksum has the same
 * records, so none is parsed.
 *
 *   audit_take -> audit_done */
#pragma once

#include "engine/inspect/output_list.h"

enum verdict {
    VERDICT_SOUND,
    VERDICT_PENDING,
    VERDICT_MISSING,
    VERDICT_CHANGED,
    VERDICT_UNREADABLE,
};

struct fault {
    const struct output_file *output;
    enum verdict verdict;
    const char *why;
};

struct file_sum {
    uint64_t files;
    uint64_t records;
    uint64_t bytes;
};

/* A zeroed one is empty and valid. */
struct audit {
    bool reads_files; /* Set by the caller. Otherwise no checksum is compared. */
    struct file_sum sound;
    struct file_sum missing; /* It also counts those whose names are no longer known, which have no fault. */
    uint64_t pending_files;
    struct buf faults; /* struct fault * */
    struct output_list outputs;
};

#define FOR_EACH_FAULT(each, audit) FOR_EACH_POINTER (struct fault, each, &(audit)->faults)

int audit_take(struct audit *a, const struct resident *resident, struct asked_paths *asked, struct error *err);
void audit_done(struct audit *a);
