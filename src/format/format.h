/* Formats. Reading is
 *
 *   begin (once for each input) -> cut (in order, for each block) -> decode (on any thread)
 *
 * and a written file is a header, encoded records and a footer. To add a format, write a decoder and an encoder and
 * list them in format.c. */
#pragma once

#include "base/simd.h"
#include "config/settings.h"
#include "record/rows.h"

/* What the user has said about formats. Decoders find it in the preamble, and encoders in the plan's selection. */
struct format_options {
    const struct settings *settings;
    const struct multiline *multiline; /* Or NULL. */
    const struct regex *pattern;       /* Or NULL. */
    bool copies_bytes;                 /* The output does not need to know whether they are text. */
    const struct type *schema;         /* Or NULL. */
    const char *encoding_name;         /* Of the output, or NULL for UTF-8. */
    const struct slice *wanted;        /* With --fields, all that is asked of a record. */
    size_t wanted_count;
    size_t max_record;
};

/* What the start of an input says about the rest, such as a CSV header. It is stored with the input's position. */
struct preamble {
    const struct format_options *options; /* Not stored. Set before begin(). */
    char line_end;
    struct buf state;
};

struct beginning {
    struct slice data;     /* The input's first bytes, less any byte-order mark. */
    bool complete;         /* No more will come. */
    bool has_only_records; /* They were cut from another input, so no array is around them. */
    size_t used;           /* Set by begin(): the bytes before the first record. */
    uint32_t context;      /* Set by begin(): see struct cut. */
    const char *doubt;     /* Set by begin(): what the user should check, though the input can be read. */
};

/* Lets a search for the end of a long record go on where it stopped. All but `context` is zeroed after each cut. */
struct cut {
    size_t scanned;
    size_t records; /* Counted only when there is a limit. */
    uint64_t state;
    /* What a format must know at a place between two records, such as that it is inside an array. It is that of the
     * start of the data, and a cut that finds an end sets it to that of the end. It is stored with the position. */
    uint32_t context;
};

#define NO_LIMIT SIZE_MAX

struct decoder {
    /* May be NULL. Returns -EAGAIN for more data, or an error that says why the input cannot be read. */
    int (*begin)(struct beginning *beginning, struct preamble *ret, struct error *err);
    /* Returns the length of as many whole records as there are, up to the limit. */
    size_t (*cut)(const struct preamble *preamble, struct slice data, size_t limit, struct cut *cut);
    /* Moves records from the front of `data`, which ends in a newline, to cleared rows until those are full. */
    void (*decode)(const struct preamble *preamble, struct slice *data, struct rows *rows);
    /* May be NULL. Returns NULL, or what is wrong with an input that ends here, after `rest`, which no cut has taken.
     */
    const char *(*check_end)(const struct preamble *preamble, uint32_t context, struct slice rest);
};

struct encoder {
    /* These two may be NULL. */
    void (*add_header)(const struct plan *plan, struct buf *out);
    void (*add_footer)(const struct format_options *options, uint64_t records, struct buf *out);
    /* May be NULL. Appends what ends a group of records, such as a window. */
    void (*add_mark)(const struct format_options *options, struct buf *out);
    /* Each record begins with this many bytes that part it from the one before. The first of a file loses them. */
    size_t separator_len;
    /* Appends each row that has no problem and sets its end, or rejects it. */
    void (*encode)(struct rows *rows, struct buf *out);
};

struct format {
    const char *name;
    const char *extensions; /* With spaces between them. */
    const char *mime_type;  /* Or NULL. */
    const char *only_field; /* If its records have just one. */
    bool reads_lines;       /* A record may be several of them. */
    bool has_pieces;        /* And some lines are only pieces of one. */
    bool is_raw;            /* Its input is not even decompressed. */
    bool is_for_excel;
    bool is_binary;      /* Every byte is data, and it has no lines. */
    bool is_table;       /* All records of a file have the same columns. */
    bool is_columnar;    /* And those have types. Its rows are not the file's bytes: see format/parquet/parquet.h. */
    bool copies_json;    /* See struct selection. */
    bool is_plain_lines; /* From this format to itself, unchanged records need only be counted. */
    bool is_xml;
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
enum format_use {
    FORMAT_READ,
    FORMAT_WRITE
};
int format_by_name(const char *name, enum format_use use, const struct format **ret, struct error *err);
/* `names` has spaces between them. */
bool format_is_among(const struct format *format, const char *names);

/* Lets the formats check their options, and choose columns. Either may be NULL, if it is not known yet. */
int format_settle(const struct format *input, const struct format *output, struct selection *selection,
                  struct arena *arena, struct error *err);

/* What a file's name says. It is read in any letter case, and through rotation suffixes such as .1 and -20270102. */
struct name_parts {
    size_t stem_len;
    const struct format *format;
    const struct codec *codec;
    struct slice unsupported; /* The extension of a format or codec that must not be taken for plain lines. */
};

struct name_parts format_split_name(struct slice name);
/* Appends the name with a number before its extensions, as in 2027-01-02.1.log. Number 0 is the name itself. */
void format_number_name(const char *name, uint64_t number, struct buf *out);

SIMD_DECLARE(struct decoder, lines_decoder);
SIMD_DECLARE(struct encoder, lines_encoder);
SIMD_DECLARE(struct decoder, jsonl_decoder);
SIMD_DECLARE(struct encoder, jsonl_encoder);
SIMD_DECLARE(struct decoder, csv_decoder);
SIMD_DECLARE(struct encoder, csv_encoder);
SIMD_DECLARE(struct decoder, tsv_decoder);
SIMD_DECLARE(struct encoder, tsv_encoder);
SIMD_DECLARE(struct encoder, excel_encoder);
SIMD_DECLARE(struct decoder, raw_decoder);
SIMD_DECLARE(struct encoder, raw_encoder);
SIMD_DECLARE(struct decoder, pattern_decoder);
SIMD_DECLARE(struct decoder, logfmt_decoder);
SIMD_DECLARE(struct decoder, cri_decoder);
SIMD_DECLARE(struct decoder, docker_decoder);
