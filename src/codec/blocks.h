/* Bare blocks, for formats that record each one's length and checksum themselves. These codecs only compress. */
#pragma once

#include "codec/codec.h"

extern const struct codec codec_zstd_block;
extern const struct codec codec_snappy_block;
extern const struct codec codec_lz4_block;
