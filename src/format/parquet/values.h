/* Values of one column, none of them null. Each is one word: a number as a row has it, or where its bytes lie. */
#pragma once

#include "format/parquet/layout.h"

struct values {
    const struct leaf *leaf;
    const char *base; /* What places count from. BUF_SLACK bytes after each value are readable. */
    const uint64_t *words;
    size_t count;
};

ALWAYS_INLINE uint64_t word_of_place(size_t offset, size_t len)
{
    return (uint64_t)len << 32 | offset;
}

ALWAYS_INLINE struct slice word_bytes(const char *base, uint64_t word)
{
    return (struct slice){base + (uint32_t)word, word >> 32};
}

/* The first of eight bytes, and zeros for the rest. */
ALWAYS_INLINE uint64_t load_first(const char *from, size_t count)
{
    static const char ones[16] = "\xff\xff\xff\xff\xff\xff\xff\xff";

    return load64(from) & load64(ones + 8 - MIN(count, 8));
}

/* Returns room for this many words in the emptied buffer, or NULL. */
static inline uint64_t *reserve_words(struct buf *b, size_t count)
{
    b->len = 0;
    return (uint64_t *)(void *)buf_reserve(b, count * sizeof(uint64_t));
}

/* Their size in the plain encoding. */
static inline size_t values_size(struct values v)
{
    size_t size = v.count * leaf_width(v.leaf);

    for (size_t i = 0; leaf_has_bytes(v.leaf) && i < v.count; i++)
        size += v.words[i] >> 32;
    return size;
}

/* How many bits it takes. */
static inline unsigned bit_width(uint64_t number)
{
    return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}
