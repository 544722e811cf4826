#include "kafka/properties.h"

#include <stdio.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789._"
#define SETTING_TEXT_MAX 24
/* The library refuses less than its message.max.bytes. */
#define FETCH_MIN 1000000

struct property {
    const char *name;
    const char *value;
};

static const struct property defaults[] = {
    {"client.id", "tailrace"},
    /* A member that was killed holds its partitions for this long. */
    {"session.timeout.ms", "10000"},
    {"heartbeat.interval.ms", "1000"},
    /* Nothing is polled during the last commit before a rebalance or the end, which uploads every open file. A member
     * that is put out for that loses the commit, and would only read the same records and try the same again. */
    {"max.poll.interval.ms", "3600000"},
    {"fetch.wait.max.ms", "100"},
    {"fetch.queue.backoff.ms", "10"}, /* From librdkafka 2.2. See prefetch.h. */
    {"check.crcs", "true"},
    {"log_level", "2"},
};

static const struct property fixed[] = {
    {"enable.auto.commit", "false"},
    {"enable.auto.offset.store", "false"},
    {"isolation.level", "read_committed"},
    {"auto.offset.reset", "error"},
    {"enable.partition.eof", "true"},
    /* A cooperative member can rejoin with a commit under way, which then passes the fence. */
    {"partition.assignment.strategy", "range,roundrobin"},
};

/* Other names for the above, and what the command line says. */
static const char *const reserved[] = {"auto.commit.enable", "group.protocol", "group.id", "bootstrap.servers",
                                       "metadata.broker.list"};

static bool is_secret(const char *name)
{
    static const char *const words[] = {"password", "secret", "key.pem", "jaas", "oauthbearer.config", "token"};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strstr(name, words[i]))
            return true;
    }
    return false;
}

void properties_hide(const struct buf *secrets, const char *text, struct buf *out)
{
    while (*text) {
        size_t hidden = 0;

        FOR_EACH_NAME (secret, secrets) {
            if (strncmp(text, secret, strlen(secret)) == 0)
                hidden = MAX(hidden, strlen(secret));
        }
        buf_add(out, hidden > 0 ? SLICE("***") : (struct slice){text, 1});
        text += MAX(hidden, 1);
    }
}

static int refuse_reserved(const char *name, const char *value, struct error *err)
{
    const char *bare = slice_starts_with(slice_of(name), SLICE("topic.")) ? name + strlen("topic.") : name;

    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        if (strcmp(bare, fixed[i].name) == 0 && strcmp(value, fixed[i].value) != 0)
            return error_usage(err, "each record lands once only with %s=%s; remove the setting", bare, fixed[i].value);
    }
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        if (strcmp(bare, reserved[i]) == 0)
            return error_usage(err, "tailrace sets %s itself, from the input and --group; remove the setting", bare);
    }
    return 0;
}

/* Text that is no setting may be a piece of a secret, so it is not repeated. */
static int apply_pair(rd_kafka_conf_t *conf, struct slice pair, struct buf *secrets, struct error *err)
{
    const char *equals = memchr(pair.ptr, '=', pair.len);
    AUTO_FREE char *name = slice_copy(slice_trim(equals ? slice_between(pair.ptr, equals) : SLICE("")));
    AUTO_FREE char *value = slice_copy(slice_trim(equals ? slice_between(equals + 1, pair.ptr + pair.len) : SLICE("")));
    char reason[MESSAGE_MAX / 4];

    if (!name || !value)
        return error_memory(err);
    if (!*name || name[strspn(name, NAME_CHARACTERS)])
        return error_usage(err, "a setting is NAME=VALUE on one line, such as security.protocol=sasl_ssl");
    if (refuse_reserved(name, value, err) < 0)
        return error_code(err);
    if (is_secret(name) && *value)
        buf_append(secrets, value, strlen(value) + 1);

    const rd_kafka_conf_res_t result = rd.rd_kafka_conf_set(conf, name, value, reason, sizeof(reason));
    if (result == RD_KAFKA_CONF_UNKNOWN)
        return error_usage(err, "librdkafka has no setting %s; see its CONFIGURATION.md",
                           strchr(name, '.') ? name : "of that name");
    if (result != RD_KAFKA_CONF_OK)
        return error_usage(err, "librdkafka refuses %s%s%s; see its CONFIGURATION.md", name,
                           is_secret(name) ? "" : ": ", is_secret(name) ? "" : reason);
    return 0;
}

static int apply_file(rd_kafka_conf_t *conf, const char *path, struct buf *secrets, struct error *err)
{
    AUTO_BUF text = {0};
    const int r = fs_read_small_file(path, &text);
    size_t number = 1;

    if (r < 0) {
        (void)error_system(err, r, "cannot read --kafka-config %s", path);
        err->usage = true;
        return r;
    }
    for (const char *at = buf_text(&text); *at; number++) {
        const struct slice line = slice_trim((struct slice){at, strcspn(at, "\r\n")});

        if (line.len > 0 && line.ptr[0] != '#' && apply_pair(conf, line, secrets, err) < 0)
            return error_prefix(err, "%s:%zu", path, number);
        at = strchrnul(at, '\n');
        at += *at == '\n';
    }
    return text.failed ? error_memory(err) : 0;
}

static void set_ours(rd_kafka_conf_t *conf, const struct property *properties, size_t count)
{
    for (size_t i = 0; i < count; i++)
        (void)rd.rd_kafka_conf_set(conf, properties[i].name, properties[i].value, NULL, 0);
}

static void set_number(rd_kafka_conf_t *conf, const char *name, size_t number)
{
    char text[SETTING_TEXT_MAX];

    (void)snprintf(text, sizeof(text), "%zu", number);
    set_ours(conf, &(struct property){name, text}, 1);
}

/* The library's queue passes its limits by one fetch from each broker, which is decompressed, and a message takes some
 * 300 bytes beside its own. So fetches are small. */
static void limit_memory(rd_kafka_conf_t *conf, size_t memory)
{
    const size_t queued = MIN(memory / 32, 64 * MIB);

    set_number(conf, "queued.max.messages.kbytes", queued / KIB);
    set_number(conf, "queued.min.messages", queued / 256);
    set_number(conf, "fetch.max.bytes", MAX(queued / 9, FETCH_MIN));
}

int properties_apply(rd_kafka_conf_t *conf, const struct source_config *config, const struct kafka_address *address,
                     struct buf *secrets, struct error *err)
{
    const struct settings *s = config->settings;
    /* The library wants a group's name even of a consumer that never joins or commits. */
    const struct property given[] = {{"bootstrap.servers", address->brokers},
                                     {"group.id", s->group ? s->group : "tailrace"}};

    set_ours(conf, defaults, COUNT_OF(defaults));
    limit_memory(conf, config->memory);
    if (s->kafka_config && apply_file(conf, s->kafka_config, secrets, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < s->kafka_options.count; i++) {
        if (apply_pair(conf, slice_of(s->kafka_options.items[i]), secrets, err) < 0)
            return error_prefix(err, "--kafka-option number %zu", i + 1);
    }
    set_ours(conf, fixed, COUNT_OF(fixed));
    set_ours(conf, given, COUNT_OF(given));
    return secrets->failed ? error_memory(err) : 0;
}
