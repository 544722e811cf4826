#include "codec/blocks.h"

#include <lz4.h>
#include <lz4hc.h>
#include <snappy-c.h>

#define SNAPPY_CALLS(X) X(snappy_max_compressed_length) X(snappy_compress)
LIBRARY(snappy, "libsnappy.so.1", "libsnappy1v5", SNAPPY_CALLS);

#define LZ4_CALLS(X) X(LZ4_compress_default) X(LZ4_compress_HC)
LIBRARY(lz4, "liblz4.so.1", "liblz4-1", LZ4_CALLS);

static size_t compressor_memory(int level)
{
    return (level < LZ4HC_CLEVEL_MIN ? 192 : 384) * KIB;
}

/* Both libraries make their tables for each block, so a compressor is only its level. */
static void *keep_level(struct library *library, int level)
{
    int *kept = library_load(library, NULL) == 0 ? malloc(sizeof(*kept)) : NULL;

    if (kept)
        *kept = level;
    return kept;
}

static void *new_snappy(int level)
{
    return keep_level(&snappy_library, level);
}

static void *new_lz4(int level)
{
    return keep_level(&lz4_library, level);
}

static int compress_snappy(void *compressor, struct slice in, struct buf *out, struct codec_sum *ret_sum)
{
    size_t len = snappy.snappy_max_compressed_length(in.len);
    char *to = buf_reserve(out, len);

    (void)compressor;
    if (!to || snappy.snappy_compress(in.ptr, in.len, to, &len) != SNAPPY_OK)
        return -ENOMEM;
    out->len += len;
    *ret_sum = (struct codec_sum){.length = in.len};
    return 0;
}

static int compress_lz4(void *compressor, struct slice in, struct buf *out, struct codec_sum *ret_sum)
{
    const int level = *(const int *)compressor;
    const int room = (int)LZ4_COMPRESSBOUND(in.len);
    char *to = buf_reserve(out, (size_t)room);
    const int len = !to                        ? 0
                    : level < LZ4HC_CLEVEL_MIN ? lz4.LZ4_compress_default(in.ptr, to, (int)in.len, room)
                                               : lz4.LZ4_compress_HC(in.ptr, to, (int)in.len, room, level);

    if (len <= 0)
        return -ENOMEM;
    out->len += (size_t)len;
    *ret_sum = (struct codec_sum){.length = in.len};
    return 0;
}

const struct codec codec_snappy_block = {
    .name = "snappy",
    .library = &snappy_library,
    .level_max = 1,
    .level_default = 1,
    .compressor_memory = compressor_memory,
    .compressor_new = new_snappy,
    .compress = compress_snappy,
    .compressor_free = free,
};

const struct codec codec_lz4_block = {
    .name = "lz4",
    .library = &lz4_library,
    .level_max = LZ4HC_CLEVEL_MAX,
    .level_default = 1,
    .compressor_memory = compressor_memory,
    .compressor_new = new_lz4,
    .compress = compress_lz4,
    .compressor_free = free,
};
