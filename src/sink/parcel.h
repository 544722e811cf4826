/* Encoded records on their way to the sink, each with its partition. A zeroed parcel is empty and valid. */
#pragma once

#include "base/arena.h"
#include "base/map.h"

struct partition {
    struct slice key; /* The output's name, with a NUL for each placeholder that belongs to the file. */
    uint32_t index;
    struct part *part; /* The sink's note to itself. */
};

struct parcel {
    struct slice bytes;
    size_t count;
    struct buf ends;       /* uint32_t for each record. If it is empty, each record is a line. */
    struct buf routes;     /* uint32_t for each record. If it is empty, all are in the first partition. */
    struct buf partitions; /* struct partition * */
    struct map by_key;
    struct arena arena;

    uint64_t group;      /* The input's id where each input has its own files, and otherwise 0. */
    struct slice header; /* For a file that these records begin. */
    uint64_t layout;     /* Differs if their columns do. */

    struct lane *lane;         /* Or NULL. */
    struct buf offsets;        /* With a lane, uint64_t for each record, */
    struct buf reject_offsets; /* and for each reject that came between them. */
};

void parcel_clear(struct parcel *p);
void parcel_done(struct parcel *p);
/* Returns NULL when memory has run out. */
struct partition *parcel_add_partition(struct parcel *p, struct slice key);

static inline size_t parcel_partition_count(const struct parcel *p)
{
    return BUF_COUNT(&p->partitions, struct partition *);
}

static inline bool parcel_failed(const struct parcel *p)
{
    return p->ends.failed || p->routes.failed || p->partitions.failed || p->arena.failed || p->offsets.failed ||
           p->reject_offsets.failed;
}
