/* What the user sees of a run while it goes on: notices with their repeats counted, and progress on a terminal.
 *
 *   watch_begin -> [the run] -> watch_end
 *
 * There is one watch in the process. Its thread starts only on a terminal, or with the first repeat. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tailrace.h"

void watch_begin(tailrace_pipeline *pipeline, tailrace_config *config);
/* Takes the progress line away, tells of the last repeats, and returns how many seconds the run took. */
double watch_end(void);

bool is_switched_on(tailrace_config *config, const char *name);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* repeats.c. Any thread may call these. */
/* Says the notice, or counts it and returns false. */
bool repeats_say(const char *notice);
/* Says how often each notice was held back, and lets those be said again that have stopped. */
void repeats_tell(void);

/* progress.c */
#define PROGRESS_SAMPLES 20

struct progress {
    bool is_endless;
    bool has_total;
    unsigned count;
    struct progress_sample {
        double seconds;
        uint64_t records;
        uint64_t bytes;
    } samples[PROGRESS_SAMPLES]; /* The last few, in a ring. The first is the start. */
};

/* Whether standard error is a terminal that neither the input nor the output uses. */
bool progress_has_terminal(tailrace_config *config);
void progress_show(struct progress *p, const tailrace_pipeline *pipeline, double seconds);
