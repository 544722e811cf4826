/* Parquet's encodings of whole numbers. */
#pragma once

#include "format/parquet/values.h"

#define PACKED_WIDTH_MAX 56

/* The hybrid of run lengths and bit packing. Each number has at most `width` bits, which is at most 32. */
void add_runs(const uint64_t *numbers, size_t count, unsigned width, struct buf *out);
/* The same for a number that is repeated. */
void add_run(uint64_t number, size_t count, unsigned width, struct buf *out);
/* The lowest bit of each. */
void add_bits(const uint64_t *numbers, size_t count, struct buf *out);
/* DELTA_BINARY_PACKED. There is at least one, and they lie within 2^(PACKED_WIDTH_MAX - 1) of each other. */
void add_deltas(const uint64_t *numbers, size_t count, struct buf *out);
