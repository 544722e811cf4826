/* Where the output's root is: a folder, or a URL. This is the one place that knows the kinds of store.
 *
 *   location_parse -> location_check -> (store_open | shared_store_open)*
 *
 * A store across a network tries a failed request again for a few seconds, and then returns STORE_AWAY. The outcome is
 * then unknown, and the call is safe to repeat. */
#pragma once

#include "base/modes.h"
#include "config/settings.h"
#include "store/store.h"

struct location;
struct shared_store;

struct store_kind {
    const char *scheme;        /* With its "://". Empty for a folder. */
    const char *option_prefix; /* Of the options that are for it alone. */
    bool is_remote;            /* So it cannot append, and may be away. */
    uint64_t file_max;         /* 0 for no limit. */
    size_t path_max;           /* Of a name with its root, less the root's first component. 0 for the file system's. */
    /* Refuses a bad root and bad settings. Sends nothing. May be NULL. */
    int (*check)(const struct location *where, struct error *err);
    int (*open)(const struct location *where, int root_fd, int stage_fd, const char *stage_path, struct store **ret,
                struct error *err);
    /* Finds what would make all publishing fail. May be NULL. */
    int (*probe)(struct store *store, struct error *err);
    int (*open_shared)(const struct location *where, struct shared_store **ret, struct error *err);
};

struct location {
    const struct store_kind *kind;
    const char *root;       /* As it is shown. "" or ends in a slash. */
    const char *local_root; /* The folder that holds .tailrace/ on this machine: the root, unless that is remote. */
    size_t name_max;        /* Of a name below the root. 0 for the file system's. */
    const struct settings *settings;
    const struct reporter *reporter;
    const char *content_type; /* Of the files. The caller may set this and the next. */
    struct modes modes;
};

/* Call before any message quotes an output's text. */
int location_refuse_password(const char *text, struct error *err);
/* `root` is what template_take_root() gave. Borrows all that it is given, and writes and sends nothing. `settings` and
 * `reporter` may be NULL if only the local root is wanted. */
int location_parse(const char *root, const struct settings *settings, const struct reporter *reporter,
                   struct arena *arena, struct location *ret, struct error *err);
/* Refuses settings that do not suit the store, and missing credentials. Sends nothing. */
int location_check(const struct location *where, struct error *err);

/* Borrows all that it is given. `root_fd` is of the local root. */
static inline int store_open(const struct location *where, int root_fd, int stage_fd, const char *stage_path,
                             struct store **ret, struct error *err)
{
    return where->kind->open(where, root_fd, stage_fd, stage_path, ret, err);
}
