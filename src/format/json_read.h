/* Reads one JSON value into a row, for *.simd.c files to inline.
 *
 * Each key remembers the keys that followed it and the bytes that led up to its value. While records keep their shape,
 * one comparison takes the place of scanning a name and looking it up. */
#pragma once

#include "base/json_scan.h"
#include "format/keys.h"

/* Records with ever new keys would grow the memory without end. */
#define JSON_MEMORY_MAX MIB

struct json_key {
    struct key key;
    struct json_key *next;
    struct json_key *other_next;
    uint64_t lead_mask; /* 0 when the lead is too long to compare in one go. */
    size_t lead_len;
    char lead[CHUNK]; /* From after the comma or brace, up to the value. */
};

struct json_reader {
    struct json_key before_first;
    struct json_key never; /* Stands in for a prediction that has not been made. */
    struct key bare;
    bool wants_fields;
};

static const char json_invalid[] = "this is not valid JSON; mend it, or name its real format with --input-format";
static const char json_too_deep[] = "it nests deeper than the limit of 1000 levels; flatten it";

_Static_assert(JSON_DEPTH_MAX == 1000 && COLUMNS_MAX == 10000, "the messages name the limits");

static inline struct key json_make_key(struct rows *rows, struct slice name)
{
    struct key key = plan_key(rows->plan, name, &rows->memory.arena);

    key.listed &= !(rows->plan->unchanged && rows->plan->selection->encoder_copies_json);
    return key;
}

/* Call on cleared rows. Returns NULL when memory has run out. */
static inline struct json_reader *json_reader_for(struct rows *rows, const void *owner)
{
    struct decoder_memory *memory = &rows->memory;

    if (memory->owner == owner && memory->arena.used < JSON_MEMORY_MAX)
        return memory->state;
    rows_forget(rows);

    struct json_reader *reader = arena_alloc(&memory->arena, sizeof(*reader));
    if (!reader)
        return NULL;
    *reader = (struct json_reader){.before_first = {.next = &reader->never, .other_next = &reader->never}};
    reader->bare = json_make_key(rows, SLICE("value"));
    reader->wants_fields =
        rows->plan->slot_count > 0 || !rows->plan->unchanged || !rows->plan->selection->encoder_copies_json;
    memory->owner = owner;
    memory->state = reader;
    return reader;
}

static inline struct json_key *json_intern(struct rows *rows, struct json_reader *reader, struct slice name)
{
    struct decoder_memory *memory = &rows->memory;
    struct json_key *key = map_get(&memory->names, name);

    if (key || !(key = arena_alloc(&memory->arena, sizeof(*key))))
        return key;
    *key = (struct json_key){.next = &reader->never, .other_next = &reader->never};
    key->key = json_make_key(rows, name);
    memory->arena.failed |= !map_put(&memory->names, key->key.name, key);
    return key;
}

ALWAYS_INLINE bool json_leads_to(const struct json_key *key, chunk text)
{
    return key->lead_mask && !(mask_different(text, chunk_load(key->lead)) & key->lead_mask);
}

/* Reads the name that was not the first guess. Returns its key, and moves *at to its value. */
static __attribute__((noinline)) struct json_key *json_find_key(struct rows *rows, struct json_reader *reader,
                                                                struct row *row, struct json_key *previous,
                                                                const char **at)
{
    const char *lead = *at;
    struct json_key *key = previous->other_next;

    if (!json_leads_to(key, chunk_load(lead))) {
        const char *quote = json_skip_space(lead);
        bool escaped = false;
        const char *end = *quote == '"' ? json_find_string_end(quote + 1, &escaped) : NULL;
        const char *colon = end ? json_skip_space(end + 1) : NULL;

        if (!colon || *colon != ':')
            return NULL;

        struct slice name = slice_between(quote + 1, end);
        if (escaped && (row->problem = value_text(value_of(VALUE_ESCAPED, name), &rows->scratch, &name)))
            return NULL;
        key = json_intern(rows, reader, name);
        if (!key)
            return NULL;
        key->lead_len = (size_t)(json_skip_space(colon + 1) - lead);
        key->lead_mask = key->lead_len <= CHUNK ? mask_first(key->lead_len) : 0;
        chunk_store(key->lead, chunk_load(lead));
    }
    previous->other_next = previous->next;
    previous->next = key;
    *at = lead + key->lead_len;
    return key;
}

static __attribute__((noinline)) const char *json_read_other(const char *p, size_t depth_max, struct row *row,
                                                             struct value *ret)
{
    bool too_deep = false;
    const char *start = json_skip_space(p);
    const char *end = json_skip_value(start, depth_max, &too_deep);

    if (end)
        *ret = value_from_json(slice_between(start, end));
    else if (too_deep)
        row_reject(row, json_too_deep, NULL);
    return end;
}

ALWAYS_INLINE const char *json_read_member_value(const char *p, struct row *row, struct value *ret)
{
    const char *end;

    if (*p == '"') {
        bool escaped = false;

        end = json_find_string_end(p + 1, &escaped);
        if (UNLIKELY(!end))
            return NULL;
        *ret = value_of(escaped ? VALUE_ESCAPED : VALUE_TEXT, slice_between(p + 1, end));
        return end + 1;
    }

    const bool number = *p >= '-' && *p <= '9';
    if (!number && (*p < 'f' || *p > 't')) {
        struct value other = {0};

        end = json_read_other(p, JSON_DEPTH_MAX - 1, row, &other);
        *ret = other;
        return end;
    }
    end = number ? json_skip_number(p) : json_skip_literal(p);
    if (LIKELY(end))
        *ret = value_of(number ? VALUE_NUMBER : *p == 'n' ? VALUE_NULL : VALUE_BOOLEAN, slice_between(p, end));
    return end;
}

/* Starts at the opening brace. */
ALWAYS_INLINE const char *json_read_object(struct rows *rows, struct json_reader *reader, struct row *row,
                                           const char *p)
{
    struct value *cells = row_cells(rows, row);
    struct json_key *previous = &reader->before_first;

    if (UNLIKELY(p[1] != '"') && *json_skip_space(p + 1) == '}')
        return json_skip_space(p + 1) + 1;
    for (size_t count = 0; LIKELY(count < COLUMNS_MAX); count++) {
        struct json_key *key = previous->next;
        struct value value = {0};

        if (LIKELY(json_leads_to(key, chunk_load(++p)))) {
            p += key->lead_len;
        } else {
            const char *at = p;

            key = json_find_key(rows, reader, row, previous, &at);
            if (!key)
                return NULL;
            p = at;
        }
        p = json_read_member_value(p, row, &value);
        if (UNLIKELY(!p))
            return NULL;
        if (key->key.slot != NO_SLOT && UNLIKELY(cells[key->key.slot].kind != VALUE_MISSING))
            row_reject(row, repeated_key, &key->key.name);
        row_put(rows, cells, &key->key, value);
        previous = key;
        if (UNLIKELY(*p != ',') && *(p = json_skip_space(p)) != ',')
            return *p == '}' ? p + 1 : NULL;
    }
    row_reject(row, too_many_fields, NULL);
    return NULL;
}

/* Returns the end of the value, or NULL. The row has a problem if there is more to say than that it is not JSON. */
ALWAYS_INLINE const char *json_read_row(struct rows *rows, struct json_reader *reader, struct row *row, const char *p)
{
    struct value value = {0};

    row->is_json = true;
    if (LIKELY(*p == '{' && reader->wants_fields))
        return json_read_object(rows, reader, row, p);

    const char *end = json_read_other(p, JSON_DEPTH_MAX, row, &value);
    row->is_bare = *p != '{';
    if (end && row->is_bare)
        row_put(rows, row_cells(rows, row), &reader->bare, value);
    return end;
}
