#include "codec/codec.h"

static const struct codec *const codecs[] = {&codec_gzip, &codec_zstd};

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
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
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
