/* The files that a pipeline knows, and their entries in the ledger.
 *
 * A file here is one run of content, not a name: it keeps its position through renames, copies and compression. The
 * generations of one log are separate files with the same home. The source's lock guards all of it. */
#pragma once

#include "source/source.h"

/* What blocks belong to: all of a file, a member of an archive, or a trial reading of either. */
struct reading {
    struct input input;
    struct file *file;
    uint64_t member;       /* How many members come before it. */
    uint64_t members_hash; /* Of their names, sizes and times. */
    struct reading *next;  /* In the catalog's list, unless it is a file's `whole`. */
    char shown[];
};

/* A multi-line record that one generation ends with, and that the next may continue. */
struct loan {
    struct file *lender;
    struct block block;
    bool is_repaid;
};

struct file {
    /* These are stored. */
    char *path;        /* Where it is now, with links resolved. */
    char *home;        /* The name under which it was, or is, the live log. */
    char *origin;      /* Where that name led. */
    uint64_t argument; /* Stands for the INPUT that found it. */
    uint64_t rank;     /* Rises from older generations to newer. */
    struct file_facts facts;
    uint64_t generation;
    struct position position; /* How far it has landed. */
    struct stamp done;        /* As it was when all of it had landed. */
    struct stamp hashed;      /* Of an arrival: as it was when its reading last began, */
    uint64_t content_hash;    /* and all of its bytes then. */
    struct input_tally tally;
    uint64_t stored_landed;    /* About how many of its bytes on the disk have landed. */
    struct buf rejects_print;  /* See mended.h. */
    struct stamp stored_stamp; /* As it was when it was last stored. */
    bool exhausted;
    bool packed;           /* Compressed, or an archive. */
    bool ignored;          /* It was there before the first start. */
    bool flawed;           /* A member of it has not been read. */
    bool may_be_short;     /* More may have been read of it than its copy holds. */
    bool closing;          /* It has been reported as gone, and its end has to be marked. */
    struct reading *whole; /* Has its id, and the format and preamble that go with the position. */

    /* Finding it. */
    bool seen;
    bool rotated;
    bool dormant;   /* No INPUT of this run leads to it. */
    bool missing;   /* No name leads to it. It may still be open. */
    bool covered;   /* It is a copy that ends before the position. */
    bool has_copy;  /* One is waiting beside it. */
    bool unsettled; /* Its log was being rotated during the last scan. */
    bool was_open;  /* By this process. */
    unsigned scans_missed;
    int64_t missing_since;
    struct file *older;
    struct file *newer;

    /* Reading it. */
    int fd;
    struct cursor *cursor;
    struct loan *loan;
    size_t in_flight;
    int landing_wait_ms;
    struct position reached; /* By the blocks that are on their way. */
    struct stamp looked;     /* As it was when it last had nothing more. */
    bool failed;
    char *failure;        /* Why it last did, or NULL. */
    uint64_t stored_read; /* How many of its stored bytes have been read. */
    bool doubted;         /* Its bytes have once seemed not to be what was read. */
    bool tried;           /* Its trial is over, and the real reading comes next. */
    bool has_had_turn;
    bool awaited; /* A newer generation has records. */
    bool passed;  /* And may go ahead. */
    bool held_up; /* It awaits an older one. */
    uint64_t seen_size;
    int64_t quiet_since;
    int64_t closed_at; /* When its writer closed it or renamed it in, or 0. */
    int64_t due;
    bool queued;
    struct file *next_queued;

    /* After it has landed. */
    uint64_t awaits_parts_below;
    bool tidied;
    bool owes_receipt;
    bool stored;
    bool dirty;
    struct file *next_dirty;
};

struct catalog {
    const struct source_config *config;
    struct buf files; /* struct file * */
    struct reading *readings;
    struct file *first_dirty;
    struct buf forgotten; /* uint64_t */
    struct sync_set unsynced;
    uint64_t next_id;
    uint64_t next_rank;
    size_t open_count;
};

#define FOR_EACH_FILE(each, catalog) FOR_EACH_POINTER (struct file, each, &(catalog)->files)

static inline struct stamp stamp_of(const struct file_facts *facts)
{
    return (struct stamp){facts->size, facts->modified_ns, facts->changed_ns};
}

static inline bool same_content_stamp(struct stamp a, struct stamp b)
{
    return a.size == b.size && a.modified_ns == b.modified_ns;
}

/* A rename changes only ctime. That is reason to prove a plain file again, but not to decompress a large one. */
static inline bool file_has_news(const struct file *file)
{
    return !same_content_stamp(stamp_of(&file->facts), file->looked) ||
           (!file->packed && file->facts.changed_ns != file->looked.changed_ns);
}

static inline bool file_is_begun(const struct file *file)
{
    return file->position.offset > 0 || file->whole->member > 0;
}

static inline const char *file_shown(const struct file *file)
{
    return file->whole->shown;
}

void catalog_init(struct catalog *c, const struct source_config *config);
int catalog_load(struct catalog *c, struct ledger *ledger, struct error *err);
void catalog_save(struct catalog *c, const struct source_commit *commit);
/* Cursors must be closed first. */
void catalog_done(struct catalog *c);

/* Those that return a pointer return NULL when memory has run out, and the others false. */
struct file *catalog_add(struct catalog *c, const char *shown, size_t below);
/* Only while none of its blocks is on its way. Its format changes with its name unless it is begun. */
bool catalog_rename(struct catalog *c, struct file *file, const char *shown, size_t below);
bool catalog_set_text(struct catalog *c, struct file *file, char **text, const char *value);
void catalog_touch(struct catalog *c, struct file *file);
void catalog_close_file(struct catalog *c, struct file *file);
/* Back to the start, with the format that its name says. */
void catalog_rewind(struct catalog *c, struct file *file);
/* Frees the files that `is_done_with` picks, and removes their entries. */
int catalog_forget_where(struct catalog *c, bool (*is_done_with)(void *context, struct file *file), void *context,
                         struct error *err);

/* `member` is NULL for a reading of the file itself. */
struct reading *catalog_add_reading(struct catalog *c, struct file *file, const char *member);
void catalog_drop_reading(struct catalog *c, struct reading *reading);
