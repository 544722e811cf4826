#include "base/scan.h"

#include "base/mask.h"

static size_t count(struct slice s, char byte)
{
    size_t total = 0;

    for (size_t i = 0; i < s.len; i += CHUNK)
        total += mask_count(mask_equal(chunk_load(s.ptr + i), byte) & mask_first(s.len - i));
    return total;
}

static size_t through_nth(struct slice s, char byte, size_t n)
{
    for (size_t i = 0; i < s.len; i += CHUNK) {
        uint64_t found = mask_equal(chunk_load(s.ptr + i), byte) & mask_first(s.len - i);

        if (mask_count(found) >= n) {
            while (--n > 0)
                found &= found - 1;
            return i + mask_lowest(found) + 1;
        }
        n -= mask_count(found);
    }
    return s.len;
}

static size_t count_lines(struct slice s, bool *ret_crlf)
{
    uint64_t crlf = 0;
    uint64_t after_cr = 0;
    size_t total = 0;

    for (size_t i = 0; i < s.len; i += CHUNK) {
        const chunk c = chunk_load(s.ptr + i);
        const uint64_t lf = mask_equal(c, '\n') & mask_first(s.len - i);
        const uint64_t cr = mask_equal(c, '\r');

        total += mask_count(lf);
        crlf |= lf & (cr << 1 | after_cr);
        after_cr = cr >> 63;
    }
    *ret_crlf = crlf != 0;
    return total;
}

static size_t copy_as_lf(char *to, struct slice s)
{
    char *out = to;

    for (size_t i = 0; i < s.len;) {
        const chunk c = chunk_load(s.ptr + i);
        const uint64_t cr =
            mask_equal(c, '\r') & mask_equal(chunk_load(s.ptr + i + 1), '\n') & mask_first(s.len - i - 1);
        const size_t kept = cr ? mask_lowest(cr) : MIN(s.len - i, CHUNK);

        chunk_store(out, c);
        out += kept;
        i += kept + (cr != 0);
    }
    return (size_t)(out - to);
}

/* What the last bytes of one chunk demand of the first bytes of the next. */
struct utf8_carry {
    uint64_t continuations;
    uint64_t from_a0;  /* After E0, less would be overlong. */
    uint64_t below_a0; /* After ED, more would be a surrogate. */
    uint64_t from_90;  /* After F0, less would be overlong. */
    uint64_t below_90; /* After F4, more would be past U+10FFFF. */
};

ALWAYS_INLINE uint64_t next_bytes(uint64_t mask, uint64_t *carry)
{
    const uint64_t next = mask << 1 | *carry;

    *carry = mask >> 63;
    return next;
}

ALWAYS_INLINE uint64_t utf8_faults(chunk c, uint64_t high, struct utf8_carry *carry)
{
    const uint64_t lead2 = high & ~mask_below(c, 0xc0);
    const uint64_t lead3 = high & ~mask_below(c, 0xe0);
    const uint64_t expected = lead2 << 1 | lead3 << 2 | carry->continuations;
    uint64_t faults = lead2 & mask_below(c, 0xc2);

    carry->continuations = lead2 >> 63 | lead3 >> 62;
    if (!(lead3 | carry->from_a0 | carry->below_a0 | carry->from_90 | carry->below_90))
        return faults | (expected ^ (high & ~lead2));

    const uint64_t lead4 = high & ~mask_below(c, 0xf0);
    const uint64_t below_a0 = mask_below(c, 0xa0);
    const uint64_t below_90 = mask_below(c, 0x90);

    carry->continuations |= lead4 >> 61;
    faults |= (expected | lead4 << 3) ^ (high & ~lead2);
    faults |= high & ~mask_below(c, 0xf5);
    faults |= next_bytes(high & mask_equal(c, (char)0xe0), &carry->from_a0) & below_a0;
    faults |= next_bytes(high & mask_equal(c, (char)0xed), &carry->below_a0) & ~below_a0;
    faults |= next_bytes(high & mask_equal(c, (char)0xf0), &carry->from_90) & below_90;
    faults |= next_bytes(high & mask_equal(c, (char)0xf4), &carry->below_90) & ~below_90;
    return faults;
}

static bool is_utf8(struct slice s)
{
    struct utf8_carry carry = {0};
    uint64_t faults = 0;

    for (size_t i = 0; i < s.len; i += CHUNK) {
        const chunk c = chunk_load(s.ptr + i);
        const uint64_t high = ~mask_below(c, 0x80) & mask_first(s.len - i);

        if (high | carry.continuations)
            faults |= utf8_faults(c, high, &carry);
    }
    return !(faults | carry.continuations);
}

const struct scanner SIMD_NAME(scanner) = {
    .count = count,
    .through_nth = through_nth,
    .count_lines = count_lines,
    .copy_as_lf = copy_as_lf,
    .is_utf8 = is_utf8,
};
