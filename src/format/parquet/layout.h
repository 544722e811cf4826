/* A file's columns, as the tree that rows follow and as the leaves that are stored. All but keys are optional. */
#pragma once

#include "base/arena.h"
#include "format/parquet/parquet.h"
#include "format/parquet/row.h"

/* The numbers are Parquet's. */
enum physical {
    PHYSICAL_BOOLEAN = 0,
    PHYSICAL_INT32 = 1,
    PHYSICAL_INT64 = 2,
    PHYSICAL_FLOAT = 4,
    PHYSICAL_DOUBLE = 5,
    PHYSICAL_BYTES = 6,
    PHYSICAL_FIXED = 7, /* Only decimals of 16 bytes. */
};

#define FIXED_LEN 16

struct leaf {
    const struct type *type;
    enum physical physical;
    uint8_t definition; /* The levels of a value that is there, and of the innermost list. */
    uint8_t repetition;
    uint8_t path_count;
    struct slice path; /* Its names, each after its length. */
};

/* The children of a node follow it. */
struct node {
    enum {
        NODE_LEAF,
        NODE_STRUCT,
        NODE_ITEMS
    } kind;
    uint32_t size; /* How many nodes it takes, with those inside. */
    uint32_t first_leaf;
    uint32_t leaf_count;
    uint8_t definition; /* One below the level at which it is there. */
    uint8_t repetition; /* That of its items. */
};

struct parquet_layout {
    struct buf nodes;  /* struct node */
    struct buf leaves; /* struct leaf */
    struct buf schema; /* The footer's SchemaElements. */
    size_t element_count;
    struct arena arena;
};

static inline const struct leaf *layout_leaf(const struct parquet_layout *layout, size_t column)
{
    return &BUF_ITEMS(&layout->leaves, struct leaf)[column];
}

static inline bool leaf_has_bytes(const struct leaf *leaf)
{
    return leaf->physical >= PHYSICAL_BYTES;
}

static inline bool leaf_has_integers(const struct leaf *leaf)
{
    return leaf->physical == PHYSICAL_INT32 || leaf->physical == PHYSICAL_INT64;
}

static inline bool leaf_has_floats(const struct leaf *leaf)
{
    return leaf->physical == PHYSICAL_FLOAT || leaf->physical == PHYSICAL_DOUBLE;
}

/* In the plain encoding: a number's bytes, or those of the length before text. */
static inline size_t leaf_width(const struct leaf *leaf)
{
    return leaf->physical == PHYSICAL_INT64 || leaf->physical == PHYSICAL_DOUBLE ? 8 : 4;
}
