#include "base/simd.h"

#include <stdatomic.h>

const char *simd_width_name(unsigned width)
{
#if defined(__x86_64__)
    static const char *const names[] = {"portable", "avx2", "avx512"};
#else
    static const char *const names[] = {"portable", "neon"};
#endif
    return names[width];
}

static unsigned widest_supported(void)
{
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2"))
        return 0;
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") ? 2 : 1;
#else
    return SIMD_WIDTHS - 1;
#endif
}

static unsigned choose_width(void)
{
    const char *asked = getenv("TAILRACE_SIMD");
    const unsigned widest = widest_supported();

    for (unsigned width = 0; asked && width < widest; width++) {
        if (strcmp(asked, simd_width_name(width)) == 0)
            return width;
    }
    return widest;
}

unsigned simd_width(void)
{
    static atomic_uint chosen = SIMD_WIDTHS;
    unsigned width = atomic_load_explicit(&chosen, memory_order_relaxed);

    if (UNLIKELY(width == SIMD_WIDTHS)) {
        width = choose_width();
        atomic_store_explicit(&chosen, width, memory_order_relaxed);
    }
    return width;
}
