#include "codec/deflate.h"

#define ZLIB_CONST

#include <isa-l/igzip_lib.h>
#include <zlib.h>

#define ZLIB_MEMORY (268 * KIB)

struct deflater {
    int level;
    z_stream zlib;
    struct isal_zstream isal;
    uint8_t isal_tables[];
};

static size_t isal_tables_size(int level)
{
    static const size_t sizes[] = {0, ISAL_DEF_LVL1_DEFAULT, ISAL_DEF_LVL2_DEFAULT, ISAL_DEF_LVL3_DEFAULT};

    return level <= ISAL_DEF_MAX_LEVEL ? sizes[level] : 0;
}

size_t deflater_memory(int level)
{
    return sizeof(struct deflater) + (level > ISAL_DEF_MAX_LEVEL ? ZLIB_MEMORY : isal_tables_size(level));
}

void *deflater_new(int level)
{
    struct deflater *d = calloc(1, sizeof(*d) + isal_tables_size(level));

    if (!d)
        return NULL;
    d->level = level;
    if (level > ISAL_DEF_MAX_LEVEL && deflateInit2(&d->zlib, level, Z_DEFLATED, -15, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
        free(d);
        return NULL;
    }
    return d;
}

void deflater_free(void *deflater)
{
    struct deflater *d = deflater;

    if (d->level > ISAL_DEF_MAX_LEVEL)
        (void)deflateEnd(&d->zlib);
    free(d);
}

/* These two return how much of the room is left, or 0 on failure. */
static size_t deflate_with_isal(struct deflater *d, struct slice in, char *to, size_t room)
{
    struct isal_zstream *s = &d->isal;

    isal_deflate_stateless_init(s);
    s->level = (uint32_t)d->level;
    s->level_buf = d->isal_tables;
    s->level_buf_size = (uint32_t)isal_tables_size(d->level);
    s->flush = FULL_FLUSH;
    s->next_in = (uint8_t *)in.ptr;
    s->avail_in = (uint32_t)in.len;
    s->next_out = (uint8_t *)to;
    s->avail_out = (uint32_t)room;
    return isal_deflate_stateless(s) == COMP_OK ? s->avail_out : 0;
}

static size_t deflate_with_zlib(struct deflater *d, struct slice in, char *to, size_t room)
{
    z_stream *s = &d->zlib;

    (void)deflateReset(s);
    s->next_in = (const Bytef *)in.ptr;
    s->avail_in = (uInt)in.len;
    s->next_out = (Bytef *)to;
    s->avail_out = (uInt)room;
    return deflate(s, Z_SYNC_FLUSH) == Z_OK ? s->avail_out : 0;
}

int deflater_add_piece(void *deflater, struct slice in, struct buf *out)
{
    struct deflater *d = deflater;
    const size_t room = in.len + in.len / 64 + KIB;
    char *to = buf_reserve(out, room);

    if (!to)
        return -ENOMEM;

    const size_t left = (d->level > ISAL_DEF_MAX_LEVEL ? deflate_with_zlib : deflate_with_isal)(d, in, to, room);
    if (left == 0)
        return -EOVERFLOW;
    out->len += room - left;
    return 0;
}
