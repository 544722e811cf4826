/* The file's metadata, and the codecs that it can name. */
#include "codec/blocks.h"
#include "format/parquet/layout.h"
#include "format/parquet/thrift.h"

/* The numbers are Parquet's. 0 is no compression. */
static const struct {
    const struct codec *codec;
    int number;
} codecs[] = {{&codec_zstd_block, 6}, {&codec_snappy_block, 1}, {&codec_gzip, 2}, {&codec_lz4_block, 7}};

int parquet_choose_codec(const char *name, const struct codec **ret, struct error *err)
{
    *ret = NULL;
    for (size_t i = 0; i < COUNT_OF(codecs) && !*ret; i++)
        *ret = !name || strcasecmp(name, codecs[i].codec->name) == 0 ? codecs[i].codec : NULL;
    if (!*ret && name && strcasecmp(name, "none") != 0)
        return error_usage(err, "for parquet, --compress needs one of zstd|snappy|gzip|lz4|none, not \"%s\"", name);
    return 0;
}

static int number_of(const struct codec *codec)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        if (codecs[i].codec == codec)
            return codecs[i].number;
    }
    return 0;
}

void parquet_add_group_start(const struct parquet_layout *layout, struct buf *out)
{
    thrift_list(&(struct thrift){out, 0}, 1, THRIFT_STRUCT, parquet_column_count(layout));
}

void parquet_add_chunk(const struct parquet_layout *layout, size_t column, const struct parquet_chunk *chunk,
                       const struct codec *codec, uint64_t offset, struct buf *out)
{
    const struct leaf *leaf = layout_leaf(layout, column);
    struct thrift outer = {out, 0};

    thrift_i64(&outer, 2, 0); /* Required, but no longer used. */

    struct thrift t = thrift_struct(&outer, 3);
    thrift_i32(&t, 1, leaf->physical);
    thrift_list(&t, 2, THRIFT_I32, (uint64_t)__builtin_popcount(chunk->encodings));
    for (unsigned left = chunk->encodings; left; left &= left - 1)
        pack_signed(out, __builtin_ctz(left));
    thrift_list(&t, 3, THRIFT_BINARY, leaf->path_count);
    buf_add(out, leaf->path);
    thrift_i32(&t, 4, number_of(codec));
    thrift_i64(&t, 5, chunk->level_count);
    thrift_i64(&t, 6, chunk->plain_len);
    thrift_i64(&t, 7, chunk->stored_len);
    thrift_i64(&t, 9, offset + chunk->dictionary_len);
    if (chunk->dictionary_len > 0)
        thrift_i64(&t, 11, offset);
    thrift_field(&t, 12, THRIFT_STRUCT);
    buf_add(out, buf_slice(&chunk->statistics));
    thrift_end(&t);
    thrift_end(&outer);
}

void parquet_add_group_end(uint64_t rows, uint64_t plain_len, struct buf *out)
{
    struct thrift t = {out, 1};

    thrift_i64(&t, 2, plain_len);
    thrift_i64(&t, 3, rows);
    thrift_end(&t);
}

void parquet_add_footer_start(const struct parquet_layout *layout, uint64_t rows, uint64_t groups, struct buf *out)
{
    struct thrift t = {out, 0};

    thrift_i32(&t, 1, 1);
    thrift_list(&t, 2, THRIFT_STRUCT, layout->element_count);
    buf_add(out, buf_slice(&layout->schema));
    thrift_i64(&t, 3, rows);
    thrift_list(&t, 4, THRIFT_STRUCT, groups);
}

void parquet_add_footer_end(const struct parquet_layout *layout, struct buf *out)
{
    struct thrift t = {out, 4};
    char len[sizeof(uint32_t)];

    /* Readers parse this. */
    thrift_binary(&t, 6, SLICE("tailrace version " PROJECT_VERSION));
    /* Without these, readers may not trust the statistics. */
    thrift_list(&t, 7, THRIFT_STRUCT, parquet_column_count(layout));
    for (size_t i = 0; i < parquet_column_count(layout); i++) {
        struct thrift order = {out, 0};
        struct thrift by_type = thrift_struct(&order, 1);

        thrift_end(&by_type);
        thrift_end(&order);
    }
    thrift_end(&t);
    buf_add(out, slice_between(len, store32(len, (uint32_t)out->len)));
    buf_add(out, PARQUET_MAGIC);
}
