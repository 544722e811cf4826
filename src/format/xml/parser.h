/* expat, loaded on first use and set up so that a document can reach nothing outside itself and cannot blow up. */
#pragma once

#define XML_DTD /* The header declares the limits on entities only then. */

#include <expat.h>
#include <iconv.h>

#include "base/buf.h"
#include "base/library.h"

// clang-format off
#define EXPAT_CALLS(X) \
    X(XML_ParserCreate) \
    X(XML_ParserFree) \
    X(XML_SetUserData) \
    X(XML_SetElementHandler) \
    X(XML_SetCharacterDataHandler) \
    X(XML_SetEntityDeclHandler) \
    X(XML_SetExternalEntityRefHandler) \
    X(XML_GetBuffer) \
    X(XML_ParseBuffer) \
    X(XML_StopParser) \
    X(XML_GetErrorCode) \
    X(XML_ErrorString) \
    X(XML_SetBillionLaughsAttackProtectionMaximumAmplification) \
    X(XML_SetBillionLaughsAttackProtectionActivationThreshold)
// clang-format on

extern struct expat {
    EXPAT_CALLS(LIBRARY_POINTER)
} expat;

/* `err` may be NULL. */
int xml_load_expat(struct error *err);
/* Returns NULL when memory has run out, or expat cannot be loaded. */
XML_Parser xml_parser_new(void *user_data);
/* Parses the pieces as one whole document in UTF-8, which must have no XML declaration. */
enum XML_Error xml_parse(XML_Parser parser, const struct slice *pieces, size_t count);
/* A constant "cause; remedy". */
const char *xml_explain(enum XML_Error error);

extern const char xml_entities_too_large[];

/* Returns false if iconv does not know one of the two. */
bool xml_recoder_open(const char *to, const char *from, iconv_t *ret);
/* Appends the text in the other encoding. Returns false if some of it is not in both. */
bool xml_recode(iconv_t recoder, struct slice text, struct buf *out);
