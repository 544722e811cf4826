/* Adds the usual nested value to a row while its JSON is read, once, for encode.simd.c to inline.
 *
 * Each function starts at a value and returns its end. It returns NULL, with some of the value written, for one with a
 * problem, a map, or members out of order. */
#pragma once

#include "format/parquet/writer.h"

// NOLINTBEGIN(misc-no-recursion): TYPE_DEPTH_MAX bounds it.
static const char *walk(struct writer *w, const struct type *type, const char *p);

ALWAYS_INLINE const char *walk_any(struct writer *w, const struct type *type, const char *p)
{
    struct value value = {0};
    bool escaped = false;
    const char *end;

    if (*p == '{' || *p == '[')
        return walk(w, type, p);
    if (*p == '"' && (end = json_find_string_end(p + 1, &escaped)))
        value = value_of(escaped ? VALUE_ESCAPED : VALUE_TEXT, slice_between(p + 1, end++));
    else if (*p != '"' && (end = *p > '9' ? json_skip_literal(p) : json_skip_number(p)))
        value = value_of(*p == 'n' ? VALUE_NULL : *p > '9' ? VALUE_BOOLEAN : VALUE_NUMBER, slice_between(p, end));
    else
        return NULL;
    if (type_is_nested(type))
        return value.kind == VALUE_NULL && !add_padded(w, type, 0) ? end : NULL;
    return add_scalar(w, type, value) ? NULL : end;
}

static const char *walk_list(struct writer *w, const struct type *type, const char *p)
{
    if (*json_skip_space(p + 1) == ']')
        return add_padded(w, type, ROW_EMPTY) ? NULL : json_skip_space(p + 1) + 1;
    do {
        buf_add_char(w->out, ROW_FILLED);
        if (w->out->len > w->limit || !(p = walk_any(w, type->item, json_skip_space(p + 1))))
            return NULL;
    } while (*(p = json_skip_space(p)) == ',');
    buf_add_char(w->out, 0);
    return *p == ']' ? p + 1 : NULL;
}

/* Starts at a name's opening quote. Returns the start of the value if the name is this one, and has no escapes. */
ALWAYS_INLINE const char *after_name(const char *p, struct slice name)
{
    if (name.len >= CHUNK || *p != '"')
        return NULL;

    const chunk text = chunk_load(p + 1);
    if (((mask_different(text, chunk_load(name.ptr)) | json_special_bytes(text)) & mask_first(name.len)) ||
        p[name.len + 1] != '"')
        return NULL;
    p = json_skip_space(p + name.len + 2);
    return *p == ':' ? json_skip_space(p + 1) : NULL;
}

static const char *walk_struct(struct writer *w, const struct type *type, const char *p)
{
    buf_add_char(w->out, ROW_FILLED);
    for (const struct member *member = type->members; member < type->members + type->member_count; member++) {
        const char *value = *p == '}' ? NULL : after_name(json_skip_space(p + 1), member->name);

        if (value ? !(p = walk_any(w, member->type, value)) : add_padded(w, member->type, 0) != NULL)
            return NULL;
        p = json_skip_space(p);
    }
    return *p == '}' ? p + 1 : NULL;
}

static const char *walk(struct writer *w, const struct type *type, const char *p)
{
    if (type->kind == TYPE_STRUCT)
        return *p == '{' ? walk_struct(w, type, p) : NULL;
    return type_has_items(type) && !type->key && *p == '[' ? walk_list(w, type, p) : NULL;
}
// NOLINTEND(misc-no-recursion)
