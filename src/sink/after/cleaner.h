/* The chore that deletes what sink/after/retention.h finds due. */
#pragma once

#include "sink/after/after.h"
#include "sink/after/chore.h"
#include "sink/after/retention.h"

struct cleaner {
    struct chore chore;
    const struct after_config *config;
    struct retention retention;
    int64_t rested_at_ms;
};

void cleaner_init(struct cleaner *c, const struct after_config *config);
