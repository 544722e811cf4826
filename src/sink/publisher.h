/* Makes sealed parts visible, once a transaction has listed them.
 *
 *   publisher_open -> (publisher_save -> publisher_add* -> [the commit] -> publisher_publish)* -> publisher_free
 *
 * A listed part whose staged file is gone has been published. Its entry goes in the transaction after the one that
 * listed it, when its publishing is durable. Parts that an earlier process listed take the same way. */
#pragma once

#include "config/settings.h"
#include "ledger/ledger.h"
#include "store/stage.h"
#include "store/store.h"

struct sealed_part {
    uint64_t number; /* In the stage. */
    const char *name;
    uint64_t size;
    uint64_t proof; /* See stage_proof(). */
    uint64_t records;
    bool is_rejects;
    bool grows;   /* It is the start of a file that will, so its name must be known now. */
    bool appends; /* It is more of one. */
    struct target target;
    bool replaces; /* Set by the publisher: no other file of this run has the name. */
    bool is_gone;  /* Set by the publisher: an earlier process has published it. */
};

struct publisher_config {
    struct store *store;
    struct stage *stage;
    const char *root; /* For messages. */
    enum if_exists if_exists;
    bool names_recur; /* Two files of one run can have the same name. */
    const struct reporter *reporter;
};

struct publisher;

int publisher_open(const struct publisher_config *config, struct ledger *ledger, struct publisher **ret,
                   struct error *err);
/* Accepts NULL. */
void publisher_free(struct publisher *p);

/* Fails if publishing under this name would. May be called beside publisher_publish(). */
int publisher_check_name(const struct publisher *p, const char *name, struct error *err);
int name_taken(const char *root, const char *name, struct error *err);

/* Removes the entries of what is published, and lists again what is not. */
int publisher_save(struct publisher *p, struct transaction *t, struct error *err);
/* Sets the part's name to the one that it will have, which lives until the next save. */
int publisher_add(struct publisher *p, struct sealed_part *part, struct transaction *t, struct error *err);
/* Lets the next run replace the files of this one. */
void publisher_end_run(struct publisher *p, struct transaction *t);
/* Adds the number of files of records that it made visible to *count. */
int publisher_publish(struct publisher *p, uint64_t *count, struct error *err);
