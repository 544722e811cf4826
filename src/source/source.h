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
#include "source/kept_pipe.h"
#include "source/report.h"
#include "store/location.h"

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
    uint64_t first_line_hash; /* Knows a copy that is shorter than the head. */
    uint32_t first_line_len;
    enum unended unended;
    uint64_t encoding;  /* See source_encoding_hash(). */
    uint64_t cut_state; /* With UNENDED_OVERSIZE: how the search for the record's end stood. */
    uint32_t context;   /* See struct cut. */
};

/* One file or stream. It does not change while any of its blocks is on its way. */
struct input {
    uint64_t id;
    struct source_names names;
    const struct format *format;
    struct preamble preamble;
    bool has_messages; /* See source/messages.h. */
    bool has_hints;    /* See record/hint.h. */
    struct lane *lane; /* Or NULL. See ledger/lane.h. */
};

enum block_kind {
    BLOCK_RECORDS,
    /* A record past the size limit comes in pieces, and there is no position between them. */
    BLOCK_OVERSIZE_FIRST,
    BLOCK_OVERSIZE_MORE,
    BLOCK_OVERSIZE_LAST,
    BLOCK_UNREADABLE, /* What had been taken from a stream when it turned out not to be in its format. */
    BLOCK_NOTE,       /* A line for the open files that is no record. */
};

/* A mark follows the block's records. A group is all that one input yields. */
enum mark {
    MARK_NONE,
    MARK_GROUP_END,
    MARK_WINDOW,
    MARK_ROLL,
    MARK_COMMIT, /* The source is to be told when that is done. */
};

/* Tells whether a file has changed. */
struct stamp {
    uint64_t size;
    uint64_t modified_ns;
    uint64_t changed_ns;
};

/* A place at or before a position from which a stream can be read without its earlier bytes. */
struct restart {
    uint64_t stored; /* As the bytes came. */
    uint64_t offset; /* As positions count. */
};

/* What a source needs back when the block has landed, beside its position. */
struct receipt {
    bool exhausted; /* The input has ended, and nothing was held back. */
    struct stamp stamp;
    struct restart restart;
    uint64_t member;
    uint64_t members_hash;
    struct input *also; /* The block's one record goes on in another input, up to `also_end`. */
    struct position also_end;
};

/* Set in the id of an input that is read only to see whether it has a bad record. */
#define TRIAL_ID ((uint64_t)1 << 62)

struct block {
    struct buf data; /* Records end in a line end, even the last of an input. */
    char *before;    /* If set, it receives the PROOF_SIZE bytes that come before the data. */
    struct input *input;
    enum block_kind kind;
    enum mark mark;
    uint64_t offset; /* Of the first byte. */
    uint64_t line;
    uint32_t context;
    int64_t written_ms; /* See struct origin. */
    size_t line_count;
    size_t record_count; /* Only where the demand had a limit. */
    bool has_crlf;
    bool is_trial;
    struct position end;
    struct receipt receipt;
    struct yield yield;
};

/* Leaves it with no records, and with its buffer. */
void block_clear(struct block *block, struct input *input);

struct demand {
    size_t bytes; /* Exceeded only by a single record. */
    size_t records;
};

enum source_result {
    SOURCE_BLOCK = 1,
    SOURCE_IDLE, /* Nothing now. Wait for wait_fd or wake_at. */
    SOURCE_ENDED,
};

/* Where the pipeline writes, so that none of it is taken for input. The paths are absolute. */
struct own_files {
    const char *root;         /* NULL for standard output. */
    const char *pattern;      /* For fnmatch with FNM_EXTMATCH, below the root. */
    const char *state;        /* Or NULL. */
    const char *moved_inputs; /* Or NULL. */
    const char *moved_to;     /* These five come of the work after publishing, or are NULL. */
    const char *announce;
    const char *marker; /* A name. */
    const char *checksum_extension;
    const char *closed_extension;
    bool is_fixed_name;
    bool is_one_file; /* And it takes all of the input. */
    bool numbers_names;
};

struct intake;

/* Of `count` sources over the same input, each takes the files of its own `index`. */
struct share {
    unsigned index;
    unsigned count; /* Or 0. */
};

typedef int input_visitor(void *context, const struct input *input, struct error *err);

/* What a source leaves for the next of the same run. It is freed when the run ends. */
struct keepsake {
    void *it;
    void (*free)(void *it);
};

struct source_config {
    const struct settings *settings;
    const struct format *format; /* Or NULL, to go by names. */
    const struct format_options *format_options;
    const struct charset *encoding;     /* Or NULL. */
    const struct format *output_format; /* Or NULL, if it follows the input's. */
    const struct plan *asking;          /* Shows what is asked of each record. */
    struct keepsake *keepsake;
    struct own_files own;
    struct share share;
    size_t max_record;
    size_t memory;
    struct kept_pipe *pipe;
    const struct reporter *reporter;
    struct intake *intake; /* Or NULL. */
    input_visitor *admit;  /* Fails with -EILSEQ for an input that cannot give what the job asks of it. */
    void *admit_context;
    struct onlooker *onlooker; /* Or NULL. */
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
    bool replaces_output; /* What is read replaces the files of an earlier run. */
    enum reread reread;
    unsigned output_uses; /* The placeholders of the output's name. */
};

/* What a source adds to a commit. */
struct source_commit {
    struct transaction *transaction;
    /* Parts are numbered as they open. Records that have landed are in parts below the next, and are published with
     * this commit if no older part is open. */
    uint64_t next_part;
    uint64_t oldest_open_part;
    struct sync_set *unsynced;
    struct buf *retired; /* Terminated names in the stage, to delete afterwards. */
};

struct source {
    const struct source_ops *ops;
    bool is_stream; /* It may never end. */
    bool is_pipe;
    bool winding_down;
    bool goes_on;       /* It has ended only for now: commit everything, and open another. */
    bool wants_commit;  /* Set by landed(), when a commit would free much room. */
    bool holds_commits; /* Set by landed(), while there is no position to go back to. */

    bool has_news; /* Set by next(), when there is something to save that no block brings. */
    int wait_fd;
    int64_t wake_at; /* A steady time, or NEVER. */
    uint64_t failed_chores;
    uint64_t failed_inputs; /* Each has been reported, and the others go on. */
};

struct source_ops {
    /* Visits the inputs that are known to have something in them. */
    int (*preview)(struct source *source, input_visitor *visit, void *context, struct error *err);
    /* May be NULL. A source that several processes share keeps the ledger itself, and publishes. Both are closed
     * before the source. Any call may then fail with -ESTALE, which asks for another attempt. */
    int (*open_ledger)(struct source *source, const struct location *where, int stage_fd, struct ledger **ret_ledger,
                       struct store **ret_store, struct error *err);
    int (*resume)(struct source *source, const struct resumption *from, struct error *err);
    /* Never waits. Returns an enum source_result. It reuses the block's buffer, and may swap it for another. */
    int (*next)(struct source *source, struct demand demand, struct block *block, struct error *err);
    /* These two may be NULL. One is called in place of next() while no blocks are wanted, so that discovery goes on.
     * The other is called when `winding_down` has been set: a stream then ends after what has already arrived. */
    int (*attend)(struct source *source, struct error *err);
    void (*wind_down)(struct source *source);
    void (*landed)(struct source *source, const struct block *block);
    int (*save)(struct source *source, const struct source_commit *commit, struct error *err);
    /* May be NULL. Called when the commit of the last save() has been published, possibly beside next(). */
    void (*published)(struct source *source);
    /* For a source that gives MARK_COMMIT. */
    void (*committed)(struct source *source);
    /* May be NULL. Any thread may call it, at any time after resume(). */
    void (*measure)(struct source *source, struct lag *ret);
    void (*close)(struct source *source);
};

/* Finds the inputs, and writes nothing. Borrows the config. */
int source_open(const struct source_config *config, struct source **ret, struct error *err);
/* Accepts NULL. */
void source_close(struct source *source);

/* For sources. Each open function returns 1 if the inputs are of its kind, and 0 if they are not. */
int caller_source_open(const struct source_config *config, struct source **ret, struct error *err);
int kafka_source_open(const struct source_config *config, struct source **ret, struct error *err);
int pipe_source_open(const struct source_config *config, struct source **ret, struct error *err);
int file_source_open(const struct source_config *config, struct source **ret, struct error *err);

/* Fills in the names and the format. `shown` must outlive the input, and its part below the INPUT begins at `below`. */
void input_name(struct input *input, const char *shown, size_t below, const struct source_config *config);
/* Offsets count bytes after conversion, so a position holds for one --input-encoding only. 0 is none. */
uint64_t source_encoding_hash(const struct source_config *config);
void input_pack_place(const struct input *input, const struct position *position, struct buf *out);
/* Sets the input's format and preamble to what they were. */
void input_unpack_place(struct input *input, struct position *ret, struct unpacker *u);
/* Whether standard input is the whole of a file that has a name. If so, appends its path. */
bool standard_input_is_file(struct buf *path, struct file_facts *ret);
