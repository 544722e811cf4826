/* A lane is one input of a pipeline that several processes share, such as a partition of a topic. Its records have
 * rising offsets, and its files hold nothing of another lane.
 *
 * Unfinished files die with their process, so a lane's position is committed only where none is open: when one of its
 * files ends, they all do, between the same two records.
 *
 * The source owns a lane, and the sink fills it in. The source looks at it only in save(). */
#pragma once

#include "base/buf.h"

#define NO_OFFSET UINT64_MAX

struct lane {
    const char *label; /* Tells its rejects' names from those of other lanes. Ends in a dash. */
    uint64_t next_id;
    uint64_t open_from; /* All records below this are in sealed files, and none from it on. Or NO_OFFSET for all. */
    struct buf sealed;  /* For each file since the last save: its number in the stage, and its name. Packed. */

    /* The sink's notes to itself. */
    bool is_cut;
    struct part *rejects;
    uint64_t rejects_from;
};
