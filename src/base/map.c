#include "base/map.h"

#include "base/hash.h"

struct map_slot {
    const char *key;
    uint32_t key_len;
    uint32_t hash;
    void *value;
};

static struct map_slot *probe(const struct map *m, struct slice key, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct map_slot *slot = &m->slots[i & (m->size - 1)];

        if (!slot->value || (slot->hash == hash && slice_equal((struct slice){slot->key, slot->key_len}, key)))
            return slot;
    }
}

static bool grow(struct map *m)
{
    struct map larger = {.size = m->size ? m->size * 2 : 16, .count = m->count};

    larger.slots = malloc(larger.size * sizeof(*larger.slots));
    if (!larger.slots)
        return false;
    /* A fresh page from calloc() would fault twice, since a probe reads before it writes. */
    explicit_bzero(larger.slots, larger.size * sizeof(*larger.slots));
    for (size_t i = 0; i < m->size; i++) {
        const struct map_slot *slot = &m->slots[i];

        if (slot->value)
            *probe(&larger, (struct slice){slot->key, slot->key_len}, slot->hash) = *slot;
    }
    free(m->slots);
    *m = larger;
    return true;
}

void *map_get(const struct map *m, struct slice key)
{
    return m->count ? probe(m, key, (uint32_t)hash_bytes(key))->value : NULL;
}

bool map_put(struct map *m, struct slice key, void *value)
{
    if (m->count * 2 >= m->size && !grow(m))
        return false;

    const uint32_t hash = (uint32_t)hash_bytes(key);
    struct map_slot *slot = probe(m, key, hash);

    m->count += !slot->value;
    *slot = (struct map_slot){key.ptr, (uint32_t)key.len, hash, value};
    return true;
}

void map_remove(struct map *m, struct slice key)
{
    const struct map_slot *found = m->count ? probe(m, key, (uint32_t)hash_bytes(key)) : NULL;

    if (!found || !found->value)
        return;

    /* Pull back each later entry that the gap would hide from its home slot. */
    const size_t mask = m->size - 1;
    size_t gap = (size_t)(found - m->slots);
    for (size_t i = (gap + 1) & mask; m->slots[i].value; i = (i + 1) & mask) {
        if (((i - m->slots[i].hash) & mask) >= ((i - gap) & mask)) {
            m->slots[gap] = m->slots[i];
            gap = i;
        }
    }
    m->slots[gap].value = NULL;
    m->count--;
}

void *map_next(const struct map *m, size_t *cursor)
{
    while (*cursor < m->size) {
        void *value = m->slots[(*cursor)++].value;

        if (value)
            return value;
    }
    return NULL;
}

void map_clear(struct map *m)
{
    if (m->count > 0)
        memset(m->slots, 0, m->size * sizeof(*m->slots));
    m->count = 0;
}

void map_done(struct map *m)
{
    free(m->slots);
    *m = (struct map){0};
}
