/* The bytes of an input, decompressed if its first bytes say so, and as UTF-8. A zeroed stream with `raw` set is ready.
 */
#pragma once

#include <sys/types.h>

#include "codec/charset.h"
#include "codec/codec.h"
#include "source/source.h"

/* Reads stored bytes. Returns their count, 0 if there are none for now, or a negative errno with `err` filled. */
struct raw_bytes {
    ssize_t (*read)(void *context, char *to, size_t len, uint64_t offset, struct error *err);
    uint64_t (*skip_hole)(void *context, uint64_t offset); /* Or NULL. */
    void *context;
    bool is_sequential; /* It takes no notice of the offset. */
};

struct byte_stream {
    struct raw_bytes raw;
    size_t memory;
    bool complete; /* No more will be stored. */
    bool sniffed;
    uint64_t raw_offset;
    struct buf stored; /* Read, and not yet used. */
    size_t stored_used;
    const struct codec *codec;
    void *decompressor;
    bool between_members;

    const struct charset *encoding; /* NULL for UTF-8. */
    struct converter converter;
    struct buf foreign; /* Decompressed, and not yet converted. */
    struct buf converted;
    size_t converted_used;
    uint64_t converted_total;
    struct buf restarts; /* struct restart, rising. */
};

/* Returns the count, or 0 if there is nothing for now. A fault in the input itself is -EILSEQ. */
ssize_t byte_stream_read(struct byte_stream *s, char *to, size_t len, struct error *err);
/* Moves forward to an offset, and returns false if only reading can get there. */
bool byte_stream_seek(struct byte_stream *s, uint64_t offset);
/* The last restart at or before an offset. A compressed stream has only its start. Offsets must not fall. */
struct restart byte_stream_restart(struct byte_stream *s, uint64_t offset);
void byte_stream_start_at(struct byte_stream *s, struct restart restart);
void byte_stream_done(struct byte_stream *s);
