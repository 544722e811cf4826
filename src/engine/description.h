/* What the ledger says of its own pipeline, so that `status` needs only the output's folder. It holds the few settings
 * that decide which files are input and how long output stays, and so never a secret. No run depends on it. */
#pragma once

#include "engine/job.h"

/* The writer's side. A zeroed one is valid. */
struct description_writer {
    struct buf unsaved;
    bool is_aside; /* A run of mended rejects, after which the pipeline still has its usual inputs. */
};

int description_prepare(struct description_writer *w, const struct job *job, const struct source *source,
                        struct ledger *ledger, struct error *err);
/* Unless `may_cause_commit`, it adds only to a transaction that has other changes. */
void description_save(struct description_writer *w, bool may_cause_commit, struct transaction *t);
void description_writer_done(struct description_writer *w);

struct description {
    const char *tag; /* NULL if the ledger has no description yet. */
    struct template name;
    bool reads_files;
    struct settings settings; /* Its INPUTs lead to the same places from this process. */
    struct own_files own;
    struct share share;
    size_t memory;
    size_t max_record;
};

/* Call description_done() even if it fails. */
int description_load(struct description *d, struct ledger *ledger, struct error *err);
void description_done(struct description *d);
