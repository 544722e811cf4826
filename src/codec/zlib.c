/* zlib (RFC 1950). All the pieces of a file make one stream. */
#define ZLIB_CONST

#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include "base/scan.h"
#include "codec/codec.h"
#include "codec/deflate.h"

/* The Adler-32 of nothing. Sums are kept with this bit flipped, so that a zeroed one is that of nothing too. */
#define ADLER_START 1u

struct decompressor {
    z_stream stream;
    bool ended;
};

static bool is_among(char byte, struct slice bytes)
{
    return memchr(bytes.ptr, byte, bytes.len);
}

/* Whether UTF-8 text could begin so. Hive parts its fields with the byte 1, and logs have colours. */
static bool could_be_text(struct slice bytes)
{
    char padded[CODEC_MAGIC_MAX + BUF_SLACK] = "";
    size_t len = MIN(bytes.len, CODEC_MAGIC_MAX);

    memcpy(padded, bytes.ptr, len);
    for (size_t i = 0; i < len; i++) {
        if ((unsigned char)padded[i] < ' ' && !is_among(padded[i], SLICE("\t\n\r\x01\x1b")))
            return false;
    }
    /* The last character may have been cut short. */
    for (size_t back = 1; back <= 3 && back < len; back++) {
        if ((unsigned char)padded[len - back] >= (back == 1 ? 0xc2 : back == 2 ? 0xe0 : 0xf0))
            return scanner()->is_utf8((struct slice){padded, len - back});
    }
    return scanner()->is_utf8((struct slice){padded, len});
}

static bool inflates(struct slice bytes)
{
    Bytef out[4 * KIB];
    z_stream s = {
        .next_in = (const Bytef *)bytes.ptr, .avail_in = (uInt)bytes.len, .next_out = out, .avail_out = sizeof(out)};

    if (inflateInit(&s) != Z_OK)
        return false;

    const int result = inflate(&s, Z_SYNC_FLUSH);
    (void)inflateEnd(&s);
    return result != Z_DATA_ERROR;
}

/* The header is only an x and one of four bytes, and "x^2" has one. So what follows must bear it out. */
static bool recognises(struct slice first_bytes)
{
    return first_bytes.len >= 2 && first_bytes.ptr[0] == 'x' && is_among(first_bytes.ptr[1], SLICE("\x01^\x9c\xda")) &&
           !could_be_text(first_bytes) && inflates(first_bytes);
}

static int compress_piece(void *compressor, struct slice in, struct buf *out, struct codec_sum *ret_sum)
{
    const uint32_t adler = isal_adler32(ADLER_START, (const unsigned char *)in.ptr, in.len);

    *ret_sum = (struct codec_sum){in.len, adler ^ ADLER_START};
    return deflater_add_piece(compressor, in, out);
}

static void combine(struct codec_sum *total, const struct codec_sum *piece)
{
    const uLong adler =
        adler32_combine(total->checksum ^ ADLER_START, piece->checksum ^ ADLER_START, (z_off_t)piece->length);

    total->checksum = (uint32_t)adler ^ ADLER_START;
    total->length += piece->length;
}

static void add_closing(const struct codec_sum *total, struct buf *out)
{
    const uint32_t trailer = htobe32(total->checksum ^ ADLER_START);

    buf_add(out, DEFLATE_END);
    buf_append(out, &trailer, sizeof(trailer));
}

static void *decompressor_new(size_t memory)
{
    struct decompressor *d = calloc(1, sizeof(*d));

    (void)memory;
    if (d && inflateInit(&d->stream) != Z_OK) {
        free(d);
        return NULL;
    }
    return d;
}

static void decompressor_free(void *decompressor)
{
    struct decompressor *d = decompressor;

    (void)inflateEnd(&d->stream);
    free(d);
}

static const char *decompress(void *decompressor, struct codec_stream *stream)
{
    struct decompressor *d = decompressor;
    z_stream *s = &d->stream;

    if (d->ended && stream->in.len == 0)
        return NULL;
    if (d->ended)
        (void)inflateReset(s);
    s->next_in = (const Bytef *)stream->in.ptr;
    s->avail_in = (uInt)stream->in.len;
    s->next_out = (Bytef *)stream->out + stream->out_len;
    s->avail_out = (uInt)(stream->out_room - stream->out_len);

    const int result = inflate(s, Z_SYNC_FLUSH);
    stream->in = slice_from(stream->in, stream->in.len - s->avail_in);
    stream->out_len = stream->out_room - s->avail_out;
    stream->between_members = d->ended = result == Z_STREAM_END;
    return result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR ? NULL : codec_damaged;
}

const struct codec codec_zlib = {
    .name = "zlib",
    .extension = "zz",
    .recognises = recognises,
    .level_max = DEFLATE_LEVEL_MAX,
    .level_default = 1,
    .piece_size = DEFLATE_PIECE_SIZE,
    .opening = {"\x78\x9c", 2}, /* At every level, since this is the one header that is never UTF-8. */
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
