/* The keys of JSON objects, for *.simd.c files to inline.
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
    struct json_key *inside; /* Stands before the first member, if a dotted name reaches into its value. */
    bool is_ambiguous;       /* Its name has a dot, so the path that it lies on could be read in several ways. */
    uint64_t lead_mask;      /* 0 when the lead is too long to compare in one go. */
    size_t lead_len;
    char lead[CHUNK]; /* From after the comma or brace, up to the value. */
};

struct json_reader {
    struct json_key before_first;
    struct json_key never; /* Stands in for a prediction that has not been made. */
    struct key bare;       /* Of a value that is not taken apart. */
    bool as_text;
    bool wants_fields;
    bool reaches_in; /* Dotted names are looked up while their objects are read, instead of afterwards. */
};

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
    reader->as_text = rows->plan->selection->format_options->settings->as_text;
    reader->bare =
        reader->as_text ? plan_key(rows->plan, SLICE("message"), &memory->arena) : json_make_key(rows, SLICE("value"));
    reader->wants_fields = !reader->as_text && (rows->plan->slot_count > 0 || !rows->plan->unchanged ||
                                                !rows->plan->selection->encoder_copies_json);
    reader->reaches_in = rows->plan->lookups.len > 0 && !rows->plan->has_indexes && rows->plan->typed.len == 0 &&
                         rows->plan->slot_count <= 64;
    memory->owner = owner;
    memory->state = reader;
    return reader;
}

static inline struct json_key *json_new_key(struct rows *rows, struct json_reader *reader)
{
    struct json_key *key = arena_alloc(&rows->memory.arena, sizeof(*key));

    if (key)
        *key = (struct json_key){.next = &reader->never, .other_next = &reader->never};
    return key;
}

static inline bool json_is_parent(const struct plan *plan, int slot)
{
    for (size_t i = 0; i < BUF_COUNT(&plan->lookups, struct nested); i++) {
        if (BUF_ITEMS(&plan->lookups, struct nested)[i].parent == slot)
            return true;
    }
    return false;
}

/* A member of a nested object has its whole dotted name. It is filed under bytes that no name can have. */
static inline struct json_key *json_intern(struct rows *rows, struct json_reader *reader, const struct json_key *parent,
                                           struct slice name)
{
    struct decoder_memory *memory = &rows->memory;
    const bool has_dot = reader->reaches_in && memchr(name.ptr, '.', name.len);
    struct slice filed = name;

    if (parent) {
        char *path = arena_alloc(&rows->scratch, parent->key.name.len + name.len + 3);

        if (!path)
            return NULL;
        path[0] = '\xff';
        path[1] = (char)parent->key.slot;
        char *dot = mempcpy(path + 2, parent->key.name.ptr, parent->key.name.len);
        *dot = '.';
        filed = slice_between(path, mempcpy(dot + 1, name.ptr, name.len));
        name = slice_from(filed, 2);
    }

    struct json_key *key = map_get(&memory->names, filed);
    if (key || !(key = json_new_key(rows, reader)))
        return key;
    key->key = json_make_key(rows, name);
    key->is_ambiguous = has_dot && key->key.slot != NO_SLOT;
    if (reader->reaches_in && !has_dot && json_is_parent(rows->plan, key->key.slot))
        key->inside = json_new_key(rows, reader);
    if (parent && key->key.slot >= (int)rows->plan->asked_count && !key->inside)
        key->key.slot = NO_SLOT;
    memory->arena.failed |= !map_put(&memory->names, parent ? arena_copy(&memory->arena, filed) : key->key.name, key);
    return key;
}

ALWAYS_INLINE bool json_leads_to(const struct json_key *key, chunk text)
{
    return key->lead_mask && !(mask_different(text, chunk_load(key->lead)) & key->lead_mask);
}

/* Reads the name that was not the first guess. Returns its key, and moves *at to its value. */
static __attribute__((noinline)) struct json_key *json_find_key(struct rows *rows, struct json_reader *reader,
                                                                struct row *row, const struct json_key *parent,
                                                                struct json_key *previous, const char **at)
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
        key = json_intern(rows, reader, parent, name);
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

/* Starts after the comma or brace, and moves *at to the value. Returns NULL if there is no name there. */
ALWAYS_INLINE struct json_key *json_read_key(struct rows *rows, struct json_reader *reader, struct row *row,
                                             const struct json_key *parent, struct json_key *previous, const char **at)
{
    struct json_key *key = previous->next;
    const char *moved = *at;

    if (LIKELY(json_leads_to(key, chunk_load(moved)))) {
        *at += key->lead_len;
        return key;
    }
    key = json_find_key(rows, reader, row, parent, previous, &moved);
    *at = moved;
    return key;
}
