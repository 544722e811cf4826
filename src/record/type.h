/* The types of --schema.
 *
 * A typed value is still a struct value. Typing checks it and gives it the one spelling shown below, so an encoder that
 * knows nothing of types writes it well, and one that does finds the type in the field's key. Any value may be null. */
#pragma once

#include "base/util.h"

#define TYPE_DEPTH_MAX 32
#define DECIMAL_PRECISION_MAX 38

enum type_kind {
    TYPE_BOOLEAN,
    TYPE_INTEGER,       /* A number, in plain digits. */
    TYPE_FLOAT,         /* A number, or the text NaN, -NaN, Infinity or -Infinity. */
    TYPE_DECIMAL,       /* A number with `scale` digits after its point. */
    TYPE_DECIMAL_FLOAT, /* As a float. */
    TYPE_TEXT,          /* Text, escaped or not. Bytes that are not UTF-8 are left for the encoder to judge. */
    TYPE_XML,           /* The same. */
    TYPE_ENUM,          /* Text: the name of a member. */
    TYPE_BYTES,         /* Text: padded base64. */
    TYPE_DATE,          /* Text: 2027-01-02. */
    TYPE_TIME,          /* Text: see record/stamp.h. */
    TYPE_COMPLEX,       /* A list of two `item`. */
    TYPE_LIST,
    TYPE_SET,    /* A list without repeats. */
    TYPE_MAP,    /* A map whose names are the text of each `key`. */
    TYPE_STRUCT, /* A map of the members, in order. Only --drop leaves one out. */
};

struct member {
    struct slice name;       /* Terminated. */
    const struct type *type; /* NULL in an enum. */
};

struct type {
    enum type_kind kind;
    uint8_t size;      /* In bytes, of an integer or either kind of float. */
    uint8_t precision; /* A decimal's digits. A time's digits after the second, or 0 for as many as it needs. */
    uint8_t scale;
    bool is_signed;
    bool is_utf16; /* These two matter only to formats that tell the difference. */
    bool is_optional;
    bool is_json;   /* Text whose values stay as they are. A format that must have text takes their JSON. */
    bool is_learnt; /* It was worked out from values, which have not been typed. See record/guess.h. */
    uint32_t bound; /* The most bytes or items, or 0. */
    const struct type *key;
    const struct type *item;
    const struct member *members;
    size_t member_count;
};

static inline bool type_has_items(const struct type *type)
{
    return type->kind >= TYPE_COMPLEX && type->kind <= TYPE_MAP;
}

/* The largest magnitude of an integer with this sign. */
static inline uint64_t type_integer_limit(const struct type *type, bool negative)
{
    const uint64_t all = UINT64_MAX >> (64 - 8 * type->size);

    return type->is_signed ? (all >> 1) + negative : negative ? 0 : all;
}

/* Returns the member's index, or the count if there is none. The search starts at `guess`. */
static inline size_t type_find_member(const struct type *type, struct slice name, size_t guess)
{
    for (size_t tried = 0; tried < type->member_count; tried++, guess++) {
        guess = guess < type->member_count ? guess : 0;
        if (slice_equal(type->members[guess].name, name))
            return guess;
    }
    return type->member_count;
}
