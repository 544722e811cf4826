#include "format/parquet/bounds.h"

#include "format/parquet/thrift.h"

#define SIGN ((uint64_t)1 << 63)
#define DOUBLE_INFINITY 0x7ff0000000000000
#define FLOAT_INFINITY 0x7f80000000000000 /* In the upper half. */

/* Numbers are compared as keys: unsigned, and in the same order. */
struct key_range {
    uint64_t least;
    uint64_t greatest;
};

static int compare(struct slice a, struct slice b)
{
    const int order = memcmp(a.ptr, b.ptr, MIN(a.len, b.len));

    return order ? order : (a.len > b.len) - (a.len < b.len);
}

static struct slice bound_bytes(const struct bound *b)
{
    return (struct slice){b->bytes, b->len};
}

static struct bound bound_of(struct slice bytes)
{
    struct bound b = {.len = MIN(bytes.len, sizeof(b.bytes))};

    memcpy(b.bytes, bytes.ptr, b.len);
    return b;
}

static struct bound bound_of_key(uint64_t key)
{
    struct bound b = {.len = sizeof(key)};

    (void)store64(b.bytes, __builtin_bswap64(key));
    return b;
}

static uint64_t integer_bias(const struct leaf *leaf)
{
    return leaf->type->kind == TYPE_INTEGER && !leaf->type->is_signed ? 0 : SIGN;
}

static struct key_range keys_of_integers(struct values v)
{
    const uint64_t bias = integer_bias(v.leaf);
    const uint64_t mask = v.leaf->physical == PHYSICAL_BOOLEAN ? 1 : UINT64_MAX;
    struct key_range keys = {UINT64_MAX, 0};

    for (size_t i = 0; i < v.count; i++) {
        const uint64_t key = (v.words[i] & mask) ^ bias;

        keys.least = MIN(keys.least, key);
        keys.greatest = MAX(keys.greatest, key);
    }
    return keys;
}

uint64_t integer_range(struct values v)
{
    const struct key_range keys = keys_of_integers(v);

    return keys.greatest - keys.least;
}

/* NaNs sort beyond the infinities, and spoil the range, which is then not used. */
static struct key_range keys_of_floats(struct values v, uint64_t *ret_nan_count)
{
    const unsigned shift = v.leaf->physical == PHYSICAL_FLOAT ? 32 : 0;
    const uint64_t infinity = shift ? FLOAT_INFINITY : DOUBLE_INFINITY;
    struct key_range keys = {UINT64_MAX, 0};
    uint64_t nan_count = 0;

    for (size_t i = 0; i < v.count; i++) {
        const uint64_t bits = v.words[i] << shift;
        const uint64_t key = bits ^ ((uint64_t)((int64_t)bits >> 63) | SIGN);

        nan_count += (bits & ~SIGN) > infinity;
        keys.least = MIN(keys.least, key);
        keys.greatest = MAX(keys.greatest, key);
    }
    *ret_nan_count = nan_count;
    return keys;
}

/* The first eight bytes of most values show that they lie between. */
static struct bounds bounds_of_bytes(struct values v)
{
    struct slice least = word_bytes(v.base, v.words[0]);
    struct slice greatest = least;
    struct key_range keys = {UINT64_MAX, 0};

    for (size_t i = 0; i < v.count; i++) {
        const struct slice value = word_bytes(v.base, v.words[i]);
        const uint64_t key = __builtin_bswap64(load_first(value.ptr, value.len));

        if (key <= keys.least && compare(value, least) <= 0) {
            least = value;
            keys.least = key;
        }
        if (key >= keys.greatest && compare(value, greatest) >= 0) {
            greatest = value;
            keys.greatest = key;
        }
    }
    return (struct bounds){true, bound_of(least), bound_of(greatest), 0};
}

struct bounds bounds_of(struct values v)
{
    uint64_t nan_count = 0;

    if (v.count == 0 || v.leaf->type->is_json)
        return (struct bounds){0};
    if (leaf_has_bytes(v.leaf))
        return bounds_of_bytes(v);

    const struct key_range keys = leaf_has_floats(v.leaf) ? keys_of_floats(v, &nan_count) : keys_of_integers(v);
    return (struct bounds){true, bound_of_key(keys.least), bound_of_key(keys.greatest), nan_count};
}

void bounds_pack(const struct bounds *b, struct buf *out)
{
    pack_number(out, b->known);
    if (!b->known)
        return;
    pack_bytes(out, bound_bytes(&b->least));
    pack_bytes(out, bound_bytes(&b->greatest));
    pack_number(out, b->nan_count);
}

void bounds_merge(struct bounds *b, struct unpacker *u)
{
    if (!unpack_number(u))
        return;

    const struct slice least = unpack_bytes(u);
    const struct slice greatest = unpack_bytes(u);
    if (!b->known || compare(least, bound_bytes(&b->least)) < 0)
        b->least = bound_of(least);
    if (!b->known || compare(greatest, bound_bytes(&b->greatest)) > 0)
        b->greatest = bound_of(greatest);
    b->nan_count += unpack_number(u);
    b->known = true;
}

static bool is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Whether the byte ends a character, and the next value of that byte makes another. */
static bool can_raise_text(const struct bound *b, size_t at)
{
    const unsigned char byte = (unsigned char)b->bytes[at];

    return !is_continuation(b->bytes[at + 1]) && byte != 0x7f && byte < 0xbf;
}

/* Cuts a long bound so that it still holds, and is still UTF-8. Returns false if the greatest cannot be raised. */
static bool shorten(struct bound *b, bool is_text, bool is_greatest)
{
    if (b->len <= BOUND_MAX)
        return true;
    for (b->len = BOUND_MAX; b->len > 0; b->len--) {
        char *last = &b->bytes[b->len - 1];

        if (!is_greatest && !(is_text && is_continuation(last[1])))
            return true;
        if (is_greatest && (is_text ? can_raise_text(b, b->len - 1) : (unsigned char)*last < 0xff)) {
            *last = (char)((unsigned char)*last + 1);
            return true;
        }
    }
    return false;
}

/* Makes it the plain encoding of its value. */
static bool finish(struct bound *b, const struct leaf *leaf, bool is_greatest)
{
    if (leaf->physical == PHYSICAL_FIXED)
        b->bytes[0] ^= (char)0x80;
    if (leaf_has_bytes(leaf))
        return shorten(b, leaf->type->kind != TYPE_BYTES, is_greatest);

    const uint64_t key = __builtin_bswap64(load64(b->bytes));
    uint64_t word = key ^ integer_bias(leaf);
    if (leaf_has_floats(leaf)) {
        word = key & SIGN ? key ^ SIGN : ~key;
        /* The two zeros are equal, so each bound must take in both. */
        if ((word & ~SIGN) == 0)
            word = is_greatest ? 0 : SIGN;
        word >>= leaf->physical == PHYSICAL_FLOAT ? 32 : 0;
    }
    (void)store64(b->bytes, word);
    b->len = leaf->physical == PHYSICAL_BOOLEAN ? 1 : leaf_width(leaf);
    return true;
}

void bounds_add_statistics(const struct bounds *b, const struct leaf *leaf, uint64_t null_count, struct buf *out)
{
    struct thrift t = {out, 0};
    struct bound least = b->least;
    struct bound greatest = b->greatest;

    thrift_i64(&t, 3, null_count);
    /* To DuckDB and Spark NaN is the greatest number, and they would skip it by the bounds of the others. */
    if (b->known && b->nan_count == 0 && finish(&least, leaf, false) && finish(&greatest, leaf, true)) {
        thrift_binary(&t, 5, bound_bytes(&greatest));
        thrift_binary(&t, 6, bound_bytes(&least));
        thrift_bool(&t, 7, b->greatest.len <= BOUND_MAX);
        thrift_bool(&t, 8, b->least.len <= BOUND_MAX);
    }
    if (leaf_has_floats(leaf))
        thrift_i64(&t, 9, b->nan_count);
    thrift_end(&t);
}
