/* Publishing the bundles of a job.
 *
 *   gather the inventories -> decide -> store the decision -> move the files -> clean up
 *
 * F1. Nothing is visible, and nothing is changed outside drafts/, until the decision is durable.
 * F2. The first decision that is stored stands for good, and whoever finds it carries it out.
 * F3. Every temporary file was there when it was made, so one that is gone has been moved. */
#pragma once

#include "base/token.h"
#include "engine/bundles/area.h"
#include "engine/bundles/inventory.h"

struct receipt {
    char text[TOKEN_LEN + 1];
};

struct finalising {
    const struct receipt *receipts; /* In the order of the shards. One that is repeated counts once. */
    size_t count;
    bool keeps_temporary;
    /* Writes a bundle of one file without records. */
    int (*write_empty)(void *context, struct slice columns, char ret_receipt[TOKEN_LEN + 1], struct error *err);
    void *context;
};

/* Both need a connected area, and fill an empty inventory with what is published. */

/* Returns 1 if the job had a decision, which is now carried out. Otherwise checks that it can publish. */
int job_initialise(struct area *area, struct inventory *ret, struct error *err);
int job_finalise(struct area *area, const struct finalising *request, struct inventory *ret, struct error *err);
