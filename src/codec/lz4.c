/* The LZ4 frame format. Each piece is a frame with a checksum. */
#include <lz4frame.h>

#include "codec/codec.h"

#define CALLS(X) \
    X(LZ4F_compressFrameBound) \
    X(LZ4F_compressFrame) \
    X(LZ4F_createDecompressionContext) X(LZ4F_decompress) X(LZ4F_freeDecompressionContext) X(LZ4F_isError)
LIBRARY(lz4, "liblz4.so.1", "liblz4-1", CALLS);

static bool recognises(struct slice first_bytes)
{
    return slice_starts_with(first_bytes, SLICE("\x04\x22\x4d\x18"));
}

static size_t compressor_memory(int level)
{
    return (level < 3 ? 32 : 384) * KIB;
}

/* The library's tables are small and made for each frame, so a compressor is only its preferences. */
static void *compressor_new(int level)
{
    LZ4F_preferences_t *preferences = library_load(&lz4_library, NULL) == 0 ? calloc(1, sizeof(*preferences)) : NULL;

    if (!preferences)
        return NULL;
    preferences->compressionLevel = level;
    preferences->frameInfo.blockSizeID = LZ4F_max1MB;
    preferences->frameInfo.blockMode = LZ4F_blockIndependent; /* Java's readers take no other. */
    preferences->frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled;
    return preferences;
}

static int compress_piece(void *compressor, struct slice in, struct buf *out, struct codec_sum *ret_sum)
{
    const size_t room = lz4.LZ4F_compressFrameBound(in.len, compressor);
    char *to = buf_reserve(out, room);
    const size_t len = to ? lz4.LZ4F_compressFrame(to, room, in.ptr, in.len, compressor) : 0;

    if (!to || lz4.LZ4F_isError(len))
        return -ENOMEM;
    out->len += len;
    *ret_sum = (struct codec_sum){.length = in.len};
    return 0;
}

/* No frame needs more than 9M, which the least --memory allows. */
static void *decompressor_new(size_t memory)
{
    LZ4F_dctx *context = NULL;

    (void)memory;
    if (library_load(&lz4_library, NULL) == 0)
        (void)lz4.LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
    return context;
}

static void decompressor_free(void *decompressor)
{
    (void)lz4.LZ4F_freeDecompressionContext(decompressor);
}

static const char *decompress(void *decompressor, struct codec_stream *stream)
{
    size_t used = stream->in.len;
    size_t made = stream->out_room - stream->out_len;
    const size_t result =
        lz4.LZ4F_decompress(decompressor, stream->out + stream->out_len, &made, stream->in.ptr, &used, NULL);

    if (lz4.LZ4F_isError(result))
        return codec_damaged;
    if (used > 0 || made > 0)
        stream->between_members = result == 0;
    stream->in = slice_from(stream->in, used);
    stream->out_len += made;
    return NULL;
}

const struct codec codec_lz4 = {
    .name = "lz4",
    .extension = "lz4",
    .recognises = recognises,
    .library = &lz4_library,
    .level_max = 12,
    .level_default = 1,
    .piece_size = 512 * KIB,
    .compressor_memory = compressor_memory,
    .compressor_new = compressor_new,
    .compress = compress_piece,
    .compressor_free = free,
    .decompressor_new = decompressor_new,
    .decompress = decompress,
    .decompressor_free = decompressor_free,
};
