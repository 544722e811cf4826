/* What rotation does to a name: app.log becomes app.log.1, app.log-20270102 or app.log.2.gz. */
#pragma once

#include "base/util.h"

struct rotated_name {
    size_t base_len;  /* Of the path without any such suffix. */
    size_t plain_len; /* Of the path without its compression's extension. */
};

struct rotated_name rotation_split(const char *path);

/* For two generations of one log: below 0 if the first is older. */
int rotation_compare(const char *a, const char *b);
