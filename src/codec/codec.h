/* Compression. A stored file is
 *
 *   opening, piece*, closing
 *
 * Pieces are independent, so they are compressed on any thread, and a file can be cut after any of them and continued.
 * To add a codec, write one struct codec and list it in codec.c. */
#pragma once

#include "base/buf.h"
#include "base/library.h"

/* What a closing needs to know of the pieces before it. It is stored with each commit. */
struct codec_sum {
    uint64_t length; /* Before compression. */
    uint32_t checksum;
};

/* One step of decompression. The codec advances `in` and `out_len`. */
struct codec_stream {
    struct slice in;
    char *out;
    size_t out_len;
    size_t out_room;
    bool between_members; /* The input may end here. */
};

struct codec {
    const char *name;
    const char *extension;
    bool (*recognises)(struct slice first_bytes);
    /* Or NULL. Making a compressor or a decompressor loads it, but only library_load() can say why that failed. */
    struct library *library;

    int level_max;
    int level_default;
    size_t piece_size; /* Large enough that independent pieces cost little space. */
    struct slice opening;
    /* The most that one compressor holds, whatever the size of its pieces, and not counting them. */
    size_t (*compressor_memory)(int level);
    /* A compressor belongs to one thread. Returns NULL when memory has run out. */
    void *(*compressor_new)(int level);
    /* Appends one piece, and describes it in *ret_sum. */
    int (*compress)(void *compressor, struct slice in, struct buf *out, struct codec_sum *ret_sum);
    void (*compressor_free)(void *compressor);
    /* These two are NULL where pieces are whole streams. */
    void (*combine)(struct codec_sum *total, const struct codec_sum *piece);
    void (*add_closing)(const struct codec_sum *total, struct buf *out);

    /* `memory` is the most that one stream may demand. */
    void *(*decompressor_new)(size_t memory);
    /* Returns NULL, or what is wrong with the input. */
    const char *(*decompress)(void *decompressor, struct codec_stream *stream);
    void (*decompressor_free)(void *decompressor);
};

#define CODEC_MAGIC_MAX 10

extern const struct codec codec_gzip;
extern const struct codec codec_zstd;
extern const struct codec codec_lz4;
extern const struct codec codec_xz;
extern const struct codec codec_bzip2;
extern const struct codec codec_zlib;

/* What decompress() finds wrong. */
extern const char codec_damaged[];
extern const char codec_wrong_checksum[];
extern const char codec_needs_memory[];
extern const char codec_out_of_memory[];

/* Skips the zeros with which tapes and some archivers pad a member. Returns whether any input is left. */
bool codec_skip_padding(struct codec_stream *stream);

/* Returns NULL past the last. */
const struct codec *codec_at(size_t index);
const struct codec *codec_by_name(const char *name);
/* Without the dot, in any letter case. */
const struct codec *codec_by_extension(struct slice extension);
const struct codec *codec_by_magic(struct slice first_bytes);
