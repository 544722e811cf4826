/* A message's headers, as a JSON object. A name that repeats has a list of its values, and a value that is not UTF-8
 * is {"base64": TEXT}. */
#pragma once

#include "base/buf.h"
#include "kafka/rdkafka.h"

/* Appends to `out`. `work` is working space. */
void headers_add_json(const rd_kafka_message_t *message, struct buf *work, struct buf *out);
