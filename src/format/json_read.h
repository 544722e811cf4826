/* Reads one JSON value into a row, for *.simd.c files to inline. */
#pragma once

#include "format/json_keys.h"

static const char json_invalid[] = "this is not valid JSON; mend it, or name its real format with --input-format";
static const char json_too_deep[] = "it nests deeper than the limit of 1000 levels; flatten it";

_Static_assert(JSON_DEPTH_MAX == 1000 && COLUMNS_MAX == 10000, "the messages name the limits");

static __attribute__((noinline)) const char *json_read_other(const char *p, size_t depth_max, struct row *row,
                                                             struct value *ret)
{
    bool too_deep = false;
    const char *start = json_skip_space(p);
    const char *end = json_skip_value(start, depth_max, &too_deep);

    if (end)
        *ret = value_from_json(slice_between(start, end));
    else if (too_deep)
        row_reject(row, json_too_deep, NULL);
    return end;
}

ALWAYS_INLINE const char *json_read_member_value(const char *p, size_t depth, struct row *row, struct value *ret)
{
    const char *end;

    if (*p == '"') {
        bool escaped = false;

        end = json_find_string_end(p + 1, &escaped);
        if (UNLIKELY(!end))
            return NULL;
        *ret = value_of(escaped ? VALUE_ESCAPED : VALUE_TEXT, slice_between(p + 1, end));
        return end + 1;
    }

    const bool number = *p >= '-' && *p <= '9';
    if (!number && (*p < 'f' || *p > 't')) {
        struct value other = {0};

        end = json_read_other(p, JSON_DEPTH_MAX - depth, row, &other);
        *ret = other;
        return end;
    }
    end = number ? json_skip_number(p) : json_skip_literal(p);
    if (LIKELY(end))
        *ret = value_of(number ? VALUE_NUMBER : *p == 'n' ? VALUE_NULL : VALUE_BOOLEAN, slice_between(p, end));
    return end;
}

/* What has been found inside the objects of one row. */
struct json_reach {
    struct value *cells;
    uint64_t filled; /* Slots. A literal key wins over them. */
    bool in_doubt;
};

/* Starts at the opening brace. Returns NULL for anything out of the ordinary, which is then read the slow way. */
// NOLINTNEXTLINE(misc-no-recursion): each level uses up some of a dotted name.
static __attribute__((noinline)) const char *json_reach_into(struct rows *rows, struct json_reader *reader,
                                                             const struct json_key *parent, const char *p, size_t depth,
                                                             struct json_reach *reach)
{
    struct json_key *previous = parent->inside;
    struct row unused = {0};

    if (p[1] == '}')
        return p + 2;
    while (LIKELY(rows->memory.arena.used < 2 * JSON_MEMORY_MAX)) {
        const char *start = p + 1;
        struct json_key *key = json_read_key(rows, reader, &unused, parent, previous, &start);
        struct value value = {0};

        if (UNLIKELY(!key || key->is_ambiguous))
            return NULL;
        if (key->inside && *start == '{') {
            p = json_reach_into(rows, reader, key, start, depth + 1, reach);
            value = value_of(VALUE_MAP, slice_between(start, p ? p : start));
        } else {
            p = json_read_member_value(start, depth, &unused, &value);
            reach->in_doubt |= key->inside && value.kind == VALUE_MAP;
        }
        if (UNLIKELY(!p))
            return NULL;
        if ((size_t)key->key.slot < rows->plan->asked_count && reach->cells[key->key.slot].kind == VALUE_MISSING) {
            reach->cells[key->key.slot] = value;
            reach->filled |= (uint64_t)1 << key->key.slot;
        }
        previous = key;
        if (UNLIKELY(*p != ',') && *(p = json_skip_space(p)) != ',')
            return *p == '}' ? p + 1 : NULL;
    }
    return NULL;
}

static inline void json_take_back(struct json_reach *reach)
{
    for (; reach->filled; reach->filled &= reach->filled - 1)
        reach->cells[mask_lowest(reach->filled)] = (struct value){0};
    reach->in_doubt = true;
}

ALWAYS_INLINE const char *json_read_field_value(struct rows *rows, struct json_reader *reader, struct row *row,
                                                const struct json_key *key, const char *p, struct json_reach *reach,
                                                struct value *ret)
{
    const char *end = key->inside && *p == '{' ? json_reach_into(rows, reader, key, p, 2, reach) : NULL;

    if (end) {
        *ret = value_of(VALUE_MAP, slice_between(p, end));
        return end;
    }
    end = json_read_member_value(p, 1, row, ret);
    if (UNLIKELY(key->is_ambiguous || (key->inside && ret->kind == VALUE_MAP)))
        json_take_back(reach);
    return end;
}

/* Starts at the opening brace. */
ALWAYS_INLINE const char *json_read_object(struct rows *rows, struct json_reader *reader, struct row *row,
                                           const char *p, bool reaches_in)
{
    struct value *cells = row_cells(rows, row);
    struct json_reach reach = {.cells = cells};
    struct json_key *previous = &reader->before_first;

    if (UNLIKELY(p[1] != '"') && *json_skip_space(p + 1) == '}')
        return json_skip_space(p + 1) + 1;
    for (size_t count = 0; LIKELY(count < COLUMNS_MAX); count++) {
        struct value value = {0};

        p++;
        previous = json_read_key(rows, reader, row, NULL, previous, &p);
        if (UNLIKELY(!previous))
            return NULL;

        const struct key *key = &previous->key;
        p = reaches_in ? json_read_field_value(rows, reader, row, previous, p, &reach, &value)
                       : json_read_member_value(p, 1, row, &value);
        if (UNLIKELY(!p))
            return NULL;
        if (key->slot != NO_SLOT && UNLIKELY(cells[key->slot].kind != VALUE_MISSING))
            row_reject(row, repeated_key, &key->name);
        row_put(rows, cells, key, value);
        if (UNLIKELY(*p != ',') && *(p = json_skip_space(p)) != ',') {
            if (reaches_in && reach.in_doubt)
                json_take_back(&reach);
            row->is_looked_up = reaches_in && !reach.in_doubt;
            return *p == '}' ? p + 1 : NULL;
        }
    }
    row_reject(row, too_many_fields, NULL);
    return NULL;
}

static __attribute__((noinline)) const char *json_read_nested_object(struct rows *rows, struct json_reader *reader,
                                                                     struct row *row, const char *p)
{
    return json_read_object(rows, reader, row, p, true);
}

/* Returns the end of the value, or NULL. The row has a problem if there is more to say than that it is not JSON. */
ALWAYS_INLINE const char *json_read_row(struct rows *rows, struct json_reader *reader, struct row *row, const char *p)
{
    struct value value = {0};

    row->is_json = true;
    if (LIKELY(*p == '{' && reader->wants_fields))
        return reader->reaches_in ? json_read_nested_object(rows, reader, row, p)
                                  : json_read_object(rows, reader, row, p, false);

    const char *end = json_read_other(p, JSON_DEPTH_MAX, row, &value);
    row->is_json = !reader->as_text;
    row->is_bare = row->is_json && *p != '{';
    if (end && reader->as_text)
        row_put(rows, row_cells(rows, row), &reader->bare, value_of(VALUE_TEXT, slice_between(p, end)));
    else if (end && row->is_bare)
        row_put(rows, row_cells(rows, row), &reader->bare, value);
    return end;
}
