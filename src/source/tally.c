#include "source/tally.h"

/* A log that is followed for a year must not grow its entry without end. */
#define RANGES_MAX 32

static uint64_t gap_after(const struct part_range *range)
{
    return range[1].first - range[0].last;
}

static size_t narrowest_gap(const struct part_range *ranges, size_t count)
{
    size_t found = 0;

    for (size_t i = 1; i + 1 < count; i++)
        found = gap_after(&ranges[i]) < gap_after(&ranges[found]) ? i : found;
    return found;
}

/* Joins the ranges that touch, and the nearest two if there are too many. */
static void join_ranges(struct input_tally *t)
{
    while (t->range_count > 1) {
        const size_t at = narrowest_gap(t->ranges, t->range_count);
        struct part_range *range = &t->ranges[at];

        if (gap_after(range) > 1 && t->range_count <= RANGES_MAX)
            return;
        t->is_blurred |= gap_after(range) > 1;
        range->last = range[1].last;
        t->range_count--;
        memmove(range + 1, range + 2, (t->range_count - at - 1) * sizeof(*range));
    }
}

static void insert_range(struct input_tally *t, struct part_range range)
{
    struct part_range *larger = realloc(t->ranges, (t->range_count + 1) * sizeof(*larger));
    size_t at = t->range_count;

    if (!larger) {
        t->is_blurred = true;
        return;
    }
    for (; at > 0 && larger[at - 1].first > range.first; at--)
        larger[at] = larger[at - 1];
    larger[at] = range;
    t->ranges = larger;
    t->range_count++;
}

bool tally_has_part(const struct input_tally *t, uint64_t number)
{
    size_t at = t->range_count;

    while (at > 0 && t->ranges[at - 1].first > number)
        at--;
    return at > 0 && number <= t->ranges[at - 1].last;
}

void tally_add(struct input_tally *t, const struct yield *yield)
{
    t->written += yield->written;
    t->rejected += yield->rejected;
    for (size_t i = 0; i < yield->part_count; i++) {
        if (!tally_has_part(t, yield->parts[i])) {
            insert_range(t, (struct part_range){yield->parts[i], yield->parts[i]});
            join_ranges(t);
        }
    }
}

void tally_pack(const struct input_tally *t, struct buf *out)
{
    pack_number(out, t->written);
    pack_number(out, t->rejected);
    pack_number(out, t->is_blurred);
    pack_number(out, t->range_count);
    for (size_t i = 0; i < t->range_count; i++) {
        pack_number(out, t->ranges[i].first);
        pack_number(out, t->ranges[i].last - t->ranges[i].first);
    }
}

void tally_unpack(struct input_tally *t, struct unpacker *u)
{
    t->written = unpack_number(u);
    t->rejected = unpack_number(u);
    t->is_blurred = unpack_number(u) != 0;
    for (uint64_t left = unpack_number(u); left > 0 && !u->bad; left--) {
        const uint64_t first = unpack_number(u);

        insert_range(t, (struct part_range){first, first + unpack_number(u)});
    }
}

void tally_done(struct input_tally *t)
{
    free(t->ranges);
    *t = (struct input_tally){0};
}
