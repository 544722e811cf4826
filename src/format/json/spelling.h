/* --spelling javascript: values as JSON.stringify spells them, wherever that loses nothing. */
#pragma once

#include "format/format.h"

#define NOT_AN_INDEX UINT32_MAX

/* JavaScript puts the names that could be an array's indexes first, in order. Returns the index, or NOT_AN_INDEX. */
static inline uint32_t spelling_rank(struct slice name)
{
    uint64_t index = 0;

    if (name.len == 0 || name.len > 10 || (name.ptr[0] == '0' && name.len > 1))
        return NOT_AN_INDEX;
    for (size_t i = 0; i < name.len; i++) {
        if (!is_digit(name.ptr[i]))
            return NOT_AN_INDEX;
        index = index * 10 + (uint64_t)(name.ptr[i] - '0');
    }
    return (uint32_t)MIN(index, NOT_AN_INDEX);
}

/* Puts a row's listed fields in that order. */
void spelling_order_fields(const struct rows *rows, const struct row *row);

/* Enough for any number, beside the digits that it was read with. */
#define SPELLING_NUMBER_GROWTH 32

/* Writes a checked JSON number, and returns the end. */
char *spelling_put_number(char *out, struct slice number);

static inline bool is_spelled_as_javascript(const struct format_options *options)
{
    return options->settings->spelling == SPELLING_JAVASCRIPT;
}

#ifdef SIMD_SUFFIX
void SIMD_NAME(respell_rows)(struct rows *rows, bool copies_json);

/* An encoder calls this first. `copies_json` says that it writes a record that is JSON already with json_add_row(). */
static inline void respell_if_asked(struct rows *rows, bool copies_json)
{
    if (UNLIKELY(is_spelled_as_javascript(rows->plan->selection->format_options)))
        SIMD_NAME(respell_rows)(rows, copies_json);
}
#endif
