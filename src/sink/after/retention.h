/* Which files --keep-for and --keep-size delete: only those that the ledger says this pipeline wrote, that are still as
 * it left them, and for which no work is owed. Never rejects. */
#pragma once

#include <stdatomic.h>

#include "sink/published.h"

struct retention {
    uint64_t age_ms; /* Either may be 0, for no limit. */
    uint64_t size;
    struct ledger *ledger;   /* Only loaded from. */
    struct store *store;     /* Only asked to recognise. */
    const atomic_bool *stop; /* Or NULL. Ends a visit with -ECANCELED. */

    /* What the last visit has left. */
    uint64_t kept_size; /* Counted only with a limit. */
    int64_t next_expiry_ms;
};

/* Visits the files that are due, oldest first. It deletes nothing, and the visitor may use the ledger. */
int retention_visit(struct retention *r, published_visitor *visit, void *context, struct error *err);
