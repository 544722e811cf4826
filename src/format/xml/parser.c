#include "format/xml/parser.h"

/* Past this many bytes, entities may no more than double a document. */
#define EXPANSION_FREE (4 * MIB)

struct expat expat;

const char xml_entities_too_large[] = "its entities expand past the limit of 1M; write their text out";

int xml_load_expat(struct error *err)
{
    static struct library library = {"libexpat.so.1", "libexpat1", EXPAT_CALLS(LIBRARY_NAME), &expat, false};

    return library_load(&library, err);
}

static int refuse_external(XML_Parser parser, const char *context, const char *base, const char *system_id,
                           const char *public_id)
{
    (void)parser, (void)context, (void)base, (void)system_id, (void)public_id;
    return XML_STATUS_ERROR;
}

XML_Parser xml_parser_new(void *user_data)
{
    XML_Parser parser = xml_load_expat(NULL) == 0 ? expat.XML_ParserCreate("UTF-8") : NULL;

    if (parser) {
        expat.XML_SetUserData(parser, user_data);
        expat.XML_SetExternalEntityRefHandler(parser, refuse_external);
        (void)expat.XML_SetBillionLaughsAttackProtectionActivationThreshold(parser, EXPANSION_FREE);
        (void)expat.XML_SetBillionLaughsAttackProtectionMaximumAmplification(parser, 2);
    }
    return parser;
}

/* One final buffer spares expat a second pass, in which it would count lines. */
enum XML_Error xml_parse(XML_Parser parser, const struct slice *pieces, size_t count)
{
    /* Unless a document stands alone, an entity that its external DTD might define is skipped without a word. */
    const struct slice declaration = SLICE("<?xml version='1.0' standalone='yes'?>");
    size_t len = declaration.len;

    for (size_t i = 0; i < count; i++)
        len += pieces[i].len;

    char *to = len < INT32_MAX ? expat.XML_GetBuffer(parser, (int)len) : NULL;
    if (!to)
        return XML_ERROR_NO_MEMORY;
    to = mempcpy(to, declaration.ptr, declaration.len);
    for (size_t i = 0; i < count; i++)
        to = mempcpy(to, pieces[i].ptr, pieces[i].len);
    return expat.XML_ParseBuffer(parser, (int)len, true) == XML_STATUS_OK ? XML_ERROR_NONE
                                                                          : expat.XML_GetErrorCode(parser);
}

const char *xml_explain(enum XML_Error error)
{
    switch (error) {
    case XML_ERROR_INVALID_TOKEN:
    case XML_ERROR_PARTIAL_CHAR:
        return "this XML has a bare & or <, a broken tag, or a byte that its encoding or XML does not allow; mend it, "
               "or declare the right encoding";
    case XML_ERROR_TAG_MISMATCH:
        return "an end tag does not match its start tag; mend it";
    case XML_ERROR_DUPLICATE_ATTRIBUTE:
        return "an element has the same attribute twice; remove one";
    case XML_ERROR_BAD_CHAR_REF:
        return "it refers to a character that XML 1.0 does not allow; remove it";
    case XML_ERROR_UNDEFINED_ENTITY:
        return "it uses an entity that the file does not define, and external DTDs are never read; define it in the "
               "DOCTYPE, or write the character";
    case XML_ERROR_EXTERNAL_ENTITY_HANDLING:
    case XML_ERROR_ATTRIBUTE_EXTERNAL_ENTITY_REF:
        return "it uses an external entity, and those are never read; write its text out";
    case XML_ERROR_AMPLIFICATION_LIMIT_BREACH:
        return xml_entities_too_large;
    default:
        return "this is not well-formed XML; mend it";
    }
}

bool xml_recoder_open(const char *to, const char *from, iconv_t *ret)
{
    *ret = iconv_open(to, from);
    return (intptr_t)*ret != -1;
}

bool xml_recode(iconv_t recoder, struct slice text, struct buf *out)
{
    char *from = (char *)text.ptr;
    size_t room = text.len * 4;
    char *to = buf_reserve(out, room);

    /* The second call flushes a letter that was held back for an accent. */
    if (!to || iconv(recoder, &from, &text.len, &to, &room) == (size_t)-1 ||
        iconv(recoder, NULL, NULL, &to, &room) == (size_t)-1) {
        (void)iconv(recoder, NULL, NULL, NULL, NULL);
        return false;
    }
    out->len = (size_t)(to - out->ptr);
    return true;
}
