/* The inside of the Kafka source, shared by its files: source.c joins and leaves, and blocks.c reads.
 *
 * A source lasts for one assignment. When the group rebalances it ends for now, the engine commits everything, and the
 * next source releases the partitions. */
#pragma once

#include <stdatomic.h>

#include "kafka/group.h"

/* What lasts from one source to the next. */
struct kafka_member {
    struct kafka_address address;
    struct consumer *consumer; /* Or NULL. */
    struct buf all;            /* struct bookmark: the topics' partitions, once the consumer has connected. */
    bool has_joined;
    bool has_ever_connected;
    int64_t waited_ms; /* For the cluster, since it last gave a block. */
    struct group_memory memory;
    struct error failure; /* It waits until what was read before it has landed. */
};

struct kafka_source {
    struct source base;
    const struct source_config *config;
    struct kafka_member *member;
    struct message_format format;
    struct group group; /* Unused by a run that keeps no state. */
    bool has_group;

    struct partitions partitions;
    atomic_bool has_started;
    size_t unfinished; /* Partitions that are not read to their `end`. */
    bool is_revoked;
    bool has_ended;
    uint64_t unsaved_bytes;
    int64_t idle_at; /* When the last call found nothing, or 0. */

    rd_kafka_message_t *held; /* The first of the next block. */
    struct message_tables tables;
    struct buf headers;
    struct buf work;
};

/* Returns an enum source_result. It is SOURCE_ENDED once the partitions are revoked, or have reached their ends. */
int kafka_read_block(struct kafka_source *s, struct demand demand, struct block *block, struct error *err);
