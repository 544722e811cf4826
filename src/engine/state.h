/* A pipeline's folders and its lock on them. The stage is ROOT/.tailrace/TAG. The ledger is there too, or in
 * STATE/LEDGER_TAG.
 *
 *   state_init -> state_lock -> state_witness* -> state_remove? -> state_done
 *
 * SQLite takes a log that has been cut short for an older ledger. So the stage holds an empty file, the witness, whose
 * name has the number of the last commit that was acted on. A ledger that is behind it is damaged. */
#pragma once

#include "engine/job.h"

struct locked_folder {
    int parent_fd;
    int fd;
    int lock_fd;
    const char *tag;
    struct modes modes;
    struct buf path;
};

struct state {
    const struct job *job;
    int root_fd;
    struct locked_folder stage;
    struct locked_folder apart; /* Only with --state. */
    uint64_t witnessed;
};

void state_init(struct state *state, const struct job *job);
void state_done(struct state *state);

/* Whether an earlier run has left a stage. */
bool state_exists(const struct job *job);
/* Makes the folders. Does nothing if they are locked already. Returns -EBUSY if another process has them. */
int state_lock(struct state *state, struct error *err);
/* The same for the one folder `parent`/TAG, and its removal. */
int state_lock_folder(struct locked_folder *f, int base_fd, const char *base_path, const char *parent,
                      struct error *err);
int state_remove_folder(struct locked_folder *f, struct error *err);
bool state_has_neighbours(const struct state *state);

static inline const struct locked_folder *state_ledger_folder(const struct state *state)
{
    return state->job->settings->state ? &state->apart : &state->stage;
}

/* Reads the witness into `witnessed`. */
int state_find_witness(struct state *state, struct error *err);
/* Call once a commit is durable, and before acting on it. */
int state_witness(struct state *state, uint64_t commit, struct error *err);
/* Takes each folder away in one rename, then deletes it. The ledger must be closed. */
int state_remove(struct state *state, struct error *err);
/* Adds the remedy to a message about damage. */
int state_explain_damage(const struct state *state, struct error *err);

/* For those who look at a pipeline from outside. All but the last take no lock, and write nothing. */
void state_add_paths(const struct job *job, struct buf *stage, struct buf *ledger_folder);
bool state_has_other_templates(const struct job *job);
bool state_is_in_use(const char *stage_path);
/* Returns 0 if there is none, or it cannot be read. */
uint64_t state_peek_witness(const char *stage_path);
/* `apart` is the ledger's folder under --state, or NULL. */
int state_explain_damage_in(const char *stage_path, const char *apart, struct error *err);
/* Keeps runs out until the descriptor that it returns is closed. */
int state_lock_stage(const char *stage_path, struct error *err);
