/* The inside of the publisher, shared by its files: publisher.c keeps the list, and publisher_show.c acts on it. */
#pragma once

#include "sink/free_names.h"
#include "sink/history.h"
#include "sink/publisher.h"

struct publisher {
    struct publisher_config config;
    struct store *store;
    struct ledger *ledger;
    const struct after_plan *plan;
    const char *root; /* For messages. */
    struct after *after;
    struct buf listed; /* struct sealed_part, by sequence. */
    struct arena texts;
    struct free_names names;
    struct history history;
    bool has_linked;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `part` is declared here.
#define FOR_EACH_LISTED(part, p) \
    for (struct sealed_part *part = BUF_ITEMS(&(p)->listed, struct sealed_part); \
         part && (char *)part < (p)->listed.ptr + (p)->listed.len; part++)
// NOLINTEND(bugprone-macro-parentheses)

/* Gives a part that needs it a name that is free and its digest, and lists it so. */
int publisher_complete(struct publisher *p, struct sealed_part *part, struct transaction *t, struct error *err);
/* Records what is published in a transaction of its own, for the work that is waiting. */
int publisher_record_now(struct publisher *p, struct error *err);
