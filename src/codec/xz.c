/* xz. Each piece is a stream with a CRC-64. */
#include <lzma.h>

#include "codec/codec.h"

#define CALLS(X) \
    X(lzma_lzma_preset) \
    X(lzma_stream_encoder) X(lzma_stream_buffer_bound) X(lzma_stream_decoder) X(lzma_code) X(lzma_end)
LIBRARY(lzma, "liblzma.so.5", "liblzma5", CALLS);

#define PIECE_SIZE MIB

struct coder {
    lzma_stream stream;
    uint32_t level;
    size_t memory;
    bool in_stream;
};

static bool recognises(struct slice first_bytes)
{
    return slice_starts_with(first_bytes, SLICE("\3757zXZ\0"));
}

static struct coder *coder_new(int level, size_t memory)
{
    struct coder *c = library_load(&lzma_library, NULL) == 0 ? malloc(sizeof(*c)) : NULL;

    if (c)
        *c = (struct coder){.stream = LZMA_STREAM_INIT, .level = (uint32_t)level, .memory = memory};
    return c;
}

static void coder_free(void *coder)
{
    lzma.lzma_end(&((struct coder *)coder)->stream);
    free(coder);
}

static lzma_ret code(lzma_stream *s, struct codec_stream *stream, lzma_action action)
{
    s->next_in = (const uint8_t *)stream->in.ptr;
    s->avail_in = stream->in.len;
    s->next_out = (uint8_t *)stream->out + stream->out_len;
    s->avail_out = stream->out_room - stream->out_len;

    const lzma_ret result = lzma.lzma_code(s, action);
    stream->in = slice_from(stream->in, stream->in.len - s->avail_in);
    stream->out_len = stream->out_room - s->avail_out;
    return result;
}

/* What lzma_raw_encoder_memusage() gives for the largest dictionary, without loading the library to ask. */
static size_t compressor_memory(int level)
{
    return (size_t)(level <= 3 ? 9 : 13) * MIB;
}

static void *compressor_new(int level)
{
    return coder_new(level, 0);
}

/* A level's own dictionary is up to 64M, and would cost writers and readers that much for nothing. */
static uint32_t dictionary_for(size_t len)
{
    uint32_t size = LZMA_DICT_SIZE_MIN;

    while (size < len && size < PIECE_SIZE)
        size *= 2;
    return size;
}

static int compress_piece(void *compressor, struct slice in, struct buf *out, struct codec_sum *ret_sum)
{
    struct coder *c = compressor;
    lzma_options_lzma options;
    const lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};
    const size_t room = lzma.lzma_stream_buffer_bound(in.len) + in.len / 1024 + KIB;
    struct codec_stream step = {.in = in, .out = buf_reserve(out, room), .out_room = room};

    (void)lzma.lzma_lzma_preset(&options, c->level);
    options.dict_size = dictionary_for(in.len);
    if (!step.out || lzma.lzma_stream_encoder(&c->stream, filters, LZMA_CHECK_CRC64) != LZMA_OK ||
        code(&c->stream, &step, LZMA_FINISH) != LZMA_STREAM_END)
        return -ENOMEM;
    out->len += step.out_len;
    *ret_sum = (struct codec_sum){.length = in.len};
    return 0;
}

static void *decompressor_new(size_t memory)
{
    return coder_new(0, memory);
}

/* LZMA_CONCATENATED would not tell where a stream ends, and so whether a growing file may end here. */
static const char *decompress(void *decompressor, struct codec_stream *stream)
{
    struct coder *c = decompressor;

    if (!c->in_stream && !codec_skip_padding(stream))
        return NULL;
    if (!c->in_stream && lzma.lzma_stream_decoder(&c->stream, c->memory, 0) != LZMA_OK)
        return codec_out_of_memory;

    const lzma_ret result = code(&c->stream, stream, LZMA_RUN);
    stream->between_members = result == LZMA_STREAM_END;
    c->in_stream = !stream->between_members;
    if (result == LZMA_OK || result == LZMA_STREAM_END || result == LZMA_BUF_ERROR)
        return NULL;
    return result == LZMA_MEMLIMIT_ERROR ? codec_needs_memory
           : result == LZMA_MEM_ERROR    ? codec_out_of_memory
                                         : codec_damaged;
}

const struct codec codec_xz = {
    .name = "xz",
    .extension = "xz",
    .recognises = recognises,
    .library = &lzma_library,
    .level_max = 9,
    .level_default = 1,
    .piece_size = PIECE_SIZE,
    .compressor_memory = compressor_memory,
    .compressor_new = compressor_new,
    .compress = compress_piece,
    .compressor_free = coder_free,
    .decompressor_new = decompressor_new,
    .decompress = decompress,
    .decompressor_free = coder_free,
};
