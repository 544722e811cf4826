/* Where a job of bundles keeps its work. Every process of the job finds the same place from the same settings.
 *
 *   area_init -> area_connect -> ... -> area_done
 *
 *   ROOT/.tailrace/jobs/NAME-TAG/
 *       bundles/RECEIPT/        The root of one bundle's sink.
 *       bundles/RECEIPT.closed  Its inventory. A bundle without one has failed, or is still open.
 *       drafts/                 What a finaliser writes before it has decided.
 *       moves                   The decision: each temporary file with its final name. It outlives the rest.
 *
 * TAG stands for the template, so jobs of one name do not meet in a root. */
#pragma once

#include "record/template.h"
#include "store/shared.h"

struct area {
    const struct settings *settings;
    const char *job;
    struct template name; /* Below the root. */
    struct location location;
    const char *folder; /* Below the root, with a slash at its end. */
    struct shared_store *store;
    struct arena arena;
};

/* Refuses what no job of bundles can do, and writes nothing. Borrows its arguments. Call area_done() if it fails. */
int area_init(struct area *area, const struct settings *settings, const char *job, const struct reporter *reporter,
              struct error *err);
int area_connect(struct area *area, struct error *err);
void area_done(struct area *area);

/* Bundles for a remote root are staged on their own machine, under the same names. This removes some from there. */
int area_clear_local(struct area *area, const char *prefix, struct error *err);

/* A name in the job's folder, which lives as long as the area. Only the area's own thread may ask for one. */
const char *area_name(struct area *area, const char *format, ...) PRINTF(2);
/* A name below the root that lives as long. */
const char *area_keep(struct area *area, struct buf *name);

/* Whether a file can be named without a record. */
static inline bool area_can_be_empty(const struct area *area)
{
    return !(area->name.uses & (USES_FIELDS | USES_SOURCE));
}

/* Does a step for each index below the count, and stops at a failure. Across a network several run at once, each with
 * a store of its own. All that they have changed is settled. */
typedef int area_step(void *context, struct shared_store *store, size_t index, struct error *err);
int area_each(struct area *area, size_t count, area_step *step, void *context, struct error *err);
