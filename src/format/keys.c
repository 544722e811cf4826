#include "format/keys.h"

const char too_many_fields[] = "it has more than the limit of 10000 fields; nest some of them";
const char repeated_key[] = "it appears twice, and only one value could be kept; rename or remove one";

const struct key *keys_named(struct rows *rows, const void *owner, const char *const *names, size_t count)
{
    struct decoder_memory *memory = &rows->memory;

    if (memory->owner == owner && memory->arena.used < DECODER_MEMORY_MAX)
        return memory->state;
    rows_forget(rows);

    struct key *keys = arena_alloc(&memory->arena, count * sizeof(*keys));
    for (size_t i = 0; keys && i < count; i++) {
        const struct found_key *found = key_found(rows, slice_of(names[i]));

        if (!found)
            return NULL;
        keys[i] = found->key;
    }
    memory->owner = keys ? owner : NULL;
    memory->state = keys;
    return keys;
}

struct found_key *key_found(struct rows *rows, struct slice name)
{
    struct decoder_memory *memory = &rows->memory;
    struct found_key *found = map_get(&memory->names, name);

    if (found || !(found = arena_alloc(&memory->arena, sizeof(*found))))
        return found;
    *found = (struct found_key){.key = plan_key(rows->plan, name, &memory->arena)};
    memory->arena.failed |= !map_put(&memory->names, found->key.name, found);
    return found;
}

const struct key *row_only_field(const struct rows *rows, const struct row *row, struct value *ret)
{
    const struct plan *plan = rows->plan;

    if ((plan->open ? row->field_count : plan->column_count) != 1)
        return NULL;
    *ret = plan->open ? row_fields(rows, row)->value : row_cells(rows, row)[plan->columns[0].slot];
    return plan->open ? row_fields(rows, row)->key : &plan->columns[0];
}
