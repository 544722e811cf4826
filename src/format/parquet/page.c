#include "format/parquet/page.h"

#include <isa-l/crc.h>

#include "format/parquet/bounds.h"
#include "format/parquet/packing.h"
#include "format/parquet/thrift.h"

#define BUFFER_KEPT (2 * MIB)
#define COPY_STEP 64

enum page_type {
    PAGE_DATA = 0,
    PAGE_DICTIONARY = 2
};

struct parquet_bench *parquet_bench_new(const struct codec *codec, int level)
{
    struct parquet_bench *b = calloc(1, sizeof(*b));

    if (!b || !codec)
        return b;
    b->codec = codec;
    b->compressor = codec->compressor_new(level);
    if (b->compressor)
        return b;
    free(b);
    return NULL;
}

static void recycle_buffers(struct parquet_bench *b, size_t keep)
{
    struct buf *const buffers[] = {&b->body, &b->compressed, &b->indices, &b->words, &b->numbers};

    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        b->failed |= buffers[i]->failed;
        buf_recycle(buffers[i], keep);
    }
}

bool bench_recycle(struct parquet_bench *b)
{
    recycle_buffers(b, BUFFER_KEPT);
    if (b->dictionary.slots.cap + b->dictionary.words.cap > BUFFER_KEPT)
        dictionary_done(&b->dictionary);
    return !b->failed;
}

void parquet_bench_free(struct parquet_bench *b)
{
    if (!b)
        return;
    if (b->codec)
        b->codec->compressor_free(b->compressor);
    recycle_buffers(b, 0);
    shredder_done(&b->shredder);
    dictionary_done(&b->dictionary);
    free(b);
}

static void add_level_runs(struct parquet_bench *b, const uint8_t *levels, size_t count, uint8_t most)
{
    const size_t start = b->body.len;

    buf_append(&b->body, &(uint32_t){0}, sizeof(uint32_t));
    if (memcmp(levels, levels + 1, count - 1) == 0) {
        add_run(levels[0], count, bit_width(most), &b->body);
    } else {
        uint64_t *numbers = reserve_words(&b->numbers, count);

        for (size_t i = 0; numbers && i < count; i++)
            numbers[i] = levels[i];
        add_runs(numbers, numbers ? count : 0, bit_width(most), &b->body);
    }
    if (!b->body.failed)
        (void)store32(b->body.ptr + start, (uint32_t)(b->body.len - start - sizeof(uint32_t)));
}

void page_add_levels(struct parquet_bench *b, const struct leaf *leaf, const struct vector *vector)
{
    b->body.len = 0;
    if (leaf->repetition > 0)
        add_level_runs(b, vector->repetitions, vector->entry_count, leaf->repetition);
    add_level_runs(b, vector->definitions, vector->entry_count, leaf->definition);
}

ALWAYS_INLINE char *copy_value(char *to, struct slice from)
{
    size_t done = 0;

    do {
        memcpy(to + done, from.ptr + done, COPY_STEP);
        done += COPY_STEP;
    } while (done < from.len);
    return to + from.len;
}

void page_add_plain(struct parquet_bench *b, struct values v)
{
    const enum physical physical = v.leaf->physical;
    const size_t width = leaf_width(v.leaf);

    if (physical == PHYSICAL_BOOLEAN) {
        add_bits(v.words, v.count, &b->body);
        return;
    }

    char *to = buf_reserve(&b->body, values_size(v));
    if (!to)
        return;
    for (size_t i = 0; physical < PHYSICAL_BYTES && i < v.count; i++, to += width)
        (void)store64(to, v.words[i]);
    for (size_t i = 0; physical == PHYSICAL_BYTES && i < v.count; i++)
        to = copy_value(store32(to, (uint32_t)(v.words[i] >> 32)), word_bytes(v.base, v.words[i]));
    for (size_t i = 0; physical == PHYSICAL_FIXED && i < v.count; i++) {
        to = copy_value(to, word_bytes(v.base, v.words[i]));
        to[-FIXED_LEN] ^= (char)0x80;
    }
    b->body.len = (size_t)(to - b->body.ptr);
}

/* With the lengths apart from the text, both compress better and faster. */
static void add_lengths_and_text(struct parquet_bench *b, struct values v)
{
    uint64_t *lengths = reserve_words(&b->numbers, v.count);
    size_t total = 0;

    if (!lengths)
        return;
    for (size_t i = 0; i < v.count; i++)
        total += lengths[i] = v.words[i] >> 32;
    add_deltas(lengths, v.count, &b->body);

    char *to = buf_reserve(&b->body, total);
    for (size_t i = 0; to && i < v.count; i++)
        to = copy_value(to, word_bytes(v.base, v.words[i]));
    b->body.len += to ? total : 0;
}

/* Readers differ on deltas that overflow their type, so those are never written. */
static bool try_deltas(struct parquet_bench *b, struct values v)
{
    const size_t start = b->body.len;
    const size_t width = leaf_width(v.leaf);

    if (bit_width(integer_range(v)) > MIN(width * 8 - 2, PACKED_WIDTH_MAX - 2))
        return false;
    add_deltas(v.words, v.count, &b->body);
    if (b->body.len - start < v.count * width)
        return true;
    b->body.len = start;
    return false;
}

enum encoding page_add_values(struct parquet_bench *b, struct values v)
{
    if (v.count > 1 && v.leaf->physical == PHYSICAL_BYTES) {
        add_lengths_and_text(b, v);
        return ENCODING_DELTA_LENGTHS;
    }
    if (v.count > 1 && leaf_has_integers(v.leaf) && try_deltas(b, v))
        return ENCODING_DELTAS;
    page_add_plain(b, v);
    return ENCODING_PLAIN;
}

void page_add_indices(struct parquet_bench *b, const uint64_t *indices, size_t index_count, size_t count)
{
    const unsigned width = bit_width(MAX(count, 2) - 1);

    buf_add_char(&b->body, (char)width);
    add_runs(indices, index_count, width, &b->body);
}

/* Each page is a whole file of its codec. */
static struct slice compress_body(struct parquet_bench *b)
{
    const struct codec *codec = b->codec;
    struct codec_sum sum;

    if (!codec)
        return buf_slice(&b->body);
    b->compressed.len = 0;
    buf_add(&b->compressed, codec->opening);
    b->failed |= codec->compress(b->compressor, buf_slice(&b->body), &b->compressed, &sum) < 0;
    if (codec->add_closing && !b->failed)
        codec->add_closing(&sum, &b->compressed);
    return buf_slice(&b->compressed);
}

size_t page_finish(struct parquet_bench *b, struct page page, struct buf *out)
{
    const struct slice stored = compress_body(b);
    const size_t start = out->len;
    struct thrift header = {out, 0};

    thrift_i32(&header, 1, page.is_dictionary ? PAGE_DICTIONARY : PAGE_DATA);
    thrift_i32(&header, 2, (int64_t)b->body.len);
    thrift_i32(&header, 3, (int64_t)stored.len);
    thrift_i32(&header, 4, crc32_gzip_refl(0, (const unsigned char *)stored.ptr, stored.len));

    struct thrift details = thrift_struct(&header, page.is_dictionary ? 7 : 5);
    thrift_i32(&details, 1, (int64_t)page.entry_count);
    thrift_i32(&details, 2, page.encoding);
    if (!page.is_dictionary) {
        thrift_i32(&details, 3, ENCODING_RLE);
        thrift_i32(&details, 4, ENCODING_RLE);
    }
    thrift_end(&details);
    thrift_end(&header);

    const size_t header_len = out->len - start;
    buf_add(out, stored);
    return header_len + b->body.len;
}
