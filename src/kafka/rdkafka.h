/* librdkafka, which is loaded on first use. After rdkafka_load(), rd.rd_kafka_new(...) and the rest may be called. */
#pragma once

#include <librdkafka/rdkafka.h>

#include "base/library.h"

// clang-format off
#define RDKAFKA_CALLS(X) \
    X(rd_kafka_conf_new) X(rd_kafka_conf_destroy) X(rd_kafka_conf_set) X(rd_kafka_conf_set_opaque) \
    X(rd_kafka_conf) X(rd_kafka_conf_get) X(rd_kafka_sasl_set_credentials) \
    X(rd_kafka_conf_set_log_cb) X(rd_kafka_conf_set_error_cb) X(rd_kafka_conf_set_rebalance_cb) \
    X(rd_kafka_version) X(rd_kafka_new) X(rd_kafka_destroy_flags) X(rd_kafka_opaque) X(rd_kafka_err2str) \
    X(rd_kafka_fatal_error) X(rd_kafka_queue_new) X(rd_kafka_queue_poll_callback) \
    X(rd_kafka_poll_set_consumer) X(rd_kafka_queue_get_consumer) X(rd_kafka_queue_io_event_enable) \
    X(rd_kafka_queue_destroy) X(rd_kafka_consumer_poll) X(rd_kafka_consumer_close) \
    X(rd_kafka_topic_new) X(rd_kafka_topic_destroy) X(rd_kafka_topic_name) \
    X(rd_kafka_metadata) X(rd_kafka_metadata_destroy) X(rd_kafka_query_watermark_offsets) \
    X(rd_kafka_get_watermark_offsets) X(rd_kafka_topic_partition_list_new) X(rd_kafka_topic_partition_list_add) \
    X(rd_kafka_topic_partition_list_find) X(rd_kafka_topic_partition_list_destroy) \
    X(rd_kafka_subscribe) X(rd_kafka_assign) X(rd_kafka_assignment_lost) \
    X(rd_kafka_committed) X(rd_kafka_commit_queue) \
    X(rd_kafka_message_destroy) X(rd_kafka_message_timestamp) X(rd_kafka_message_headers) X(rd_kafka_header_get_all)
// clang-format on

extern struct rdkafka {
    RDKAFKA_CALLS(LIBRARY_POINTER)
} rd;

int rdkafka_load(struct error *err);
