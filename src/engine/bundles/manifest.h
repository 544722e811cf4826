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
struct manifest {
    struct buf files; /* struct bundle_file */
    uint64_t rejected;
    /* The rest is a decision's. */
    const char *draft;    /* The name that it was written under. */
    uint64_t fingerprint; /* Of the receipts. */
    bool replaces;
    bool keeps_temporary;
    struct arena texts;
};

static inline size_t manifest_count(const struct manifest *m)
{
    return BUF_COUNT(&m->files, struct bundle_file);
}

static inline struct bundle_file *manifest_file(const struct manifest *m, size_t index)
{
    return BUF_ITEMS(&m->files, struct bundle_file) + index;
}

/* Copies the file's texts. Running out of memory shows in manifest_put(). */
void manifest_add(struct manifest *m, struct bundle_file file);
int manifest_put(const struct manifest *m, struct shared_store *store, const char *name, struct error *err);
/* Fills an empty manifest. Returns -ENOENT if there is none. */
int manifest_get(struct manifest *m, struct shared_store *store, const char *root, const char *name, struct error *err);
/* Leaves it empty. */
void manifest_done(struct manifest *m);
