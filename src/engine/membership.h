/* An attempt as one member of a group of processes, whose source brings the ledger and the store.
 *
 *   membership_open -> membership_hand_over? -> membership_close
 *
 * A member keeps nothing of value on its disk. Its stage has a name of its own, and lasts for one attempt. */
#pragma once

#include "engine/attempt.h"

/* Makes the stage, removes those of members that have died, and opens the attempt's ledger and store. */
int membership_open(struct attempt *a, struct error *err);
/* Seals, commits and publishes everything, so that other members can take the inputs over. */
int membership_hand_over(struct attempt *a, struct error *err);
/* Removes the stage, if there is one. Returns the attempt's result, which is -ESTALE if another attempt can mend it. */
int membership_close(struct run *run, int result, struct error *err);
/* Whether an attempt that ended so is followed by another. */
bool membership_goes_on(const struct run *run, int result);
