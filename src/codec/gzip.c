/* gzip (RFC 1952). All the pieces of a file make one member. */
#define ZLIB_CONST

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include "codec/codec.h"
#include "codec/deflate.h"

/* In data_type, after inflate() with Z_BLOCK. */
#define ZLIB_BEFORE_BLOCK 128

static bool recognises(struct slice first_bytes)
{
    return slice_starts_with(first_bytes, SLICE("\x1f\x8b\x08"));
}

static int compress_piece(void *compressor, struct slice in, struct buf *out, struct codec_sum *ret_sum)
{
    *ret_sum = (struct codec_sum){in.len, crc32_gzip_refl(0, (const unsigned char *)in.ptr, in.len)};
    return deflater_add_piece(compressor, in, out);
}

static void combine(struct codec_sum *total, const struct codec_sum *piece)
{
    total->checksum = (uint32_t)crc32_combine(total->checksum, piece->checksum, (z_off_t)piece->length);
    total->length += piece->length;
}

static void add_closing(const struct codec_sum *total, struct buf *out)
{
    const uint32_t trailer[] = {htole32(total->checksum), htole32((uint32_t)total->length)};

    buf_add(out, DEFLATE_END);
    buf_append(out, trailer, sizeof(trailer));
}

/* zlib reads each member's header, since ISA-L 2.30 loses its place in one that arrives in pieces. */
struct decompressor {
    bool in_header;
    z_stream header;
    struct inflate_state body;
};

static void start_member(struct decompressor *d)
{
    d->in_header = true;
    (void)inflateReset(&d->header);
    isal_inflate_init(&d->body);
    d->body.crc_flag = ISAL_GZIP_NO_HDR_VER;
}

static void *decompressor_new(size_t memory)
{
    struct decompressor *d = malloc(sizeof(*d));

    (void)memory;
    if (!d)
        return NULL;
    d->header = (z_stream){0};
    if (inflateInit2(&d->header, 16 + MAX_WBITS) != Z_OK) {
        free(d);
        return NULL;
    }
    start_member(d);
    return d;
}

static void decompressor_free(void *decompressor)
{
    struct decompressor *d = decompressor;

    (void)inflateEnd(&d->header);
    free(d);
}

static bool read_header(struct decompressor *d, struct codec_stream *stream)
{
    z_stream *s = &d->header;

    s->next_in = (const Bytef *)stream->in.ptr;
    s->avail_in = (uInt)stream->in.len;
    s->next_out = (Bytef *)stream->out;

    const int result = inflate(s, Z_BLOCK);
    stream->in = slice_from(stream->in, stream->in.len - s->avail_in);
    stream->between_members = false;
    d->in_header = !(s->data_type & ZLIB_BEFORE_BLOCK);
    return result == Z_OK || result == Z_BUF_ERROR;
}

static const char *decompress(void *decompressor, struct codec_stream *stream)
{
    struct decompressor *d = decompressor;
    struct inflate_state *s = &d->body;

    if (s->block_state == ISAL_BLOCK_FINISH) {
        if (!codec_skip_padding(stream))
            return NULL;
        start_member(d);
    }
    if (d->in_header && !read_header(d, stream))
        return codec_damaged;
    if (d->in_header)
        return NULL;
    s->next_in = (uint8_t *)stream->in.ptr;
    s->avail_in = (uint32_t)stream->in.len;
    s->next_out = (uint8_t *)stream->out + stream->out_len;
    s->avail_out = (uint32_t)(stream->out_room - stream->out_len);

    const int result = isal_inflate(s);
    stream->in = slice_from(stream->in, stream->in.len - s->avail_in);
    stream->out_len = stream->out_room - s->avail_out;
    stream->between_members = s->block_state == ISAL_BLOCK_FINISH;
    if (result == ISAL_INCORRECT_CHECKSUM)
        return codec_wrong_checksum;
    return result < 0 ? codec_damaged : NULL;
}

const struct codec codec_gzip = {
    .name = "gzip",
    .extension = "gz",
    .recognises = recognises,
    .level_max = DEFLATE_LEVEL_MAX,
    .level_default = 1,
    .piece_size = DEFLATE_PIECE_SIZE,
    .opening = {"\x1f\x8b\x08\0\0\0\0\0\0\x03", 10},
    .compressor_memory = deflater_memory,
    .compressor_new = deflater_new,
    .compress = compress_piece,
    .compressor_free = deflater_free,
    .combine = combine,
    .add_closing = add_closing,
    .decompressor_new = decompressor_new,
    .decompress = decompress,
    .decompressor_free = decompressor_free,
};
