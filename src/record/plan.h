/* A plan tells decoders which fields are wanted, and encoders what to write.
 *
 * Each wanted name has a slot, and a decoded record is one cell for each slot. An open plan also lists every field that
 * is not dropped. A plan is immutable and counted, so threads share it; when a table gains a column, a new plan
 * replaces the old. */
#pragma once

#include <stdatomic.h>

#include "base/map.h"
#include "record/template.h"
#include "record/timestamp.h"
#include "record/type.h"

#define COLUMNS_MAX 10000
#define COLUMN_NAMES_MAX MIB
#define NO_SLOT (-1)

struct assignment {
    struct slice name;
    struct template value;
};

/* What the user asked of the fields. It outlives its plans. */
struct selection {
    const char *const *fields;
    size_t field_count;
    const char *const *drops;
    size_t drop_count;
    const struct assignment *assignments;
    size_t assignment_count;
    const struct template *route; /* The output's name. */
    const struct type *schema;    /* A struct, or NULL. */
    bool decimal_comma;
    /* Fields that the encoder writes beside the columns, or NULL. Only a few records have the second. */
    const char *delay_field;
    const char *mark_field;
    struct time_rules times;
    struct slice worker;
    const struct format_options *format_options;
    bool encoder_copies_json; /* It writes an unchanged JSON record as it was read, and needs no list of its fields. */
};

/* A field's name, and what to do with its values. */
struct key {
    struct slice name;
    struct slice json;       /* As "name": */
    const struct type *type; /* What its values have once they are edited, or NULL. */
    int slot;
    bool listed;
};

/* A template with the slot of each of its segments. */
struct bound_template {
    const struct template *template;
    int *slots;
    bool *is_typed_time; /* The segment's field is no longer spelled as --time-format says. */
};

/* A dotted name, seen as `path` inside the map in slot `parent`. */
struct nested {
    int slot;
    int parent;
    struct slice path;
};

struct bound_assignment {
    struct key key;
    struct bound_template value;
    bool is_last; /* Of those to this name. */
};

struct typed_slot {
    const struct type *type;
    int slot;
    uint32_t first_lookup; /* Those that can find it. */
    uint32_t lookup_count;
};

struct plan {
    atomic_uint users;
    const struct selection *selection;
    size_t slot_count;
    size_t asked_count; /* The first slots are the names that the user asked records for. */
    struct slice *slot_names;

    bool open;        /* Records are written with whatever fields they have. Otherwise, as `columns`. */
    bool learns;      /* The columns came from the records, and a listed field is one that has no column. */
    bool has_indexes; /* A name may reach into a list. */
    bool sampling;    /* The columns are still being learnt. */
    bool unchanged;   /* Open, with nothing dropped, set or typed. */
    struct key *columns;
    size_t column_count;
    size_t learnt_count;
    size_t learnt_bytes;
    uint64_t revision;         /* Of what has been learnt. */
    const struct table *table; /* For a typed format, and otherwise NULL. */

    struct buf lookups;    /* struct nested */
    struct buf removals;   /* struct nested */
    struct buf typed;      /* struct typed_slot: the fields that the schema names, and then members of those. */
    size_t declared_count; /* How many of them it names. */
    int delay_slot;
    int mark_slot;
    struct bound_assignment *assignments;
    struct bound_template route;

    struct map rules;
    struct arena arena;
};

/* The columns that a table has learnt from its records. */
struct learnt {
    const struct slice *names;
    size_t count;
    bool sampling;
    uint64_t revision;
    const struct guesses *guesses; /* For a typed format, and otherwise NULL. */
};

/* `learnt` is NULL unless the output is typed, or a table without --fields. Returns NULL when memory has run out. */
struct plan *plan_new(const struct selection *selection, const struct learnt *learnt);
struct plan *plan_hold(struct plan *plan);
/* Accepts NULL. */
void plan_release(struct plan *plan);

/* Makes the key for a name in the input. Its texts live in the arena. */
struct key plan_key(const struct plan *plan, struct slice name, struct arena *arena);
/* The same for a table's header, where a name may also match in another letter case. */
void plan_header_keys(const struct plan *plan, const struct slice *names, size_t count, struct arena *arena,
                      struct key *ret);
