/* The least and the greatest of a column's values, by which readers skip row groups. A zeroed one has seen none. */
#pragma once

#include "base/pack.h"
#include "format/parquet/values.h"

/* The most bytes of a bound in a file. One more is kept, which shows that the value goes on. */
#define BOUND_MAX 64

/* Bytes that sort as their value does. */
struct bound {
    size_t len;
    char bytes[BOUND_MAX + 1];
};

struct bounds {
    bool known;
    struct bound least;
    struct bound greatest;
    uint64_t nan_count;
};

/* For floats they must be all the values. Others may leave out repeats. */
struct bounds bounds_of(struct values v);
/* For integers: the greatest less the least. */
uint64_t integer_range(struct values v);
void bounds_pack(const struct bounds *b, struct buf *out);
/* Widens the bounds by packed ones. */
void bounds_merge(struct bounds *b, struct unpacker *u);
/* Appends the fields and the end of a Statistics struct. */
void bounds_add_statistics(const struct bounds *b, const struct leaf *leaf, uint64_t null_count, struct buf *out);
