/* The layout of streams-bin. Numbers are big-endian, but decimals are little-endian, with a binary coefficient. */
#pragma once

#include "format/streams/item.h"
#include "record/floats.h"

/* A length below this is one byte. Any other is this byte and then four. */
#define BIN_LONG_LENGTH 0x80
#define BIN_BLOB_LENGTH_SIZE 8
#define BIN_ENUM_SIZE 4
#define BIN_TIME_SIZE 16
#define BIN_DELAY_SIZE 8

/* The size of a bounded type's count. */
static inline size_t bin_count_size(const struct type *type)
{
    return type->bound <= UINT8_MAX ? 1 : type->bound <= UINT16_MAX ? 2 : 4;
}

/* Streams has no fixed decimals, so one is the smallest floating decimal that holds it. */
static inline unsigned bin_decimal_size(const struct type *type)
{
    return type->kind == TYPE_DECIMAL_FLOAT ? type->size : type->precision <= 7 ? 4 : type->precision <= 16 ? 8 : 16;
}

/* The size of a value that always has the same, leaving aside whether it is optional. Otherwise 0. */
static inline size_t bin_fixed_size(const struct type *type)
{
    switch (type->kind) {
    case TYPE_BOOLEAN:
        return 1;
    case TYPE_INTEGER:
    case TYPE_FLOAT:
        return type->size;
    case TYPE_DECIMAL:
    case TYPE_DECIMAL_FLOAT:
        return bin_decimal_size(type);
    case TYPE_COMPLEX:
        return 2 * (size_t)type->item->size;
    case TYPE_ENUM:
        return BIN_ENUM_SIZE;
    case TYPE_TIME:
        return BIN_TIME_SIZE;
    case TYPE_TEXT:
        return type->bound > 0 ? bin_count_size(type) + type->bound + 1 : 0;
    default:
        return 0;
    }
}

/* These two touch eight bytes, whatever the size. */
ALWAYS_INLINE uint64_t bin_load(const char *from, size_t size)
{
    uint64_t number;

    memcpy(&number, from, sizeof(number));
    return be64toh(number) >> (64 - 8 * size);
}

ALWAYS_INLINE char *bin_store(char *to, uint64_t number, size_t size)
{
    number = htobe64(number << (64 - 8 * size));
    memcpy(to, &number, sizeof(number));
    return to + size;
}

ALWAYS_INLINE char *bin_store_length(char *to, size_t length)
{
    return length < BIN_LONG_LENGTH ? bin_store(to, length, 1)
                                    : bin_store(bin_store(to, BIN_LONG_LENGTH, 1), length, 4);
}

ALWAYS_INLINE char *bin_store_float(char *to, double number, size_t size)
{
    const union {
        float number;
        uint32_t bits;
    } narrow = {(float)number};
    const union {
        double number;
        uint64_t bits;
    } wide = {number};

    return bin_store(to, size == 4 ? narrow.bits : wide.bits, size);
}

/* Appends a typed value. Returns NULL or a problem. */
const char *bin_add_value(struct buf *out, const struct type *type, struct value value, struct arena *scratch);

/* IEEE 754 decimals. Writing returns false for a number that does not fit. */
bool bin_store_decimal(char *to, struct slice text, unsigned size);
struct value bin_read_decimal(const char *from, unsigned size, struct arena *scratch);
