/* Works out types from values, for a format whose columns must have one.
 *
 *   (guesses_observe | guesses_type)* -> guesses_done
 *
 * G1. What has been seen is never forgotten, so types only widen, and the order of the values does not matter.
 * G2. Once a value has been observed, it fits the type of its field, unless --schema has chosen that.
 *
 * A zeroed struct guesses is empty and valid. */
#pragma once

#include "base/map.h"
#include "base/pack.h"
#include "record/type.h"
#include "record/value.h"

/* How a field's text is to be taken. */
enum text_reading {
    TEXT_MAY_BE_TIME,
    TEXT_STAYS_TEXT,
    TEXT_IS_BYTES,
    TEXT_IS_FLOAT, /* NaN or an infinity. */
};

struct guesses {
    struct map by_name;
    struct buf fields; /* struct guess * */
    size_t member_count;
    size_t path_bytes;
    bool changed; /* Set when something new has been seen. */
    struct arena arena;
};

void guesses_observe(struct guesses *all, struct slice name, struct value value, enum text_reading reading,
                     struct arena *scratch);

/* `declared` is the field's own type or NULL, and `schema` may have types for its members. The result lives in the
 * arena or the schema, and is NULL when memory has run out. */
const struct type *guesses_type(const struct guesses *all, struct slice name, const struct type *declared,
                                const struct type *schema, struct arena *arena);
/* Whether hive_keeps() has held for each value of the field. */
bool guesses_fit_path(const struct guesses *all, struct slice name);

void guesses_pack(const struct guesses *all, struct buf *out);
void guesses_unpack(struct guesses *all, struct unpacker *u);
void guesses_done(struct guesses *all);
