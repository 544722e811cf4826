/* The inside of a dispenser.
 *
 *   dispenser.c  the caller's side: which record goes out, and when
 *   options.c    the job of a dispenser
 *   worker.c     its thread: when to read, land and commit
 *   refill.c     from a block to a tray
 *   keeping.c    the ledger and the file of rejects */
#pragma once

#include "engine/attempt.h"
#include "engine/dispenser/dispenser.h"
#include "engine/dispenser/shelf.h"
#include "sink/rejects.h"
#include "source/reader.h"

/* Reading stops at this many bytes of records that wait to be taken, and goes on at half as many. */
#define READ_AHEAD MIB

struct keeping {
    struct state state;
    struct ledger *ledger;    /* NULL without --state. */
    struct progress progress; /* Only its counts of commits and of rejects. */
    uint64_t rejected_before; /* By earlier runs. */
    struct description_writer description;
    struct buf rejects_path;
    int rejects_fd;
};

struct refill {
    struct batch batch;
    struct workspace workspace;
    struct shapes shapes;
    struct field_watch watch;
    char before[PROOF_SIZE];
    size_t record_limit;
    struct long_reject oversize;
    bool in_oversize;
    uint64_t tried_input; /* For --on-error reject-input. */
    uint64_t flawed_input;
    struct buf problems_told; /* const char * */
};

struct dispenser {
    struct control *control;
    struct settings settings; /* A shallow copy, with what a dispenser implies. */
    pthread_t thread;

    /* These belong to the thread. */
    struct job job;
    struct source *source;
    struct keeping keeping;
    struct refill refill;
    bool input_over;
    bool told_of_stall;
    int64_t committed_at;

    pthread_mutex_t lock; /* For all that follows. */
    pthread_cond_t changed;
    struct shelf shelf;
    struct pace pace;
    struct buf rejects; /* To be written before the next commit. */
    uint64_t acknowledged;
    uint64_t rejected;
    bool uncommitted;
    uint64_t commits_asked;
    uint64_t commits_done;
    bool closing;
    bool finished;        /* All is acknowledged and committed. */
    bool is_broken;       /* Nothing more can be stored. */
    struct error failure; /* With a code and not broken, it comes after the records that wait. */
};

/* options.c */
int dispenser_open_job(struct dispenser *d, const struct settings *settings, struct share share, struct error *err);
const struct format *format_for_caller(const struct settings *s, const struct input *input);

/* worker.c */
void *dispenser_work(void *context);

/* refill.c */
void refill_init(struct refill *r, const struct job *job);
/* Reads one block. Returns an enum source_result. */
int refill_once(struct dispenser *d, struct error *err);
void refill_done(struct refill *r);
int error_bad_record(struct error *err, const char *path, uint64_t line, const char *reason);

/* keeping.c */
void keeping_init(struct keeping *k, const struct job *job);
/* Locks the state, and resumes the source from it. */
int keeping_open(struct dispenser *d, struct error *err);
/* Takes whole lines, or the pieces of one. Without a state, whole lines become notices. */
int keeping_add_rejects(struct dispenser *d, struct slice rejects, struct error *err);
int keeping_commit(struct dispenser *d, struct error *err);
void keeping_done(struct keeping *k);
