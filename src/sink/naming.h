/* From a partition's key to a file's name, below the root. */
#pragma once

#include "record/expand.h"

struct file_identity {
    uint64_t id;
    int64_t opened_seconds;
    uint64_t group;
    uint64_t shard;
    uint64_t shards;
};

void name_file(const struct template *t, struct slice key, struct file_identity file, struct expander *e,
               struct buf *out);

/* Whether every name of this partition fits the file system, with room for its id or a number. */
bool name_fits(const struct template *t, struct slice key);

/* Appends the texts of those clock placeholders whose change ends a file. */
void name_clock_state(const struct template *t, int64_t seconds, struct buf *out);
