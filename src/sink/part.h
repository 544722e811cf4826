/* A part is one output file, from its first record until it is sealed and all of it is in the stage. */
#pragma once

#include "base/pack.h"
#include "codec/codec.h"
#include "sink/draft.h"
#include "store/store.h"

/* Why a part ended. The numbers are stored. */
enum roll_reason {
    ROLL_END, /* Of the input, or of the run. */
    ROLL_SIZE,
    ROLL_COUNT,
    ROLL_TIME,
    ROLL_IDLE,
    ROLL_CLOCK, /* The time in its name has changed. */
    ROLL_NAME,
    ROLL_GROUP,
    ROLL_SHAPE, /* Its table or the settings have changed. */
    ROLL_ASKED,
    ROLL_MEMORY,
    ROLL_TAKEN_AWAY,
};

struct part {
    struct part *previous;
    struct part *next;

    uint64_t number; /* In the stage. */
    uint64_t records;
    uint64_t stored;    /* Bytes in the staged file. */
    uint64_t proof;     /* Of their end. */
    uint32_t checksum;  /* Of all of them. */
    uint64_t stamp;     /* Of the staged file, once that is whole. */
    uint64_t in_flight; /* Bytes being compressed. */
    struct codec_sum sum;
    struct tail tail;
    struct draft draft;
    int64_t opened_ms;
    int64_t written_ms;
    uint64_t layout;
    bool is_rejects;
    struct lane *lane; /* Or NULL. */

    /* A part that grows in place is staged anew for each commit, and has its name from the start. */
    bool grows;
    bool is_visible;
    struct target target;
    uint64_t shown; /* How many of the target's bytes are ours. */
    uint32_t shown_checksum;

    bool dirty;
    bool in_ledger;
    bool sealed;
    enum roll_reason reason; /* Once it is sealed. */
    char *name;              /* Once it is sealed, or if it grows. */

    uint32_t key_len;
    uint64_t group; /* With the key that follows it, this finds the part. */
    char key[];
};

/* Both return NULL when memory has run out. */
struct part *part_new(uint64_t group, struct slice key);
struct part *part_unpack(uint64_t number, struct unpacker *u);
void part_pack(const struct part *part, struct buf *out);
void part_free(struct part *part);

/* Call for all bytes that go into its staged file. */
void part_note_stored(struct part *part, struct slice bytes);

static inline bool part_has_unpublished(const struct part *part)
{
    return part->stored + part->in_flight + tail_length(&part->tail) > 0 || !part->is_visible;
}

#define PART_TAILS 3

static inline struct tail *part_tail(struct part *part, size_t index)
{
    return index == 0 ? &part->tail : index == 1 ? &part->draft.stripes : &part->draft.footer;
}

/* Its size without what is in its tail or in flight. */
static inline uint64_t part_size(const struct part *part)
{
    return part->draft.layout_id ? part->draft.file_size : part->target.size + part->stored;
}

/* It grows in place, and has not even a header. */
static inline bool part_is_blank(const struct part *part)
{
    return part->grows && part->records == 0 && part->target.size + part->stored + tail_length(&part->tail) == 0;
}

static inline struct slice part_key(const struct part *part)
{
    return (struct slice){part->key, part->key_len};
}

static inline struct slice part_lookup_key(const struct part *part)
{
    return (struct slice){(const char *)part + offsetof(struct part, group), sizeof(part->group) + part->key_len};
}

struct part_list {
    struct part *first;
    struct part *last;
    size_t count;
};

void part_list_add(struct part_list *list, struct part *part);
void part_list_remove(struct part_list *list, struct part *part);
void part_list_free(struct part_list *list);
