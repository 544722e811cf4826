/* A row is a record between the encoder and its stripe: the stored columns in order, each of which begins with a tag.
 *
 *   null      0
 *   scalar    its length + 1, and its bytes. From ROW_SHORT_MAX + 1 bytes on: ROW_LONG, and the length in 4 bytes.
 *   struct    ROW_FILLED, and each member
 *   list, map ROW_EMPTY, or each item after a ROW_FILLED, and then a 0. An item of a map is a key and a value.
 *
 * A boolean has 1 byte. A decimal of more than 18 digits has 16, big-endian and with the sign bit flipped, so that it
 * sorts as bytes do. Other numbers have 8, little-endian: integers of 32 bits are sign-extended, and floats are their
 * bits.
 *
 * A null or empty struct, list or map is padded to a byte for each column in it. So a row never has more entries in
 * its columns than it has bytes, which bounds the memory of a stripe. */
#pragma once

#include "record/type.h"

#define ROW_FILLED 1
#define ROW_EMPTY 2
#define ROW_LONG 255
#define ROW_SHORT_MAX 253

#define DECIMAL32_PRECISION 9
#define DECIMAL64_PRECISION 18

static inline bool type_is_nested(const struct type *type)
{
    return type->kind >= TYPE_COMPLEX;
}

size_t type_column_count(const struct type *type);

ALWAYS_INLINE uint64_t load64(const char *from)
{
    uint64_t word;

    memcpy(&word, from, sizeof(word));
    return le64toh(word);
}

ALWAYS_INLINE uint32_t load32(const char *from)
{
    uint32_t word;

    memcpy(&word, from, sizeof(word));
    return le32toh(word);
}

ALWAYS_INLINE char *store64(char *to, uint64_t word)
{
    word = htole64(word);
    return (char *)memcpy(to, &word, sizeof(word)) + sizeof(word);
}

ALWAYS_INLINE char *store32(char *to, uint32_t word)
{
    word = htole32(word);
    return (char *)memcpy(to, &word, sizeof(word)) + sizeof(word);
}
