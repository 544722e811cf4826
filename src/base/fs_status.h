/* For fs.c and fs_names.c. */
#pragma once

#include <errno.h>

static inline int status_of(long result)
{
    if (result >= 0)
        return (int)result;
    return errno > 0 ? -errno : -EIO;
}
