/* Settings as the user would type them. */
#pragma once

#include "config/settings.h"

/* Appends a value that settings_set() takes, or the item of a list that settings_add() takes. Returns false past the
 * last, and for an option that is neither given nor preset. */
bool settings_spell(const struct settings *s, const struct option_row *option, size_t index, struct buf *out);

static inline bool option_is_list(const struct option_row *option)
{
    return option->type == OPTION_TEXTS || option->type == OPTION_NAMES;
}

/* In the largest unit that is exact. */
void spell_size(uint64_t bytes, struct buf *out);
void spell_duration(uint64_t ms, struct buf *out);
