#include "record/schema.h"

#include "base/map.h"
#include "base/suggest.h"
#include "record/plan.h"
#include "record/time_scan.h"

#define BOUND_MAX 1000000

static const struct type float32 = {.kind = TYPE_FLOAT, .size = 4};
static const struct type float64 = {.kind = TYPE_FLOAT, .size = 8};

static const struct {
    const char *name;
    struct type type;
} named_types[] = {
    {"boolean", {.kind = TYPE_BOOLEAN}},
    {"bool", {.kind = TYPE_BOOLEAN}},
    {"int8", {.kind = TYPE_INTEGER, .size = 1, .is_signed = true}},
    {"int16", {.kind = TYPE_INTEGER, .size = 2, .is_signed = true}},
    {"int32", {.kind = TYPE_INTEGER, .size = 4, .is_signed = true}},
    {"int64", {.kind = TYPE_INTEGER, .size = 8, .is_signed = true}},
    {"int", {.kind = TYPE_INTEGER, .size = 8, .is_signed = true}},
    {"integer", {.kind = TYPE_INTEGER, .size = 8, .is_signed = true}},
    {"uint8", {.kind = TYPE_INTEGER, .size = 1}},
    {"uint16", {.kind = TYPE_INTEGER, .size = 2}},
    {"uint32", {.kind = TYPE_INTEGER, .size = 4}},
    {"uint64", {.kind = TYPE_INTEGER, .size = 8}},
    {"float32", {.kind = TYPE_FLOAT, .size = 4}},
    {"float64", {.kind = TYPE_FLOAT, .size = 8}},
    {"float", {.kind = TYPE_FLOAT, .size = 8}},
    {"double", {.kind = TYPE_FLOAT, .size = 8}},
    {"decimal", {.kind = TYPE_DECIMAL}},
    {"decimal32", {.kind = TYPE_DECIMAL_FLOAT, .size = 4}},
    {"decimal64", {.kind = TYPE_DECIMAL_FLOAT, .size = 8}},
    {"decimal128", {.kind = TYPE_DECIMAL_FLOAT, .size = 16}},
    {"complex32", {.kind = TYPE_COMPLEX, .item = &float32}},
    {"complex64", {.kind = TYPE_COMPLEX, .item = &float64}},
    {"text", {.kind = TYPE_TEXT}},
    {"string", {.kind = TYPE_TEXT}},
    {"rstring", {.kind = TYPE_TEXT}},
    {"ustring", {.kind = TYPE_TEXT, .is_utf16 = true}},
    {"json", {.kind = TYPE_TEXT, .is_json = true}},
    {"xml", {.kind = TYPE_XML}},
    {"enum", {.kind = TYPE_ENUM}},
    {"bytes", {.kind = TYPE_BYTES}},
    {"blob", {.kind = TYPE_BYTES}},
    {"date", {.kind = TYPE_DATE}},
    {"time", {.kind = TYPE_TIME}},
    {"timestamp", {.kind = TYPE_TIME}},
    {"list", {.kind = TYPE_LIST}},
    {"set", {.kind = TYPE_SET}},
    {"map", {.kind = TYPE_MAP}},
    {"struct", {.kind = TYPE_STRUCT}},
    {"tuple", {.kind = TYPE_STRUCT}},
    {"optional", {.is_optional = true}},
};

struct parser {
    struct arena *arena;
    struct error *err;
};

// NOLINTBEGIN(misc-no-recursion): TYPE_DEPTH_MAX bounds it.
static int parse_type(const struct parser *p, struct slice text, unsigned depth, const struct type **ret);

/* Finds the first or the last `wanted` that is outside all brackets and follows no backslash. */
static const char *find_outside(struct slice text, char wanted, bool last)
{
    const char *found = NULL;
    int depth = 0;

    for (size_t i = 0; i < text.len && (last || !found); i++) {
        const char c = text.ptr[i];

        if (c == wanted && depth == 0)
            found = text.ptr + i;
        depth += (strchr("<{[(", c) != NULL) - (depth > 0 && strchr(">}])", c));
        i += c == '\\';
    }
    return found;
}

/* Takes the text up to the next comma. After the last item, `list` has a NULL pointer. */
static struct slice take_item(struct slice *list)
{
    const char *comma = find_outside(*list, ',', false);
    const struct slice item = comma ? slice_between(list->ptr, comma) : *list;

    *list = comma ? slice_from(*list, item.len + 1) : (struct slice){0};
    return slice_trim(item);
}

/* Takes brackets that are the whole of the text off it. */
static bool unwrap(struct slice *text, const char brackets[2])
{
    if (text->len < 2 || text->ptr[0] != brackets[0] || text->ptr[text->len - 1] != brackets[1])
        return false;
    *text = slice_trim((struct slice){text->ptr + 1, text->len - 2});
    return true;
}

static struct slice copy_name(const struct parser *p, struct slice name)
{
    AUTO_BUF plain = {0};

    for (size_t i = 0; i < name.len; i++)
        buf_add_char(&plain, name.ptr[i += name.ptr[i] == '\\' && i + 1 < name.len]);
    p->arena->failed |= plain.failed;
    return arena_copy(p->arena, buf_slice(&plain));
}

static int parse_member(const struct parser *p, struct slice item, unsigned depth, struct member *ret)
{
    const char *const end = item.ptr + item.len;
    const char *colon = find_outside(item, ':', true);
    const char *split = colon ? colon : find_outside(item, ' ', true);

    if (!split || split == item.ptr)
        return error_usage(p->err, "\"%.*s\" is not NAME:TYPE; give both, and close each bracket", SLICE_ARG(item));

    const struct slice before = slice_trim(slice_between(item.ptr, split));
    const struct slice after = slice_trim(slice_between(split + 1, end));
    ret->name = copy_name(p, colon ? before : after);
    if (parse_type(p, colon ? after : before, depth + 1, &ret->type) < 0)
        return error_prefix(p->err, "%s", ret->name.ptr);
    return 0;
}

static int parse_members(const struct parser *p, struct slice list, unsigned depth, struct type *type)
{
    AUTO_BUF members = {0};
    AUTO_MAP seen = {0};

    while (list.ptr) {
        const struct slice item = take_item(&list);
        struct member member = {0};

        if (item.len == 0)
            return error_usage(p->err, "a name is missing; add it, or remove a comma");
        if (type->kind == TYPE_ENUM)
            member.name = copy_name(p, item);
        else if (parse_member(p, item, depth, &member) < 0)
            return error_code(p->err);
        if (map_get(&seen, member.name))
            return error_usage(p->err, "%s is there twice; remove one", member.name.ptr);
        if (++type->member_count > COLUMNS_MAX)
            return error_usage(p->err, "there are more than the limit of %d names; name fewer", COLUMNS_MAX);
        BUF_PUSH(&members, member);
        if (members.failed || !map_put(&seen, member.name, &seen))
            return error_memory(p->err);
    }
    type->members = (const void *)arena_copy(p->arena, buf_slice(&members)).ptr;
    return p->arena->failed ? error_memory(p->err) : 0;
}

static bool read_count(struct slice text, int least, int most, int *ret)
{
    return scan_number(&text, 1, 9, ret) && text.len == 0 && *ret >= least && *ret <= most;
}

static int parse_precision(const struct parser *p, struct slice text, struct type *type)
{
    int precision = 0, scale = 0;

    if (!unwrap(&text, "()") || !read_count(take_item(&text), 1, DECIMAL_PRECISION_MAX, &precision) ||
        (text.ptr && !read_count(slice_trim(text), 0, precision, &scale)))
        return error_usage(p->err,
                           "a decimal needs its digits, up to %d, and how many of them follow the point; write it as "
                           "decimal(10,2)",
                           DECIMAL_PRECISION_MAX);
    type->precision = (uint8_t)precision;
    type->scale = (uint8_t)scale;
    return 0;
}

static int parse_time_digits(const struct parser *p, struct slice text, struct type *type)
{
    int digits = 0;

    if (!unwrap(&text, "()") || !read_count(text, 3, NANO_DIGITS, &digits) || digits % 3 != 0)
        return error_usage(p->err, "a time has 3, 6 or 9 digits after the second; write it as time or time(6)");
    type->precision = (uint8_t)digits;
    return 0;
}

/* Takes [N] off the end. */
static int parse_bound(const struct parser *p, struct slice *text, struct type *type)
{
    const char *open = find_outside(*text, '[', true);
    int bound = 0;

    if (!open)
        return 0;

    struct slice count = slice_between(open, text->ptr + text->len);
    if (!unwrap(&count, "[]") || !read_count(count, 1, BOUND_MAX, &bound))
        return error_usage(p->err, "a bound goes from 1 to %d; write it as text[20]", BOUND_MAX);
    type->bound = (uint32_t)bound;
    *text = slice_trim(slice_between(text->ptr, open));
    return 0;
}

static int parse_collection(const struct parser *p, struct slice text, unsigned depth, struct type *type)
{
    if (parse_bound(p, &text, type) < 0)
        return error_code(p->err);
    if (!unwrap(&text, "<>") || (type->kind == TYPE_MAP) != (find_outside(text, ',', false) != NULL))
        return error_usage(p->err, "the type must say what it holds; write it as list<int32> or map<text,int32>");
    if (type->kind == TYPE_MAP && parse_type(p, take_item(&text), depth + 1, &type->key) < 0)
        return error_code(p->err);
    return parse_type(p, slice_trim(text), depth + 1, &type->item);
}

/* Reads what follows the type's name. */
static int parse_details(const struct parser *p, struct slice text, unsigned depth, struct type *type)
{
    const struct type *inner = NULL;

    if (type->is_optional) {
        if (!unwrap(&text, "<>"))
            return error_usage(p->err, "optional needs a type; write it as optional<int32>");
        if (parse_type(p, text, depth + 1, &inner) < 0)
            return error_code(p->err);
        *type = *inner;
        type->is_optional = true;
        return 0;
    }
    if (type->kind == TYPE_DECIMAL)
        return parse_precision(p, text, type);
    if (type->kind == TYPE_TIME && scan_peek(&text) == '(')
        return parse_time_digits(p, text, type);
    if (type->kind == TYPE_LIST || type->kind == TYPE_SET || type->kind == TYPE_MAP)
        return parse_collection(p, text, depth, type);
    if (type->kind == TYPE_STRUCT || type->kind == TYPE_ENUM)
        return unwrap(&text, type->kind == TYPE_ENUM ? "{}" : "<>")
                   ? parse_members(p, text, depth, type)
                   : error_usage(p->err, "the type needs its members; write it as struct<a:int32> or enum{a,b}");
    if (type->kind == TYPE_TEXT && !type->is_utf16 && !type->is_json && parse_bound(p, &text, type) < 0)
        return error_code(p->err);
    if (text.len > 0 && !(type->kind == TYPE_XML && unwrap(&text, "<>")))
        return error_usage(p->err, "\"%.*s\" follows the type; remove it, or add a comma", SLICE_ARG(text));
    return 0;
}

static int parse_type(const struct parser *p, struct slice text, unsigned depth, const struct type **ret)
{
    struct slice rest = text;
    const size_t letters = scan_word(&rest).len;
    const struct slice name = {text.ptr, letters + scan_digits(&rest).len};
    struct suggestion nearest = {.typed = name};
    struct type *type = arena_alloc(p->arena, sizeof(*type));

    if (!type)
        return error_memory(p->err);
    if (depth > TYPE_DEPTH_MAX)
        return error_usage(p->err, "the type nests deeper than the limit of %d levels; flatten it", TYPE_DEPTH_MAX);
    for (size_t i = 0; i < COUNT_OF(named_types); i++) {
        if (slice_is_word(name, named_types[i].name)) {
            *type = named_types[i].type;
            *ret = type;
            return parse_details(p, slice_trim(rest), depth, type);
        }
        suggest_consider(&nearest, slice_of(named_types[i].name));
    }
    return error_usage(p->err, "\"%.*s\" is not a type; the nearest is %.*s", SLICE_ARG(text), SLICE_ARG(nearest.best));
}

static const char *name_of(const struct type *type)
{
    for (size_t i = 0; i < COUNT_OF(named_types); i++) {
        const struct type *named = &named_types[i].type;

        if (named->kind == type->kind && named->size == type->size && named->is_signed == type->is_signed &&
            named->is_utf16 == type->is_utf16 && named->is_json == type->is_json &&
            (!named->item || named->item->size == type->item->size))
            return named_types[i].name;
    }
    return "";
}

void schema_spell_type(const struct type *type, struct buf *out)
{
    const bool is_enum = type->kind == TYPE_ENUM;

    buf_printf(out, "%s%s", type->is_optional ? "optional<" : "", name_of(type));
    if (type->precision > 0)
        buf_printf(out, type->kind == TYPE_DECIMAL ? "(%d,%d)" : "(%d)", type->precision, type->scale);
    if (is_enum || type->kind > TYPE_COMPLEX) {
        buf_add_char(out, is_enum ? '{' : '<');
        for (size_t i = 0; i < type->member_count; i++) {
            buf_add_text(out, i > 0 ? "," : "");
            schema_spell_member(&type->members[i], out);
        }
        if (type->key) {
            schema_spell_type(type->key, out);
            buf_add_char(out, ',');
        }
        if (type->item)
            schema_spell_type(type->item, out);
        buf_add_char(out, is_enum ? '}' : '>');
    }
    if (type->bound > 0)
        buf_printf(out, "[%u]", type->bound);
    buf_add_text(out, type->is_optional ? ">" : "");
}

void schema_spell_member(const struct member *member, struct buf *out)
{
    for (size_t i = 0; i < member->name.len; i++) {
        if (strchr("\\,<>{}[]()", member->name.ptr[i]) || (i == 0 && member->name.ptr[0] == ' '))
            buf_add_char(out, '\\');
        buf_add_char(out, member->name.ptr[i]);
    }
    if (member->type) {
        buf_add_char(out, ':');
        schema_spell_type(member->type, out);
    }
}

static bool is_inside(struct slice name, struct slice parent)
{
    return name.len > parent.len + 1 && name.ptr[parent.len] == '.' && slice_starts_with(name, parent);
}

const struct type *schema_find(const struct type *schema, struct slice name)
{
    const struct type *deeper = NULL;

    for (size_t i = 0; schema && schema->kind == TYPE_STRUCT && i < schema->member_count; i++) {
        const struct member *member = &schema->members[i];

        if (slice_equal(member->name, name))
            return member->type;
        if (!deeper && is_inside(name, member->name))
            deeper = schema_find(member->type, slice_from(name, member->name.len + 1));
    }
    return deeper;
}

bool schema_uses(const struct type *type, enum type_kind kind)
{
    for (size_t i = 0; type && i < type->member_count; i++) {
        if (schema_uses(type->members[i].type, kind))
            return true;
    }
    return type && (type->kind == kind || schema_uses(type->key, kind) || schema_uses(type->item, kind));
}
// NOLINTEND(misc-no-recursion)

static int refuse_overlaps(const struct type *schema, struct error *err)
{
    const struct member *const end = schema->members + schema->member_count;

    for (const struct member *outer = schema->members; outer < end; outer++) {
        for (const struct member *inner = schema->members; outer->type->kind >= TYPE_MAP && inner < end; inner++) {
            if (is_inside(inner->name, outer->name))
                return error_usage(err, "%s is inside %s, which has a type already; remove one", inner->name.ptr,
                                   outer->name.ptr);
        }
    }
    return 0;
}

int schema_parse(const char *const *texts, size_t count, struct arena *arena, const struct type **ret,
                 struct error *err)
{
    struct type *schema = arena_alloc(arena, sizeof(*schema));
    AUTO_BUF all = {0};

    for (size_t i = 0; i < count; i++)
        buf_printf(&all, "%s%s", i > 0 ? "," : "", texts[i]);
    if (!schema || all.failed)
        return error_memory(err);
    for (size_t i = 0; i < all.len; i++) {
        if (strchr("\t\r\n", all.ptr[i]))
            all.ptr[i] = ' ';
    }
    *schema = (struct type){.kind = TYPE_STRUCT};
    if (parse_members(&(struct parser){arena, err}, buf_slice(&all), 0, schema) < 0 || refuse_overlaps(schema, err) < 0)
        return error_prefix(err, "--schema");
    *ret = schema;
    return 0;
}

static bool is_typed(const struct type *schema, struct slice name)
{
    for (size_t i = 0; i < schema->member_count; i++) {
        if (slice_equal(name, schema->members[i].name) ||
            (is_inside(name, schema->members[i].name) && schema->members[i].type->kind >= TYPE_MAP))
            return true;
    }
    return false;
}

const struct type *schema_with_times(const struct type *schema, const struct template *t, struct arena *arena)
{
    static const struct type time = {.kind = TYPE_TIME};
    const size_t count = schema ? schema->member_count : 0;
    struct member *members = arena_alloc(arena, (count + t->count) * sizeof(*members));
    struct type *wider = arena_alloc(arena, sizeof(*wider));

    if (!members || !wider)
        return schema;
    *wider = (struct type){.kind = TYPE_STRUCT, .members = members, .member_count = count};
    for (size_t i = 0; i < count; i++)
        members[i] = schema->members[i];
    for (const struct segment *s = t->segments; s < t->segments + t->count; s++) {
        if (s->kind == PLACE_FIELD_TIME && !is_typed(wider, s->text))
            members[wider->member_count++] = (struct member){s->text, &time};
    }
    return wider->member_count > count ? wider : schema;
}
