/* Formats. Reading is
 *
 *   begin (once for each input) -> cut (in order, for each block) -> decode (on any thread)
 *
 * and a written file is a header, encoded records and a footer. To add a format, write a decoder and an encoder and
 * list them in format.c. */
#pragma once

#include "base/simd.h"
#include "record/rows.h"

/* What the start of an input says about the rest, such as a CSV header. It is stored with the input's position. */
struct preamble {
    char line_end;
    struct buf state;
};

struct beginning {
    struct slice data; /* The input's first bytes, less any byte-order mark. */
    bool complete;     /* No more will come. */
    size_t used;       /* Set by begin(): the bytes before the first record. */
};

/* Lets a search for the end of a long record go on where it stopped. Zero it after each cut. */
struct cut {
    size_t scanned;
    size_t records; /* Counted only when there is a limit. */
    unsigned state;
};

#define NO_LIMIT SIZE_MAX

struct decoder {
    /* May be NULL. Returns -EAGAIN for more data, or an error that says why the input cannot be read. */
    int (*begin)(struct beginning *beginning, struct preamble *ret, struct error *err);
    /* Returns the length of as many whole records as there are, up to the limit. */
    size_t (*cut)(const struct preamble *preamble, struct slice data, size_t limit, struct cut *cut);
    /* Moves records from the front of `data`, which ends in a newline, to cleared rows until those are full. */
    void (*decode)(const struct preamble *preamble, struct slice *data, struct rows *rows);
};

struct encoder {
    /* These two may be NULL. */
    void (*add_header)(const struct plan *plan, struct buf *out);
    void (*add_footer)(uint64_t records, struct buf *out);
    /* Appends each row that has no problem and sets its end, or rejects it. */
    void (*encode)(struct rows *rows, struct buf *out);
};

struct format {
    const char *name;
    const char *extensions; /* With spaces between them. */
    const char *only_field; /* If its records have just one. */
    bool is_table;          /* All records of a file have the same columns. */
    bool copies_json;       /* See struct selection. */
    bool is_plain_lines;    /* From this format to itself, unchanged records need only be counted. */
    const struct decoder *decoders[SIMD_WIDTHS];
    const struct encoder *encoders[SIMD_WIDTHS];
};

static inline const struct decoder *format_decoder(const struct format *format)
{
    return format->decoders[simd_width()];
}

static inline const struct encoder *format_encoder(const struct format *format)
{
    return format->encoders[simd_width()];
}

const struct format *format_default(void);
/* By name or extension, or NULL. */
const struct format *format_by_word(struct slice extension);
/* `option` is named in the error. */
int format_by_name(const char *name, const char *option, const struct format **ret, struct error *err);

/* What a file's name says. It is read in any letter case, and through rotation suffixes such as .1 and -20270102. */
struct name_parts {
    size_t stem_len;
    const struct format *format;
    const struct codec *codec;
    struct slice unsupported; /* The extension of a format or codec that must not be taken for plain lines. */
};

struct name_parts format_split_name(struct slice name);

SIMD_DECLARE(struct decoder, lines_decoder);
SIMD_DECLARE(struct encoder, lines_encoder);
SIMD_DECLARE(struct decoder, jsonl_decoder);
SIMD_DECLARE(struct encoder, jsonl_encoder);
SIMD_DECLARE(struct decoder, csv_decoder);
SIMD_DECLARE(struct encoder, csv_encoder);
SIMD_DECLARE(struct decoder, tsv_decoder);
SIMD_DECLARE(struct encoder, tsv_encoder);
