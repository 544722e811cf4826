/* Other encodings than UTF-8, through iconv. Nothing is guessed, and nothing is transliterated. */
#pragma once

#include <iconv.h>

#include "base/buf.h"
#include "base/error.h"

#define CHARSET_MARK_MAX 8

/* Immutable, so threads share it. */
struct charset {
    const char *name;
    size_t unit; /* The bytes of an ASCII letter. */
    bool keeps_ascii;
    size_t mark_len; /* Of what iconv puts at the start of a text, such as a byte-order mark. */
    char mark[CHARSET_MARK_MAX];
};

/* Returns 0 for UTF-8, which needs no converting, and otherwise 1. An unknown name is a usage error. */
int charset_open(struct charset *c, const char *name, const char *option, struct error *err);

/* Belongs to one thread. A zeroed one is valid, and opens at its first use. */
struct converter {
    iconv_t handle;
    bool is_open;
};

void converter_done(struct converter *c);

/* Appends UTF-8 text in the charset, without the mark. Returns false, and appends nothing, if a character has no
 * place in it. */
bool charset_encode(const struct charset *c, struct converter *converter, struct slice text, struct buf *out);

/* Moves as much of `in` as makes whole characters to `out`, as UTF-8. With `complete` that is all of it. Bytes that are
 * not of the charset come out as bytes that are not UTF-8, so that their record is rejected and they are not lost. */
void charset_decode(const struct charset *c, struct converter *converter, struct slice *in, bool complete,
                    struct buf *out);
