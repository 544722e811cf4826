/* How one CSV or TSV input is spelled, as its header shows. */
#pragma once

#include "format/format.h"

struct csv_dialect {
    char separator;
    char quote;
    bool has_quotes;
    bool padded; /* A space follows each separator. */
};

/* A preamble's state is the dialect's bytes, then each column's packed name. */
static inline struct csv_dialect csv_dialect_of(const struct preamble *preamble)
{
    const char *bytes = preamble->state.ptr;

    return (struct csv_dialect){bytes[0], bytes[1], bytes[2] != 0, bytes[3] != 0};
}

static inline void csv_add_dialect(struct csv_dialect dialect, struct preamble *preamble)
{
    buf_append(&preamble->state,
               (char[]){dialect.separator, dialect.quote, (char)dialect.has_quotes, (char)dialect.padded}, 4);
}

static inline struct slice csv_packed_names(const struct preamble *preamble)
{
    return slice_from(buf_slice(&preamble->state), 4);
}

static inline bool csv_is_quoted(struct csv_dialect dialect, struct slice cell)
{
    return cell.len > 0 && cell.ptr[0] == dialect.quote && dialect.has_quotes;
}

/* Where a scan stands. A quote opens quoting only at the start of a cell; elsewhere it is an ordinary byte. */
enum csv_state {
    CSV_CELL_START,
    CSV_PLAIN,
    CSV_QUOTED,
    CSV_JUST_CLOSED
};

/* The reference for the vector scan, and its fallback. Returns whether the byte ends a cell. */
static inline bool csv_step(struct csv_dialect dialect, unsigned *state, char c)
{
    if (*state == CSV_QUOTED) {
        *state = c == dialect.quote ? CSV_JUST_CLOSED : CSV_QUOTED;
        return false;
    }
    if (c == dialect.separator || c == '\n' || c == '\r') {
        *state = CSV_CELL_START;
        return true;
    }
    if (c == dialect.quote && dialect.has_quotes && *state != CSV_PLAIN)
        *state = CSV_QUOTED;
    else if (!(c == ' ' && dialect.padded && *state == CSV_CELL_START))
        *state = CSV_PLAIN;
    return false;
}

/* Reads a cell that begins with a quote. Returns NULL, or what is wrong with it. */
const char *csv_unquote(struct csv_dialect dialect, struct slice *cell, struct arena *scratch);

/* Whether a row has nothing but separators and spaces. */
bool csv_is_blank(struct csv_dialect dialect, struct slice row);

/* The begin() of both decoders. `separator` is the one to assume where the header does not show another. */
int csv_begin(char separator, struct beginning *beginning, struct preamble *ret, struct error *err);
