/* Blocks of messages. A message is exactly one record, whatever its bytes, and has an offset, a time, a key and
 * headers.
 *
 *   message_format_open -> message_input_init* -> (message_add* -> message_end_block)* -> message_format_done
 *
 * A block has the values first, each with a newline after it, so that the usual decoders take many at a time. Tables of
 * the rest follow, since only a block's bytes travel with it. A block's context is the index of its next message. */
#pragma once

#include "source/source.h"

/* What a record has when it is asked for them by name. */
enum message_field {
    MESSAGE_TOPIC,
    MESSAGE_PARTITION,
    MESSAGE_OFFSET,
    MESSAGE_TIME,
    MESSAGE_KEY,
    MESSAGE_KEY_BASE64,
    MESSAGE_HEADERS,
    MESSAGE_TOMBSTONE,
    MESSAGE_FIELDS
};

struct message_format {
    struct format blocks; /* That of the values, but it decodes blocks of messages. */
    const struct format *values;
    struct preamble preamble;
    unsigned wanted; /* A bit for each enum message_field. */
};

struct message_input {
    struct input input;
    const struct message_format *format;
};

/* Refuses a format that cannot be read a message at a time. Call message_format_done() even if it fails. */
int message_format_open(struct message_format *f, const struct source_config *config, struct error *err);
void message_format_done(struct message_format *f);
/* The caller then fills in the input's id, names and lane. It borrows the format. */
void message_input_init(struct message_input *input, const struct message_format *f);

static inline bool message_format_wants(const struct message_format *f, enum message_field field)
{
    return f->wanted >> field & 1;
}

struct message {
    uint64_t offset;
    struct slice value; /* A tombstone has no pointer. */
    /* These three are read only if they are wanted. */
    int64_t time_ms;      /* Or below 0. */
    struct slice key;     /* It may have no pointer. */
    struct slice headers; /* A JSON object. */
};

/* Keeps the tables of one block until it ends. A zeroed one is valid. */
struct message_tables {
    struct buf places;
    struct buf notes;
    struct buf bytes;
};

void message_add(struct message_tables *t, const struct message_format *f, const struct message *m,
                 struct block *block);
void message_end_block(struct message_tables *t, struct block *block);
void message_tables_done(struct message_tables *t);

/* The first of a block that has any, for its origin. */
const struct message_place *message_places(struct slice data);
/* Whether messages give this field, whatever their format. */
bool is_message_field(struct slice name);
