#include <sys/eventfd.h>

#include "base/clock.h"
#include "kafka/consumer_state.h"
#include "kafka/properties.h"

#define CONNECT_WAIT_MIN_MS 250
#define CONNECT_WAIT_MAX_MS 4000
#define CONNECT_PATIENCE_MS 15000
#define COMPLAINT_GAP_MS 60000
/* Earlier versions send a nonce that Kafka 4 refuses. */
#define SOUND_SCRAM_VERSION 0x02060100

bool is_lasting_error(rd_kafka_resp_err_t code)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__RESOLVE:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__WAIT_COORD:
    case RD_KAFKA_RESP_ERR__ASSIGNMENT_LOST:
    case RD_KAFKA_RESP_ERR__MAX_POLL_EXCEEDED:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR:
    case RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH:
    case RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH:
    case RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
    case RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT:
    case RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID:
    case RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS:
        return false;
    default:
        return true;
    }
}

int consumer_fail(const struct consumer *c, rd_kafka_resp_err_t code, const char *doing, struct error *err)
{
    const bool lasts = is_lasting_error(code);

    return error_set(err, lasts ? -EPROTO : -ESTALE, "cannot %s at " KAFKA_SCHEME "%s: %s%s", doing,
                     c->address->brokers, rd.rd_kafka_err2str(code),
                     lasts ? "; check the broker's log, and this user's rights to the topic and the group" : "");
}

static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *text)
{
    const struct consumer *c = rd.rd_kafka_opaque(handle);
    AUTO_BUF shown = {0};

    (void)level;
    properties_hide(&c->secrets, text, &shown);
    report(c->config->reporter, "librdkafka: %s: %s", facility, buf_text(&shown));
}

static void note_trouble(struct consumer *c, const char *reason, const char *remedy, bool lasts)
{
    AUTO_BUF shown = {0};

    properties_hide(&c->secrets, reason, &shown);
    if (!c->trouble_lasts)
        error_format(&c->trouble, -EPROTO, false, KAFKA_SCHEME "%s: %s; %s", c->address->brokers, buf_text(&shown),
                     remedy);
    c->trouble_lasts |= lasts;
    if (lasts || (c->complained_ms && steady_ms() - c->complained_ms < COMPLAINT_GAP_MS))
        return;
    c->complained_ms = steady_ms();
    report(c->config->reporter, KAFKA_SCHEME "%s: %s; trying again", c->address->brokers, buf_text(&shown));
}

static const char *login_remedy(const char *reason)
{
    if (strstr(reason, "SCRAM") && rd.rd_kafka_version() < SOUND_SCRAM_VERSION)
        return "check the sasl.* settings; for SCRAM, Kafka 4 also needs librdkafka 2.6.1 or later, and this is older";
    return "check security.protocol and the ssl.* and sasl.* settings";
}

/* A broker that restarts can cut a handshake short, so a failed login is final only before the first has worked. */
static void on_error(rd_kafka_t *handle, int code, const char *reason, void *context)
{
    struct consumer *c = context;
    const bool is_login = code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL;
    char fatal[MESSAGE_MAX / 4];

    if (c->is_closing || code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        return;
    if (code == RD_KAFKA_RESP_ERR__FATAL && rd.rd_kafka_fatal_error(handle, fatal, sizeof(fatal)))
        note_trouble(c, fatal, "see that no two members have one group.instance.id", true);
    else
        note_trouble(c, reason, is_login ? login_remedy(reason) : "check the address and security.protocol",
                     is_login && !c->is_connected);
}

static const char *topic_named(const struct kafka_address *address, const char *name)
{
    size_t i = 0;

    while (i + 1 < address->topic_count && strcmp(address->topics[i], name) != 0)
        i++;
    return address->topics[i];
}

/* The library goes no further until rd_kafka_assign() is called, which need not be from here. */
static void on_rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t event, rd_kafka_topic_partition_list_t *list,
                         void *context)
{
    struct consumer *c = context;

    if (c->is_closing || (event != RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS && !c->holds)) {
        (void)rd.rd_kafka_assign(handle, NULL);
    } else if (c->holds) {
        c->is_revoked = c->owes_assign = true;
        c->is_lost |= event != RD_KAFKA_RESP_ERR__REVOKE_PARTITIONS || rd.rd_kafka_assignment_lost(handle);
    } else {
        c->holds = c->has_news = c->owes_assign = true;
        c->assignment.len = 0;
        for (int i = 0; i < list->cnt; i++) {
            const struct bookmark assigned = {topic_named(c->address, list->elems[i].topic), list->elems[i].partition,
                                              -1, ""};

            BUF_PUSH(&c->assignment, assigned);
        }
    }
}

static int make_handle(struct consumer *c, struct error *err)
{
    static const uint64_t wake = 1;
    rd_kafka_conf_t *conf = rd.rd_kafka_conf_new();
    char reason[MESSAGE_MAX / 2] = "";
    AUTO_BUF shown = {0};
    const int r = properties_apply(conf, c->config, c->address, &c->secrets, err);

    rd.rd_kafka_conf_set_opaque(conf, c);
    rd.rd_kafka_conf_set_log_cb(conf, on_log);
    rd.rd_kafka_conf_set_error_cb(conf, on_error);
    rd.rd_kafka_conf_set_rebalance_cb(conf, on_rebalance);
    c->handle = r < 0 ? NULL : rd.rd_kafka_new(RD_KAFKA_CONSUMER, conf, reason, sizeof(reason));
    if (!c->handle) {
        rd.rd_kafka_conf_destroy(conf);
        properties_hide(&c->secrets, reason, &shown);
        return r < 0 ? r : error_usage(err, "librdkafka refuses its settings: %s; mend them", buf_text(&shown));
    }
    (void)rd.rd_kafka_poll_set_consumer(c->handle);
    c->queue = rd.rd_kafka_queue_get_consumer(c->handle);
    rd.rd_kafka_queue_io_event_enable(c->queue, c->wait_fd, &wake, sizeof(wake));
    return prefetch_init(&c->prefetch, c->handle, err);
}

int consumer_open(const struct source_config *config, const struct kafka_address *address, struct consumer **ret,
                  struct error *err)
{
    if (rdkafka_load(err) < 0)
        return error_code(err);

    struct consumer *c = calloc(1, sizeof(*c));
    if (!c)
        return error_memory(err);
    c->config = config;
    c->address = address;
    c->opened_ms = steady_ms();
    c->connect_wait_ms = CONNECT_WAIT_MIN_MS;
    c->wait_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    const int r = c->wait_fd < 0 ? error_system(err, -errno, "cannot make an eventfd") : make_handle(c, err);
    if (r < 0)
        consumer_close(c);
    else
        *ret = c;
    return r;
}

void consumer_close(struct consumer *c)
{
    if (!c)
        return;
    c->is_closing = true;
    if (c->handle) {
        /* A rebalance that is still queued is answered by its callback alone. Answered here too, it would let the
         * library end the group while that callback waits for it, for ever. */
        if (c->owes_assign || (c->holds && c->has_unanswered_commit))
            (void)rd.rd_kafka_assign(c->handle, NULL);
        rd.rd_kafka_queue_io_event_enable(c->queue, -1, NULL, 0);
        /* Leaving in good order would wait for that commit. */
        if (!c->has_unanswered_commit)
            (void)rd.rd_kafka_consumer_close(c->handle);
        rd.rd_kafka_queue_destroy(c->queue);
        rd.rd_kafka_destroy_flags(c->handle, c->has_unanswered_commit ? RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE : 0);
    }
    fs_close(&c->wait_fd);
    prefetch_done(&c->prefetch);
    buf_done(&c->secrets);
    buf_done(&c->assignment);
    free(c);
}

static rd_kafka_resp_err_t list_partitions(const struct consumer *c, const char *name, struct buf *bookmarks)
{
    rd_kafka_topic_t *topic = rd.rd_kafka_topic_new(c->handle, name, NULL);
    const struct rd_kafka_metadata *found = NULL;

    if (!topic)
        return RD_KAFKA_RESP_ERR__INVALID_ARG;

    rd_kafka_resp_err_t code = rd.rd_kafka_metadata(c->handle, 0, topic, &found, c->connect_wait_ms);
    if (!code) {
        code = found->topic_cnt == 1 ? found->topics[0].err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
        for (int i = 0; !code && i < found->topics[0].partition_cnt; i++) {
            const struct bookmark partition = {name, i, -1, ""};

            BUF_PUSH(bookmarks, partition);
        }
        rd.rd_kafka_metadata_destroy(found);
    }
    rd.rd_kafka_topic_destroy(topic);
    return code;
}

int consumer_connect(struct consumer *c, bool patient, struct buf *bookmarks, struct error *err)
{
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    rd_kafka_message_t *none = NULL;
    const char *topic = NULL;

    c->is_connected = patient;
    bookmarks->len = 0;
    for (size_t i = 0; !code && i < c->address->topic_count; i++)
        code = list_partitions(c, topic = c->address->topics[i], bookmarks);
    c->is_connected |= !code;
    if (!code)
        return bookmarks->failed ? error_memory(err) : 1;
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        return error_set(err, -ENOENT, KAFKA_SCHEME "%s has no topic %s; check its name, or create it",
                         c->address->brokers, topic);
    if (is_lasting_error(code))
        return consumer_fail(c, code, "look up the topic", err);
    if (consumer_poll(c, &none, err) < 0)
        return error_code(err);
    c->connect_wait_ms = MIN(c->connect_wait_ms * 2, CONNECT_WAIT_MAX_MS);
    if (patient || steady_ms() - c->opened_ms < CONNECT_PATIENCE_MS)
        return 0;
    if (c->trouble.code == 0)
        note_trouble(c, "no broker answers", "check the address and security.protocol", true);
    *err = c->trouble;
    return error_code(err);
}

int consumer_timeout_ms(const struct consumer *c)
{
    char text[sizeof("-2147483648")] = "";
    size_t size = sizeof(text);

    (void)rd.rd_kafka_conf_get(rd.rd_kafka_conf(c->handle), "socket.timeout.ms", text, &size);
    return (int)strtol(text, NULL, 10);
}

int consumer_join(struct consumer *c, struct error *err)
{
    AUTO_PARTITION_LIST *topics = partition_list_of(NULL, 0);

    for (size_t i = 0; i < c->address->topic_count; i++)
        (void)rd.rd_kafka_topic_partition_list_add(topics, c->address->topics[i], RD_KAFKA_PARTITION_UA);

    const rd_kafka_resp_err_t code = rd.rd_kafka_subscribe(c->handle, topics);
    return code ? consumer_fail(c, code, "join the group", err) : 0;
}

/* Whether the message is for the caller. One that says that an offset is out of range is. */
static bool sift(struct consumer *c, rd_kafka_message_t *message)
{
    if (LIKELY(!message->err) || message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF ||
        (message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET && message->rkt))
        return true;

    AUTO_BUF reason = {0};
    if (message->rkt)
        buf_printf(&reason, "%s/%d: ", rd.rd_kafka_topic_name(message->rkt), message->partition);
    buf_add_text(&reason, message->payload ? message->payload : rd.rd_kafka_err2str(message->err));
    note_trouble(c, buf_text(&reason), "check the settings, and this user's rights to the topic and the group",
                 is_lasting_error(message->err));
    rd.rd_kafka_message_destroy(message);
    return false;
}

int consumer_poll(struct consumer *c, rd_kafka_message_t **ret, struct error *err)
{
    for (bool armed = false; !c->is_revoked && !c->has_news && !c->trouble_lasts;) {
        rd_kafka_message_t *message = rd.rd_kafka_consumer_poll(c->handle, 0);
        eventfd_t wakes;

        if (message && sift(c, message)) {
            prefetch_note(&c->prefetch, message);
            *ret = message;
            return DELIVERY_MESSAGE;
        }
        if (message)
            continue;
        if (armed)
            break;
        /* What arrives from now on wakes the caller, and one more poll finds what came before. */
        (void)eventfd_read(c->wait_fd, &wakes);
        armed = true;
        prefetch_wake(&c->prefetch);
    }
    if (c->is_lost)
        return error_set(err, -ESTALE, "the group has given up waiting for this member");
    if (c->trouble_lasts) {
        *err = c->trouble;
        return error_code(err);
    }

    const bool has_news = c->has_news;
    c->has_news = false;
    return has_news ? DELIVERY_ASSIGNED : c->is_revoked ? DELIVERY_REVOKED : DELIVERY_NOTHING;
}

int consumer_wait_fd(const struct consumer *c)
{
    return c->wait_fd;
}

const struct buf *consumer_assignment(const struct consumer *c)
{
    return &c->assignment;
}

int consumer_start(struct consumer *c, const struct buf *bookmarks, struct error *err)
{
    AUTO_PARTITION_LIST *list =
        partition_list_of(BUF_ITEMS(bookmarks, struct bookmark), BUF_COUNT(bookmarks, struct bookmark));
    const rd_kafka_resp_err_t code = rd.rd_kafka_assign(c->handle, list);

    c->owes_assign = false;
    return code ? consumer_fail(c, code, "take up the partitions", err) : 0;
}

int consumer_release(struct consumer *c, struct error *err)
{
    const rd_kafka_resp_err_t code = rd.rd_kafka_assign(c->handle, NULL);

    c->holds = c->is_revoked = c->owes_assign = false;
    return code ? consumer_fail(c, code, "give up the partitions", err) : 0;
}
