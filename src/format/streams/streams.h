/* The file formats of IBM Streams. A file is a series of items, each a tuple or a marker, with perhaps a delay before
 * it. Nothing in a file tells its types, so reading needs --schema.
 *
 * Decoders only take an item apart. What they yield is typed afterwards, like any other input. Encoders are given typed
 * values, or values of no type, and go by the columns' keys. */
#pragma once

#include "format/format.h"

/* A marker that is kept is a record with only this field. No attribute can have such a name. */
#define STREAMS_MARK_FIELD "@punctuation"

/* Checks the options that concern these formats, and gives the selection its columns. Either format may be NULL. */
int streams_settle(const struct format *input, const struct format *output, struct selection *selection,
                   struct arena *arena, struct error *err);

SIMD_DECLARE(struct decoder, streams_csv_decoder);
SIMD_DECLARE(struct encoder, streams_csv_encoder);
SIMD_DECLARE(struct decoder, streams_txt_decoder);
SIMD_DECLARE(struct encoder, streams_txt_encoder);
SIMD_DECLARE(struct decoder, streams_bin_decoder);
SIMD_DECLARE(struct encoder, streams_bin_encoder);
SIMD_DECLARE(struct encoder, streams_line_encoder);
SIMD_DECLARE(struct encoder, streams_block_encoder);
