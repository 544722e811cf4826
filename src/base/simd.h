/* Choosing vector code at run time.
 *
 * A file named *.simd.c is compiled once for each vector width, against the masks of base/mask.h. It names what it
 * exports with SIMD_NAME. A header declares every width's copy with SIMD_DECLARE, and SIMD_PICK yields the one for
 * this processor. */
#pragma once

#include "base/util.h"

#if defined(__x86_64__)
#define SIMD_WIDTHS 3
#define SIMD_EACH(prefix, name) prefix name##_portable, prefix name##_avx2, prefix name##_avx512
#elif defined(__aarch64__)
#define SIMD_WIDTHS 2
#define SIMD_EACH(prefix, name) prefix name##_portable, prefix name##_neon
#else
#define SIMD_WIDTHS 1
#define SIMD_EACH(prefix, name) prefix name##_portable
#endif

#define SIMD_PASTE(name, suffix) name##_##suffix
#define SIMD_JOIN(name, suffix) SIMD_PASTE(name, suffix)
#define SIMD_NAME(name) SIMD_JOIN(name, SIMD_SUFFIX)

#define SIMD_DECLARE(type, name) extern const type SIMD_EACH(, name)
#define SIMD_TABLE(name) \
    { \
        SIMD_EACH(&, name) \
    }
#define SIMD_PICK(type, name) (((const type *const[])SIMD_TABLE(name))[simd_width()])

/* An index into a SIMD_TABLE: the widest that the processor has, or a narrower one that TAILRACE_SIMD names. */
unsigned simd_width(void);
const char *simd_width_name(unsigned width);
