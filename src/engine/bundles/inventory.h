/* A list of temporary files, as a closed bundle and a finaliser's decision store it. */
#pragma once

#include "base/arena.h"
#include "store/shared.h"

struct bundle_file {
    const char *from; /* Its temporary name, below the root. */
    /* A bundle knows only the key, with a NUL for each placeholder of USES_FILE. In a decision it is the final name. */
    struct slice to;
    const char *checksum;
    uint64_t records;
    uint64_t bytes;
    bool is_rejects;
};

/* A zeroed one is empty and valid. */
struct inventory {
    struct buf files; /* struct bundle_file */
    uint64_t rejected;
    struct buf columns; /* Those that its table has learnt, for the empty shards. */
    /* The rest is a decision's. */
    const char *draft;    /* The name that it was written under. */
    uint64_t fingerprint; /* Of the receipts. */
    bool replaces;
    bool keeps_temporary;
    struct arena texts;
};

static inline size_t inventory_count(const struct inventory *m)
{
    return BUF_COUNT(&m->files, struct bundle_file);
}

static inline struct bundle_file *inventory_file(const struct inventory *m, size_t index)
{
    return BUF_ITEMS(&m->files, struct bundle_file) + index;
}

/* Copies the file's texts. Running out of memory shows in inventory_put(). */
void inventory_add(struct inventory *m, struct bundle_file file);
int inventory_put(const struct inventory *m, struct shared_store *store, const char *name, struct error *err);
/* Fills an empty inventory. Returns -ENOENT if there is none. */
int inventory_get(struct inventory *m, struct shared_store *store, const char *root, const char *name,
                  struct error *err);
/* Leaves it empty. */
void inventory_done(struct inventory *m);
