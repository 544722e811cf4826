/* The inside of a consumer, shared by its files: consumer.c connects and polls, and offsets.c asks and commits. */
#pragma once

#include "kafka/consumer.h"
#include "kafka/prefetch.h"

struct consumer {
    const struct source_config *config;
    const struct kafka_address *address;
    rd_kafka_t *handle;
    rd_kafka_queue_t *queue;
    int wait_fd;
    struct buf secrets;
    struct prefetch prefetch;

    int64_t opened_ms;
    int connect_wait_ms;
    bool is_connected;
    int64_t complained_ms;
    struct error trouble; /* The last that the library has told of. */
    bool trouble_lasts;

    struct buf assignment;
    bool has_news;    /* Of an assignment. */
    bool holds;       /* It has been assigned partitions, and has not released them. */
    bool is_revoked;  /* The library waits for the release. */
    bool owes_assign; /* The library has told of a rebalance, and waits for rd_kafka_assign(). */
    bool is_closing;
    bool has_unanswered_commit;
    atomic_bool is_lost;
};

#define AUTO_PARTITION_LIST CLEANUP(partition_list_done) rd_kafka_topic_partition_list_t

void partition_list_done(rd_kafka_topic_partition_list_t **list);
rd_kafka_topic_partition_list_t *partition_list_of(const struct bookmark *bookmarks, size_t count);

/* Whether trying again cannot help. */
bool is_lasting_error(rd_kafka_resp_err_t code);
/* Returns -ESTALE for an error that does not last. */
int consumer_fail(const struct consumer *c, rd_kafka_resp_err_t code, const char *doing, struct error *err);
