/* One look at the disk: the files that the INPUTs lead to, and the rotated generations that lie beside them.
 *
 *   listing_take -> listing_add_generations? -> listing_done */
#pragma once

#include "source/files/catalog.h"
#include "source/files/discover.h"

/* An INPUT. */
struct argument {
    const char *text;
    uint64_t key;
    bool is_new; /* This is the pipeline's first start with it. */
};

struct sighting {
    struct found_file found;
    const struct argument *argument;
    const char *home;
    const char *origin;
    bool is_generation;   /* It has a rotation's name. */
    bool is_scratch;      /* It is a generation that is still being compressed. */
    bool is_direct;       /* An INPUT leads to it. Otherwise it only lies beside a file that one leads to. */
    bool is_surely_input; /* Whatever its name. */
    bool placed;
    bool waits; /* It may be a copy, and is not read for now. */
    struct file *file;
    struct file *deleted_original; /* Which is still open. */
    struct sighting *next;         /* Of the same home, oldest first. */
};

struct listing {
    struct discovery discovery;
    const struct argument *argument;
    struct buf sightings; /* struct sighting *, in the INPUTs' order. */
    struct map by_inode;
    struct map by_home; /* To the oldest. */
    struct arena arena;
};

#define FOR_EACH_SIGHTING(each, listing) FOR_EACH_POINTER (struct sighting, each, &(listing)->sightings)

/* Set `discovery` first, but for its visitor. */
int listing_take(struct listing *l, const struct argument *arguments, size_t count, struct error *err);
/* Gives each sighting its home. With `seek`, also looks beside the sightings and the catalog's files. */
int listing_add_generations(struct listing *l, const struct catalog *c, const struct map *arguments, bool seek,
                            struct error *err);
void listing_done(struct listing *l);

static inline struct slice inode_key(const struct file_facts *facts)
{
    _Static_assert(offsetof(struct file_facts, inode) == sizeof(uint64_t), "the key is the device, then the inode");
    return (struct slice){(const char *)facts, 2 * sizeof(uint64_t)};
}
