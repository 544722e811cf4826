/* The chore that runs --exec for each file, one at a time, until it succeeds. */
#pragma once

#include "sink/after/after.h"
#include "sink/after/chore.h"

struct command_runner {
    struct chore chore;
    const struct after_config *config;
};

void command_runner_init(struct command_runner *r, const struct after_config *config);
