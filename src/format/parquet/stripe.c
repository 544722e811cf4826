#include "format/parquet/stripe.h"

#include "format/parquet/bounds.h"

/* The search for repeats is given up early if so many values have hardly any. */
#define PROBE_COUNT 1024
#define PROBE_REPEATS_MIN 8
/* Values that repeat within a stripe mostly repeat more within a row group, so a few are enough. */
#define REPEATS_MIN(count) ((count) / 8)
/* What a page's header and its compressed frame take, roughly. */
#define PAGE_OVERHEAD 32

/* Leaves the distinct values in the dictionary, and the indices on the bench. */
static bool has_repeats(struct parquet_bench *b, struct values v)
{
    uint64_t *indices = reserve_words(&b->indices, v.count);
    struct dictionary *d = &b->dictionary;

    dictionary_clear(d);
    if (!indices || v.leaf->physical == PHYSICAL_BOOLEAN)
        return false;
    for (size_t done = 0; done < v.count; done += PROBE_COUNT) {
        const struct values some = {v.leaf, v.base, v.words + done, MIN(PROBE_COUNT, v.count - done)};

        b->failed |= !dictionary_add(d, some, indices + done);
        if (b->failed || dictionary_count(d) > DISTINCT_MAX ||
            (done == 0 && v.count > PROBE_COUNT && dictionary_count(d) > PROBE_COUNT - PROBE_REPEATS_MIN))
            return false;
        if (done == 0 && dictionary_count(d) > PROBE_COUNT / 2)
            b->failed |= !dictionary_reserve(d, MIN(v.count, DISTINCT_MAX) * 3 / 4);
    }
    return v.count - dictionary_count(d) >= REPEATS_MIN(v.count);
}

static size_t size_of_indices(size_t count, size_t distinct)
{
    return distinct > 1 ? count * bit_width(distinct - 1) / 8 : 0;
}

/* Integers that count up or lie close together need no dictionary to be small. */
static bool deltas_are_smaller(struct parquet_bench *b, struct values v)
{
    const size_t distinct = dictionary_count(&b->dictionary);
    const size_t start = b->body.len;

    if (!leaf_has_integers(v.leaf) || distinct <= 16)
        return false;

    const bool has_deltas = page_add_values(b, v) == ENCODING_DELTAS;
    const size_t size = b->body.len - start;
    b->body.len = start;
    return has_deltas && size < size_of_indices(v.count, distinct) + distinct * leaf_width(v.leaf) / 4;
}

static void add_distinct(struct values distinct, struct buf *out)
{
    for (size_t i = 0; i < distinct.count; i++) {
        const uint64_t word = distinct.words[i];
        char bytes[sizeof(word)];

        if (leaf_has_bytes(distinct.leaf)) {
            buf_add(out, slice_between(bytes, store32(bytes, (uint32_t)(word >> 32))));
            buf_add(out, word_bytes(distinct.base, word));
        } else {
            buf_add(out, slice_between(bytes, store64(bytes, word)));
        }
    }
}

static size_t add_indices(struct parquet_bench *b, struct values v, struct values distinct, struct buf *out)
{
    const uint64_t *indices = BUF_ITEMS(&b->indices, uint64_t);
    const size_t size = index_size(distinct.count);

    pack_number(out, SHARE_INDICES);
    pack_bytes(out, buf_slice(&b->body));
    pack_number(out, values_size(v));
    pack_number(out, distinct.count);
    add_distinct(distinct, out);

    char *to = buf_reserve(out, v.count * size);
    for (size_t i = 0; to && size > 0 && i < v.count; i++)
        (void)store32(to + i * size, (uint32_t)indices[i]);
    out->len += to ? v.count * size : 0;
    return PAGE_OVERHEAD + b->body.len + size_of_indices(v.count, distinct.count) + values_size(distinct);
}

static size_t add_page(struct parquet_bench *b, struct values v, size_t entry_count, struct buf *out)
{
    const struct page page = {.encoding = page_add_values(b, v), .entry_count = entry_count};
    char plain_len[sizeof(uint32_t)];

    pack_number(out, SHARE_PAGE);
    pack_number(out, page.encoding);

    const size_t start = out->len;
    (void)store32(plain_len, (uint32_t)page_finish(b, page, out));
    buf_append(out, plain_len, sizeof(plain_len));
    return out->len - start;
}

/* Returns a guess of how many bytes it will add to the file. */
static size_t add_share(struct parquet_bench *b, const struct leaf *leaf, const struct vector *vector, struct buf *out)
{
    const struct values v = {leaf, b->shredder.base, vector->words, vector->word_count};

    page_add_levels(b, leaf, vector);

    const bool is_indexed = has_repeats(b, v) && !deltas_are_smaller(b, v);
    const struct values distinct = dictionary_values(&b->dictionary, leaf, v.base);
    const struct bounds bounds = bounds_of(is_indexed && !leaf_has_floats(leaf) ? distinct : v);
    pack_number(out, vector->entry_count);
    pack_number(out, v.count);
    bounds_pack(&bounds, out);
    return is_indexed ? add_indices(b, v, distinct, out) : add_page(b, v, vector->entry_count, out);
}

static size_t begin_length(struct buf *out)
{
    buf_append(out, &(uint32_t){0}, sizeof(uint32_t));
    return out->len;
}

static void end_length(struct buf *out, size_t start)
{
    if (!out->failed)
        (void)store32(out->ptr + start - sizeof(uint32_t), (uint32_t)(out->len - start));
}

bool parquet_stripe(struct parquet_bench *b, const struct parquet_layout *layout, struct slice rows, struct buf *out,
                    struct stripe_size *ret)
{
    *ret = (struct stripe_size){.rows = shred(&b->shredder, layout, rows), .rows_len = rows.len};
    if (ret->rows == 0)
        return !b->shredder.failed;

    const size_t stripe = begin_length(out);
    for (size_t i = 0; i < parquet_column_count(layout) && !b->shredder.failed; i++) {
        const size_t share = begin_length(out);

        ret->guess += add_share(b, layout_leaf(layout, i), &BUF_ITEMS(&b->shredder.vectors, struct vector)[i], out);
        end_length(out, share);
    }
    end_length(out, stripe);
    b->failed |= b->shredder.failed;
    shredder_recycle(&b->shredder);
    return bench_recycle(b) && !out->failed;
}

struct slice parquet_take(struct slice *from)
{
    const struct slice taken = {from->ptr + sizeof(uint32_t), load32(from->ptr)};

    *from = slice_from(*from, sizeof(uint32_t) + taken.len);
    return taken;
}
