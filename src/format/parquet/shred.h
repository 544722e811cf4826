/* Takes rows apart into columns. Text stays where it lies in the rows. */
#pragma once

#include "format/parquet/values.h"

/* A column has an entry for each value, null and empty list, with the levels that say where it belongs. */
struct vector {
    uint64_t *words;
    uint8_t *definitions;
    uint8_t *repetitions;
    uint32_t word_count;
    uint32_t entry_count;
    uint32_t capacity;
    uint32_t most_words;
    bool has_bytes;
};

/* A zeroed one is valid. */
struct shredder {
    struct buf vectors; /* struct vector */
    const char *base;
    bool failed;
};

/* Fills a vector for each column, and returns the number of rows. */
size_t shred(struct shredder *s, const struct parquet_layout *layout, struct slice rows);
/* Frees what unusual rows have made large. */
void shredder_recycle(struct shredder *s);
void shredder_done(struct shredder *s);
