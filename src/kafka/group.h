/* The ledger of a consumer group is its committed offsets. The metadata of each names a manifest in the shared store.
 *
 *   group_open -> group_take_over -> (group_save -> [the ledger's commit])* -> [the ledger's close]
 *
 * A commit stores the sealed files and their manifests, commits the offsets, and publishes. Kafka fences a member that
 * has been replaced, and the next owner of a partition finishes what the last commit owes. The run's counts and a
 * table's columns are kept in memory only, and all other entries are forgotten. */
#pragma once

#include "kafka/partition.h"

/* What outlasts an attempt. A zeroed one is valid. */
struct group_memory {
    struct buf run;
    struct buf shape;
};

struct group {
    struct ledger ledger;
    struct store store; /* The commit has published everything, so this only agrees. */
    const struct source_config *config;
    struct group_memory *memory;
    struct consumer *consumer;
    struct partitions *partitions;
    struct shared_store *shared;
    const char *root;
    int stage_fd;
    bool has_failed; /* A commit has, so the consumer is of no more use. */
};

/* The caller has filled in the config, the memory, the consumer and the partitions, which may be none yet. */
int group_open(struct group *g, const struct location *where, int stage_fd, struct error *err);
/* Recovers each partition, and sets `committed` to where it goes on. `all` has a bookmark for each of the topics'. */
int group_take_over(struct group *g, const struct buf *all, struct error *err);
int group_save(struct group *g, struct transaction *t, struct error *err);
void group_memory_done(struct group_memory *memory);

/* For takeover.c. */
struct proposal {
    struct kafka_partition *partition;
    struct manifest manifest; /* With edition number 0 if only the offset moves. */
};

/* `proposals` is of struct proposal. */
int group_commit(struct group *g, struct buf *proposals, struct error *err);

/* A successor removes the files of a member that it has replaced, even one that is being written. */
static inline int group_doubt(int result, struct error *err)
{
    return result == -ENOENT ? (err->code = -ESTALE) : result;
}

static inline struct shelf group_shelf(const struct group *g, const struct kafka_partition *p)
{
    return (struct shelf){g->shared, g->root, p->folder};
}
