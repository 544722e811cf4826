#include "record/zone_file.h"

#include <endian.h>

#include "record/time_scan.h"

enum {
    HEADER_SIZE = 44,
    VERSION_AT = 4,
    COUNTS_AT = 20,
    TYPE_SIZE = 6,
    TYPE_NAME_AT = 5
};

/* The arrays of one data block. A type is an offset with an abbreviation. */
struct block {
    struct slice times, type_indexes, types, names, leap_seconds;
};

static uint32_t load32(const char *p)
{
    uint32_t value;

    memcpy(&value, p, sizeof(value));
    return be32toh(value);
}

static int64_t load64(const char *p)
{
    return (int64_t)((uint64_t)load32(p) << 32 | load32(p + 4));
}

static bool take_array(struct slice *s, uint32_t count, size_t item_size, struct slice *ret)
{
    if (count > s->len / item_size)
        return false;
    *ret = scan_bytes(s, count * item_size);
    return true;
}

static bool take_block(struct slice *s, size_t time_size, struct block *ret)
{
    struct slice unused;

    if (s->len < HEADER_SIZE || !slice_starts_with(*s, SLICE("TZif")) || s->ptr[VERSION_AT] < '2')
        return false;

    const char *counts = scan_bytes(s, HEADER_SIZE).ptr + COUNTS_AT;
    const uint32_t utc_flags = load32(counts), standard_flags = load32(counts + 4), leaps = load32(counts + 8);
    const uint32_t times = load32(counts + 12), types = load32(counts + 16), name_bytes = load32(counts + 20);

    return take_array(s, times, time_size, &ret->times) && take_array(s, times, 1, &ret->type_indexes) &&
           take_array(s, types, TYPE_SIZE, &ret->types) && take_array(s, name_bytes, 1, &ret->names) &&
           take_array(s, leaps, time_size + 4, &ret->leap_seconds) && take_array(s, standard_flags, 1, &unused) &&
           take_array(s, utc_flags, 1, &unused);
}

/* `names` is the zone's terminated copy of block->names. */
static bool decode_type(const struct block *block, size_t index, const char *names, struct zone_offset *ret)
{
    if (index >= block->types.len / TYPE_SIZE)
        return false;

    const char *type = block->types.ptr + index * TYPE_SIZE;
    const int32_t seconds = (int32_t)load32(type);
    const size_t name_at = (unsigned char)type[TYPE_NAME_AT];

    if (seconds < -ZONE_OFFSET_MAX || seconds > ZONE_OFFSET_MAX || name_at >= block->names.len)
        return false;
    *ret = (struct zone_offset){seconds, names + name_at};
    return true;
}

static bool decode_transitions(const struct block *block, struct zone *zone)
{
    char *names = (char *)(zone->transitions + zone->count);

    memcpy(names, block->names.ptr, block->names.len);
    names[block->names.len] = '\0';
    for (size_t i = 0; i < zone->count; i++) {
        struct zone_transition *t = &zone->transitions[i];

        t->at = load64(block->times.ptr + i * sizeof(int64_t));
        if (i > 0 && t->at <= t[-1].at)
            return false;
        if (!decode_type(block, (unsigned char)block->type_indexes.ptr[i], names, &t->offset))
            return false;
    }
    return decode_type(block, 0, names, &zone->initial);
}

/* A rule, perhaps empty, between two newlines. Later versions may add data after it. */
static bool decode_footer(struct slice footer, struct zone *zone)
{
    if (!scan_char(&footer, '\n'))
        return false;

    const char *end = memchr(footer.ptr, '\n', footer.len);

    if (!end)
        return false;
    zone->has_rule = end > footer.ptr;
    return !zone->has_rule || zone_rule_parse(slice_between(footer.ptr, end), &zone->rule);
}

int zone_file_decode(struct slice bytes, struct zone **ret)
{
    struct block block;

    /* The first block, with 32-bit times, is only there for old readers. */
    if (!take_block(&bytes, sizeof(int32_t), &block) || !take_block(&bytes, sizeof(int64_t), &block))
        return -EBADMSG;
    if (block.leap_seconds.len > 0)
        return -ENOTSUP;

    const size_t count = block.type_indexes.len;
    struct zone *zone = calloc(1, sizeof(*zone) + count * sizeof(zone->transitions[0]) + block.names.len + 1);

    if (!zone)
        return -ENOMEM;
    zone->count = count;
    if (!decode_transitions(&block, zone) || !decode_footer(bytes, zone)) {
        free(zone);
        return -EBADMSG;
    }
    *ret = zone;
    return 0;
}
