/* bzip2. Each piece is a stream, as pbzip2 writes them. */
#include <bzlib.h>

#include "codec/codec.h"

#define CALLS(X) X(BZ2_bzBuffToBuffCompress) X(BZ2_bzDecompressInit) X(BZ2_bzDecompress) X(BZ2_bzDecompressEnd)
LIBRARY(bz2, "libbz2.so.1", "libbz2-1.0", CALLS);

struct decompressor {
    bz_stream stream;
    bool in_stream;
};

static bool recognises(struct slice first_bytes)
{
    if (first_bytes.len < 10 || !slice_starts_with(first_bytes, SLICE("BZh")) || !is_digit(first_bytes.ptr[3]))
        return false;

    const struct slice block = slice_from(first_bytes, 4);
    const bool is_empty = slice_starts_with(block, SLICE("\x17\x72\x45\x38\x50\x90"));
    return is_empty || slice_starts_with(block, SLICE("1AY&SY"));
}

static size_t compressor_memory(int level)
{
    return (400 + 800 * (size_t)level) * KIB;
}

/* The library keeps nothing from one stream to the next, so a compressor is only its level. */
static void *compressor_new(int level)
{
    int *compressor = library_load(&bz2_library, NULL) == 0 ? malloc(sizeof(*compressor)) : NULL;

    if (compressor)
        *compressor = level;
    return compressor;
}

static int compress_piece(void *compressor, struct slice in, struct buf *out, struct codec_sum *ret_sum)
{
    unsigned len = (unsigned)(in.len + in.len / 64 + KIB);
    char *to = buf_reserve(out, len);

    if (!to || bz2.BZ2_bzBuffToBuffCompress(to, &len, (char *)in.ptr, (unsigned)in.len, *(int *)compressor, 0, 0))
        return -ENOMEM;
    out->len += len;
    *ret_sum = (struct codec_sum){.length = in.len};
    return 0;
}

/* No stream needs more than 4M, which the least --memory allows. */
static void *decompressor_new(size_t memory)
{
    (void)memory;
    return library_load(&bz2_library, NULL) == 0 ? calloc(1, sizeof(struct decompressor)) : NULL;
}

static void end_stream(struct decompressor *d)
{
    if (d->in_stream)
        (void)bz2.BZ2_bzDecompressEnd(&d->stream);
    d->in_stream = false;
}

static void decompressor_free(void *decompressor)
{
    end_stream(decompressor);
    free(decompressor);
}

static const char *decompress(void *decompressor, struct codec_stream *stream)
{
    struct decompressor *d = decompressor;
    bz_stream *s = &d->stream;

    if (!d->in_stream && !codec_skip_padding(stream))
        return NULL;
    if (!d->in_stream && bz2.BZ2_bzDecompressInit(s, 0, 0) != BZ_OK)
        return codec_out_of_memory;
    d->in_stream = true;
    s->next_in = (char *)stream->in.ptr;
    s->avail_in = (unsigned)stream->in.len;
    s->next_out = stream->out + stream->out_len;
    s->avail_out = (unsigned)(stream->out_room - stream->out_len);

    const int result = bz2.BZ2_bzDecompress(s);
    stream->in = slice_from(stream->in, stream->in.len - s->avail_in);
    stream->out_len = stream->out_room - s->avail_out;
    stream->between_members = result == BZ_STREAM_END;
    if (result == BZ_STREAM_END)
        end_stream(d);
    return result == BZ_MEM_ERROR ? codec_out_of_memory : result < 0 ? codec_damaged : NULL;
}

const struct codec codec_bzip2 = {
    .name = "bzip2",
    .extension = "bz2",
    .recognises = recognises,
    .library = &bz2_library,
    .level_max = 9,
    .level_default = 9,      /* Lower ones save memory, but hardly any time. */
    .piece_size = 832 * KIB, /* With the record that ends it, it still fits one block of 900,000 bytes. */
    .compressor_memory = compressor_memory,
    .compressor_new = compressor_new,
    .compress = compress_piece,
    .compressor_free = free,
    .decompressor_new = decompressor_new,
    .decompress = decompress,
    .decompressor_free = decompressor_free,
};
