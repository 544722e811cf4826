/* Zstandard (RFC 8878). Each piece is a frame with a checksum. */
#include <zstd.h>
#include <zstd_errors.h>

#include "codec/blocks.h"

/* Twice the usual piece. Without it, one long record would make the tables of the high levels five times as large. */
#define WINDOW_LOG 20
#define LEVEL_MAX 19

static bool recognises(struct slice first_bytes)
{
    const bool skippable_frame = first_bytes.len >= 4 && (first_bytes.ptr[0] & 0xf0) == 0x50 &&
                                 slice_starts_with(slice_from(first_bytes, 1), SLICE("\x2a\x4d\x18"));

    return skippable_frame || slice_starts_with(first_bytes, SLICE("\x28\xb5\x2f\xfd"));
}

/* Measured, since the library's own estimate is not part of its stable interface. */
static size_t compressor_memory(int level)
{
    return (size_t)(level <= 2 ? 1 : level <= 6 ? 4 : level <= 8 ? 7 : level <= 12 ? 13 : 18) * MIB;
}

static void *compressor_new(int level)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();

    if (context) {
        (void)ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
        (void)ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
        if (level > 2)
            (void)ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, WINDOW_LOG);
    }
    return context;
}

static void *new_without_checksum(int level)
{
    ZSTD_CCtx *context = compressor_new(level);

    if (context)
        (void)ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 0);
    return context;
}

static void compressor_free(void *compressor)
{
    (void)ZSTD_freeCCtx(compressor);
}

static int compress_piece(void *compressor, struct slice in, struct buf *out, struct codec_sum *ret_sum)
{
    const size_t room = ZSTD_compressBound(in.len);
    char *to = buf_reserve(out, room);
    const size_t len = to ? ZSTD_compress2(compressor, to, room, in.ptr, in.len) : 0;

    if (!to || ZSTD_isError(len))
        return -ENOMEM;
    out->len += len;
    *ret_sum = (struct codec_sum){.length = in.len};
    return 0;
}

static void *decompressor_new(size_t memory)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    const int window_log = 63 - __builtin_clzll(memory);

    if (context)
        (void)ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, MIN(window_log, 31));
    return context;
}

static void decompressor_free(void *decompressor)
{
    (void)ZSTD_freeDCtx(decompressor);
}

static const char *decompress(void *decompressor, struct codec_stream *stream)
{
    ZSTD_inBuffer in = {stream->in.ptr, stream->in.len, 0};
    ZSTD_outBuffer out = {stream->out, stream->out_room, stream->out_len};
    const size_t result = ZSTD_decompressStream(decompressor, &out, &in);

    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return codec_needs_memory;
    if (ZSTD_isError(result))
        return codec_damaged;
    if (in.pos > 0 || out.pos > stream->out_len)
        stream->between_members = result == 0;
    stream->in = slice_from(stream->in, in.pos);
    stream->out_len = out.pos;
    return NULL;
}

const struct codec codec_zstd = {
    .name = "zstd",
    .extension = "zst",
    .recognises = recognises,
    .level_max = LEVEL_MAX,
    .level_default = 1,
    .piece_size = 512 * KIB,
    .compressor_memory = compressor_memory,
    .compressor_new = compressor_new,
    .compress = compress_piece,
    .compressor_free = compressor_free,
    .decompressor_new = decompressor_new,
    .decompress = decompress,
    .decompressor_free = decompressor_free,
};

const struct codec codec_zstd_block = {
    .name = "zstd",
    .level_max = LEVEL_MAX,
    .level_default = 1,
    .compressor_memory = compressor_memory,
    .compressor_new = new_without_checksum,
    .compress = compress_piece,
    .compressor_free = compressor_free,
};
