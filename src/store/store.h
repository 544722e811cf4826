/* Where finished files become visible. Files are always staged on local disk, so a store need not be able to append.
 *
 *   open -> (publish* -> settle)* -> close
 *
 * Names are relative to the root. One thread uses a store at a time, but any may call exists(). */
#pragma once

#include "base/error.h"

struct store {
    const struct store_ops *ops;
};

struct store_ops {
    /* Returns 1 if the name is taken, and otherwise 0. */
    int (*exists)(struct store *store, const char *name, struct error *err);
    /* Shows a staged file under the name in one step, and removes it from the stage. Unless `replace` is set, returns
     * -EEXIST if another file has the name. Safe to repeat after a crash. */
    int (*publish)(struct store *store, uint64_t staged, const char *name, bool replace, struct error *err);
    /* Tells the store that an earlier process published the name, and may not have settled it. */
    int (*adopt)(struct store *store, const char *name, struct error *err);
    /* Makes all publishing so far durable. */
    int (*settle)(struct store *store, struct error *err);
    void (*close)(struct store *store);
};

/* Borrows all three. `root_path` is "" or ends in a slash. */
int local_store_open(int root_fd, const char *root_path, int stage_fd, struct store **ret, struct error *err);
