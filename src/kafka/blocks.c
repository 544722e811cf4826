/* Gathers messages into blocks. The library queues what it has fetched of one partition in a row. */
#include "kafka/headers.h"
#include "kafka/source_state.h"

/* About what a message adds to its block, beside its bytes. */
#define MESSAGE_OVERHEAD 40

static struct kafka_partition *partition_of(const struct kafka_source *s, const rd_kafka_message_t *message)
{
    const char *topic = rd.rd_kafka_topic_name(message->rkt);

    FOR_EACH_PARTITION(p, &s->partitions)
    {
        if (p->input.input.names.partition == (uint64_t)message->partition &&
            strcmp(p->input.input.names.topic.ptr, topic) == 0)
            return p;
    }
    return NULL;
}

static void read_up_to(struct kafka_source *s, struct kafka_partition *p, uint64_t offset)
{
    s->unfinished -= p->read_to < p->end && offset >= p->end;
    p->read_to = MAX(p->read_to, MIN(offset, p->end));
}

static void add_message(struct kafka_source *s, const rd_kafka_message_t *from, struct block *block)
{
    struct message message = {(uint64_t)from->offset, {from->payload, from->len}, -1, {from->key, from->key_len}, {0}};

    if (!from->payload && s->config->settings->tombstones == TOMBSTONES_SKIP)
        return;
    if (message_format_wants(&s->format, MESSAGE_TIME))
        message.time_ms = rd.rd_kafka_message_timestamp(from, NULL);
    if (message_format_wants(&s->format, MESSAGE_HEADERS)) {
        s->headers.len = 0;
        headers_add_json(from, &s->work, &s->headers);
        message.headers = buf_slice(&s->headers);
        block->data.failed |= s->headers.failed;
    }
    message_add(&s->tables, &s->format, &message, block);
}

static int explain_range(const struct kafka_source *s, const struct kafka_partition *p, struct error *err)
{
    const char *group = s->config->settings->group;
    const struct source_names *names = &p->input.input.names;
    const struct bookmark partition = {names->topic.ptr, (int32_t)names->partition, -1, ""};
    AUTO_BUF remedy = {0};
    int64_t low = 0;
    int64_t high = 0;

    if (consumer_bounds(s->member->consumer, &partition, &low, &high, err) < 0)
        return error_code(err);
    if (group)
        buf_printf(&remedy,
                   ". To go on with what there is, stop the members and run kafka-consumer-groups.sh --reset-offsets "
                   "--group %s --topic %s:%d --to-earliest --execute",
                   group, partition.topic, partition.partition);
    if (p->read_to < (uint64_t)low)
        return error_set(err, -ERANGE, "%s: records are lost: offsets %ju to %jd were deleted before they landed%s",
                         names->shown, p->read_to, low - 1, buf_text(&remedy));
    return error_set(err, -ERANGE, "%s: it was read up to offset %ju and now ends at %jd, so it was cut or made anew%s",
                     names->shown, p->read_to, high, buf_text(&remedy));
}

/* Takes the held message, which is of this partition. */
static int take(struct kafka_source *s, struct kafka_partition *p, struct block *block, struct error *err)
{
    rd_kafka_message_t *message = s->held;
    const uint64_t offset = (uint64_t)message->offset;
    int r = 0;

    if (UNLIKELY(message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET)) {
        r = p->read_to < p->end ? explain_range(s, p, err) : 0;
    } else if (UNLIKELY(message->err)) {
        /* The end may lie after markers of transactions, which would otherwise show as lag for ever. */
        read_up_to(s, p, offset);
    } else if (LIKELY(offset >= p->read_to)) {
        if (LIKELY(offset < p->end))
            add_message(s, message, block);
        read_up_to(s, p, offset + 1);
    }
    rd.rd_kafka_message_destroy(message);
    s->held = NULL;
    return r;
}

/* Returns 1 if a message is held. */
static int hold(struct kafka_source *s, struct error *err)
{
    const int r = s->held ? DELIVERY_MESSAGE : consumer_poll(s->member->consumer, &s->held, err);

    s->is_revoked |= r == DELIVERY_REVOKED;
    return r < 0 ? r : r == DELIVERY_MESSAGE;
}

static bool has_room(const struct kafka_source *s, const struct block *block, size_t taken, struct demand demand)
{
    return block->record_count < demand.records &&
           block->data.len + s->tables.bytes.len + taken * MESSAGE_OVERHEAD < demand.bytes;
}

static int fill(struct kafka_source *s, struct kafka_partition *p, struct demand demand, struct block *block,
                struct error *err)
{
    const rd_kafka_topic_t *topic = s->held->rkt;
    const int32_t number = s->held->partition;
    int r = 1;

    block_clear(block, &p->input.input);
    block->offset = p->read_to;
    for (size_t taken = 1; r > 0 && s->held->rkt == topic && s->held->partition == number; taken++) {
        r = take(s, p, block, err);
        if (r == 0 && has_room(s, block, taken, demand))
            r = hold(s, err);
    }
    message_end_block(&s->tables, block);
    block->end.offset = p->read_to;
    return MIN(r, 0);
}

int kafka_read_block(struct kafka_source *s, struct demand demand, struct block *block, struct error *err)
{
    struct error *failure = &s->member->failure;
    const bool stops = s->config->settings->stop_at_end;

    if (failure->code < 0 || (stops && s->unfinished == 0))
        return SOURCE_ENDED;

    int r = hold(s, err);
    struct kafka_partition *p = r > 0 ? partition_of(s, s->held) : NULL;
    if (r == 0)
        return s->is_revoked ? SOURCE_ENDED : SOURCE_IDLE;
    if (r > 0)
        r = p ? fill(s, p, demand, block, err)
              : error_set(err, -ESTALE, "a message came from another member's partition");
    if (r == 0 || r == -ESTALE)
        return r == 0 ? SOURCE_BLOCK : r;
    /* What has been read may be in Kafka no more. */
    *failure = *err;
    return p ? SOURCE_BLOCK : SOURCE_ENDED;
}
