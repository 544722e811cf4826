/* What follows a failure to write: a pause and another attempt, or the end of the run. See --on-write-error. */
#pragma once

#include "engine/attempt.h"

/* Call before closing an attempt that has failed. */
void setback_note(const struct attempt *a, int result);
/* Returns whether there is to be another attempt, and then has waited for it. */
bool setback_wait(struct run *run, int result, const struct error *err);
