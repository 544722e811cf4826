/* A consumer's questions about offsets, and its commits. */
#include <stdio.h>

#include "kafka/consumer_state.h"

#define ANSWER_WAIT_MS 10000

void partition_list_done(rd_kafka_topic_partition_list_t **list)
{
    rd.rd_kafka_topic_partition_list_destroy(*list);
}

rd_kafka_topic_partition_list_t *partition_list_of(const struct bookmark *bookmarks, size_t count)
{
    rd_kafka_topic_partition_list_t *list = rd.rd_kafka_topic_partition_list_new((int)count);

    for (size_t i = 0; i < count; i++)
        rd.rd_kafka_topic_partition_list_add(list, bookmarks[i].topic, bookmarks[i].partition)->offset =
            bookmarks[i].offset >= 0 ? bookmarks[i].offset : RD_KAFKA_OFFSET_INVALID;
    return list;
}

int consumer_bounds(struct consumer *c, const struct bookmark *partition, int64_t *ret_low, int64_t *ret_high,
                    struct error *err)
{
    const rd_kafka_resp_err_t code = rd.rd_kafka_query_watermark_offsets(
        c->handle, partition->topic, partition->partition, ret_low, ret_high, ANSWER_WAIT_MS);

    return code ? consumer_fail(c, code, "learn a partition's offsets", err) : 0;
}

uint64_t consumer_known_end(const struct consumer *c, const char *topic, int32_t partition)
{
    int64_t low = 0;
    int64_t high = 0;

    return rd.rd_kafka_get_watermark_offsets(c->handle, topic, partition, &low, &high) ? 0 : (uint64_t)MAX(high, 0);
}

/* A request can succeed as a whole and fail for some of its partitions. */
static rd_kafka_resp_err_t first_error(rd_kafka_resp_err_t code, const rd_kafka_topic_partition_list_t *list)
{
    for (int i = 0; list && !code && i < list->cnt; i++)
        code = list->elems[i].err;
    return code;
}

int consumer_committed(struct consumer *c, struct bookmark *bookmarks, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++)
        bookmarks[i].offset = -1;

    AUTO_PARTITION_LIST *list = partition_list_of(bookmarks, count);
    const rd_kafka_resp_err_t code =
        count > 0 ? first_error(rd.rd_kafka_committed(c->handle, list, ANSWER_WAIT_MS), list) : 0;
    if (code)
        return consumer_fail(c, code, "read the group's offsets", err);
    /* The library sorts the list. */
    for (size_t i = 0; i < count; i++) {
        const rd_kafka_topic_partition_t *found =
            rd.rd_kafka_topic_partition_list_find(list, bookmarks[i].topic, bookmarks[i].partition);

        bookmarks[i].offset = found->offset;
        (void)snprintf(bookmarks[i].note, sizeof(bookmarks[i].note), "%.*s", (int)found->metadata_size,
                       found->metadata ? (const char *)found->metadata : "");
    }
    return 0;
}

static void on_commit(rd_kafka_t *handle, rd_kafka_resp_err_t code, rd_kafka_topic_partition_list_t *list, void *ret)
{
    (void)handle;
    *(rd_kafka_resp_err_t *)ret = first_error(code, list);
}

/* While no coordinator can be reached, the library repeats a commit for ever, so its own wait has no end. */
static rd_kafka_resp_err_t send_commit(struct consumer *c, const rd_kafka_topic_partition_list_t *list)
{
    rd_kafka_queue_t *replies = rd.rd_kafka_queue_new(c->handle);
    rd_kafka_resp_err_t answer = RD_KAFKA_RESP_ERR__TIMED_OUT;
    const rd_kafka_resp_err_t code = rd.rd_kafka_commit_queue(c->handle, list, replies, on_commit, &answer);

    c->has_unanswered_commit = !code && rd.rd_kafka_queue_poll_callback(replies, consumer_timeout_ms(c)) == 0;
    rd.rd_kafka_queue_destroy(replies);
    return code ? code : answer;
}

int consumer_commit(struct consumer *c, const struct bookmark *bookmarks, size_t count, struct error *err)
{
    AUTO_PARTITION_LIST *list = partition_list_of(bookmarks, count);

    for (size_t i = 0; i < count; i++) {
        list->elems[i].metadata = strdup(bookmarks[i].note);
        list->elems[i].metadata_size = strlen(bookmarks[i].note);
        if (!list->elems[i].metadata)
            return error_memory(err);
    }
    /* The library then has no generation, and a group that is empty takes a commit without one. */
    if (c->is_lost || rd.rd_kafka_assignment_lost(c->handle))
        return consumer_fail(c, RD_KAFKA_RESP_ERR__ASSIGNMENT_LOST, "commit", err);

    const rd_kafka_resp_err_t code = send_commit(c, list);
    return code ? consumer_fail(c, code, "commit", err) : 0;
}
