/* What the public API's files share. */
#pragma once

#include "config/settings.h"
#include "tailrace.h"

struct tailrace_config {
    struct settings settings;
    struct error error;
};

static inline tailrace_status status_of_result(int result, const struct error *err)
{
    if (result >= 0)
        return TAILRACE_OK;
    return err->usage ? TAILRACE_USAGE : TAILRACE_FAILED;
}
