/* Steps through streams-bin. Each returns false when the bytes run out, or cannot be what the type says. */
#pragma once

#include "format/streams/bin.h"

struct bin_walk {
    const char *at;
    const char *end;
    bool is_damaged; /* Otherwise a walk that fails needs more bytes. */
};

ALWAYS_INLINE bool bin_pass(struct bin_walk *w, uint64_t size)
{
    if (size > (uint64_t)(w->end - w->at))
        return false;
    w->at += size;
    return true;
}

ALWAYS_INLINE bool bin_take(struct bin_walk *w, size_t size, uint64_t most, uint64_t *ret)
{
    *ret = bin_load(w->at, size);
    if (!bin_pass(w, size))
        return false;
    w->is_damaged = *ret > most;
    return !w->is_damaged;
}

ALWAYS_INLINE bool bin_take_length(struct bin_walk *w, uint64_t *ret)
{
    return bin_take(w, 1, BIN_LONG_LENGTH, ret) && (*ret < BIN_LONG_LENGTH || bin_take(w, 4, UINT32_MAX, ret));
}

/* Takes a string or a blob that has no bound. */
ALWAYS_INLINE bool bin_take_bytes(struct bin_walk *w, const struct type *type, struct slice *ret)
{
    uint64_t length = 1;

    if (type->kind == TYPE_XML && !bin_take(w, 1, 1, &length))
        return false;
    if (type->kind == TYPE_BYTES ? !bin_take(w, BIN_BLOB_LENGTH_SIZE, UINT32_MAX, &length)
                                 : length > 0 && !bin_take_length(w, &length))
        return false;
    *ret = (struct slice){w->at, length << type->is_utf16};
    return bin_pass(w, ret->len);
}

/* Passes over any value, and over that many items of a collection. */
bool bin_skip(struct bin_walk *w, const struct type *type);
bool bin_skip_items(struct bin_walk *w, const struct type *type, uint64_t count);

/* Reads a value that bin_skip() can pass over. Returns NULL or a problem, after which the walk is of no use. */
const char *bin_read_value(struct bin_walk *w, const struct type *type, struct rows *rows, struct value *ret);
struct value bin_read_float(const char *from, unsigned size, struct arena *scratch);
