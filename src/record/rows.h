/* A few decoded records, small enough to stay in the nearest cache while they are edited, routed and encoded.
 *
 *   rows_use_plan -> (rows_clear -> decode -> edit -> route -> encode)* -> rows_done
 *
 * A zeroed struct rows is valid. It belongs to one thread. */
#pragma once

#include "record/plan.h"
#include "record/value.h"

#define ROWS_MAX 64

struct field {
    const struct key *key;
    struct value value;
};

struct row {
    struct slice raw;    /* As it was read, without its line end. */
    const char *problem; /* A constant "cause; remedy". A row that has one is rejected, and later steps skip it. */
    const struct slice *problem_field;
    const struct slice *json; /* With is_json, and if `raw` is not fit to be copied: the same value on one line. */
    uint32_t first_field;
    uint32_t field_count;
    uint32_t context; /* The decoder's, just before `raw`. */
    uint32_t partition;
    uint32_t end;      /* Of its bytes in the encoder's output. */
    bool is_json;      /* `raw` is one JSON value. */
    bool is_looked_up; /* The decoder has filled the slots of dotted names. */
    bool is_bare;      /* And that is not an object. */
};

/* What a decoder keeps from one call to the next, until the plan or the decoder changes. */
struct decoder_memory {
    const void *owner;
    void *state;
    struct map names; /* To anything that begins with a struct key. */
    struct arena arena;
};

struct rows {
    struct plan *plan;
    size_t count;
    size_t capacity;
    uint32_t context; /* See struct cut. It is that of the data given to decode(), which keeps it up. */
    bool has_hints;   /* See record/hint.h. */
    struct row row[ROWS_MAX];
    struct buf cells;  /* struct value: plan->slot_count for each row. */
    struct buf fields; /* struct field: the listed ones, with room after each row's for the plan's assignments. */
    struct arena scratch;
    struct buf text; /* Working space for decoders. */
    struct decoder_memory memory;
};

bool rows_use_plan(struct rows *rows, struct plan *plan);
void rows_clear(struct rows *rows);
/* Call only on cleared rows, whose keys live in that memory. */
void rows_forget(struct rows *rows);
void rows_done(struct rows *rows);

static inline bool rows_failed(const struct rows *rows)
{
    return rows->cells.failed || rows->fields.failed || rows->scratch.failed || rows->memory.arena.failed;
}

static inline struct value *row_cells(const struct rows *rows, const struct row *row)
{
    return BUF_ITEMS(&rows->cells, struct value) + (size_t)(row - rows->row) * rows->plan->slot_count;
}

static inline struct field *row_fields(const struct rows *rows, const struct row *row)
{
    return BUF_ITEMS(&rows->fields, struct field) + row->first_field;
}

static inline void row_reject(struct row *row, const char *problem, const struct slice *field)
{
    row->problem = problem;
    row->problem_field = field;
}

/* For decoders: row_begin, row_put for each field, then row_end. */
ALWAYS_INLINE bool rows_have_room(const struct rows *rows)
{
    return rows->count < rows->capacity && rows->fields.len < 64 * KIB;
}

ALWAYS_INLINE struct row *row_begin(struct rows *rows)
{
    struct row *row = &rows->row[rows->count++];

    *row = (struct row){.first_field = (uint32_t)BUF_COUNT(&rows->fields, struct field), .context = rows->context};
    return row;
}

ALWAYS_INLINE void row_put(struct rows *rows, struct value *cells, const struct key *key, struct value value)
{
    if (key->slot != NO_SLOT)
        cells[key->slot] = value;
    if (key->listed && LIKELY(buf_reserve(&rows->fields, sizeof(struct field)))) {
        *(struct field *)(void *)(rows->fields.ptr + rows->fields.len) = (struct field){key, value};
        rows->fields.len += sizeof(struct field);
    }
}

ALWAYS_INLINE void row_end(struct rows *rows, struct row *row, struct slice raw)
{
    const size_t room = rows->plan->selection->assignment_count * sizeof(struct field);

    row->raw = raw;
    row->field_count = (uint32_t)BUF_COUNT(&rows->fields, struct field) - row->first_field;
    if (room > 0 && buf_reserve(&rows->fields, room))
        rows->fields.len += room;
}
