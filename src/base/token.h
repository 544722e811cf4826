/* Random text that no other process, on any machine, will come up with. */
#pragma once

#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/error.h"

#define TOKEN_LEN 32

static inline int token_new(char ret[TOKEN_LEN + 1], struct error *err)
{
    uint64_t halves[2];

    if (TEMP_FAILURE_RETRY(getrandom(halves, sizeof(halves), 0)) < 0)
        return error_system(err, -errno, "cannot get random bytes");
    (void)snprintf(ret, TOKEN_LEN + 1, "%016jx%016jx", halves[0], halves[1]);
    return 0;
}
