/* Clocks, in milliseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NEVER INT64_MAX

static inline int64_t clock_read_ms(clockid_t clock)
{
    struct timespec now;

    (void)clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* For times that are stored or shown. */
static inline int64_t wall_ms(void)
{
    return clock_read_ms(CLOCK_REALTIME);
}

/* For waiting. */
static inline int64_t steady_ms(void)
{
    return clock_read_ms(CLOCK_MONOTONIC);
}
