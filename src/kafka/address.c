#include "kafka/address.h"

#define TOPIC_NAME_MAX 249
#define TOPIC_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
#define USES_PARTITION (USES(PLACE_TOPIC) | USES(PLACE_PARTITION))

static const char own_options[] = "group kafka-option kafka-config stop-at-end tombstones";

static const struct {
    const char *options; /* With spaces between them. */
    const char *reason;
} refusals[] = {
    {"include exclude match order watch settle move-input-to delete-input path-pattern skip-rows input-encoding "
     "input-no-header multiline-start multiline-continue multiline-prefix input-punctuation input-delay",
     "it is for files, and a message is one record"},
    {"in-place if-exists write-empty shards group-size roll-on commit-on-mark",
     "each partition's files are whole and numbered, and end by size, count or time"},
    {"move-to announce exec checksum-file success-file compress-closed link keep-for keep-size",
     "a file may be published by another member than the one that wrote it"},
};

static const char *first_given(const struct settings *s, const char *names)
{
    const struct option_row *option;

    for (size_t i = 0; (option = option_at(i)); i++) {
        const size_t len = strlen(option->name);

        for (const char *at = names; settings_has(s, option) && (at = strstr(at, option->name)); at += len) {
            if ((at == names || at[-1] == ' ') && (at[len] == ' ' || !at[len]))
                return option->name;
        }
    }
    return NULL;
}

static int refuse_strays(const struct source_config *config, struct error *err)
{
    const struct selection *selection = config->asking->selection;
    const char *stray = first_given(config->settings, own_options);
    unsigned uses = selection->route->uses;

    for (size_t i = 0; i < selection->assignment_count; i++)
        uses |= selection->assignments[i].value.uses;
    if (stray)
        return error_usage(err, "--%s is for a " KAFKA_SCHEME " input, and there is none; remove it", stray);
    if (uses & USES_PARTITION)
        return error_usage(err, "{topic} and {partition} are for a " KAFKA_SCHEME
                                " input, and there is none; write {.topic} for a field");
    return 0;
}

static int check_options(const struct settings *s, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        const char *given = first_given(s, refusals[i].options);

        if (given)
            return error_usage(err, "--%s cannot be used with Kafka, since %s; remove it", given, refusals[i].reason);
    }
    if (s->on_error == ON_ERROR_REJECT_INPUT || s->on_write_error == ON_WRITE_ERROR_DROP)
        return error_usage(err, "--%s cannot be used with Kafka, which keeps what has not landed; remove it",
                           s->on_error == ON_ERROR_REJECT_INPUT ? "on-error reject-input" : "on-write-error drop");
    if (s->follow && s->stop_at_end)
        return error_usage(err, "--follow goes on past the end that --stop-at-end stops at; choose one");
    return 0;
}

/* Partition 1's file 10 would have the name of partition 11's first. A padded partition has a known end. */
static bool numbers_run_together(const struct template *name)
{
    for (size_t i = 1; i < name->count; i++) {
        const struct segment *a = &name->segments[i - 1];
        const struct segment *b = &name->segments[i];

        if ((USES(a->kind) | USES(b->kind)) == (USES(PLACE_PARTITION) | USES(PLACE_ID)) &&
            (a->kind == PLACE_PARTITION ? a : b)->width <= 1)
            return true;
    }
    return false;
}

static int check_output(const struct source_config *config, const struct kafka_address *address, struct error *err)
{
    const struct settings *s = config->settings;
    const unsigned uses = config->asking->selection->route->uses;
    const bool to_stdout = strcmp(s->output, "-") == 0;

    if (to_stdout && s->group)
        return error_usage(err, "-o - keeps no state, so it joins no group; remove --group");
    if (to_stdout)
        return 0;
    if (!s->group)
        return error_usage(err, "a consumer group keeps the place in the topic; name one with --group");
    if (!(uses & USES(PLACE_PARTITION)) || !(uses & USES(PLACE_ID)))
        return error_usage(err, "each partition numbers its own files, so the output's name needs {partition} and "
                                "{id}, as in -o 'out/{partition}-{id}.jsonl'");
    if (numbers_run_together(config->asking->selection->route))
        return error_usage(err, "the files of two partitions could have the same name; put a dash between {partition} "
                                "and {id}");
    if (address->topic_count > 1 && !(uses & USES(PLACE_TOPIC)))
        return error_usage(err, "the files of several topics would have the same names; put {topic} in the output's");
    return 0;
}

static int add_topic(struct kafka_address *address, struct slice topic, struct error *err)
{
    const char *name = arena_copy(&address->arena, topic).ptr;

    if (topic.len > TOPIC_NAME_MAX || strspn(name, TOPIC_CHARACTERS) < topic.len ||
        slice_starts_with(SLICE(".."), topic))
        return error_usage(err, "a topic's name in " KAFKA_SCHEME "BROKERS/TOPIC has 1 to 249 letters, digits, dots, "
                                "dashes and underscores; give settings with --kafka-option");
    for (size_t i = 0; i < address->topic_count; i++) {
        if (strcmp(address->topics[i], name) == 0)
            return error_usage(err, "the topic %s is named twice; remove one", name);
    }
    address->topics[address->topic_count++] = name;
    return 0;
}

/* No message repeats the URL, which may have been given a password. */
static int parse(const char *url, struct kafka_address *ret, struct error *err)
{
    const char *brokers = url + strlen(KAFKA_SCHEME);
    const char *rest = strchr(brokers, '/');

    if (strchr(brokers, '@'))
        return error_usage(err, "a " KAFKA_SCHEME " input takes no user or password; put sasl.username and "
                                "sasl.password in a file, and name that with --kafka-config");
    if (!rest || rest == brokers)
        return error_usage(err, "a Kafka input is " KAFKA_SCHEME "HOST:PORT/TOPIC, with commas between several of "
                                "either; add what is missing");
    ret->brokers = arena_copy(&ret->arena, slice_between(brokers, rest)).ptr;
    ret->topics = (const char **)arena_alloc(&ret->arena, strlen(rest) * sizeof(*ret->topics));
    while (ret->topics && *rest) {
        const struct slice topic = {rest + 1, strcspn(rest + 1, ",")};

        if (add_topic(ret, topic, err) < 0)
            return error_code(err);
        rest = topic.ptr + topic.len;
    }
    return ret->arena.failed ? error_memory(err) : 0;
}

void kafka_address_done(struct kafka_address *address)
{
    arena_done(&address->arena);
}

int kafka_source_open(const struct source_config *config, struct source **ret, struct error *err)
{
    const struct text_list *inputs = &config->settings->inputs;
    struct kafka_address address = {0};
    size_t count = 0;

    for (size_t i = 0; i < inputs->count; i++)
        count += slice_starts_with(slice_of(inputs->items[i]), SLICE(KAFKA_SCHEME));
    if (count == 0)
        return refuse_strays(config, err);
    if (inputs->count > 1)
        return error_usage(err, "a " KAFKA_SCHEME " input is the only one of its run; name several topics with commas");
    if (parse(inputs->items[0], &address, err) < 0 || check_options(config->settings, err) < 0 ||
        check_output(config, &address, err) < 0) {
        kafka_address_done(&address);
        return error_code(err);
    }
#ifdef TAILRACE_KAFKA
    return kafka_topics_open(config, &address, ret, err) < 0 ? error_code(err) : 1;
#else
    (void)ret;
    kafka_address_done(&address);
    return error_usage(err, "this tailrace was built without Kafka; build it with -DTAILRACE_KAFKA=ON");
#endif
}
