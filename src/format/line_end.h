/* --line-end, for the encoders that write one record to a line. */
#pragma once

#include "format/format.h"

/* NULL for the usual LF. */
static inline const char *chosen_line_end(const struct plan *plan)
{
    return plan->selection->format_options->settings->line_end;
}

/* Call after appending a record that ends in LF. */
static inline void change_line_end(const char *line_end, struct buf *out)
{
    if (UNLIKELY(line_end) && !out->failed) {
        out->len--;
        buf_add_text(out, line_end);
    }
}
