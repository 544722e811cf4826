#include "sink/after/rewrite.h"

#include "base/checksum.h"
#include "base/sha256.h"

#define PLAIN_STEP (256 * KIB)

struct pass {
    const struct rewrite *how;
    struct error *err;
    bool has_failed; /* And `err` says why. */
    void *compressor;
    struct codec_sum sum;
    struct buf compressed;
    struct sha256 *digest;
    uint64_t size;
    uint32_t checksum;
};

static void pass_done(struct pass *p)
{
    if (p->compressor)
        p->how->codec->compressor_free(p->compressor);
    buf_done(&p->compressed);
    sha256_free(p->digest);
}

static int emit(struct pass *p, struct slice bytes)
{
    const struct rewrite *how = p->how;
    const uint64_t offset = p->size;

    p->size += bytes.len;
    p->checksum = checksum_add(p->checksum, bytes);
    if (p->digest)
        sha256_add(p->digest, bytes);
    p->has_failed = how->stage && stage_write(how->stage, how->number, offset, bytes, p->err) < 0;
    return p->has_failed ? error_code(p->err) : 0;
}

static int emit_compressed(struct pass *p)
{
    const int r = p->compressed.failed ? -ENOMEM : emit(p, buf_slice(&p->compressed));

    p->compressed.len = 0;
    return r;
}

static int take(void *context, struct slice bytes)
{
    struct pass *p = context;
    const struct codec *codec = p->how->codec;
    struct codec_sum piece = {0};

    if (p->how->stop && *p->how->stop)
        return -ECANCELED;
    if (!codec)
        return emit(p, bytes);

    const int r = codec->compress(p->compressor, bytes, &p->compressed, &piece);
    if (codec->combine)
        codec->combine(&p->sum, &piece);
    return r < 0 ? r : emit_compressed(p);
}

static int pass_over(struct pass *p, int fd, uint64_t len)
{
    const struct codec *codec = p->how->codec;

    if (codec && !(p->compressor = codec->compressor_new(p->how->level)))
        return -ENOMEM;
    if (codec)
        buf_add(&p->compressed, codec->opening);

    const int r =
        len == 0 ? take(p, SLICE("")) : fs_read_steps(fd, len, codec ? codec->piece_size : PLAIN_STEP, take, p);
    if (r < 0 || !codec || !codec->add_closing)
        return r;
    codec->add_closing(&p->sum, &p->compressed);
    return emit_compressed(p);
}

int rewrite_file(const struct rewrite *how, int fd, const char *path, struct published_file *file, struct error *err)
{
    CLEANUP(pass_done) struct pass p = {.how = how, .err = err};

    if ((how->digests && sha256_new(&p.digest, err) < 0) ||
        (how->stage && stage_remove(how->stage, how->number, err) < 0))
        return error_code(err);

    const int r = pass_over(&p, fd, file->at.size);
    if (r < 0)
        return p.has_failed ? r : error_system(err, r, "cannot read %s", path);
    if (how->stage && (stage_date(how->stage, how->number, file->at.stamp, err) < 0 ||
                       stage_seal(how->stage, how->number, p.size, &file->at.stamp, err) < 0))
        return error_code(err);
    file->at.size = p.size;
    file->checksum = p.checksum;
    file->has_digest = how->digests;
    return how->digests ? sha256_finish(p.digest, file->digest, err) : 0;
}
