/* The inside of the local store, shared by its files: local.c publishes, and local_growth.c appends. */
#pragma once

#include "store/stage.h"
#include "store/store.h"

struct local_store {
    struct store base;
    int root_fd;
    const char *root_path;
    int stage_fd;
    struct sync_set unsynced;
    int last_folder_fd; /* The folder that was last published to, which `unsynced` holds, or -1. */
    struct buf last_folder;
    bool has_unsynced_stage;
    struct buf appended; /* Terminated names in the stage. */
};

enum walk {
    WALK_MAKING,
    WALK_SYNCING,
    WALK_ONLY
};

static inline const char *last_component(const char *name)
{
    const char *slash = strrchr(name, '/');

    return slash ? slash + 1 : name;
}

int local_fail(const struct local_store *s, int code, const char *name, struct error *err);
/* Returns a descriptor of the name's folder. It follows no links, so that no value leads outside the root. `unsynced`
 * is NULL for WALK_ONLY. */
int local_open_folder(const struct local_store *s, const char *name, enum walk walk, struct sync_set *unsynced,
                      struct error *err);

int local_examine(struct store *store, const char *name, uint64_t staged, struct target *ret, struct error *err);
int local_read(struct store *store, const char *name, uint64_t offset, size_t len, struct buf *out, struct error *err);
int local_rely_on(struct store *store, const char *name, struct sync_set *unsynced, struct error *err);
int local_append(struct store *store, uint64_t staged, const char *name, const struct target *target,
                 struct error *err);
