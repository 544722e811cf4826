#include "record/nested.h"
#include "record/typed.h"

/* Up to this many are compared in pairs, and more are sorted. */
#define FEW_ITEMS 8

const char no_such_member[] = "its struct has no such member; add it in --schema";

// NOLINTBEGIN(misc-no-recursion): TYPE_DEPTH_MAX bounds it.
static const char *convert(struct typing *t, const struct type *type, struct value *value)
{
    return typed_accept(type, value, t->decimal_comma) ? NULL : typed_convert(t, type, value);
}

static int compare_values(const void *left, const void *right)
{
    const struct value *a = left, *b = right;

    if (value_is_absent(*a) != value_is_absent(*b))
        return value_is_absent(*a) ? -1 : 1;
    return a->len != b->len ? (a->len < b->len ? -1 : 1) : memcmp(a->ptr, b->ptr, a->len);
}

bool typed_has_repeats(struct value whole, size_t count, struct arena *scratch)
{
    struct value *items = count > 1 && !value_is_absent(whole) ? arena_alloc(scratch, count * sizeof(*items)) : NULL;
    const char *cursor = whole.ptr;
    struct value unused;

    if (!items)
        return false;
    for (size_t i = 0; i < count && nested_next(&cursor, &items[i]); i++) {
        struct slice text;

        if (!value_text(items[i], scratch, &text))
            items[i] = value_of(items[i].kind, text);
        if (whole.kind == VALUE_MAP)
            (void)nested_next(&cursor, &unused);
    }
    if (count > FEW_ITEMS)
        qsort(items, count, sizeof(*items), compare_values);
    for (size_t i = 1; i < count; i++) {
        for (size_t j = count > FEW_ITEMS ? i - 1 : 0; j < i; j++) {
            if (compare_values(&items[i], &items[j]) == 0)
                return true;
        }
    }
    return false;
}

static const char *convert_collection(struct typing *t, const struct type *type, struct value *value)
{
    const size_t start = nested_begin(t->text, value->kind);
    const char *problem = NULL;
    struct value item;
    size_t count = 0;

    for (const char *cursor = value->ptr; nested_next(&cursor, &item); count++) {
        if (type->kind == TYPE_MAP) {
            if ((problem = convert(t, type->key, &item)) || (problem = nested_add_name(t->text, item)))
                return problem;
            (void)nested_next(&cursor, &item);
        }
        if ((problem = convert(t, type->item, &item)) || (problem = nested_add(t->text, item)))
            return problem;
    }
    *value = nested_end(t->text, start, t->scratch);
    if (type->kind == TYPE_COMPLEX && count != 2)
        return "a complex number is a list of its real and its imaginary part; correct it";
    if (type->bound > 0 && count > type->bound)
        return "it has more items than its type allows; raise the bound in --schema";
    if ((type->kind == TYPE_SET || type->kind == TYPE_MAP) && typed_has_repeats(*value, count, t->scratch))
        return "it has the same item or key twice, and only one could be kept; remove the other";
    return NULL;
}

static const char *blame(struct typing *t, struct slice name, const char *problem)
{
    t->text->len = 0;
    buf_add_char(t->text, '.');
    buf_add(t->text, name);
    buf_add(t->text, t->inside);
    t->inside = arena_copy(t->scratch, buf_slice(t->text));
    return problem;
}

const char *typed_gather_members(const struct type *type, struct value map, struct arena *scratch, struct value *ret,
                                 struct slice *ret_culprit)
{
    struct value name;
    size_t index = SIZE_MAX;

    memset(ret, 0, type->member_count * sizeof(*ret));
    for (const char *cursor = map.ptr; nested_next(&cursor, &name);) {
        const char *problem = value_text(name, scratch, ret_culprit);

        if (problem)
            return problem;
        index = type_find_member(type, *ret_culprit, index + 1);
        if (index == type->member_count)
            return no_such_member;
        if (ret[index].kind != VALUE_MISSING)
            return "it appears twice, and only one value could be kept; rename or remove one";
        (void)nested_next(&cursor, &ret[index]);
    }
    return NULL;
}

static const char *convert_struct(struct typing *t, const struct type *type, struct value *value)
{
    struct value *values = arena_alloc(t->scratch, type->member_count * sizeof(*values));
    struct slice culprit = {0};
    const char *problem = values ? typed_gather_members(type, *value, t->scratch, values, &culprit) : NULL;

    if (!values || problem)
        return problem ? blame(t, culprit, problem) : NULL;

    const size_t start = nested_begin(t->text, VALUE_MAP);
    for (size_t i = 0; i < type->member_count; i++) {
        const struct member *member = &type->members[i];

        if ((problem = convert(t, member->type, &values[i])) ||
            (problem = nested_add_name(t->text, value_of(VALUE_TEXT, member->name))) ||
            (problem = nested_add(t->text, values[i])))
            return blame(t, member->name, problem);
    }
    *value = nested_end(t->text, start, t->scratch);
    return NULL;
}

const char *typed_nested(struct typing *t, const struct type *type, struct value *value)
{
    const bool has_names = type->kind == TYPE_MAP || type->kind == TYPE_STRUCT;

    if (value->kind == VALUE_TEXT && nested_from_text(value_bytes(*value), t->scratch, value) &&
        value_is_absent(*value))
        return NULL;
    if (value->kind != (has_names ? VALUE_MAP : VALUE_LIST))
        return has_names ? "it is not a JSON object; correct it, or give it another type in --schema"
                         : "it is not a JSON array; correct it, or give it another type in --schema";
    return (type->kind == TYPE_STRUCT ? convert_struct : convert_collection)(t, type, value);
}
// NOLINTEND(misc-no-recursion)
