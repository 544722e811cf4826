/* The input files, and which of them the ledger already knows.
 *
 * Inode and generation find a file fast, also under a new name; failing that, its path does. Either is only a guess
 * until reader_prove() has compared the bytes. */
#pragma once

#include "source/discover.h"

struct file {
    struct input input;
    const char *path;
    struct file_facts facts;
    uint64_t generation;
    struct position position; /* How far it has landed. */
    bool like_output;
    bool known;     /* The ledger has an entry for it. */
    bool exhausted; /* All of it has landed, as it was when `facts` were taken. */
    bool dirty;
    struct file *next_dirty;
};

struct file_list {
    const struct source_config *config;
    struct buf files; /* struct file *, in reading order. */
    struct map by_inode;
    struct buf forgotten; /* uint64_t: ids whose entries are to go. */
    struct file *first_dirty;
    struct arena arena;
};

static inline size_t file_count(const struct file_list *list)
{
    return BUF_COUNT(&list->files, struct file *);
}

static inline struct file *file_at(const struct file_list *list, size_t index)
{
    return BUF_ITEMS(&list->files, struct file *)[index];
}

/* A visitor for discover(). A file that is reached twice is listed once. */
int file_list_add(void *list, const struct found_file *found, struct error *err);
/* Gives each file its id and its position, and drops the pipeline's own output. */
int file_list_recall(struct file_list *list, const struct resumption *from, struct error *err);
void file_list_touch(struct file_list *list, struct file *file);
void file_list_save(struct file_list *list, struct transaction *t);
void file_list_done(struct file_list *list);
