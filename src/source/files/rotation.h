/* What rotation does to a name: app.log becomes app.log.1, app.log-20270102, app.log.2.gz or app-2027-01-02.log. */
#pragma once

#include "base/buf.h"

struct rotated_name {
    size_t base_len;  /* Of the path without any such suffix. */
    size_t plain_len; /* Of the path without its compression's extension. */
};

struct rotated_name rotation_split(const char *path);

/* For a name whose number or date stands before ".log": appends the path without it. Otherwise returns false. */
bool rotation_add_unstamped(const char *path, struct buf *out);
/* The same in place. */
void rotation_unstamp(char *path);

/* For two generations of one log: below 0 if the first is older. */
int rotation_compare(const char *a, const char *b);
