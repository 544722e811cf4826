/* Times written as a number since 1970, with an optional sign, fraction and exponent.
 *
 * A magnitude below 1e11 counts seconds, below 1e14 milliseconds, below 1e17 microseconds, and any other nanoseconds.
 * So each unit covers 1973 to 5138. */
#pragma once

#include "record/timestamp.h"

/* Returns whether the whole text is a number. A huge number yields some time out of range. */
bool time_epoch_parse(struct slice text, struct instant *ret);
