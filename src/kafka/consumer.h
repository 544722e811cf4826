/* One connection to a cluster, and at most one member of a group.
 *
 *   consumer_open -> consumer_connect+ -> consumer_join -> (consumer_poll+ -> consumer_start
 *       -> (consumer_poll | consumer_commit)* -> consumer_release)* -> consumer_close
 *
 * K1. A rebalance waits for consumer_release(), so the generation that a commit carries is the one that was assigned
 *     its partitions. Kafka refuses any other.
 * K2. -ESTALE means that the partitions may have another owner, or that a commit's outcome is unknown. Only
 *     consumer_close() is then valid. The next consumer is a new member, so no late commit of this one can count.
 *
 * One thread at a time polls. Another may commit beside it. */
#pragma once

#include "kafka/address.h"
#include "kafka/rdkafka.h"

#define BOOKMARK_NOTE_MAX 64

/* A place in a partition. The topic's name is that of the address. */
struct bookmark {
    const char *topic;
    int32_t partition;
    int64_t offset;               /* Or below 0 for none. */
    char note[BOOKMARK_NOTE_MAX]; /* The committed metadata, or its start. */
};

struct consumer;

/* Borrows the config and the address. */
int consumer_open(const struct source_config *config, const struct kafka_address *address, struct consumer **ret,
                  struct error *err);
/* Leaves the group. Accepts NULL. */
void consumer_close(struct consumer *c);

/* Waits a moment for the cluster. Returns 0 to be called again, or 1 once it has appended a bookmark for each
 * partition. Unless it is `patient`, it gives up after some time. */
int consumer_connect(struct consumer *c, bool patient, struct buf *bookmarks, struct error *err);
/* How long a request may take: socket.timeout.ms. */
int consumer_timeout_ms(const struct consumer *c);
int consumer_join(struct consumer *c, struct error *err);

enum delivery {
    DELIVERY_NOTHING,  /* Wait for consumer_wait_fd(). */
    DELIVERY_MESSAGE,  /* Or, if it has an `err`, the offset at which its partition ends for now. */
    DELIVERY_ASSIGNED, /* See consumer_assignment(). */
    DELIVERY_REVOKED,  /* Nothing more comes until consumer_release(). */
};

/* Never waits. Returns an enum delivery. The caller destroys the message. */
int consumer_poll(struct consumer *c, rd_kafka_message_t **ret, struct error *err);
int consumer_wait_fd(const struct consumer *c);
/* Of struct bookmark. */
const struct buf *consumer_assignment(const struct consumer *c);
int consumer_start(struct consumer *c, const struct buf *bookmarks, struct error *err);
int consumer_release(struct consumer *c, struct error *err);

/* The first offset that a partition still has, and the end of its committed transactions. */
int consumer_bounds(struct consumer *c, const struct bookmark *partition, int64_t *ret_low, int64_t *ret_high,
                    struct error *err);
/* A partition's end as of the last fetch, or 0. It asks no broker, and any thread may call it. */
uint64_t consumer_known_end(const struct consumer *c, const char *topic, int32_t partition);
/* Fills in the group's offsets and notes. */
int consumer_committed(struct consumer *c, struct bookmark *bookmarks, size_t count, struct error *err);
int consumer_commit(struct consumer *c, const struct bookmark *bookmarks, size_t count, struct error *err);
