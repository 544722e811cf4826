#include "codec/codec.h"

static const struct codec *const codecs[] = {&codec_gzip, &codec_zstd,  &codec_lz4,
                                             &codec_xz,   &codec_bzip2, &codec_zlib};

const char codec_damaged[] = "the data is damaged";
const char codec_wrong_checksum[] = "the checksum is wrong";
const char codec_needs_memory[] = "its window needs a larger --memory";
const char codec_out_of_memory[] = "memory has run out";

bool codec_skip_padding(struct codec_stream *stream)
{
    while (stream->in.len > 0 && stream->in.ptr[0] == '\0')
        stream->in = slice_from(stream->in, 1);
    return stream->in.len > 0;
}

const struct codec *codec_at(size_t index)
{
    return index < COUNT_OF(codecs) ? codecs[index] : NULL;
}

const struct codec *codec_by_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        if (strcasecmp(name, codecs[i]->name) == 0)
            return codecs[i];
    }
    return NULL;
}

const struct codec *codec_by_extension(struct slice extension)
{
    /* Each scan asks this of each name, and most differ in their first letter. */
    const int first = extension.len > 0 ? extension.ptr[0] | ('a' - 'A') : 0;

    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        if (first != codecs[i]->extension[0] && first != codecs[i]->name[0])
            continue;
        if (slice_is_word(extension, codecs[i]->extension) || slice_is_word(extension, codecs[i]->name))
            return codecs[i];
    }
    return NULL;
}

const struct codec *codec_by_magic(struct slice first_bytes)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        if (codecs[i]->recognises(first_bytes))
            return codecs[i];
    }
    return NULL;
}
