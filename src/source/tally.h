/* Keeps an input's tally, which says how many of its records were written and rejected, and which files hold them. */
#pragma once

#include "base/pack.h"
#include "source/report.h"

/* Where memory runs out, the ranges are blurred. */
void tally_add(struct input_tally *t, const struct yield *yield);
bool tally_has_part(const struct input_tally *t, uint64_t number);
void tally_pack(const struct input_tally *t, struct buf *out);
void tally_unpack(struct input_tally *t, struct unpacker *u);
/* Leaves it empty. */
void tally_done(struct input_tally *t);
