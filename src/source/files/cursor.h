/* A cursor reads one open file from its position on: plain or compressed, or member after member of an archive.
 *
 *   cursor_open -> (cursor_next | cursor_complete)* -> cursor_close
 *
 * Call with the source's lock held. cursor_next() lets go of it while it reads. Errors name the file. */
#pragma once

#include <pthread.h>

#include "source/files/archive.h"
#include "source/files/catalog.h"
#include "source/files/file_bytes.h"
#include "source/files/name_filter.h"

struct cursor {
    struct catalog *catalog;
    struct name_filter *filter;
    pthread_mutex_t *lock;

    struct file *file;       /* NULL while the cursor is free. */
    struct reading *reading; /* NULL between the members of an archive. */
    bool is_trial;
    bool has_start;
    bool has_blocks; /* Of this reading. */
    uint64_t failed_members;
    struct file_bytes bytes;
    struct reader reader;

    struct open_archive *archive;
    uint64_t member;
    uint64_t members_hash;
    uint64_t last_used;
};

/* The file is open, and none of its blocks is on its way. A trial starts at the beginning. Returns -ESTALE if the file
 * is not the one that its position was taken from. Call cursor_close() even if it fails. */
int cursor_open(struct cursor *c, struct file *file, bool is_trial, struct error *err);
/* Reads ahead. Returns 1 and sets `has_start` if the file has any bytes, and otherwise 0. */
int cursor_take_start(struct cursor *c, struct error *err);
/* Returns SOURCE_ENDED after cursor_complete(), or at the end of an archive. */
int cursor_next(struct cursor *c, struct demand demand, struct block *block, struct error *err);
void cursor_complete(struct cursor *c);
/* Fills in a block without records that ends the reading where it stands. */
void cursor_mark_end(struct cursor *c, struct block *block);
/* Keeps its buffer for the next file. */
void cursor_close(struct cursor *c);

static inline bool cursor_is_packed(const struct cursor *c)
{
    return c->archive || c->reader.stream.codec;
}
