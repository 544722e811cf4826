/* The commit record: a small set of entries that change together or not at all.
 *
 *   open -> (load | commit)* -> close
 *
 * Each module packs its own entries, and the ledger never looks inside them. docs/state.md has their layout.
 *
 * L1. What load() yields is durable, even if the process that wrote it was killed before its sync.
 * L2. After a failed commit the outcome is unknown. Only close() is valid; open again to learn it.
 *
 * ledger_load(), ledger_load_from() and ledger_commit() take turns, so any thread may call them, but no visitor. */
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "base/pack.h"

#define STATE_FORMAT_VERSION 1

/* The numbers are stored. */
enum entry_kind {
    ENTRY_RUN = 1,
    ENTRY_SETTINGS = 2,
    ENTRY_INPUT = 3,
    ENTRY_STREAM = 4,
    ENTRY_SHAPE = 5,
    ENTRY_SINK = 6,
    ENTRY_OPEN_PART = 7,
    ENTRY_SEALED_PART = 8,
    ENTRY_REPLACED_NAME = 9,
    ENTRY_ARGUMENT = 10,
    ENTRY_PUBLISHED_FILE = 11,
    ENTRY_OWED_DELIVERY = 12,
    ENTRY_OWED_COMMAND = 13,
    ENTRY_HISTORY = 14,
    ENTRY_LAYOUT = 15,
    ENTRY_PARTITION = 19,
    ENTRY_DESCRIPTION = 23,
    ENTRY_CONDITION = 24,
    ENTRY_GROUP = 25,
    ENTRY_CALLER = 26,
    ENTRY_KIND_LAST = 28,
};

/* A zeroed transaction is empty and valid. */
struct transaction {
    struct buf changes;
    struct buf value; /* Pack an entry's value here, then call transaction_put(). */
};

void transaction_put(struct transaction *t, enum entry_kind kind, uint64_t id);
void transaction_remove(struct transaction *t, enum entry_kind kind, uint64_t id);
void transaction_remove_all(struct transaction *t, enum entry_kind kind);
void transaction_done(struct transaction *t);

enum change_action {
    CHANGE_PUT,
    CHANGE_REMOVE,
    CHANGE_REMOVE_ALL
};

struct change {
    enum change_action action;
    enum entry_kind kind;
    uint64_t id;
    struct slice value;
};

/* For ledgers. `cursor` starts on the transaction's changes. Returns false after the last. */
bool transaction_next(struct unpacker *cursor, struct change *ret);

/* The value lives until the visitor returns. One that does not unpack cleanly is damage, which the ledger reports. */
typedef int entry_visitor(void *context, uint64_t id, struct unpacker *value, struct error *err);

struct ledger {
    const struct ledger_ops *ops;
    pthread_mutex_t lock; /* These two start as zeros. */
    struct error failure; /* Of a commit. All later calls fail with it. */
};

struct ledger_ops {
    /* Visits the entries of one kind by rising id. Returns -EBADMSG for damage. */
    int (*load)(struct ledger *ledger, enum entry_kind kind, entry_visitor *visit, void *context, struct error *err);
    /* Durable when it returns. A ledger that is shared refuses with -ESTALE once another owner has taken over. */
    int (*commit)(struct ledger *ledger, const struct transaction *t, struct error *err);
    void (*close)(struct ledger *ledger);
    /* May be NULL. Like load(), but passes over the ids below `first`. */
    int (*load_from)(struct ledger *ledger, enum entry_kind kind, uint64_t first, entry_visitor *visit, void *context,
                     struct error *err);
};

/* NULL is the ledger of a run that keeps no state: it is empty, and forgets. */
int ledger_load(struct ledger *ledger, enum entry_kind kind, entry_visitor *visit, void *context, struct error *err);
/* Need not visit the ids below `first`. */
int ledger_load_from(struct ledger *ledger, enum entry_kind kind, uint64_t first, entry_visitor *visit, void *context,
                     struct error *err);
int ledger_commit(struct ledger *ledger, const struct transaction *t, struct error *err);
void ledger_close(struct ledger *ledger);

#define SQLITE_LEDGER_NAME "ledger"

/* Opens the ledger in a folder whose lock the caller holds, and makes it if there is none. */
int sqlite_ledger_open(int folder_fd, const char *folder_path, struct ledger **ret, struct error *err);
/* Copies it into memory, with no lock and no write, so L1 does not hold. Returns 0 if there is none, and otherwise 1.
 */
int sqlite_ledger_view(const char *folder_path, struct ledger **ret, struct error *err);
