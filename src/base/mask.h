/* The one interface to vector instructions, for *.simd.c files: load 64 bytes, and ask which of them equal a value or
 * lie below it. Bit i of a mask stands for byte i.
 *
 * A load always reads 64 bytes, so the memory must come from a buf or an arena, which have slack. */
#pragma once

#include "base/simd.h"

#define CHUNK 64

#if defined(SIMD_avx512)
#include <immintrin.h>

typedef __m512i chunk;

ALWAYS_INLINE chunk chunk_load(const char *from)
{
    return _mm512_loadu_si512(from);
}

ALWAYS_INLINE void chunk_store(char *to, chunk c)
{
    _mm512_storeu_si512(to, c);
}

ALWAYS_INLINE uint64_t mask_equal(chunk c, char byte)
{
    return _mm512_cmpeq_epi8_mask(c, _mm512_set1_epi8(byte));
}

ALWAYS_INLINE uint64_t mask_below(chunk c, unsigned char limit)
{
    return _mm512_cmplt_epu8_mask(c, _mm512_set1_epi8((char)limit));
}

ALWAYS_INLINE uint64_t mask_different(chunk a, chunk b)
{
    return _mm512_cmpneq_epi8_mask(a, b);
}

#elif defined(SIMD_avx2)
#include <immintrin.h>

typedef struct {
    __m256i low;
    __m256i high;
} chunk;

ALWAYS_INLINE uint64_t gather_bits(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << 32;
}

ALWAYS_INLINE chunk chunk_load(const char *from)
{
    return (chunk){_mm256_loadu_si256((const void *)from), _mm256_loadu_si256((const void *)(from + 32))};
}

ALWAYS_INLINE void chunk_store(char *to, chunk c)
{
    _mm256_storeu_si256((void *)to, c.low);
    _mm256_storeu_si256((void *)(to + 32), c.high);
}

ALWAYS_INLINE uint64_t mask_equal(chunk c, char byte)
{
    const __m256i wanted = _mm256_set1_epi8(byte);

    return gather_bits(_mm256_cmpeq_epi8(c.low, wanted), _mm256_cmpeq_epi8(c.high, wanted));
}

ALWAYS_INLINE uint64_t mask_below(chunk c, unsigned char limit)
{
    const __m256i most = _mm256_set1_epi8((char)(limit - 1));

    return gather_bits(_mm256_cmpeq_epi8(_mm256_min_epu8(c.low, most), c.low),
                       _mm256_cmpeq_epi8(_mm256_min_epu8(c.high, most), c.high));
}

ALWAYS_INLINE uint64_t mask_different(chunk a, chunk b)
{
    return ~gather_bits(_mm256_cmpeq_epi8(a.low, b.low), _mm256_cmpeq_epi8(a.high, b.high));
}

#elif defined(SIMD_neon)
#include <arm_neon.h>

typedef uint8x16x4_t chunk;

ALWAYS_INLINE uint64_t gather_bits(uint8x16_t a, uint8x16_t b, uint8x16_t c, uint8x16_t d)
{
    const uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    const uint8x16_t quarters = vpaddq_u8(vpaddq_u8(vandq_u8(a, weights), vandq_u8(b, weights)),
                                          vpaddq_u8(vandq_u8(c, weights), vandq_u8(d, weights)));

    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(quarters, quarters)), 0);
}

ALWAYS_INLINE chunk chunk_load(const char *from)
{
    return vld1q_u8_x4((const uint8_t *)from);
}

ALWAYS_INLINE void chunk_store(char *to, chunk c)
{
    vst1q_u8_x4((uint8_t *)to, c);
}

ALWAYS_INLINE uint64_t mask_equal(chunk c, char byte)
{
    const uint8x16_t wanted = vdupq_n_u8((uint8_t)byte);

    return gather_bits(vceqq_u8(c.val[0], wanted), vceqq_u8(c.val[1], wanted), vceqq_u8(c.val[2], wanted),
                       vceqq_u8(c.val[3], wanted));
}

ALWAYS_INLINE uint64_t mask_below(chunk c, unsigned char limit)
{
    const uint8x16_t bound = vdupq_n_u8(limit);

    return gather_bits(vcltq_u8(c.val[0], bound), vcltq_u8(c.val[1], bound), vcltq_u8(c.val[2], bound),
                       vcltq_u8(c.val[3], bound));
}

ALWAYS_INLINE uint64_t mask_different(chunk a, chunk b)
{
    return ~gather_bits(vceqq_u8(a.val[0], b.val[0]), vceqq_u8(a.val[1], b.val[1]), vceqq_u8(a.val[2], b.val[2]),
                        vceqq_u8(a.val[3], b.val[3]));
}

#else

typedef struct {
    unsigned char bytes[CHUNK];
} chunk;

/* Packs 64 bytes that are each 0 or 1. The multiplication moves bit 0 of eight bytes into the top one. */
ALWAYS_INLINE uint64_t gather_bits(const unsigned char *flags)
{
    uint64_t mask = 0;

    for (unsigned i = 0; i < CHUNK; i += 8) {
        uint64_t eight;

        memcpy(&eight, flags + i, sizeof(eight));
        mask |= (le64toh(eight) * 0x0102040810204080 >> 56) << i;
    }
    return mask;
}

ALWAYS_INLINE chunk chunk_load(const char *from)
{
    chunk c;

    memcpy(c.bytes, from, CHUNK);
    return c;
}

ALWAYS_INLINE void chunk_store(char *to, chunk c)
{
    memcpy(to, c.bytes, CHUNK);
}

static inline uint64_t mask_equal(chunk c, char byte)
{
    for (unsigned i = 0; i < CHUNK; i++)
        c.bytes[i] = c.bytes[i] == (unsigned char)byte;
    return gather_bits(c.bytes);
}

static inline uint64_t mask_below(chunk c, unsigned char limit)
{
    for (unsigned i = 0; i < CHUNK; i++)
        c.bytes[i] = c.bytes[i] < limit;
    return gather_bits(c.bytes);
}

static inline uint64_t mask_different(chunk a, chunk b)
{
    for (unsigned i = 0; i < CHUNK; i++)
        a.bytes[i] = a.bytes[i] != b.bytes[i];
    return gather_bits(a.bytes);
}

#endif

/* The first `count` bytes, or all of them. */
ALWAYS_INLINE uint64_t mask_first(size_t count)
{
    return count >= CHUNK ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

/* The mask must not be empty for these two. */
ALWAYS_INLINE size_t mask_lowest(uint64_t mask)
{
    return (size_t)__builtin_ctzll(mask);
}

ALWAYS_INLINE size_t mask_highest(uint64_t mask)
{
    return (size_t)(63 - __builtin_clzll(mask));
}

ALWAYS_INLINE size_t mask_count(uint64_t mask)
{
    return (size_t)__builtin_popcountll(mask);
}

/* Sets each bit that has an odd number of set bits at or below it. */
ALWAYS_INLINE uint64_t mask_parity(uint64_t mask)
{
    for (unsigned shift = 1; shift < CHUNK; shift *= 2)
        mask ^= mask << shift;
    return mask;
}

/* May overwrite up to a chunk past the end. Returns the end. */
ALWAYS_INLINE char *copy_chunks(char *to, struct slice from)
{
    size_t done = 0;

    do {
        chunk_store(to + done, chunk_load(from.ptr + done));
        done += CHUNK;
    } while (done < from.len);
    return to + from.len;
}
