/* The deflate data (RFC 1951) inside gzip and zlib. Each piece is a run of blocks that ends on a byte and is not final,
 * so that all the pieces of a file make one stream. ISA-L serves the fast levels, and zlib the rest. */
#pragma once

#include "base/buf.h"

#define DEFLATE_LEVEL_MAX 9
#define DEFLATE_PIECE_SIZE (256 * KIB)
/* An empty final block. */
#define DEFLATE_END SLICE("\x03\x00")

size_t deflater_memory(int level);
void *deflater_new(int level);
int deflater_add_piece(void *deflater, struct slice in, struct buf *out);
void deflater_free(void *deflater);
