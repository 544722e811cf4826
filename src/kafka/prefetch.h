/* Keeps the library fetching.
 *
 * Before librdkafka 2.2, a broker's thread that finds the queue full sleeps for up to a second, however soon there is
 * room. Whoever is slower than the network would get one queue's worth a second. The only call that wakes those threads
 * and does nothing else is the one that sets SASL credentials, so it is given those that are in force. */
#pragma once

#include "base/buf.h"
#include "kafka/rdkafka.h"

#define PREFETCH_STEP MIB
/* The queue's limit is a count too. */
#define PREFETCH_MESSAGE_WEIGHT 128

struct prefetch {
    rd_kafka_t *handle;
    struct buf user;
    struct buf password;
    size_t taken; /* Since the last wake. */
};

int prefetch_init(struct prefetch *p, rd_kafka_t *handle, struct error *err);
void prefetch_done(struct prefetch *p);
/* Call when the queue is empty. */
void prefetch_wake(struct prefetch *p);

static inline void prefetch_note(struct prefetch *p, const rd_kafka_message_t *taken)
{
    p->taken += taken->len + PREFETCH_MESSAGE_WEIGHT;
    if (UNLIKELY(p->taken >= PREFETCH_STEP))
        prefetch_wake(p);
}
