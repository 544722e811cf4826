/* A value is a slice of the input that stays unparsed until someone needs it. BUF_SLACK bytes after it are readable. */
#pragma once

#include "base/arena.h"

enum value_kind {
    VALUE_MISSING,
    VALUE_NULL,
    VALUE_BOOLEAN, /* true or false. */
    VALUE_NUMBER,  /* Its digits, as JSON spells them. */
    VALUE_TEXT,    /* Valid UTF-8. */
    VALUE_ESCAPED, /* Text that is still the inside of a JSON string. */
    VALUE_BYTES,
    VALUE_LIST, /* These two are JSON text. */
    VALUE_MAP,
};

struct value {
    const char *ptr;
    uint32_t len;
    uint32_t kind;
};

static inline struct value value_of(enum value_kind kind, struct slice bytes)
{
    return (struct value){bytes.ptr, (uint32_t)bytes.len, kind};
}

static inline struct slice value_bytes(struct value v)
{
    return (struct slice){v.ptr, v.len};
}

static inline bool value_is_absent(struct value v)
{
    return v.kind <= VALUE_NULL;
}

static inline bool value_is_nested(struct value v)
{
    return v.kind >= VALUE_LIST;
}

/* Constants, with slack after them. */
struct value value_of_boolean(bool truth);
struct value value_of_special_float(bool is_nan, bool negative);
/* Bytes as base64 text in the arena. `text` is working space. */
struct value value_of_base64(struct slice bytes, struct buf *text, struct arena *scratch);

/* From one checked JSON value. */
struct value value_from_json(struct slice json);

/* Yields the text of any value, which is empty for an absent one. Returns NULL, or why there is no such text. */
const char *value_text(struct value v, struct arena *scratch, struct slice *ret);

/* These two follow a path such as a.b, a.0 or a[0] into a map or a list. At each level a literal key wins over a deeper
 * path. An item that is left out of a list becomes null, so that the others keep their places. */
struct value value_find(struct value whole, struct slice path, struct arena *scratch);
struct value value_without(struct value whole, struct slice path, struct arena *scratch);

extern const char not_utf8[];
extern const char half_surrogate[];
