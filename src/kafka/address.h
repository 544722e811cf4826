/* What a kafka:// input and the options beside it come to. This part needs no librdkafka, and is in every build. */
#pragma once

#include "source/source.h"

#define KAFKA_SCHEME "kafka://"

struct kafka_address {
    const char *brokers; /* With commas between them. */
    const char **topics;
    size_t topic_count;
    struct arena arena;
};

void kafka_address_done(struct kafka_address *address);

/* For address.c, which has checked the settings. It takes the address, even when it fails. */
int kafka_topics_open(const struct source_config *config, struct kafka_address *address, struct source **ret,
                      struct error *err);
