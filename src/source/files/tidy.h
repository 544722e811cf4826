/* --delete-input and --move-input-to. An input's entry says that it is exhausted, so the work stays owed until it is
 * gone.
 *
 * A file is first renamed to a hidden name and examined there, so that one which has just arrived under the same name
 * is never taken by mistake. On the way to another file system it has a second hidden name, which says that its copy is
 * whole and durable. */
#pragma once

#include "source/files/catalog.h"

struct chore {
    const char *path;
    const char *shown;
    const char *relative;
    struct file_facts facts;
};

struct chores {
    struct buf list; /* struct chore */
    struct arena texts;
};

/* Lists the files whose records will all be published by this commit. */
void chores_gather(struct chores *chores, struct catalog *c, const struct source_commit *commit);
/* Needs no lock. Reports each failure, and returns their count. */
uint64_t chores_do(struct chores *chores, const struct source_config *config);
void chores_done(struct chores *chores);
