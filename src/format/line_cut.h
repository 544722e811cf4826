/* For formats in which each line is a record. */
#pragma once

#include "format/format.h"

size_t cut_lines(const struct preamble *preamble, struct slice data, size_t limit, struct cut *cut);

/* The same, where the user may have said that a record is several lines. */
size_t cut_text(const struct preamble *preamble, struct slice data, size_t limit, struct cut *cut);

/* Rejects each row that is not UTF-8. They are checked together first, since nearly all are. */
void reject_invalid_text(struct rows *rows);

/* The bytes that the rows were read from. */
static inline struct slice rows_span(const struct rows *rows)
{
    const struct slice last = rows->row[rows->count - 1].raw;

    return slice_between(rows->row[0].raw.ptr, last.ptr + last.len);
}

/* The line that ends at this LF, without any CR before it. */
static inline struct slice line_before(const char *start, const char *lf)
{
    return slice_between(start, lf - (lf > start && lf[-1] == '\r'));
}
