/* The files and folders that must become durable together.
 *
 *   init -> (add* -> flush)* -> done
 *
 * A few are synced one by one. More than that cost one syncfs for each file system. */
#pragma once

#include "base/error.h"
#include "base/fs.h"

#define SYNC_SET_SINGLES 8

struct sync_entry {
    int fd;
    bool whole_file_system;
    uint64_t device;
    uint64_t inode;
};

struct sync_set {
    struct buf entries;
    int anchor_fd;
    uint64_t anchor_device;
};

/* syncfs reports only errors since its descriptor was opened, so `anchor_fd` is one that is older than our writes, or
 * -1. It is borrowed. */
void sync_set_init(struct sync_set *set, int anchor_fd);
/* Keeps its own descriptor. Add a file after writing to it or reading from it. */
int sync_set_add(struct sync_set *set, int fd, struct error *err);
/* The same for a file on the anchor's file system. Once the set covers all of that, it costs nothing. */
int sync_set_add_near(struct sync_set *set, int fd, struct error *err);
/* Moves all of `from` into `set`. */
void sync_set_take(struct sync_set *set, struct sync_set *from);
int sync_set_flush(struct sync_set *set, struct error *err);
void sync_set_done(struct sync_set *set);
