#include "sink/parcel.h"

void parcel_clear(struct parcel *p)
{
    p->offsets.len = p->reject_offsets.len = 0;
    p->bytes = SLICE("");
    p->count = p->ends.len = p->routes.len = p->partitions.len = 0;
    map_clear(&p->by_key);
    arena_reset(&p->arena);
}

void parcel_done(struct parcel *p)
{
    buf_done(&p->ends);
    buf_done(&p->offsets);
    buf_done(&p->reject_offsets);
    buf_done(&p->routes);
    buf_done(&p->partitions);
    map_done(&p->by_key);
    arena_done(&p->arena);
}

struct partition *parcel_add_partition(struct parcel *p, struct slice key)
{
    struct partition *partition = arena_alloc(&p->arena, sizeof(*partition));

    if (!partition)
        return NULL;
    *partition = (struct partition){arena_copy(&p->arena, key), (uint32_t)parcel_partition_count(p), NULL};
    BUF_PUSH(&p->partitions, partition);
    p->arena.failed |= !map_put(&p->by_key, partition->key, partition);
    return parcel_failed(p) ? NULL : partition;
}
