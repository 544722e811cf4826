/* A partition, for as long as this process has it. */
#pragma once

#include "kafka/consumer.h"
#include "kafka/manifest.h"
#include "ledger/lane.h"
#include "source/messages.h"

struct kafka_partition {
    struct message_input input; /* Its id is its index, plus 1. */
    struct lane lane;
    struct bookmark committed;
    struct edition edition; /* That the commit names. */
    const char *folder;     /* See struct shelf. */

    uint64_t read_to;           /* Each is the offset of the next message. */
    _Atomic uint64_t landed_to; /* This one and the next are written by the thread that has the sink. */
    uint64_t saved_to;
    uint64_t end; /* Or NO_OFFSET. */
};

struct partitions {
    struct kafka_partition *items;
    size_t count;
    struct arena arena;
};

#define FOR_EACH_PARTITION(p, all) \
    for (struct kafka_partition *p = (all)->items; p && p < (all)->items + (all)->count; p++) // NOLINT
