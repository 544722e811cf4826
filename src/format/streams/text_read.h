/* Reads one value of streams-csv or streams-txt, for *.simd.c files to inline. Numbers and labels stay text. */
#pragma once

#include "base/scan.h"
#include "format/streams/item.h"
#include "format/streams/literal.h"
#include "record/nested.h"

/* Functions that read return NULL or a problem. */
struct line {
    const char *at;
    const char *end;
    char separator; /* Between the tuple's own attributes in streams-csv. Otherwise NUL. */
    bool is_utf8;
    struct rows *rows;
};

static const char not_as_typed[] = "it is not spelled as Streams spells its type; correct --schema, or mend it";

ALWAYS_INLINE void line_skip_space(struct line *l)
{
    while (l->at < l->end && (*l->at == ' ' || *l->at == '\t') && *l->at != l->separator)
        l->at++;
}

ALWAYS_INLINE bool line_take(struct line *l, char c)
{
    line_skip_space(l);
    if (l->at == l->end || *l->at != c)
        return false;
    l->at++;
    return true;
}

ALWAYS_INLINE struct slice line_take_until(struct line *l, char c)
{
    const char *start = l->at;

    for (uint64_t found = 0; !found && l->at < l->end; l->at += found ? mask_lowest(found) : CHUNK)
        found = mask_equal(chunk_load(l->at), c);
    l->at = MIN(l->at, l->end);
    return slice_between(start, l->at);
}

ALWAYS_INLINE struct slice line_take_word(struct line *l)
{
    const char *start = l->at;

    if (l->separator)
        return slice_trim(line_take_until(l, l->separator));
    while (l->at < l->end && *l->at != ',' && *l->at != ':' && *l->at != ']' && *l->at != '}' && *l->at != ')')
        l->at++;
    return slice_trim(slice_between(start, l->at));
}

ALWAYS_INLINE struct value line_text(const struct line *l, struct slice text)
{
    return value_of(LIKELY(l->is_utf8) || scanner()->is_utf8(text) ? VALUE_TEXT : VALUE_BYTES, text);
}

ALWAYS_INLINE const char *read_string(struct line *l, const struct type *type, struct value *ret)
{
    const char *const start = l->at;
    bool escaped = false;

    if (!line_take(l, '"')) {
        if (!l->separator)
            return not_as_typed;
        l->at = start;
        *ret = line_text(l, line_take_until(l, l->separator));
        return NULL;
    }

    const char *quote = literal_find_end(l->at, l->end, &escaped);
    if (!quote)
        return "a quote is never closed; close it, and write a line break as \\n";

    struct slice text = slice_between(l->at, quote);
    l->at = quote + 1;
    if (type->kind == TYPE_XML)
        (void)line_take(l, 'x');
    if (escaped) {
        char *plain = arena_alloc(&l->rows->scratch, text.len);
        const char *end = plain ? literal_unescape(plain, text) : NULL;

        if (!end)
            return "it has a backslash escape that stands for no character; mend it";
        text = slice_between(plain, end);
    }
    *ret = line_text(l, text);
    return NULL;
}

static inline const char *read_blob(struct line *l, struct value *ret)
{
    const struct slice hex = line_take_word(l);
    char *bytes = arena_alloc(&l->rows->scratch, hex.len / 2);

    if (!bytes || hex.len % 2 != 0)
        return not_as_typed;
    for (size_t i = 0; i < hex.len; i += 2) {
        const int high = literal_hex_digit(hex.ptr[i]), low = literal_hex_digit(hex.ptr[i + 1]);

        if (high < 0 || low < 0)
            return not_as_typed;
        bytes[i / 2] = (char)(high << 4 | low);
    }
    *ret = value_of_base64((struct slice){bytes, hex.len / 2}, &l->rows->text, &l->rows->scratch);
    return NULL;
}

/* Reads NAME=, and moves *index from the member before to this one. */
ALWAYS_INLINE const char *read_member_name(struct line *l, const struct type *type, size_t *index)
{
    const struct slice name = slice_trim(line_take_until(l, '='));

    if (!line_take(l, '='))
        return not_as_typed;
    *index = type_find_member(type, name, *index + 1);
    return *index < type->member_count ? NULL : "it has an attribute that --schema lacks; add it there";
}

// NOLINTBEGIN(misc-no-recursion): TYPE_DEPTH_MAX bounds it.
static const char *read_nested(struct line *l, const struct type *type, struct value *ret);

ALWAYS_INLINE const char *read_value(struct line *l, const struct type *type, struct value *ret)
{
    if (type->is_optional) {
        const char *start = l->at;

        line_skip_space(l);
        if (*l->at == 'n' && slice_equal(line_take_word(l), SLICE("null"))) {
            *ret = value_of(VALUE_NULL, SLICE(""));
            return NULL;
        }
        l->at = start;
    }
    if (type->kind == TYPE_TEXT || type->kind == TYPE_XML || type->kind == TYPE_DATE)
        return read_string(l, type, ret);
    if (type->kind == TYPE_BYTES)
        return read_blob(l, ret);
    if (type->kind >= TYPE_TIME)
        return read_nested(l, type, ret);
    *ret = line_text(l, line_take_word(l));
    return ret->len > 0 ? NULL : not_as_typed;
}

static const char *read_item(struct line *l, const struct type *type, size_t *index)
{
    static const struct type word = {.kind = TYPE_INTEGER};
    const struct type *item = type->item ? type->item : &word;
    struct buf *text = &l->rows->text;
    const char *problem = NULL;
    struct value value = {0};

    if (type->kind == TYPE_STRUCT) {
        if ((problem = read_member_name(l, type, index)))
            return problem;
        item = type->members[*index].type;
        problem = nested_add_name(text, value_of(VALUE_TEXT, type->members[*index].name));
    } else if (type->kind == TYPE_MAP && !(problem = read_value(l, type->key, &value))) {
        problem = line_take(l, ':') ? nested_add_name(text, value) : not_as_typed;
    }
    return problem || (problem = read_value(l, item, &value)) ? problem : nested_add(text, value);
}

/* A time is read as the list of its three numbers. */
static const char *read_nested(struct line *l, const struct type *type, struct value *ret)
{
    const char *brackets = type->kind == TYPE_LIST ? "[]" : type->kind <= TYPE_COMPLEX ? "()" : "{}";
    const size_t start = nested_begin(&l->rows->text, type->kind >= TYPE_MAP ? VALUE_MAP : VALUE_LIST);
    const char separator = l->separator;
    size_t index = SIZE_MAX;

    if (!line_take(l, brackets[0]))
        return not_as_typed;
    l->separator = '\0';
    for (bool first = true; !line_take(l, brackets[1]); first = false) {
        const char *problem = first || line_take(l, ',') ? read_item(l, type, &index) : not_as_typed;

        if (problem)
            return problem;
    }
    l->separator = separator;
    *ret = nested_end(&l->rows->text, start, &l->rows->scratch);
    return NULL;
}
// NOLINTEND(misc-no-recursion)
