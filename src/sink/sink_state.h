/* The inside of the sink, shared by its files: sink.c writes, roll.c opens and ends parts, save.c stores them, and
 * in_place.c grows them. */
#pragma once

#include "ledger/lane.h"
#include "record/expand.h"
#include "sink/groups.h"
#include "sink/lanes.h"
#include "sink/pieces.h"
#include "sink/sink.h"

/* Set in the group of a part that is a shard, beside the shard's number. */
#define SHARD_GROUP ((uint64_t)1 << 61)

struct sink {
    struct sink_config config;
    struct tails tails;
    struct layouts layouts;
    struct pieces *pieces;
    size_t piece_size;

    struct part_list open; /* Oldest first. */
    struct part_list sealed;
    struct map by_key;
    struct part *rejects;
    struct groups groups;
    struct buf shards; /* struct partition: the parts of the shards, during one write. */
    struct lane_rejects lane_rejects;
    size_t parts_memory;
    bool said_too_many;
    bool sets_aside;

    uint64_t next_id;
    uint64_t next_number;
    bool changed;
    bool checked_first_name;

    int64_t now_ms;
    int64_t due_ms;
    int64_t clock_second;
    struct buf clock_state;
    struct buf text;
    struct buf key;
    struct buf written_parts; /* uint64_t */
    struct expander expander;
};

static inline const struct rolling *rolling_of(const struct sink *sink, const struct part *part)
{
    return part->is_rejects ? &sink->config.rejects_rolling : &sink->config.rolling;
}

/* Files that grow under a name that can recur never end by themselves, and their key is that name. */
static inline bool names_are_keys(const struct sink *sink)
{
    return sink->config.in_place &&
           !(sink->config.name->uses & (USES(PLACE_ID) | USES(PLACE_UUID) | USES(PLACE_GROUP))) &&
           !sink->config.is_named_by_first;
}

static inline bool counts_groups(const struct sink *sink)
{
    return sink->config.group_size > 0 || sink->config.notes_empty_groups ||
           (sink->config.name->uses & USES(PLACE_GROUP));
}

static inline bool belongs_to_input(const struct part *part)
{
    return part->group != 0 && !(part->group & SHARD_GROUP);
}

/* Returns 1 if the new part goes on with a file that is there, and so needs no header. */
int sink_find_target(struct sink *sink, struct part *part, struct slice header, struct error *err);
/* Gives a blank part the shape of its first records. */
int sink_shape_blank(struct sink *sink, struct part *part, const struct parcel *parcel, struct error *err);
/* Gives the publisher what each growing part has gained. */
int sink_save_growth(struct sink *sink, struct transaction *t, unsigned thread, struct error *err);

/* Takes ownership, even when it fails. */
int sink_add_part(struct sink *sink, struct part *part, struct error *err);
/* `parcel` is NULL for the rejects. */
int sink_open_part(struct sink *sink, const struct parcel *parcel, uint64_t group, struct slice key, struct part **ret,
                   struct error *err);
int sink_seal(struct sink *sink, struct part *part, enum roll_reason reason, unsigned thread, struct error *err);
/* Ends every file of records, so that the next one is the only one open. */
int sink_seal_for_new_name(struct sink *sink, unsigned thread, struct error *err);
/* Ends the oldest parts if the open ones take more than their share of memory. */
int sink_limit_parts(struct sink *sink, unsigned thread, struct error *err);
/* Moves every tail out of memory. */
int sink_spill(struct sink *sink, struct error *err);
int sink_load(struct sink *sink, struct ledger *ledger, struct error *err);
