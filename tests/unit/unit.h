/* What the unit tests share: cmocka and seeded input. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buf.h"
#include "base/simd.h"

#define UNUSED __attribute__((unused))
#define PICK(seed, array) ((array)[random_below(seed, COUNT_OF(array))])

#define assert_slice_equal(a, b) \
    do { \
        const struct slice left_ = (a), right_ = (b); \
        if (!slice_equal(left_, right_)) \
            fail_msg("\"%.*s\" is not \"%.*s\"", SLICE_ARG(left_), SLICE_ARG(right_)); \
    } while (0)

/* How many entries of a SIMD_TABLE this processor can run. */
static inline unsigned width_count(void)
{
    const unsigned widest = simd_width();

    return widest < SIMD_WIDTHS ? widest + 1 : SIMD_WIDTHS;
}

static inline uint64_t random_bits(uint64_t *seed)
{
    uint64_t bits = *seed += 0x9e3779b97f4a7c15;

    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline size_t random_below(uint64_t *seed, size_t limit)
{
    return random_bits(seed) % MAX(limit, 1);
}

/* Appends up to `most` of the pieces, with plain runs between them that move them across the borders of chunks. */
static inline void add_random_pieces(uint64_t *seed, const char *const *pieces, size_t count, size_t most,
                                     struct buf *out)
{
    for (size_t left = random_below(seed, most + 1); left > 0; left--) {
        for (size_t run = random_below(seed, 8) == 0 ? random_below(seed, 70) : 0; run > 0; run--)
            buf_add_char(out, 'x');
        buf_add_text(out, pieces[random_below(seed, count)]);
    }
}

#define ADD_RANDOM(seed, pieces, most, out) add_random_pieces(seed, pieces, COUNT_OF(pieces), most, out)

/* A copy for free(), with exactly the slack that vector code may read, full of bytes that it must not heed. */
static inline char *hostile_copy(uint64_t *seed, struct slice s)
{
    static const char junk[] = "\n\r\",\t\\ u0}]\x80\xbf\xe0\xff";
    char *copy = malloc(s.len + BUF_SLACK);

    if (!copy)
        abort();
    memcpy(copy, s.ptr, s.len);
    for (size_t i = 0; i < BUF_SLACK; i++)
        copy[s.len + i] = PICK(seed, junk);
    return copy;
}

static inline bool naive_is_utf8(struct slice s)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};

    for (size_t i = 0; i < s.len;) {
        const unsigned lead = (unsigned char)s.ptr[i++];
        const unsigned extra = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : lead >= 0x80;
        uint32_t point = extra ? lead & 0x3fU >> extra : lead;

        if ((lead & 0xc0) == 0x80 || lead >= 0xf8 || extra > s.len - i)
            return false;
        for (unsigned n = 0; n < extra; n++, i++) {
            if ((s.ptr[i] & 0xc0) != 0x80)
                return false;
            point = point << 6 | (s.ptr[i] & 0x3f);
        }
        if (point < least[extra] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
            return false;
    }
    return true;
}
