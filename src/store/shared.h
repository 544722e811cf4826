/* A root that many processes use at once, on any machines: a shared folder, or a prefix in S3. It keeps nothing on the
 * local disk, so whatever one process has begun, another can finish.
 *
 *   shared_store_open -> (put | upload | get | examine | list | copy | move | remove | clear | settle)* -> close
 *
 * H1. A name shows a whole file or none, and every process sees a change as soon as its call has returned.
 * H2. Changes are durable once settle() has returned.
 * H3. After any failure, STORE_AWAY included, the outcome is unknown and the call is safe to repeat.
 *
 * Names are relative to the root. Keep unfinished work below .tailrace/, under names that are never used twice. One
 * thread uses a store at a time. */
#pragma once

#include "store/location.h"

/* The name lives until it returns. A failure ends the listing. It may use the store. */
typedef int shared_visitor(void *context, const char *name, uint64_t size, struct error *err);

struct shared_store {
    const struct shared_store_ops *ops;
};

struct shared_store_ops {
    /* Stores a few bytes. Unless `replace` is set, returns -EEXIST if the name is taken, even by the same bytes from an
     * earlier call. */
    int (*put)(struct shared_store *store, const char *name, struct slice bytes, bool replace, struct error *err);
    /* Stores a local file of any size, in the place of whatever has the name, and takes the local file away. */
    int (*upload)(struct shared_store *store, int folder_fd, const char *file, const char *name, struct error *err);
    /* Appends all of a small file. Returns -ENOENT if there is none. */
    int (*get)(struct shared_store *store, const char *name, struct buf *out, struct error *err);
    /* Returns 1 if there is such a file, and otherwise 0. `ret_size` may be NULL. */
    int (*examine)(struct shared_store *store, const char *name, uint64_t *ret_size, struct error *err);
    /* Visits every file whose name begins with the prefix, at any depth and in no set order. */
    int (*list)(struct shared_store *store, const char *prefix, shared_visitor *visit, void *context,
                struct error *err);

    /* Gives a file another name; its bytes stay on the server. Any number of processes may make the same move, at once
     * or after a crash. Returns -ENOENT if `from` is gone, which for a listed file means that it has been moved.
     * Unless `replace` is set, returns -EEXIST if another file has the name.
     *
     * In S3 it is a copy and then a removal. The copy is known by the token of `from`, so repeat a move with the same
     * `to` before trying another. */
    int (*move)(struct shared_store *store, const char *from, const char *to, bool replace, struct error *err);
    /* The same, but `from` stays. A copy that is there already counts as made. */
    int (*copy)(struct shared_store *store, const char *from, const char *to, bool replace, struct error *err);

    /* A file that is gone counts as removed. */
    int (*remove)(struct shared_store *store, const char *name, struct error *err);
    /* Removes all that list() would visit, what interrupted calls left under those names, and the emptied folders. The
     * prefix is not empty. */
    int (*clear)(struct shared_store *store, const char *prefix, struct error *err);

    int (*settle)(struct shared_store *store, struct error *err);
    void (*close)(struct shared_store *store);
};

/* Borrows the location. Makes the root if it is a folder. */
static inline int shared_store_open(const struct location *where, struct shared_store **ret, struct error *err)
{
    return where->kind->open_shared(where, ret, err);
}

/* Accepts NULL. */
static inline void shared_store_close(struct shared_store *store)
{
    if (store)
        store->ops->close(store);
}

/* For location.c. */
int shared_folder_open(const struct location *where, struct shared_store **ret, struct error *err);
