/* A source yields blocks of whole records, and knows how far they have landed.
 *
 *   open -> resume -> (next | landed | save)* -> close
 *
 * next() is called by one thread at a time. So are landed() and save(), but possibly beside next(). Blocks land in the
 * order that next() gave them. To add a source, write one open function and list it in source.c. */
#pragma once

#include "base/sync_set.h"
#include "config/settings.h"
#include "format/format.h"
#include "ledger/ledger.h"
#include "record/origin.h"

/* What may come first after a position that is not at a line end, because the input ended there at the time. */
enum unended {
    UNENDED_NOTHING,
    UNENDED_RECORD,
    UNENDED_OVERSIZE
};

/* A place between two records, in bytes after decompression. The hashes prove that it is still the same input. */
struct position {
    uint64_t offset;
    uint64_t lines;
    uint64_t head_hash;
    uint64_t tail_hash;
    enum unended unended;
    uint32_t context; /* See struct cut. */
};

/* One file or stream. It does not change while any of its blocks is on its way. */
struct input {
    uint64_t id;
    struct source_names names;
    const struct format *format;
    struct preamble preamble;
};

enum block_kind {
    BLOCK_RECORDS,
    /* A record past the size limit comes in pieces, and there is no position between them. */
    BLOCK_OVERSIZE_FIRST,
    BLOCK_OVERSIZE_MORE,
    BLOCK_OVERSIZE_LAST,
    BLOCK_UNREADABLE, /* What had been taken from a stream when it turned out not to be in its format. */
};

/* A mark follows the block's records. A group is all that one input yields. */
enum mark {
    MARK_NONE,
    MARK_GROUP_END
};

struct block {
    struct buf data; /* Records end in a line end, even the last of an input. */
    struct input *input;
    enum block_kind kind;
    enum mark mark;
    uint64_t offset; /* Of the first byte. */
    uint64_t line;
    uint32_t context;
    size_t line_count;
    size_t record_count; /* Only where the demand had a limit. */
    bool has_crlf;
    bool input_exhausted; /* With the end mark: nothing was held back. */
    struct position end;
};

struct demand {
    size_t bytes; /* Exceeded only by a single record. */
    size_t records;
};

enum source_result {
    SOURCE_BLOCK = 1,
    SOURCE_IDLE, /* Nothing now. Wait for wait_fd. */
    SOURCE_ENDED,
};

/* Where the pipeline writes, so that none of it is taken for input. The paths are absolute. */
struct own_files {
    const char *root;    /* NULL for standard output. */
    const char *pattern; /* For fnmatch with FNM_EXTMATCH, below the root. */
    const char *state;   /* Or NULL. */
    bool is_one_file;
    bool numbers_names;
};

struct source_config {
    const struct settings *settings;
    const struct format *format; /* Or NULL, to go by names. */
    const struct format_options *format_options;
    struct own_files own;
    size_t max_record;
    size_t memory;
    int *stream_fd; /* Keeps a pipe open from one source to the next, so that its writer never finds it closed. */
    const struct reporter *reporter;
};

enum reread {
    REREAD_NEVER,
    REREAD_CHANGED, /* An input that has changed is read from its start. */
    REREAD_ALL,     /* If any has changed, all are. */
    REREAD_REFUSE,  /* If any is not as it was, fail with -ERESTART. */
};

struct resumption {
    struct ledger *ledger; /* NULL if no state is kept. */
    int stage_fd;
    const char *stage_path;
    bool is_first_run;
    enum reread reread;
};

/* What a source adds to a commit. */
struct source_commit {
    struct transaction *transaction;
    struct sync_set *unsynced;
    struct buf *retired; /* Terminated names in the stage, to delete afterwards. */
};

struct source {
    const struct source_ops *ops;
    bool is_stream; /* It may never end, and cannot be read twice. */
    bool winding_down;
    bool wants_commit; /* Set by landed(), when a commit would free much room. */
    int wait_fd;
    uint64_t failed_inputs; /* Each has been reported, and the others go on. */
};

typedef int input_visitor(void *context, const struct input *input, struct error *err);

struct source_ops {
    /* Visits the inputs that are known to have something in them. */
    int (*preview)(struct source *source, input_visitor *visit, void *context, struct error *err);
    int (*resume)(struct source *source, const struct resumption *from, struct error *err);
    /* Never waits. Returns an enum source_result. It reuses the block's buffer, and may swap it for another. */
    int (*next)(struct source *source, struct demand demand, struct block *block, struct error *err);
    /* For streams: end after what has already arrived. */
    void (*wind_down)(struct source *source);
    void (*landed)(struct source *source, const struct block *block);
    int (*save)(struct source *source, const struct source_commit *commit, struct error *err);
    void (*close)(struct source *source);
};

/* Finds the inputs, and writes nothing. Borrows the config. */
int source_open(const struct source_config *config, struct source **ret, struct error *err);
/* Accepts NULL. */
void source_close(struct source *source);

/* For sources. Each open function returns 1 if the inputs are of its kind, and 0 if they are not. */
int pipe_source_open(const struct source_config *config, struct source **ret, struct error *err);
int file_source_open(const struct source_config *config, struct source **ret, struct error *err);

/* Fills in the names and the format. `shown` must outlive the input, and its part below the INPUT begins at `below`. */
void input_name(struct input *input, const char *shown, size_t below, const struct format *format);
void input_pack_place(const struct input *input, const struct position *position, struct buf *out);
/* Sets the input's format and preamble to what they were. */
void input_unpack_place(struct input *input, struct position *ret, struct unpacker *u);
/* Whether standard input is the whole of a file that has a name. If so, appends its path. */
bool standard_input_is_file(struct buf *path, struct file_facts *ret);
