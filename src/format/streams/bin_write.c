#include "format/streams/bin.h"
#include "record/base64.h"
#include "record/nested.h"
#include "record/stamp.h"

static const char too_long[] = "with its type it is longer than the limit of 64M; split it, or lower the bounds";

static void add_number(struct buf *out, uint64_t number, size_t size)
{
    char bytes[sizeof(number)];

    buf_add(out, slice_between(bytes, bin_store(bytes, number, size)));
}

static void add_length(struct buf *out, size_t length)
{
    char bytes[1 + sizeof(uint64_t)];

    buf_add(out, slice_between(bytes, bin_store_length(bytes, length)));
}

static void add_repeated(struct buf *out, char byte, size_t count)
{
    char *to = buf_reserve(out, count);

    if (to) {
        memset(to, byte, count);
        out->len += count;
    }
}

static void add_utf16(struct buf *out, struct slice text)
{
    const unsigned char *p = (const unsigned char *)text.ptr;
    size_t units = 0;

    for (size_t i = 0; i < text.len; i++)
        units += p[i] >= 0xf0 ? 2 : (p[i] & 0xc0) != 0x80;
    add_length(out, units);

    char *to = buf_reserve(out, 2 * units);
    for (size_t i = 0; to && i < text.len;) {
        const unsigned extra = p[i] >= 0xf0 ? 3 : p[i] >= 0xe0 ? 2 : p[i] >= 0x80;
        unsigned point = p[i++] & (extra > 0 ? 0x3fU >> extra : 0x7fU);

        for (unsigned k = 0; k < extra; k++)
            point = point << 6 | (p[i++] & 0x3fU);
        if (point >= 0x10000)
            to = bin_store(to, 0xd800 | (point - 0x10000) >> 10, 2);
        to = bin_store(to, point >= 0x10000 ? 0xdc00 | (point & 0x3ff) : point, 2);
    }
    out->len += to ? 2 * units : 0;
}

static void add_string(struct buf *out, const struct type *type, struct slice text)
{
    if (type->kind == TYPE_XML)
        add_number(out, 1, 1);
    if (type->bound > 0)
        add_number(out, text.len, bin_count_size(type));
    else
        add_length(out, text.len);
    buf_add(out, text);
    add_repeated(out, 0, type->bound >= text.len && type->bound > 0 ? type->bound + 1 - text.len : 0);
}

static void add_blob(struct buf *out, struct slice base64)
{
    char *to = buf_reserve(out, BIN_BLOB_LENGTH_SIZE + base64.len);
    const char *end = to ? base64_decode(to + BIN_BLOB_LENGTH_SIZE, base64) : NULL;

    if (end) {
        (void)bin_store(to, (size_t)(end - to) - BIN_BLOB_LENGTH_SIZE, BIN_BLOB_LENGTH_SIZE);
        out->len += (size_t)(end - to);
    }
}

static uint64_t integer_of(struct slice text)
{
    uint64_t magnitude = 0;

    (void)plain_read_run(text.ptr + (text.ptr[0] == '-'), text.ptr + text.len, &magnitude);
    return text.ptr[0] == '-' ? -magnitude : magnitude;
}

static const char *add_fixed(struct buf *out, const struct type *type, struct slice text)
{
    const size_t size = bin_fixed_size(type);
    char *to = buf_reserve(out, size);

    if (!to)
        return NULL;
    out->len += size;
    if (type->kind == TYPE_TIME) {
        const struct stamp stamp = stamp_of_text(text);

        (void)bin_store(bin_store(bin_store(to, (uint64_t)stamp.seconds, 8), stamp.nanos, 4), (uint32_t)stamp.machine,
                        4);
    } else if (type->kind == TYPE_FLOAT) {
        (void)bin_store_float(to, float_of_text(text, type->size), size);
    } else if (type->kind == TYPE_INTEGER) {
        (void)bin_store(to, integer_of(text), size);
    } else if (type->kind == TYPE_BOOLEAN || type->kind == TYPE_ENUM) {
        (void)bin_store(to, type->kind == TYPE_ENUM ? type_find_member(type, text, 0) : text.ptr[0] == 't', size);
    } else if (!bin_store_decimal(to, text, (unsigned)size)) {
        return "it has more than the 34 digits of Streams' widest decimal; give it the type text in --schema";
    }
    return NULL;
}

// NOLINTBEGIN(misc-no-recursion): TYPE_DEPTH_MAX bounds it.
static void add_default(struct buf *out, const struct type *type, size_t limit);

/* Fills up a bounded collection. A set or a map then has a flag for each slot, which says that it is used. */
static void add_unused_slots(struct buf *out, const struct type *type, size_t used, size_t limit)
{
    for (size_t i = used; i < type->bound && out->len < limit && !out->failed; i++) {
        if (type->key)
            add_default(out, type->key, limit);
        add_default(out, type->item, limit);
    }
    if (type->kind != TYPE_LIST && type->bound >= used) {
        add_repeated(out, 1, used);
        add_repeated(out, 0, type->bound - used);
    }
}

static void add_default(struct buf *out, const struct type *type, size_t limit)
{
    if (type->is_optional || bin_fixed_size(type) > 0) {
        add_repeated(out, 0, type->is_optional ? 1 : bin_fixed_size(type));
    } else if (type->kind == TYPE_STRUCT) {
        for (size_t i = 0; i < type->member_count && out->len < limit; i++)
            add_default(out, type->members[i].type, limit);
    } else if (type->bound > 0) {
        add_number(out, 0, bin_count_size(type));
        add_unused_slots(out, type, 0, limit);
    } else if (type->kind == TYPE_BYTES) {
        add_number(out, 0, BIN_BLOB_LENGTH_SIZE);
    } else {
        add_string(out, type, SLICE(""));
    }
}

static const char *add_struct(struct buf *out, const struct type *type, struct value map, struct arena *scratch)
{
    const char *problem = NULL;
    struct value name, value;
    size_t index = SIZE_MAX;

    for (const char *cursor = map.ptr; !problem && nested_next(&cursor, &name) && nested_next(&cursor, &value);) {
        struct slice text;

        problem = value_text(name, scratch, &text);
        index = type_find_member(type, text, index + 1);
        if (!problem && index < type->member_count)
            problem = bin_add_value(out, type->members[index].type, value, scratch);
    }
    return problem;
}

static const char *add_collection(struct buf *out, const struct type *type, struct value whole, struct arena *scratch)
{
    const size_t limit = out->len + NESTED_MAX;
    const char *problem = NULL;
    struct value item;
    size_t count = 0;

    for (const char *cursor = whole.ptr; nested_next(&cursor, &item);)
        count++;
    count /= type->key ? 2 : 1;
    if (type->bound > 0)
        add_number(out, count, bin_count_size(type));
    else if (type->kind != TYPE_COMPLEX)
        add_length(out, count);
    for (const char *cursor = whole.ptr; !problem && out->len < limit && nested_next(&cursor, &item);) {
        if (type->key && !(problem = item_key_of_name(type->key, &item, scratch))) {
            problem = bin_add_value(out, type->key, item, scratch);
            (void)nested_next(&cursor, &item);
        }
        problem = problem ? problem : bin_add_value(out, type->item, item, scratch);
    }
    if (!problem && type->bound > 0)
        add_unused_slots(out, type, count, limit);
    return !problem && out->len >= limit ? too_long : problem;
}

const char *bin_add_value(struct buf *out, const struct type *type, struct value value, struct arena *scratch)
{
    struct slice text = value_bytes(value);
    const char *problem = value.kind == VALUE_ESCAPED ? value_text(value, scratch, &text) : NULL;

    if (type->is_optional)
        add_number(out, !value_is_absent(value), 1);
    if (value_is_absent(value))
        return type->is_optional ? NULL : item_null_problem;
    if (problem)
        return problem;
    if (type->kind >= TYPE_COMPLEX)
        return (type->kind == TYPE_STRUCT ? add_struct : add_collection)(out, type, value, scratch);
    if (type->is_utf16)
        add_utf16(out, text);
    else if (type->kind == TYPE_TEXT || type->kind == TYPE_XML || type->kind == TYPE_DATE)
        add_string(out, type, text);
    else if (type->kind == TYPE_BYTES)
        add_blob(out, text);
    else
        return add_fixed(out, type, text);
    return NULL;
}
// NOLINTEND(misc-no-recursion)
