/* The end of a block of messages, which messages.c writes and message_decode.c reads:
 *
 *   values | keys and headers | padding | count + 1 places | count notes | the trailer */
#pragma once

#include "source/messages.h"

enum message_shape {
    SHAPE_LINE,
    SHAPE_LINES,
    SHAPE_TOMBSTONE,
    SHAPE_OVERSIZE,
};

#define NO_KEY UINT32_MAX

struct message_note {
    int64_t time_ms;
    uint32_t key_start; /* From the end of the values. The headers follow the key. */
    uint32_t key_len;
    uint32_t headers_len;
    enum message_shape shape;
};

struct message_trailer {
    uint32_t count;
    uint32_t block_len;
};

struct message_block {
    const char *start;
    size_t count;
    const struct message_place *places;
    const struct message_note *notes;
};

/* From any slice that ends where the block does. */
static inline struct message_block message_block_of(struct slice rest)
{
    const char *end = rest.ptr + rest.len;
    const struct message_trailer *trailer = (const struct message_trailer *)(const void *)end - 1;
    const struct message_note *notes = (const struct message_note *)(const void *)trailer - trailer->count;

    return (struct message_block){end - trailer->block_len, trailer->count,
                                  (const struct message_place *)(const void *)notes - trailer->count - 1, notes};
}

extern const struct decoder message_decoder;

/* Returns MESSAGE_FIELDS if it is none of them. */
enum message_field message_field_named(struct slice name);
