/* A hash table from bytes to pointers. A zeroed map is empty and valid. Keys are borrowed: each must live, usually
 * inside its value, for as long as it is in the map. */
#pragma once

#include "base/util.h"

struct map {
    struct map_slot *slots;
    size_t size;
    size_t count;
};

#define AUTO_MAP CLEANUP(map_done) struct map

void *map_get(const struct map *m, struct slice key);
/* Adds or replaces. The value is not NULL. Returns false when memory has run out. */
bool map_put(struct map *m, struct slice key, void *value);
void map_remove(struct map *m, struct slice key);
/* Start with *cursor at 0. Returns NULL after the last value. */
void *map_next(const struct map *m, size_t *cursor);
void map_clear(struct map *m);
void map_done(struct map *m);

/* A key made of a number's own bytes. */
static inline struct slice map_number_key(const uint64_t *number)
{
    return (struct slice){(const char *)number, sizeof(*number)};
}
