/* Finds the name that the user most likely meant.
 *
 *   struct suggestion s = {.typed = ...};  suggest_consider(&s, name)*;  s.best */
#pragma once

#include "base/util.h"

struct suggestion {
    struct slice typed;
    struct slice best; /* Its ptr is NULL until a name has been considered. */
    size_t distance;
};

void suggest_consider(struct suggestion *s, struct slice name);
