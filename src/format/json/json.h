/* JSON as a whole file: one array of records, or values one after another, laid out in any way. */
#pragma once

#include "format/format.h"

/* For formats that take a line at a time. Refuses an input that plainly is to be read as json, or returns -EAGAIN. */
int json_refuse_document(const struct beginning *beginning, struct error *err);

/* The parts of the decoder. */
int json_begin(struct beginning *beginning, struct preamble *ret, struct error *err);
const char *json_check_end(const struct preamble *preamble, uint32_t context, struct slice rest);
#ifdef SIMD_SUFFIX
size_t SIMD_NAME(json_cut)(const struct preamble *preamble, struct slice data, size_t limit, struct cut *cut);
#endif

/* The context of struct cut. */
enum json_place {
    JSON_OUTSIDE, /* An array that begins here holds records. */
    JSON_IN_ARRAY,
    JSON_SEQUENCE, /* After a value that stood alone. An array is now a record. */
};

static inline bool json_is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

SIMD_DECLARE(struct decoder, json_decoder);
SIMD_DECLARE(struct encoder, json_encoder);
