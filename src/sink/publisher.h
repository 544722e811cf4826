/* Makes sealed parts visible, once a transaction has listed them.
 *
 *   publisher_open -> (publisher_save -> publisher_add* -> publisher_prepare -> [the commit] -> publisher_publish)*
 *   -> publisher_finish -> publisher_free
 *
 * A listed part whose staged file is gone has been published. Once that is durable, a later transaction takes its entry
 * off the list, and records the file (sink/published.h). Parts that an earlier process listed take the same way. */
#pragma once

#include "config/settings.h"
#include "sink/after/after.h"
#include "sink/sealed_part.h"
#include "store/stage.h"

struct publisher_config {
    struct stage *stage;
    enum if_exists if_exists;
    bool names_recur;          /* Two files of one run can have the same name. */
    bool reuses_names;         /* A file can have the name of one of an earlier run. */
    struct after_config after; /* With the store and the ledger. */
};

struct publisher;

int publisher_open(const struct publisher_config *config, struct publisher **ret, struct error *err);
/* Call after the first commit. Takes up the work that is owed after publishing. */
int publisher_start(struct publisher *p, struct error *err);
/* Call after the last. Accepts NULL. See after_finish(). */
int publisher_finish(struct publisher *p, bool is_complete, struct error *err);
/* Accepts NULL. */
void publisher_free(struct publisher *p);

/* Fails if publishing under this name would. May be called beside publisher_publish(). */
int publisher_check_name(const struct publisher *p, const char *name, struct error *err);
int name_taken(const char *root, const char *name, struct error *err);

/* Records what is published, and lists again what is not. */
int publisher_save(struct publisher *p, struct transaction *t, struct error *err);
/* Sets the name of a SEALED_START to the one that it will have, which lives until the next save. */
int publisher_add(struct publisher *p, struct sealed_part *part, struct transaction *t, struct error *err);
/* Lets the next run replace the files of this one. */
void publisher_end_run(struct publisher *p, struct transaction *t);
/* Completes the transaction with what is too slow for the data path, such as numbering taken names. */
int publisher_prepare(struct publisher *p, struct transaction *t, struct error *err);
/* Adds the number of files of records that it made visible to *count. After STORE_AWAY the cycle may go on. */
int publisher_publish(struct publisher *p, uint64_t *count, struct error *err);
