/* Parquet. A file is made in four steps, so that all but the last can be held for as long as it takes, and spilled:
 *
 *   encode            a record becomes a row of binary values (row.h)
 *   parquet_stripe    about 1M of a file's rows become one page for each column, on any thread
 *   parquet_chunk     the stripes of a row group become its column chunks, on any thread for each
 *   parquet_add_*     the footer lists the row groups
 *
 * What comes out depends only on the rows, and on where the caller ends stripes and row groups. */
#pragma once

#include "codec/codec.h"
#include "format/format.h"

#define PARQUET_MAGIC SLICE("PAR1")

SIMD_DECLARE(struct encoder, parquet_encoder);

/* `name` is that of --compress, or NULL. No compression is a NULL codec. */
int parquet_choose_codec(const char *name, const struct codec **ret, struct error *err);

/* A file's columns, from the header that the encoder gave. It is immutable. Returns NULL for a damaged header, or when
 * memory has run out. */
struct parquet_layout *parquet_layout_new(struct slice header);
void parquet_layout_free(struct parquet_layout *layout);
size_t parquet_column_count(const struct parquet_layout *layout);

/* One thread's working space. Returns NULL when memory has run out. */
struct parquet_bench *parquet_bench_new(const struct codec *codec, int level);
/* Accepts NULL. */
void parquet_bench_free(struct parquet_bench *bench);

struct stripe_size {
    uint64_t rows;
    uint64_t rows_len;
    uint64_t guess; /* Of how many bytes it will add to the file. It is seldom too low. */
};

/* Appends a stripe. The rows have BUF_SLACK after them. Returns false when memory has run out. */
bool parquet_stripe(struct parquet_bench *bench, const struct parquet_layout *layout, struct slice rows,
                    struct buf *out, struct stripe_size *ret);
/* Takes the first stripe off several that follow each other, or the next column's share off a stripe. */
struct slice parquet_take(struct slice *from);

/* A zeroed chunk is valid, and can be used again. */
struct parquet_chunk {
    struct buf shares; /* struct slice: the column's share of each stripe, with BUF_SLACK after the last. */
    /* The result is `head`, and then each slice of `pages`, which lie in the shares. */
    struct buf head;
    struct buf pages;
    /* For the footer. */
    size_t dictionary_len;
    uint64_t stored_len;
    uint64_t plain_len;
    uint64_t level_count;
    unsigned encodings;
    struct buf statistics;
};

/* Returns false when memory has run out. */
bool parquet_chunk(struct parquet_bench *bench, const struct parquet_layout *layout, size_t column,
                   struct parquet_chunk *chunk);
void parquet_chunk_done(struct parquet_chunk *chunk);

/* A row group's entry in the footer is a start, each chunk with its place in the file, and an end. */
void parquet_add_group_start(const struct parquet_layout *layout, struct buf *out);
void parquet_add_chunk(const struct parquet_layout *layout, size_t column, const struct parquet_chunk *chunk,
                       const struct codec *codec, uint64_t offset, struct buf *out);
void parquet_add_group_end(uint64_t rows, uint64_t plain_len, struct buf *out);

/* The footer is a start, all entries, and an end. `out` holds the footer alone. */
void parquet_add_footer_start(const struct parquet_layout *layout, uint64_t rows, uint64_t groups, struct buf *out);
void parquet_add_footer_end(const struct parquet_layout *layout, struct buf *out);
