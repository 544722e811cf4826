#include "format/parquet/layout.h"

#include "format/parquet/thrift.h"
#include "record/table.h"

/* The numbers of these three are Parquet's. */
enum repetition {
    REQUIRED,
    OPTIONAL,
    REPEATED
};

enum converted {
    CONVERTED_NONE = -1,
    CONVERTED_UTF8 = 0,
    CONVERTED_MAP = 1,
    CONVERTED_LIST = 3,
    CONVERTED_DECIMAL = 5,
    CONVERTED_DATE = 6,
    CONVERTED_MILLIS = 9,
    CONVERTED_MICROS = 10,
    CONVERTED_UINT8 = 11,
    CONVERTED_INT8 = 15,
    CONVERTED_JSON = 19,
};

enum logical {
    LOGICAL_NONE = 0,
    LOGICAL_STRING = 1,
    LOGICAL_MAP = 2,
    LOGICAL_LIST = 3,
    LOGICAL_DECIMAL = 5,
    LOGICAL_DATE = 6,
    LOGICAL_TIMESTAMP = 8,
    LOGICAL_INTEGER = 10,
    LOGICAL_JSON = 12,
};

struct storage {
    enum physical physical;
    enum logical logical;
    enum converted converted;
};

/* Where a node lies. */
struct place {
    uint8_t definition;
    uint8_t repetition;
    uint8_t path_count;
    size_t path_len;
};

struct builder {
    struct parquet_layout *layout;
    struct buf path;
};

static struct storage storage_of(const struct type *type)
{
    switch (type->kind) {
    case TYPE_BOOLEAN:
        return (struct storage){PHYSICAL_BOOLEAN, LOGICAL_NONE, CONVERTED_NONE};
    case TYPE_INTEGER:
        return (struct storage){type->size == 8 ? PHYSICAL_INT64 : PHYSICAL_INT32, LOGICAL_INTEGER,
                                (type->is_signed ? CONVERTED_INT8 : CONVERTED_UINT8) + __builtin_ctz(type->size)};
    case TYPE_FLOAT:
        return (struct storage){type->size == 8 ? PHYSICAL_DOUBLE : PHYSICAL_FLOAT, LOGICAL_NONE, CONVERTED_NONE};
    case TYPE_DECIMAL:
        return (struct storage){type->precision <= DECIMAL32_PRECISION   ? PHYSICAL_INT32
                                : type->precision <= DECIMAL64_PRECISION ? PHYSICAL_INT64
                                                                         : PHYSICAL_FIXED,
                                LOGICAL_DECIMAL, CONVERTED_DECIMAL};
    case TYPE_BYTES:
        return (struct storage){PHYSICAL_BYTES, LOGICAL_NONE, CONVERTED_NONE};
    case TYPE_DATE:
        return (struct storage){PHYSICAL_INT32, LOGICAL_DATE, CONVERTED_DATE};
    case TYPE_TIME:
        return (struct storage){PHYSICAL_INT64, LOGICAL_TIMESTAMP,
                                type->precision == 3   ? CONVERTED_MILLIS
                                : type->precision == 6 ? CONVERTED_MICROS
                                                       : CONVERTED_NONE};
    case TYPE_COMPLEX:
    case TYPE_LIST:
    case TYPE_SET:
        return (struct storage){.logical = LOGICAL_LIST, .converted = CONVERTED_LIST};
    case TYPE_MAP:
        return (struct storage){.logical = LOGICAL_MAP, .converted = CONVERTED_MAP};
    case TYPE_STRUCT:
        return (struct storage){.logical = LOGICAL_NONE, .converted = CONVERTED_NONE};
    default:
        return type->is_json ? (struct storage){PHYSICAL_BYTES, LOGICAL_JSON, CONVERTED_JSON}
                             : (struct storage){PHYSICAL_BYTES, LOGICAL_STRING, CONVERTED_UTF8};
    }
}

static void add_logical_type(struct thrift *element, const struct type *type, enum logical logical)
{
    struct thrift choice = thrift_struct(element, 10);
    struct thrift details = thrift_struct(&choice, (int)logical);

    if (logical == LOGICAL_DECIMAL) {
        thrift_i32(&details, 1, type->scale);
        thrift_i32(&details, 2, type->precision);
    } else if (logical == LOGICAL_INTEGER) {
        thrift_field(&details, 1, THRIFT_BYTE);
        buf_add_char(details.out, (char)(type->size * 8));
        thrift_bool(&details, 2, type->is_signed);
    } else if (logical == LOGICAL_TIMESTAMP) {
        thrift_bool(&details, 1, true); /* In UTC. */

        struct thrift unit = thrift_struct(&details, 2);
        struct thrift chosen = thrift_struct(&unit, type->precision / 3);
        thrift_end(&chosen);
        thrift_end(&unit);
    }
    thrift_end(&details);
    thrift_end(&choice);
}

/* Appends a SchemaElement, and returns the place inside it. */
static struct place add_element(struct builder *b, struct place at, struct slice name, const struct type *type,
                                enum repetition repetition)
{
    const struct storage storage = storage_of(type);
    struct thrift t = {&b->layout->schema, 0};

    if (!type_is_nested(type))
        thrift_i32(&t, 1, storage.physical);
    if (storage.physical == PHYSICAL_FIXED)
        thrift_i32(&t, 2, FIXED_LEN);
    if (b->layout->element_count++ > 0)
        thrift_i32(&t, 3, repetition);
    thrift_binary(&t, 4, name);
    if (type_is_nested(type))
        thrift_i32(&t, 5, type->kind == TYPE_STRUCT ? (int64_t)type->member_count : 1);
    if (storage.converted != CONVERTED_NONE)
        thrift_i32(&t, 6, storage.converted);
    if (type->kind == TYPE_DECIMAL) {
        thrift_i32(&t, 7, type->scale);
        thrift_i32(&t, 8, type->precision);
    }
    if (storage.logical != LOGICAL_NONE)
        add_logical_type(&t, type, storage.logical);
    thrift_end(&t);

    b->path.len = at.path_len;
    pack_bytes(&b->path, name);
    return (struct place){(uint8_t)(at.definition + (repetition != REQUIRED)),
                          (uint8_t)(at.repetition + (repetition == REPEATED)), at.path_count + 1, b->path.len};
}

// NOLINTBEGIN(misc-no-recursion): TYPE_DEPTH_MAX bounds it.
size_t type_column_count(const struct type *type)
{
    size_t count = type->key ? type_column_count(type->key) : 0;

    for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->member_count; i++)
        count += type_column_count(type->members[i].type);
    return count + (type->item ? type_column_count(type->item) : type->kind != TYPE_STRUCT);
}

static void add_node(struct builder *b, struct place at, struct slice name, const struct type *type,
                     enum repetition repetition)
{
    struct parquet_layout *layout = b->layout;
    const size_t index = BUF_COUNT(&layout->nodes, struct node);
    struct node node = {.first_leaf = (uint32_t)parquet_column_count(layout)};
    struct place inside = add_element(b, at, name, type, repetition);

    node.definition = inside.definition - 1;
    BUF_PUSH(&layout->nodes, node);
    if (type->kind == TYPE_STRUCT) {
        node.kind = NODE_STRUCT;
        for (size_t i = 0; i < type->member_count; i++)
            add_node(b, inside, type->members[i].name, type->members[i].type, OPTIONAL);
    } else if (type_has_items(type)) {
        const struct type entry = {.kind = TYPE_STRUCT, .member_count = type->key ? 2 : 1};

        inside = add_element(b, inside, type->key ? SLICE("key_value") : SLICE("list"), &entry, REPEATED);
        node.kind = NODE_ITEMS;
        node.repetition = inside.repetition;
        if (type->key)
            add_node(b, inside, SLICE("key"), type->key, REQUIRED);
        add_node(b, inside, type->key ? SLICE("value") : SLICE("element"), type->item, OPTIONAL);
    } else {
        const struct leaf leaf = {type,
                                  storage_of(type).physical,
                                  inside.definition,
                                  inside.repetition,
                                  inside.path_count,
                                  arena_copy(&layout->arena, buf_slice(&b->path))};

        BUF_PUSH(&layout->leaves, leaf);
    }
    node.size = (uint32_t)(BUF_COUNT(&layout->nodes, struct node) - index);
    node.leaf_count = (uint32_t)parquet_column_count(layout) - node.first_leaf;
    if (!layout->nodes.failed)
        BUF_ITEMS(&layout->nodes, struct node)[index] = node;
}
// NOLINTEND(misc-no-recursion)

struct parquet_layout *parquet_layout_new(struct slice header)
{
    struct parquet_layout *layout = calloc(1, sizeof(*layout));
    const struct type *root = layout ? table_unpack(header, &layout->arena) : NULL;
    struct builder b = {.layout = layout};

    if (root)
        (void)add_element(&b, (struct place){0}, SLICE("schema"), root, REQUIRED);
    for (size_t i = 0; root && i < root->member_count; i++)
        add_node(&b, (struct place){0}, root->members[i].name, root->members[i].type, OPTIONAL);

    const bool sound = root && !b.path.failed && !layout->nodes.failed && !layout->leaves.failed &&
                       !layout->schema.failed && !layout->arena.failed;
    buf_done(&b.path);
    if (!sound)
        parquet_layout_free(layout);
    return sound ? layout : NULL;
}

void parquet_layout_free(struct parquet_layout *layout)
{
    if (!layout)
        return;
    buf_done(&layout->nodes);
    buf_done(&layout->leaves);
    buf_done(&layout->schema);
    arena_done(&layout->arena);
    free(layout);
}

size_t parquet_column_count(const struct parquet_layout *layout)
{
    return BUF_COUNT(&layout->leaves, struct leaf);
}
