/* Where finished files become visible. Files are always staged on local disk, so a store need not be able to append.
 *
 *   open -> (publish* -> settle)* -> close
 *
 * Names are relative to the root. One thread uses a store at a time, but any may call exists(), recognise(),
 * store_remove(), examine(), read() and rely_on(). */
#pragma once

#include "base/error.h"
#include "base/modes.h"
#include "base/pack.h"
#include "base/sync_set.h"

/* A store across a network could not be reached. The outcome is unknown, and the call is safe to repeat. */
#define STORE_AWAY (-ENETDOWN)

/* A file as it was when it was published. */
struct placed_file {
    const char *folder; /* "" for the root. Otherwise it was moved to this absolute folder, which ends in a slash. */
    const char *name;
    uint64_t staged;
    uint64_t size;
    uint64_t stamp; /* The local file's modification time, in nanoseconds. */
};

enum found {
    FOUND_NOTHING,
    FOUND_OURS,
    FOUND_ANOTHER /* Or ours, but changed. */
};

struct outgoing {
    uint64_t staged;
    const char *name;
    bool replace;
};

/* A visible file that grows. */
struct target {
    uint64_t inode;
    uint64_t generation;
    uint64_t size;
    uint64_t stamp; /* As examine() found it. It is not stored. */
};

static inline void target_pack(const struct target *target, struct buf *out)
{
    pack_number(out, target->inode);
    pack_number(out, target->generation);
    pack_number(out, target->size);
}

static inline struct target target_unpack(struct unpacker *u)
{
    const uint64_t inode = unpack_number(u);
    const uint64_t generation = unpack_number(u);

    return (struct target){inode, generation, unpack_number(u), 0};
}

/* Whether the file that was found is still ours, and has not been cut. */
static inline bool target_is_intact(const struct target *ours, const struct target *found)
{
    return found->inode == ours->inode && found->generation == ours->generation && found->size >= ours->size;
}

struct store {
    const struct store_ops *ops;
    struct modes modes; /* Whoever opens a local store may set them. */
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
    /* May be NULL. Publishes side by side what it can. Each file still needs a publish() with the same arguments,
     * which does the rest or reports the failure. */
    void (*send_ahead)(struct store *store, const struct outgoing *files, size_t count);

    /* Returns an enum found. */
    int (*recognise)(struct store *store, const struct placed_file *file, struct error *err);
    /* Removes whatever is at the file's place, and the folders of its name that this leaves empty. Durable when it
     * returns, also if the file was gone already. */
    int (*remove)(struct store *store, const struct placed_file *file, struct error *err);
    /* May be NULL. The same, but durable only once the set is flushed. */
    int (*remove_unsynced)(struct store *store, const struct placed_file *file, struct sync_set *unsynced,
                           struct error *err);

    /* The rest are NULL in a store that cannot append. */

    /* Returns 1 if there is such a file, and otherwise 0. With no name, it examines what a staged file will become. */
    int (*examine)(struct store *store, const char *name, uint64_t staged, struct target *ret, struct error *err);
    /* Appends up to `len` of the file's bytes. */
    int (*read)(struct store *store, const char *name, uint64_t offset, size_t len, struct buf *out, struct error *err);
    /* Adds what makes the file's name and bytes durable. Whoever wrote them may not have synced them. */
    int (*rely_on)(struct store *store, const char *name, struct sync_set *unsynced, struct error *err);
    /* Puts a staged file at the target's end, and has settle() remove it. Whatever is there already must be the same.
     * Returns -ESTALE if the target is gone, cut or different. Safe to repeat after a crash. */
    int (*append)(struct store *store, uint64_t staged, const char *name, const struct target *target,
                  struct error *err);
};

/* For removing many files. Flush the set afterwards. */
static inline int store_remove(struct store *store, const struct placed_file *file, struct sync_set *unsynced,
                               struct error *err)
{
    return store->ops->remove_unsynced ? store->ops->remove_unsynced(store, file, unsynced, err)
                                       : store->ops->remove(store, file, err);
}

/* Borrows all three. `root_path` is "" or ends in a slash. */
int local_store_open(int root_fd, const char *root_path, int stage_fd, struct store **ret, struct error *err);
/* Like publish(), for a file that another local store shows. Returns -EXDEV if a rename cannot reach. */
int local_store_take(struct store *store, const struct store *from, const char *from_name, const char *name,
                     bool replace, struct error *err);
/* Removes the folders of the name that are empty. Any thread may call it. */
void local_store_drop_folders(const struct store *store, const char *name);
