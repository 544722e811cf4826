/* What is done to a file's bytes whatever their format: --header, --footer and --encoding. */
#pragma once

#include "engine/job.h"

/* Appends all that comes before a file's first record. Fails if it has no place in the encoding. */
int framing_add_header(const struct job *job, const struct plan *plan, struct buf *out, struct error *err);
/* Appends all that comes after its last. `context` is the job. */
void framing_add_footer(const void *context, uint64_t records, struct buf *out);
/* Appends a line of its own, or with an empty one the marker that ends a window, if the format has one. */
void framing_add_between(const struct job *job, struct slice line, struct buf *out);
bool framing_has_footer(const struct job *job);

/* Converts the rows that were encoded after `start`, and rejects those that cannot be. `work` is working space. */
void framing_convert(const struct job *job, struct converter *converter, struct rows *rows, size_t start,
                     struct buf *encoded, struct buf *work);
