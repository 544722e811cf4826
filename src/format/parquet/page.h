/* Pages. The levels and then the values go into the bench's `body`, and page_finish() makes a page of that. */
#pragma once

#include "format/parquet/dictionary.h"
#include "format/parquet/shred.h"

/* The numbers are Parquet's. */
enum encoding {
    ENCODING_PLAIN = 0,
    ENCODING_RLE = 3,
    ENCODING_DELTAS = 5,
    ENCODING_DELTA_LENGTHS = 6,
    ENCODING_DICTIONARY = 8,
};

struct parquet_bench {
    const struct codec *codec;
    void *compressor;
    struct shredder shredder;
    struct dictionary dictionary;
    struct buf body;
    struct buf compressed;
    /* uint64_t, all three. */
    struct buf indices;
    struct buf words;
    struct buf numbers;
    bool failed;
};

/* Frees what one large record has made large. Returns false if memory has ever run out. */
bool bench_recycle(struct parquet_bench *b);

/* Begins a data page. */
void page_add_levels(struct parquet_bench *b, const struct leaf *leaf, const struct vector *vector);
/* In the best encoding that needs no dictionary. */
enum encoding page_add_values(struct parquet_bench *b, struct values v);
void page_add_plain(struct parquet_bench *b, struct values v);
/* `count` is that of the dictionary. */
void page_add_indices(struct parquet_bench *b, const uint64_t *indices, size_t index_count, size_t count);

struct page {
    bool is_dictionary;
    enum encoding encoding;
    size_t entry_count;
};

/* Appends the page, and returns the size that it would have without compression. */
size_t page_finish(struct parquet_bench *b, struct page page, struct buf *out);
