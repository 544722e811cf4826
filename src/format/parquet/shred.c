#include "format/parquet/shred.h"

#define MEMORY_KEPT (8 * MIB)

static void free_vector(struct vector *v)
{
    free(v->words);
    free(v->definitions);
    free(v->repetitions);
}

static bool resize(void *pointer, size_t size)
{
    void *larger = realloc(*(void **)pointer, size);

    if (larger)
        *(void **)pointer = larger;
    return larger != NULL;
}

static __attribute__((noinline)) bool grow(struct shredder *s, struct vector *v)
{
    const uint32_t more = v->capacity / 2 + 16;
    const size_t capacity = (size_t)v->capacity + more;

    s->failed = s->failed || !resize((void *)&v->words, capacity * sizeof(*v->words)) ||
                !resize((void *)&v->definitions, capacity) || !resize((void *)&v->repetitions, capacity);
    if (s->failed)
        return false;
    v->capacity += more;
    return true;
}

/* A number is told by a branch, so that the processor need not wait for its tag to find the next value. */
ALWAYS_INLINE const char *take_scalar(struct shredder *s, struct vector *v, const char *p, uint8_t definition,
                                      uint8_t repetition)
{
    const uint8_t tag = (uint8_t)*p++;
    size_t len = sizeof(uint64_t);
    uint64_t word = load64(p);

    if (v->has_bytes || tag != sizeof(uint64_t) + 1) {
        len = tag - (size_t)(tag > 0);
        if (UNLIKELY(tag == ROW_LONG)) {
            len = load32(p);
            p += sizeof(uint32_t);
        }
        word = v->has_bytes ? word_of_place((size_t)(p - s->base), len) : word;
    }
    if (UNLIKELY(v->entry_count == v->capacity) && !grow(s, v))
        return p + len;

    const struct vector was = *v;
    was.words[was.word_count] = word;
    was.definitions[was.entry_count] = (uint8_t)(definition + (tag > 0));
    was.repetitions[was.entry_count] = repetition;
    v->word_count = was.word_count + (tag > 0);
    v->entry_count = was.entry_count + 1;
    return p + len;
}

static void add_gaps(struct shredder *s, const struct node *node, uint8_t definition, uint8_t repetition)
{
    struct vector *first = BUF_ITEMS(&s->vectors, struct vector) + node->first_leaf;

    for (struct vector *v = first; v < first + node->leaf_count; v++) {
        if (v->entry_count == v->capacity && !grow(s, v))
            return;
        v->definitions[v->entry_count] = definition;
        v->repetitions[v->entry_count++] = repetition;
    }
}

// NOLINTBEGIN(misc-no-recursion): TYPE_DEPTH_MAX bounds it.
static const char *take_nested(struct shredder *s, const struct node *node, const char *p, uint8_t repetition);

ALWAYS_INLINE const char *take_nodes(struct shredder *s, const struct node *node, const struct node *end, const char *p,
                                     uint8_t repetition)
{
    struct vector *const vectors = BUF_ITEMS(&s->vectors, struct vector);

    while (node < end) {
        if (LIKELY(node->kind == NODE_LEAF)) {
            p = take_scalar(s, &vectors[node->first_leaf], p, node->definition, repetition);
            node++;
        } else {
            p = take_nested(s, node, p, repetition);
            node += node->size;
        }
    }
    return p;
}

static const char *take_nested(struct shredder *s, const struct node *node, const char *p, uint8_t repetition)
{
    if (*p != ROW_FILLED) {
        add_gaps(s, node, (uint8_t)(node->definition + (*p == ROW_EMPTY)), repetition);
        return p + node->leaf_count;
    }
    do {
        p = take_nodes(s, node + 1, node + node->size, p + 1, repetition);
        repetition = node->repetition;
    } while (node->kind == NODE_ITEMS && *p == ROW_FILLED);
    return p + (node->kind == NODE_ITEMS);
}
// NOLINTEND(misc-no-recursion)

size_t shred(struct shredder *s, const struct parquet_layout *layout, struct slice rows)
{
    const struct node *const first = BUF_ITEMS(&layout->nodes, struct node);
    const struct node *const end = first + BUF_COUNT(&layout->nodes, struct node);
    size_t count = 0;

    while (BUF_COUNT(&s->vectors, struct vector) < parquet_column_count(layout) && !s->vectors.failed)
        BUF_PUSH(&s->vectors, (struct vector){0});
    s->failed |= s->vectors.failed;
    s->base = rows.ptr;
    for (size_t i = 0; !s->failed && i < parquet_column_count(layout); i++) {
        struct vector *v = &BUF_ITEMS(&s->vectors, struct vector)[i];

        v->word_count = v->entry_count = 0;
        v->has_bytes = leaf_has_bytes(layout_leaf(layout, i));
    }
    for (const char *p = rows.ptr; p < rows.ptr + rows.len && !s->failed; count++)
        p = take_nodes(s, first, end, p, 0);
    return count;
}

void shredder_recycle(struct shredder *s)
{
    size_t memory = 0;

    /* Room for words that was never written to takes none. */
    for (size_t i = 0; i < BUF_COUNT(&s->vectors, struct vector); i++) {
        struct vector *v = &BUF_ITEMS(&s->vectors, struct vector)[i];

        v->most_words = MAX(v->most_words, v->word_count);
        memory += v->most_words * sizeof(*v->words) + (size_t)v->capacity * 2;
    }
    if (memory > MEMORY_KEPT)
        shredder_done(s);
}

void shredder_done(struct shredder *s)
{
    for (size_t i = 0; i < BUF_COUNT(&s->vectors, struct vector); i++)
        free_vector(&BUF_ITEMS(&s->vectors, struct vector)[i]);
    buf_done(&s->vectors);
    *s = (struct shredder){0};
}
