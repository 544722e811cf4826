/* A program's typed records travel as JSON, where a time, binary and NaN are all strings. For an output that can tell
 * them apart, such a string follows a number of tabs, which no other place in the record has. It is still the same
 * JSON, so names, --set, --schema and the rejects need know nothing of this. */
#pragma once

#include "record/rows.h"

/* Each is its number of tabs. */
enum hint {
    HINT_TEXT,
    HINT_TIME,
    HINT_BINARY,
    HINT_FLOAT,
    HINT_NONE, /* The value is no string of a typed record. */
};

static inline enum hint hint_of(const struct rows *rows, const struct row *row, struct value value)
{
    const bool is_string = value.kind == VALUE_TEXT || value.kind == VALUE_ESCAPED;
    int tabs = 0;

    if (!rows->has_hints || !is_string || (uintptr_t)value.ptr - (uintptr_t)row->raw.ptr >= row->raw.len ||
        value.ptr[-1] != '"')
        return HINT_NONE;
    while (value.ptr[-2 - tabs] == '\t')
        tabs++;
    return (enum hint)tabs;
}

/* For a columnar encoder. Turns the row's strings into what their hints say, or finds that the row is a misfit. */
void hints_apply(struct rows *rows, struct row *row);
