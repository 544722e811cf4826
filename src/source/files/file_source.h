/* The inside of the source for files, folders and globs.
 *
 *   source.c      the source's interface, and what the ledger is told
 *   scan.c        when to look at the disk, and which files then have something to read
 *   identity.c    which file on disk is which file of the catalog, by inode
 *   placement.c   the same for the rest, by content
 *   turn.c        reading one block of one file
 *   quiet.c       when a writer has finished
 *   succession.c  the order of a log's generations, and records that span two
 *   hand_out.c    what is noted as a block leaves */
#pragma once

#include "source/files/condition.h"
#include "source/files/cursor.h"
#include "source/files/listing.h"
#include "source/files/notify.h"
#include "source/files/tidy.h"

#define CURSORS_MAX 16
/* For what inotify does not tell: that a deleted file has grown, or that a writer has gone. */
#define POLL_MS 250

struct file_source {
    struct source base;
    const struct source_config *config;
    const struct settings *settings;
    bool keeps_state;
    bool has_later_runs;
    bool replaces_output;
    bool takes_arrivals; /* A new file is never an old one, however alike. */
    bool one_at_a_time;
    enum reread reread;
    unsigned output_uses;
    struct name_filter filter;
    struct argument *arguments;
    size_t argument_count;
    struct map by_argument;
    struct buf stale_arguments; /* uint64_t */
    struct listing first_listing;
    struct chores chores;

    pthread_mutex_t lock; /* For all that follows. */
    struct catalog catalog;
    struct condition condition;
    struct map by_path;
    struct file *first_queued;
    struct file *last_queued;
    struct file *last_read; /* It is in the catalog's sync set. */
    size_t open_max;
    struct cursor *cursors[CURSORS_MAX];
    uint64_t turns;
    bool saved_arguments;
    int proof_failure; /* Of a read. What the catalog has concluded since must not be committed. */
    bool in_oversize;
    struct file *torn; /* The file that is in the middle of one. */

    struct notify notify;
    struct map finished_paths; /* Closed or renamed in before a scan had found them. */
    struct arena finished_texts;
    int64_t now;
    int64_t next_due;
    int64_t scan_at;
    int64_t scan_not_before;
    bool scan_is_pressing; /* A copy is waiting, or a file is missing. */
    uint64_t scans;
    uint64_t losses;
};

static inline bool file_joins_lines(const struct file_source *s, const struct file *file)
{
    return s->config->format_options->multiline || file->whole->input.format->has_pieces;
}

/* source.c. At the first scan: applies the rule for inputs that have changed. */
int source_check_changes(struct file_source *s, struct error *err);

/* scan.c */
void queue_back(struct file_source *s, struct file *file);
void queue_front(struct file_source *s, struct file *file);
struct file *queue_take(struct file_source *s);
/* Has the file queued again at that time, unless it is due earlier. */
void wake_file_at(struct file_source *s, struct file *file, int64_t when);
void scan_soon(struct file_source *s);
int scan_list(struct file_source *s, struct listing *listing, struct error *err);
/* Brings the catalog and the queue up to date with a listing. */
int scan_apply(struct file_source *s, struct listing *listing, struct error *err);
void scan_plan_next(struct file_source *s, int64_t began);
int scan_now(struct file_source *s, struct error *err);
void scan_listen(struct file_source *s);
/* Takes in events, and scans and wakes files if it is time. */
int scan_attend(struct file_source *s, struct error *err);

/* identity.c */
int identify(struct file_source *s, struct listing *listing, struct error *err);
/* The file's inode no longer holds its content. */
void displace(struct file_source *s, struct file *file);

/* turn.c. Returns SOURCE_BLOCK, or 0 if the file has nothing for now. */
int take_turn(struct file_source *s, struct file *file, struct demand demand, struct block *block, struct error *err);

/* quiet.c. Those that return false have the file woken when the answer may have changed. */
void note_growth(struct file_source *s, struct file *file, struct stamp before);
bool is_quiet_for(struct file_source *s, struct file *file, int64_t ms);
bool has_arrived(struct file_source *s, struct file *file);
bool is_finished(struct file_source *s, struct file *file);

/* succession.c */
/* If so, the older generation has the next turn. */
bool waits_for_older(struct file_source *s, struct file *file);
/* The file has nothing more for now, so newer generations may go on. */
void let_pass(struct file_source *s, struct file *file);
bool lend(struct file_source *s, struct file *file, struct error *err);
void repay_loan(struct file_source *s, struct file *file, struct block *block);
/* Unless it has been repaid, the lender reads its record again. */
void return_loan(struct file_source *s, struct file *file);

/* hand_out.c. Each returns SOURCE_BLOCK. */
int hand_out_records(struct file_source *s, struct file *file, struct block *block, struct error *err);
int hand_out_end(struct file_source *s, struct file *file, bool exhausted, struct block *block, struct error *err);
int hand_out_bare_end(struct file_source *s, struct file *file, struct block *block, struct error *err);
/* Ends the reject of a long record where it stands. */
int end_torn_record(struct file_source *s, struct block *block, struct error *err);

/* open_files.c */
/* Returns -ESTALE if its path now leads to another file. */
int file_open(struct file_source *s, struct file *file);
/* Lets go of its cursor and its descriptor. */
void file_release(struct file_source *s, struct file *file);
/* Keeps the descriptor, so that a deleted file can still be read, unless there are too many. */
void file_set_aside(struct file_source *s, struct file *file);
/* Returns NULL when memory has run out. */
struct cursor *cursor_to_use(struct file_source *s);
/* Another file's cursor that holds a decompressor, or NULL. */
struct cursor *other_packed_cursor(const struct file_source *s, const struct file *file);
