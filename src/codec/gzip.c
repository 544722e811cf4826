/* gzip (RFC 1952). Each piece is a run of deflate blocks that ends on a byte and is not final, so that all the pieces
 * of a file make one member. ISA-L serves the fast levels, and zlib the rest. */
#define ZLIB_CONST

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include "codec/codec.h"

/* In data_type, after inflate() with Z_BLOCK. */
#define ZLIB_BEFORE_BLOCK 128

struct compressor {
    int level;
    z_stream zlib;
    struct isal_zstream isal;
    uint8_t isal_tables[];
};

static bool recognises(struct slice first_bytes)
{
    return slice_starts_with(first_bytes, SLICE("\x1f\x8b\x08"));
}

static size_t isal_tables_size(int level)
{
    static const size_t sizes[] = {0, ISAL_DEF_LVL1_DEFAULT, ISAL_DEF_LVL2_DEFAULT, ISAL_DEF_LVL3_DEFAULT};

    return level <= ISAL_DEF_MAX_LEVEL ? sizes[level] : 0;
}

static void *compressor_new(int level)
{
    struct compressor *c = calloc(1, sizeof(*c) + isal_tables_size(level));

    if (!c)
        return NULL;
    c->level = level;
    if (level > ISAL_DEF_MAX_LEVEL && deflateInit2(&c->zlib, level, Z_DEFLATED, -15, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
        free(c);
        return NULL;
    }
    return c;
}

static void compressor_free(void *compressor)
{
    struct compressor *c = compressor;

    if (c->level > ISAL_DEF_MAX_LEVEL)
        (void)deflateEnd(&c->zlib);
    free(c);
}

/* These two return how much of the room is left, or 0 on failure. */
static size_t deflate_with_isal(struct compressor *c, struct slice in, char *to, size_t room)
{
    struct isal_zstream *s = &c->isal;

    isal_deflate_stateless_init(s);
    s->level = (uint32_t)c->level;
    s->level_buf = c->isal_tables;
    s->level_buf_size = (uint32_t)isal_tables_size(c->level);
    s->flush = FULL_FLUSH;
    s->next_in = (uint8_t *)in.ptr;
    s->avail_in = (uint32_t)in.len;
    s->next_out = (uint8_t *)to;
    s->avail_out = (uint32_t)room;
    return isal_deflate_stateless(s) == COMP_OK ? s->avail_out : 0;
}

static size_t deflate_with_zlib(struct compressor *c, struct slice in, char *to, size_t room)
{
    z_stream *s = &c->zlib;

    (void)deflateReset(s);
    s->next_in = (const Bytef *)in.ptr;
    s->avail_in = (uInt)in.len;
    s->next_out = (Bytef *)to;
    s->avail_out = (uInt)room;
    return deflate(s, Z_SYNC_FLUSH) == Z_OK ? s->avail_out : 0;
}

static int compress_piece(void *compressor, struct slice in, struct buf *out, struct codec_sum *ret_sum)
{
    struct compressor *c = compressor;
    const size_t room = in.len + in.len / 64 + KIB;
    char *to = buf_reserve(out, room);

    if (!to)
        return -ENOMEM;

    const size_t left = (c->level > ISAL_DEF_MAX_LEVEL ? deflate_with_zlib : deflate_with_isal)(c, in, to, room);
    if (left == 0)
        return -EOVERFLOW;
    out->len += room - left;
    *ret_sum = (struct codec_sum){in.len, crc32_gzip_refl(0, (const unsigned char *)in.ptr, in.len)};
    return 0;
}

static void combine(struct codec_sum *total, const struct codec_sum *piece)
{
    total->checksum = (uint32_t)crc32_combine(total->checksum, piece->checksum, (z_off_t)piece->length);
    total->length += piece->length;
}

static void add_closing(const struct codec_sum *total, struct buf *out)
{
    const uint32_t trailer[] = {htole32(total->checksum), htole32((uint32_t)total->length)};

    buf_add(out, SLICE("\x03\x00")); /* An empty final block. */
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
    static const char damaged[] = "the data is damaged";
    struct decompressor *d = decompressor;
    struct inflate_state *s = &d->body;

    if (s->block_state == ISAL_BLOCK_FINISH) {
        /* Tapes and some archivers pad the last member with zeros. */
        while (stream->in.len > 0 && stream->in.ptr[0] == '\0')
            stream->in = slice_from(stream->in, 1);
        if (stream->in.len == 0)
            return NULL;
        start_member(d);
    }
    if (d->in_header && !read_header(d, stream))
        return damaged;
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
        return "the checksum is wrong";
    return result < 0 ? damaged : NULL;
}

const struct codec codec_gzip = {
    .name = "gzip",
    .extension = "gz",
    .recognises = recognises,
    .level_max = 9,
    .level_default = 1,
    .piece_size = 256 * KIB,
    .opening = {"\x1f\x8b\x08\0\0\0\0\0\0\x03", 10},
    .compressor_new = compressor_new,
    .compress = compress_piece,
    .compressor_free = compressor_free,
    .combine = combine,
    .add_closing = add_closing,
    .decompressor_new = decompressor_new,
    .decompress = decompress,
    .decompressor_free = decompressor_free,
};
