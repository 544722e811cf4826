/* Bare blocks without a frame, for formats that record each block's length themselves. They only compress. */
#pragma once

#include "codec/codec.h"

extern const struct codec codec_snappy_block;
extern const struct codec codec_lz4_block;
