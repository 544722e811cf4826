/* Thrift's compact protocol, in which Parquet's metadata is written. Fields go in by rising id.
 *
 *   struct thrift t = {out};  fields...  thrift_end(&t) */
#pragma once

#include "base/pack.h"

enum thrift_type {
    THRIFT_TRUE = 1,
    THRIFT_FALSE = 2,
    THRIFT_BYTE = 3,
    THRIFT_I32 = 5,
    THRIFT_I64 = 6,
    THRIFT_BINARY = 8,
    THRIFT_LIST = 9,
    THRIFT_STRUCT = 12,
};

/* One struct that is being written. */
struct thrift {
    struct buf *out;
    int last_id;
};

static inline void pack_signed(struct buf *out, int64_t number)
{
    pack_number(out, (uint64_t)number << 1 ^ (uint64_t)(number >> 63));
}

/* Begins a field, whose id is at most 15 above the last. */
static inline void thrift_field(struct thrift *t, int id, enum thrift_type type)
{
    buf_add_char(t->out, (char)((unsigned)(id - t->last_id) << 4 | type));
    t->last_id = id;
}

static inline void thrift_bool(struct thrift *t, int id, bool truth)
{
    thrift_field(t, id, truth ? THRIFT_TRUE : THRIFT_FALSE);
}

static inline void thrift_i32(struct thrift *t, int id, int64_t number)
{
    thrift_field(t, id, THRIFT_I32);
    pack_signed(t->out, (int32_t)number);
}

static inline void thrift_i64(struct thrift *t, int id, uint64_t number)
{
    thrift_field(t, id, THRIFT_I64);
    pack_signed(t->out, (int64_t)number);
}

static inline void thrift_binary(struct thrift *t, int id, struct slice bytes)
{
    thrift_field(t, id, THRIFT_BINARY);
    pack_bytes(t->out, bytes);
}

/* The items follow, without ids. */
static inline void thrift_list(struct thrift *t, int id, enum thrift_type item, uint64_t count)
{
    thrift_field(t, id, THRIFT_LIST);
    buf_add_char(t->out, (char)(MIN(count, 15) << 4 | item));
    if (count >= 15)
        pack_number(t->out, count);
}

static inline struct thrift thrift_struct(struct thrift *t, int id)
{
    thrift_field(t, id, THRIFT_STRUCT);
    return (struct thrift){t->out, 0};
}

static inline void thrift_end(struct thrift *t)
{
    buf_add_char(t->out, 0);
}
