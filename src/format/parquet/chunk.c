/* Joins a column's shares. The dictionary serves them from the first on, for as long as it pays. */
#include "format/parquet/bounds.h"
#include "format/parquet/stripe.h"

#define DICTIONARY_SIZE_MAX MIB
#define BUFFER_KEPT (256 * KIB)

_Static_assert(DICTIONARY_SIZE_MAX / 4 + DISTINCT_MAX < 1 << DICTIONARY_INDEX_BITS, "each value has an index");

/* See stripe.h. */
struct share {
    enum share_form form;
    size_t entry_count;
    size_t value_count;
    /* Of a page. */
    enum encoding encoding;
    struct slice page;
    size_t plain_len;
    /* Of indices. */
    struct slice levels;
    size_t values_size;
    size_t distinct_count;
    const char *distinct;
    const char *indices;
};

struct joining {
    struct parquet_bench *bench;
    const struct leaf *leaf;
    struct parquet_chunk *chunk;
    const struct slice *shares;
    size_t share_count;
    const char *base;
};

static struct share read_share(struct slice bytes, struct bounds *bounds)
{
    struct unpacker u = {.rest = bytes};
    struct share s = {.entry_count = unpack_number(&u)};

    s.value_count = unpack_number(&u);
    bounds_merge(bounds, &u);
    s.form = (enum share_form)unpack_number(&u);
    if (s.form == SHARE_PAGE) {
        s.encoding = (enum encoding)unpack_number(&u);
        s.page = (struct slice){u.rest.ptr, u.rest.len - sizeof(uint32_t)};
        s.plain_len = load32(s.page.ptr + s.page.len);
        return s;
    }
    s.levels = unpack_bytes(&u);
    s.values_size = unpack_number(&u);
    s.distinct_count = unpack_number(&u);
    s.distinct = u.rest.ptr;
    s.indices = u.rest.ptr + u.rest.len - s.value_count * index_size(s.distinct_count);
    return s;
}

static struct share share_at(const struct joining *j, size_t index)
{
    return read_share(j->shares[index], &(struct bounds){0});
}

/* They lie in the bench's `words`. There are none when memory has run out. */
static struct values distinct_of(const struct joining *j, const struct share *s)
{
    uint64_t *words = reserve_words(&j->bench->words, s->distinct_count);
    const char *p = s->distinct;

    for (size_t i = 0; words && i < s->distinct_count; i++) {
        words[i] = leaf_has_bytes(j->leaf) ? word_of_place((size_t)(p + 4 - j->base), load32(p)) : load64(p);
        p += leaf_has_bytes(j->leaf) ? 4 + load32(p) : 8;
    }
    j->bench->failed |= !words;
    return (struct values){j->leaf, j->base, words, words ? s->distinct_count : 0};
}

/* Gives each value of the share what `table` has at its index, in the bench's `indices`. */
static const uint64_t *look_up(const struct joining *j, const struct share *s, const uint64_t *table)
{
    uint64_t *found = j->bench->failed ? NULL : reserve_words(&j->bench->indices, s->value_count);
    const size_t size = index_size(s->distinct_count);
    const uint32_t mask = (1U << 8 * size) - 1;

    for (size_t i = 0; found && i < s->value_count; i++)
        found[i] = table[load32(s->indices + i * size) & mask];
    j->bench->failed |= !found;
    return found;
}

/* Fills the dictionary, and returns how many shares it serves. The indices of their distinct values follow each other
 * in `renumbered`. */
static size_t gather_dictionary(const struct joining *j, struct buf *renumbered)
{
    struct dictionary *d = &j->bench->dictionary;
    size_t size = 0, value_count = 0, size_without = 0, served = 0;

    dictionary_clear(d);
    for (struct share s; served < j->share_count && (s = share_at(j, served)).form == SHARE_INDICES; served++) {
        const size_t known = dictionary_count(d);
        const struct values distinct = distinct_of(j, &s);
        char *indices = buf_reserve(renumbered, distinct.count * sizeof(uint64_t));

        j->bench->failed |= !indices || !dictionary_add(d, distinct, (uint64_t *)(void *)indices);
        if (j->bench->failed)
            return 0;
        if (distinct.count == 0)
            continue;
        renumbered->len += distinct.count * sizeof(uint64_t);

        const struct values all = dictionary_values(d, j->leaf, j->base);
        const size_t more = values_size((struct values){j->leaf, j->base, all.words + known, all.count - known});
        if (size + more > DICTIONARY_SIZE_MAX) {
            d->words.len = known * sizeof(uint64_t);
            break;
        }
        size += more;
        value_count += s.value_count;
        size_without += s.values_size;
    }
    return size + value_count * bit_width(dictionary_count(d)) / 8 < size_without * 3 / 4 ? served : 0;
}

static void add_page(const struct joining *j, struct page page)
{
    j->chunk->plain_len += page_finish(j->bench, page, &j->chunk->head);
    j->chunk->encodings |= 1U << page.encoding;
}

static void begin_page(const struct joining *j, const struct share *s)
{
    j->bench->body.len = 0;
    buf_add(&j->bench->body, s->levels);
}

/* Returns how many shares it has made pages of. */
static size_t add_dictionary_pages(const struct joining *j)
{
    struct parquet_bench *b = j->bench;
    AUTO_BUF renumbered = {0};
    const size_t served = gather_dictionary(j, &renumbered);
    const struct values all = dictionary_values(&b->dictionary, j->leaf, j->base);
    const uint64_t *table = BUF_ITEMS(&renumbered, uint64_t);

    if (served == 0)
        return 0;
    b->body.len = 0;
    page_add_plain(b, all);
    add_page(j, (struct page){true, ENCODING_PLAIN, all.count});
    j->chunk->dictionary_len = j->chunk->head.len;
    for (size_t i = 0; i < served; i++) {
        const struct share s = share_at(j, i);
        const uint64_t *indices = look_up(j, &s, table);

        begin_page(j, &s);
        page_add_indices(b, indices, indices ? s.value_count : 0, all.count);
        add_page(j, (struct page){false, ENCODING_DICTIONARY, s.entry_count});
        table += s.distinct_count;
    }
    return served;
}

static void add_without_dictionary(const struct joining *j, const struct share *s)
{
    const uint64_t *words = look_up(j, s, distinct_of(j, s).words);
    const struct values v = {j->leaf, j->base, words, words ? s->value_count : 0};

    begin_page(j, s);
    add_page(j, (struct page){false, page_add_values(j->bench, v), s->entry_count});
}

bool parquet_chunk(struct parquet_bench *b, const struct parquet_layout *layout, size_t column,
                   struct parquet_chunk *chunk)
{
    const struct slice *shares = BUF_ITEMS(&chunk->shares, struct slice);
    const struct joining j = {
        b, layout_leaf(layout, column), chunk, shares, BUF_COUNT(&chunk->shares, struct slice), shares[0].ptr};
    struct bounds bounds = {0};
    uint64_t value_count = 0;
    size_t head_count = j.share_count;

    buf_recycle(&chunk->head, BUFFER_KEPT);
    chunk->pages.len = chunk->statistics.len = chunk->dictionary_len = 0;
    chunk->stored_len = chunk->plain_len = chunk->level_count = 0;
    chunk->encodings = 1U << ENCODING_RLE;
    while (head_count > 0 && share_at(&j, head_count - 1).form == SHARE_PAGE)
        head_count--;

    const size_t served = add_dictionary_pages(&j);
    for (size_t i = 0; i < j.share_count; i++) {
        const struct share s = read_share(shares[i], &bounds);

        chunk->level_count += s.entry_count;
        value_count += s.value_count;
        if (s.form == SHARE_INDICES) {
            if (i >= served)
                add_without_dictionary(&j, &s);
            continue;
        }
        chunk->plain_len += s.plain_len;
        chunk->encodings |= 1U << s.encoding;
        if (i < head_count) {
            buf_add(&chunk->head, s.page);
        } else {
            BUF_PUSH(&chunk->pages, s.page);
            chunk->stored_len += s.page.len;
        }
    }
    chunk->stored_len += chunk->head.len;
    bounds_add_statistics(&bounds, j.leaf, chunk->level_count - value_count, &chunk->statistics);
    return bench_recycle(b) && !chunk->head.failed && !chunk->pages.failed && !chunk->statistics.failed;
}

void parquet_chunk_done(struct parquet_chunk *chunk)
{
    buf_done(&chunk->shares);
    buf_done(&chunk->head);
    buf_done(&chunk->pages);
    buf_done(&chunk->statistics);
}
