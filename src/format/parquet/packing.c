#include "format/parquet/packing.h"

#include "format/parquet/thrift.h"

#define GROUP 8
#define DELTA_BLOCK 128
#define MINIBLOCK 32
/* A shorter run saves little, and shifts the bytes after it, which then compress worse. */
#define RUN_BITS_MIN 96

/* Packs from the lowest bit up, and pads with zeros to `padded` numbers, which is a multiple of eight. */
static void add_packed(const uint64_t *numbers, size_t count, size_t padded, unsigned width, struct buf *out)
{
    const size_t len = padded / GROUP * width;
    char *const start = buf_reserve(out, len);
    char *to = start;
    uint64_t pending = 0;
    unsigned bits = 0;
    size_t i = 0;

    if (!start)
        return;
    for (; width <= 8 && i + GROUP <= count; i += GROUP, to += width) {
        const uint64_t *n = numbers + i;
        const uint64_t low = n[0] | n[1] << width | (n[2] | n[3] << width) << 2 * width;
        const uint64_t high = n[4] | n[5] << width | (n[6] | n[7] << width) << 2 * width;

        (void)store64(to, low | high << 4 * width);
    }
    for (; i < count; i++) {
        pending |= numbers[i] << bits;
        bits += width;
        (void)store64(to, pending);
        to += bits / 8;
        pending >>= bits & ~7U;
        bits %= 8;
    }
    to += bits > 0;
    if (to < start + len)
        memset(to, 0, (size_t)(start + len - to));
    out->len += len;
}

static void add_literals(const uint64_t *numbers, size_t count, unsigned width, struct buf *out)
{
    const size_t groups = (count + GROUP - 1) / GROUP;

    if (count == 0)
        return;
    pack_number(out, groups << 1 | 1);
    add_packed(numbers, count, groups * GROUP, width, out);
}

void add_run(uint64_t number, size_t count, unsigned width, struct buf *out)
{
    char bytes[sizeof(number)];

    pack_number(out, count << 1);
    (void)store64(bytes, number);
    buf_append(out, bytes, (width + 7) / 8);
}

void add_runs(const uint64_t *numbers, size_t count, unsigned width, struct buf *out)
{
    const size_t shortest = MAX(RUN_BITS_MIN / MAX(width, 1), GROUP);
    size_t literals = 0;

    for (size_t i = 0; i + GROUP <= count;) {
        const uint64_t *n = numbers + i;
        size_t run = GROUP;

        if ((n[0] ^ n[1]) | (n[0] ^ n[2]) | (n[0] ^ n[3]) | (n[0] ^ n[4]) | (n[0] ^ n[5]) | (n[0] ^ n[6]) |
            (n[0] ^ n[7])) {
            i += GROUP;
            continue;
        }
        while (i + run < count && n[run] == n[0])
            run++;
        if (run < shortest) {
            i += run / GROUP * GROUP;
            continue;
        }
        add_literals(numbers + literals, i - literals, width, out);
        add_run(n[0], run, width, out);
        literals = i += run;
    }
    add_literals(numbers + literals, count - literals, width, out);
}

void add_bits(const uint64_t *numbers, size_t count, struct buf *out)
{
    char *to = buf_reserve(out, count / GROUP + 1);

    for (size_t i = 0; to && i < count; i += GROUP) {
        uint64_t byte = 0;

        for (size_t bit = 0; bit < MIN(GROUP, count - i); bit++)
            byte |= (numbers[i + bit] & 1) << bit;
        *to++ = (char)byte;
        out->len++;
    }
}

/* The numbers follow one that is already written. */
static void add_delta_block(const uint64_t *numbers, size_t count, struct buf *out)
{
    uint64_t deltas[DELTA_BLOCK];
    char widths[DELTA_BLOCK / MINIBLOCK] = {0};
    int64_t least = INT64_MAX;

    for (size_t i = 0; i < count; i++) {
        deltas[i] = numbers[i] - (numbers - 1)[i];
        least = MIN(least, (int64_t)deltas[i]);
    }
    for (size_t start = 0; start < count; start += MINIBLOCK) {
        uint64_t all = 0;

        for (size_t i = start; i < MIN(start + MINIBLOCK, count); i++)
            all |= deltas[i] -= (uint64_t)least;
        widths[start / MINIBLOCK] = (char)bit_width(all);
    }
    pack_signed(out, least);
    buf_append(out, widths, sizeof(widths));
    for (size_t start = 0; start < count; start += MINIBLOCK)
        add_packed(deltas + start, MIN(MINIBLOCK, count - start), MINIBLOCK, (unsigned)widths[start / MINIBLOCK], out);
}

void add_deltas(const uint64_t *numbers, size_t count, struct buf *out)
{
    pack_number(out, DELTA_BLOCK);
    pack_number(out, DELTA_BLOCK / MINIBLOCK);
    pack_number(out, count);
    pack_signed(out, (int64_t)numbers[0]);
    for (size_t i = 1; i < count; i += DELTA_BLOCK)
        add_delta_block(numbers + i, MIN(DELTA_BLOCK, count - i), out);
}
