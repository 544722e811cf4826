/* librdkafka's settings: our defaults, then --kafka-config, then --kafka-option. Those that the guarantee rests on
 * cannot be changed. No message shows a value that may be a secret. */
#pragma once

#include "kafka/address.h"
#include "kafka/rdkafka.h"

/* Appends each secret value to `secrets`, with its terminator. */
int properties_apply(rd_kafka_conf_t *conf, const struct source_config *config, const struct kafka_address *address,
                     struct buf *secrets, struct error *err);
/* Appends text of the library's, with stars in place of any secret. */
void properties_hide(const struct buf *secrets, const char *text, struct buf *out);
