/* XML. A light walk finds the records, and expat reads them on any thread, behind a copy of the document's DTD.
 *
 * An element with only text is that text. Any other is a map:
 *
 *   @name     an attribute
 *   name      a child, or a list of all the children of that name
 *   #text     text that stands before or after all the children
 *   #content  in place of those two where text and children are mixed: a list of texts and one-child maps
 *   #name     of a record, where it is not the first record's */
#pragma once

#include "format/format.h"

#define XML_DEPTH_MAX 256

/* What begin() has learnt. These are slices of the preamble. */
struct xml_document {
    struct slice root;       /* The two names are in the document's encoding. */
    struct slice record;     /* The one that was asked for, or empty for each child of the root. */
    struct slice usual_name; /* That of the first record. */
    struct slice encoding;   /* Terminated, for iconv. Empty for UTF-8. */
    struct slice doctype;    /* In UTF-8. */
    struct slice prefixes;   /* Packed pairs of each xmlns:prefix of the root, and its value. */
};

struct xml_document xml_document_of(const struct preamble *preamble);

/* Refuses names that XML cannot have, and options that neither side would use. */
int xml_check_options(const struct settings *settings, bool reads, bool writes, struct error *err);

/* The parts of the decoder. */
int xml_begin(struct beginning *beginning, struct preamble *ret, struct error *err);
size_t xml_cut(const struct preamble *preamble, struct slice data, size_t limit, struct cut *cut);
void xml_decode(const struct preamble *preamble, struct slice *data, struct rows *rows);
const char *xml_check_end(const struct preamble *preamble, uint32_t context, struct slice rest);

static inline bool xml_is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static inline bool xml_is_blank(struct slice text)
{
    while (text.len > 0 && xml_is_space(text.ptr[text.len - 1]))
        text.len--;
    return text.len == 0;
}

SIMD_DECLARE(struct decoder, xml_decoder);
SIMD_DECLARE(struct encoder, xml_encoder);
SIMD_DECLARE(struct encoder, dataflow_xml_encoder);
