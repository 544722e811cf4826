/* How much of the local disk the sink's parts take. */
#pragma once

#include "sink/sink.h"

struct sink_room {
    uint64_t open_bytes;
    uint64_t sealed_bytes; /* Since the last save. */
    size_t parts;
};

/* It looks at every part. */
struct sink_room sink_measure(const struct sink *sink);
/* Ends the open parts that are of at least their mean size. */
int sink_end_largest(struct sink *sink, unsigned thread, struct error *err);
