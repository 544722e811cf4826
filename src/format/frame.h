/* What must stand around some records of an input, for them to be read again without the rest of it. */
#pragma once

#include "format/format.h"

/* Appends nothing for a format whose records stand alone. Neither text ends in a line end. */
void frame_add(const struct format *format, const struct preamble *preamble, struct buf *header, struct buf *footer);
