#include "format/parquet/dictionary.h"

#define SLOTS_MIN 64
#define STEP 256
/* A table that is this empty has few collisions, each of which is a branch that the processor cannot foresee. */
#define SPARSE_SLOTS_MAX 32768
#define INDEX_MASK ((1U << DICTIONARY_INDEX_BITS) - 1)

/* Text of up to this many bytes is compared as two words. */
#define SHORT_MAX 16

struct short_text {
    uint64_t low;
    uint64_t high;
};

ALWAYS_INLINE struct short_text short_text_of(struct slice s)
{
    return (struct short_text){load_first(s.ptr, s.len), load_first(s.ptr + 8, s.len - MIN(s.len, 8))};
}

ALWAYS_INLINE uint64_t mix(uint64_t a, uint64_t b)
{
    const unsigned __int128 product = (unsigned __int128)(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xd6e8feb86659fd93);

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Every bit of a product's upper half depends on all the bits below. */
ALWAYS_INLINE uint32_t fold(uint64_t hash)
{
    return (uint32_t)((hash ^ hash >> 32) * 0x9e3779b97f4a7c15 >> 32);
}

ALWAYS_INLINE uint64_t hash_text(struct slice s, struct short_text start)
{
    uint64_t hash = mix(start.low + s.len, start.high);

    for (size_t at = SHORT_MAX; at < s.len; at += SHORT_MAX) {
        const char *p = s.ptr + MIN(at, s.len - SHORT_MAX);

        hash = mix(load64(p) ^ hash, load64(p + 8));
    }
    return hash;
}

ALWAYS_INLINE bool is_same_text(struct slice a, struct short_text start, struct slice b)
{
    const struct short_text other = short_text_of(b);

    return ((a.len ^ b.len) | (start.low ^ other.low) | (start.high ^ other.high)) == 0 &&
           (a.len <= SHORT_MAX || memcmp(a.ptr, b.ptr, a.len) == 0);
}

bool dictionary_reserve(struct dictionary *d, size_t more)
{
    const size_t count = dictionary_count(d);
    const size_t old_size = BUF_COUNT(&d->slots, uint32_t);
    size_t size = MAX(old_size, SLOTS_MIN);

    while (size < 2 * (count + more) || size < MIN(8 * (count + more), SPARSE_SLOTS_MAX))
        size *= 2;
    if (!buf_reserve(&d->words, more * sizeof(uint64_t)) || !buf_reserve(&d->hashes, (count + more) * sizeof(uint32_t)))
        return false;
    if (size == old_size)
        return true;
    d->slots.len = 0;

    uint32_t *slots = (uint32_t *)(void *)buf_reserve(&d->slots, size * sizeof(*slots));
    if (!slots)
        return false;
    d->slots.len = size * sizeof(*slots);
    memset(slots, 0, d->slots.len);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t hash = BUF_ITEMS(&d->hashes, uint32_t)[i];
        size_t at = hash & (size - 1);

        while (slots[at])
            at = (at + 1) & (size - 1);
        slots[at] = (hash & ~INDEX_MASK) | (i + 1);
    }
    return true;
}

ALWAYS_INLINE void add(struct dictionary *d, struct values v, uint64_t *indices, bool has_bytes)
{
    uint32_t *const slots = BUF_ITEMS(&d->slots, uint32_t);
    uint32_t *const hashes = BUF_ITEMS(&d->hashes, uint32_t);
    uint64_t *const words = BUF_ITEMS(&d->words, uint64_t);
    const size_t mask = BUF_COUNT(&d->slots, uint32_t) - 1;
    uint32_t count = (uint32_t)dictionary_count(d);

    for (size_t i = 0; i < v.count; i++) {
        const uint64_t word = v.words[i];
        const struct slice text = has_bytes ? word_bytes(v.base, word) : SLICE("");
        const struct short_text start = has_bytes ? short_text_of(text) : (struct short_text){0};
        const uint32_t hash = fold(has_bytes ? hash_text(text, start) : mix(word, 0));

        for (size_t at = hash & mask;; at = (at + 1) & mask) {
            const uint32_t slot = slots[at];
            const uint32_t index = (slot & INDEX_MASK) - 1;

            if (slot == 0) {
                indices[i] = count;
                words[count] = word;
                hashes[count] = hash;
                slots[at] = (hash & ~INDEX_MASK) | ++count;
                break;
            }
            if ((slot ^ hash) <= INDEX_MASK &&
                (has_bytes ? is_same_text(text, start, word_bytes(v.base, words[index])) : words[index] == word)) {
                indices[i] = index;
                break;
            }
        }
    }
    d->words.len = count * sizeof(uint64_t);
}

bool dictionary_add(struct dictionary *d, struct values v, uint64_t *ret_indices)
{
    for (size_t done = 0; done < v.count; done += STEP) {
        const struct values some = {v.leaf, v.base, v.words + done, MIN(STEP, v.count - done)};

        if (!dictionary_reserve(d, some.count))
            return false;
        if (leaf_has_bytes(v.leaf))
            add(d, some, ret_indices + done, true);
        else
            add(d, some, ret_indices + done, false);
    }
    return true;
}

void dictionary_clear(struct dictionary *d)
{
    d->words.len = d->slots.len = 0;
}

void dictionary_done(struct dictionary *d)
{
    buf_done(&d->words);
    buf_done(&d->slots);
    buf_done(&d->hashes);
}
