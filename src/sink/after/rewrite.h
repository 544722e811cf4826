/* One pass over a published local file, which sums it up, and may copy or compress it into a stage. */
#pragma once

#include <stdatomic.h>

#include "codec/codec.h"
#include "sink/published.h"
#include "store/stage.h"

struct rewrite {
    struct stage *stage; /* Or NULL, to make no copy. */
    uint64_t number;
    const struct codec *codec; /* Or NULL. */
    int level;
    bool digests;
    const atomic_bool *stop; /* Or NULL. */
};

/* Reads `file->at.size` bytes, and makes the file's size, stamp, checksum and digest those of the result. A copy keeps
 * the modification time. `path` is for messages. */
int rewrite_file(const struct rewrite *how, int fd, const char *path, struct published_file *file, struct error *err);
