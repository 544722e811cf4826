/* Takes lists and maps apart, and puts them together. Both are JSON text that has been checked. */
#pragma once

#include "record/value.h"

/* Types can make a value much longer than it was read. */
#define NESTED_MAX (64 * MIB)

/* `cursor` starts at the opening bracket. A map yields a name and a value in turn. Returns false after the last. */
bool nested_next(const char **cursor, struct value *ret);
/* Checks JSON that came as text, such as a CSV cell. Returns false unless it is one whole value. */
bool nested_from_text(struct slice text, struct arena *scratch, struct value *ret);

/* Building. Several may be under way in one buffer, of which the last to begin is the first to end.
 *
 *   nested_begin -> (nested_add_name? -> nested_add)* -> nested_end
 *
 * Those that return a string return NULL or a problem. */
size_t nested_begin(struct buf *text, enum value_kind kind);
const char *nested_add_name(struct buf *text, struct value name);
const char *nested_add(struct buf *text, struct value value);
/* Moves the result to the arena. */
struct value nested_end(struct buf *text, size_t start, struct arena *scratch);

/* Copies a list or map with `fresh` in place of `old`, which was found in it. */
struct value nested_replace(struct value whole, struct value old, struct value fresh, struct buf *text,
                            struct arena *scratch);
