/* Writes a row as one JSON value, for *.simd.c files to inline. */
#pragma once

#include "base/json_scan.h"
#include "record/rows.h"

/* The most that a field can take beside its name and its value's bytes: a comma, and quotes or null. */
#define JSON_FIELD_OVERHEAD 8

/* Returns the end, or NULL for bytes that are not text. */
ALWAYS_INLINE char *json_put_value(char *out, struct value value)
{
    if (LIKELY(value.kind == VALUE_TEXT || value.kind == VALUE_ESCAPED)) {
        *out++ = '"';
        out = value.kind == VALUE_TEXT ? json_escape(out, value_bytes(value)) : copy_chunks(out, value_bytes(value));
        *out++ = '"';
        return out;
    }
    if (value_is_absent(value))
        return mempcpy(out, "null", 4);
    return value.kind == VALUE_BYTES ? NULL : copy_chunks(out, value_bytes(value));
}

/* Writes a comma after the field. Returns false if it has rejected the row or memory has run out. */
ALWAYS_INLINE bool json_add_field(struct row *row, const struct key *key, struct value value, struct buf *out)
{
    char *to = buf_reserve(out, key->json.len + (size_t)value.len * JSON_ESCAPE_GROWTH + JSON_FIELD_OVERHEAD);

    if (UNLIKELY(!to))
        return false;
    to = json_put_value(copy_chunks(to, key->json), value);
    if (UNLIKELY(!to)) {
        row_reject(row, not_utf8, NULL);
        return false;
    }
    *to++ = ',';
    out->len = (size_t)(to - out->ptr);
    return true;
}

ALWAYS_INLINE bool json_add_fields(const struct rows *rows, struct row *row, struct buf *out)
{
    const struct plan *plan = rows->plan;

    if (plan->open) {
        const struct field *field = row_fields(rows, row);

        for (const struct field *end = field + row->field_count; field < end; field++) {
            if (!json_add_field(row, field->key, field->value, out))
                return false;
        }
        return true;
    }

    const struct value *cells = row_cells(rows, row);
    for (const struct key *key = plan->columns, *end = key + plan->column_count; key < end; key++) {
        if (cells[key->slot].kind != VALUE_MISSING && !json_add_field(row, key, cells[key->slot], out))
            return false;
    }
    return true;
}

/* Whether the row is written as the JSON that it was read from. */
ALWAYS_INLINE bool json_is_copied(const struct plan *plan, const struct row *row)
{
    return row->is_json && (plan->unchanged || (row->is_bare && plan->open && plan->selection->assignment_count == 0));
}

/* Appends the row with a newline, or rejects it. */
ALWAYS_INLINE void json_add_row(const struct rows *rows, struct row *row, struct buf *into)
{
    const size_t start = into->len;

    if (json_is_copied(rows->plan, row)) {
        const struct slice json = row->json ? *row->json : row->raw;
        char *to = buf_reserve(into, json.len + 1);

        if (to) {
            *copy_chunks(to, json) = '\n';
            into->len += json.len + 1;
        }
        return;
    }
    buf_add_char(into, '{');
    if (json_add_fields(rows, row, into)) {
        into->len -= into->len > start + 1;
        buf_append(into, "}\n", 2);
    } else {
        into->len = start;
    }
}
