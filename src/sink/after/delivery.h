/* The chore that takes published files, a batch at a time, to their last names, and then makes them known. */
#pragma once

#include "sink/after/announcer.h"
#include "sink/after/chore.h"
#include "sink/after/shipment.h"

struct delivery {
    struct chore chore;
    struct shipping shipping;
    struct announcer announcer;
    size_t batch_max;
};

void delivery_init(struct delivery *d, const struct after_config *config);
void delivery_done(struct delivery *d);

static inline enum entry_kind delivery_next_kind(const struct after_plan *plan)
{
    return plan->command.count > 0 ? ENTRY_OWED_COMMAND : ENTRY_PUBLISHED_FILE;
}
