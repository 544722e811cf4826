/* The work that is owed for files once they are published. It runs on threads of its own, so that none of it holds up
 * the data path, and each takes files in the order of their publishing:
 *
 *   deliver (compress, move, checksum file, link, announce) -> run the command -> delete when due
 *
 *   after_new -> after_start -> ([a commit enters files under after_first_kind()] -> after_wake)* -> after_finish
 *   -> after_free */
#pragma once

#include <stdatomic.h>

#include "sink/after/plan.h"
#include "sink/published.h"
#include "store/location.h"

/* All of it is borrowed. */
struct after_config {
    const struct after_plan *plan;
    struct ledger *ledger;
    const struct location *location;
    struct store *store; /* Only for the calls that any thread may make. */
    int root_fd;
    int stage_fd;
    const char *stage_path;
    const struct reporter *reporter;
    const struct file_listener *listener;
    const atomic_bool *stop; /* The run has been asked to. */
};

struct after;

/* Returns NULL when memory has run out. */
struct after *after_new(const struct after_config *config);
/* Accepts NULL. Ends a command that is running. */
void after_free(struct after *a);

/* With `frees_names`, returns only once the files of earlier runs have left their names, or cannot. */
int after_start(struct after *a, bool frees_names, struct error *err);
enum entry_kind after_first_kind(const struct after_plan *plan, const struct published_file *file);
void after_wake(struct after *a);

/* Call before showing records. Takes away the marker of an earlier run. */
int after_note_news(struct after *a, struct error *err);
/* Call before replacing a file. Waits for the steps that earlier runs owe under its name, and fails if they do. */
int after_make_way(struct after *a, const char *name, struct error *err);
/* Returns 1 if the name is taken, or one that a file would get from it, and otherwise 0. */
int after_is_taken(const struct after *a, const char *name, struct error *err);

/* Waits for all that is owed, and then writes the marker if the run `is_complete`. After a stop it waits only a little,
 * and returns -ECANCELED if that was not enough. */
int after_finish(struct after *a, bool is_complete, struct error *err);
