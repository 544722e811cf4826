/* Numbers a name that is taken, as in 2027-01-02.1.log. A zeroed one is valid.
 *
 * Each function puts the name that it has found into `out`. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "ledger/ledger.h"

#define NAME_HINTS 4096

struct name_count {
    uint64_t hash;
    uint64_t count;
};

struct name_hint {
    struct name_count next; /* The number to try. */
    uint64_t last_use;
};

struct free_names {
    struct map held; /* Names that files are about to have. */
    struct arena held_texts;
    struct map claimed; /* struct name_count: how often this run has used each name that it may replace. */
    struct arena claims;
    struct name_hint hints[NAME_HINTS]; /* For the names that were used lately. */
    uint64_t uses;
};

/* Returns 1 if the name is taken, and otherwise 0. */
typedef int name_probe(void *context, const char *name, struct error *err);

enum numbering {
    NUMBER_IF_HELD, /* Returns -EEXIST if the probe finds the name taken. */
    NUMBER_IF_TAKEN,
    NUMBER_IF_USED /* Also if a file had it lately, and has been taken away. */
};

/* Call it first, if at all. */
int free_names_load(struct free_names *n, struct ledger *ledger, struct error *err);
void free_names_done(struct free_names *n);

/* Finds a name that is neither held nor taken, and holds it. */
int free_names_find(struct free_names *n, const char *wanted, enum numbering numbering, name_probe *probe,
                    void *context, struct buf *out, struct error *err);
/* How far the name has been numbered. Another process can go on from there. */
struct name_count free_names_progress(struct free_names *n, const char *wanted);
void free_names_resume(struct free_names *n, struct name_count progress);
/* Keeps that for later runs, which may find the files taken away. */
void free_names_remember(struct free_names *n, const char *wanted, struct transaction *t);
/* So that what is landed again gets its name back, if that is free. */
void free_names_forget(struct transaction *t);
int free_names_hold(struct free_names *n, const char *name, struct error *err);
/* Call once every held name is a file's, or will not be. */
void free_names_release(struct free_names *n);

/* Under overwrite, finds a name that no file of this run has had. */
int free_names_claim(struct free_names *n, const char *wanted, struct transaction *t, struct buf *out,
                     struct error *err);
void free_names_drop_claims(struct free_names *n, struct transaction *t);
