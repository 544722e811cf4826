/* A reject is one line of JSON: source, line, offset, reason, and the record's bytes, as `original` if they are UTF-8
 * and otherwise as `original_base64`. */
#pragma once

#include "format/format.h"
#include "record/origin.h"
#include "record/rows.h"

/* Appends why the row was rejected. */
void reject_add_reason(const struct row *row, struct buf *out);
/* Appends the members `header` and `footer`, if the format needs them to read a record again. */
void reject_add_frame(const struct format *format, const struct preamble *preamble, struct buf *out);
/* Appends a JSON string. A file's name need not be UTF-8, and then its high bytes are percent-encoded. */
void reject_add_text(struct slice bytes, struct buf *out);
/* The origin stands at the record. */
void reject_add(const struct origin *origin, struct slice reason, struct slice original, struct buf *out);

/* For a record that is too long to hold: begin, more*, end. It is always base64, since the rest is yet unseen. */
struct long_reject {
    char carry[3];
    size_t carried;
};

void long_reject_begin(struct long_reject *r, const struct origin *origin, struct slice reason, struct buf *out);
void long_reject_more(struct long_reject *r, struct slice bytes, struct buf *out);
void long_reject_end(struct long_reject *r, struct buf *out);
