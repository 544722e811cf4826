/* The sink puts encoded records into parts, and ends each part when it is due.
 *
 *   sink_open -> (write | reject | end_group | tick | sink_save)* -> sink_end_where -> sink_save -> sink_free
 *
 * One thread holds the sink at a time, and passes its number. After a failure only sink_free() is valid. */
#pragma once

#include "base/crew.h"
#include "codec/codec.h"
#include "format/format.h"
#include "sink/parcel.h"
#include "sink/publisher.h"

/* 0 is never. */
struct rolling {
    uint64_t size;
    uint64_t count;
    uint64_t time_ms;
    uint64_t idle_ms;
};

struct sink_config {
    const struct template *name; /* Below the root. */
    size_t separator_len;        /* See struct encoder. */
    void (*add_footer)(const void *context, uint64_t records, struct buf *out);
    const void *footer_context;
    const struct codec *codec; /* Or NULL. */
    int level;
    bool is_columnar;
    bool in_place;
    bool appends;         /* To files that it did not write, too. */
    bool closes_by_clock; /* These two end a file that grows under a name that can recur, since work waits for that. */
    bool closes_at_end;
    bool ends_in_newline; /* Each record does. */
    struct store *store;
    const char *root; /* For messages. */
    struct rolling rolling;
    enum roll_on roll_on;
    uint64_t group_size; /* These two are 0 for none. */
    uint64_t shards;
    bool is_named_by_first;
    bool notes_empty_groups; /* For sink_group_has_records(). */
    struct rolling rejects_rolling;
    bool rejects_end_with_input;
    const char *rejects_tag; /* Tells this pipeline's rejects from those of others in the root. */
    size_t memory;
    unsigned threads;
    struct crew *crew;
    struct stage *stage; /* With the publisher, NULL for standard output. */
    struct publisher *publisher;
    const struct reporter *reporter;
    atomic_uint_fast64_t *opened; /* Counts the files of records. */
};

struct sink;

/* Takes up the open parts of the last commit, and cuts their files back to it. */
int sink_open(const struct sink_config *config, struct ledger *ledger, struct sink **ret, struct error *err);
/* Accepts NULL. */
void sink_free(struct sink *sink);

int sink_write(struct sink *sink, struct parcel *parcel, unsigned thread, struct error *err);
/* Opens the file of a parcel that has no records, or those of the shards that have had none. */
int sink_begin_file(struct sink *sink, struct parcel *parcel, struct error *err);
/* `count` rejects end within these bytes. One that is streamed takes several calls, with no tick or save between. */
int sink_reject(struct sink *sink, struct slice bytes, size_t count, unsigned thread, struct error *err);
/* Adds bytes that are no record, such as a marker, to the group's open files. Returns how many those are. */
int sink_write_between(struct sink *sink, uint64_t group, struct slice bytes, struct error *err);
int sink_end_group(struct sink *sink, uint64_t group, unsigned thread, struct error *err);

enum ending {
    END_ALL,
    END_OF_RUN,   /* All but the files that a later run goes on growing. */
    END_OF_WATCH, /* Nor those of an input that has not ended. */
    END_GROWING,
    END_AMONG_REJECTS, /* All, and they are published beside the rejects. */
};

int sink_end_where(struct sink *sink, enum ending which, unsigned thread, struct error *err);
/* Call once all that an earlier process owed is published. Forgets growing files that have been taken away. */
int sink_check_targets(struct sink *sink, struct error *err);
/* See struct source_commit. */
void sink_part_numbers(const struct sink *sink, uint64_t *ret_oldest_open, uint64_t *ret_next);

/* Ends the parts whose time has come. Call it before each write, and when sink_due() says. */
int sink_tick(struct sink *sink, unsigned thread, struct error *err);
/* The wall time of the next tick that could end a part, or NEVER. */
int64_t sink_due(const struct sink *sink);

bool sink_has_open_parts(const struct sink *sink);
bool sink_group_has_records(struct sink *sink, uint64_t group);
bool sink_has_named_a_file(const struct sink *sink);
/* How many parts have been sealed since the last save. */
size_t sink_sealed_count(const struct sink *sink);

/* Puts all that has been written into the stage, describes it in the transaction, and gives sealed parts to the
 * publisher. For standard output it just writes everything. Returns -EAGAIN if a growing file has been
 * taken away, so that its next records must be written anew. */
int sink_save(struct sink *sink, struct transaction *t, unsigned thread, struct error *err);
