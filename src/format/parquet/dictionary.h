/* Numbers the distinct values of a column in the order in which they first appear. A zeroed dictionary is valid.
 *
 *   (dictionary_clear -> dictionary_add*)* -> dictionary_done */
#pragma once

#include "format/parquet/values.h"

#define DICTIONARY_INDEX_BITS 20

struct dictionary {
    struct buf words;  /* uint64_t */
    struct buf hashes; /* uint32_t, for each of those. */
    struct buf slots;  /* uint32_t: the top of a hash, and an index from 1. */
};

void dictionary_clear(struct dictionary *d);
/* Makes room for this many more distinct values at once, which is faster than growing. */
bool dictionary_reserve(struct dictionary *d, size_t more);
/* Gives each value's index. All values have the same base until it is cleared. Returns false when memory has run out.
 */
bool dictionary_add(struct dictionary *d, struct values v, uint64_t *ret_indices);
void dictionary_done(struct dictionary *d);

static inline size_t dictionary_count(const struct dictionary *d)
{
    return BUF_COUNT(&d->words, uint64_t);
}

static inline struct values dictionary_values(const struct dictionary *d, const struct leaf *leaf, const char *base)
{
    return (struct values){leaf, base, BUF_ITEMS(&d->words, uint64_t), dictionary_count(d)};
}
