/* Keys for decoders, kept in the rows' memory. Call on cleared rows. Each returns NULL when memory has run out. */
#pragma once

#include "record/rows.h"

/* Records with ever new keys would grow the memory without end, so it is forgotten past this. */
#define DECODER_MEMORY_MAX (4 * MIB)

/* For a format whose names are fixed. `owner` tells the format's memory from another's. */
const struct key *keys_named(struct rows *rows, const void *owner, const char *const *names, size_t count);

/* For a name that turns up in the input. This one may be called on rows that are in use. */
struct found_key {
    struct key key;
    struct found_key *next; /* The one that followed it last. */
};

struct found_key *key_found(struct rows *rows, struct slice name);

extern const char too_many_fields[];
extern const char repeated_key[];

/* For encoders: the row's one field, or NULL if it has more or none. */
const struct key *row_only_field(const struct rows *rows, const struct row *row, struct value *ret);
