#include "format/xml/name.h"

#include <stdatomic.h>

#include "base/scan.h"
#include "format/xml/parser.h"
#include "format/xml/xml.h"

enum use {
    USE_UNKNOWN,
    USE_NOWHERE,
    USE_INSIDE,
    USE_ANYWHERE,
};

static bool is_accepted(struct slice before, struct slice character)
{
    const struct slice pieces[] = {before, character, SLICE("/>")};
    XML_Parser parser = xml_parser_new(NULL);
    const bool accepted = parser && xml_parse(parser, pieces, COUNT_OF(pieces)) == XML_ERROR_NONE;

    if (parser)
        expat.XML_ParserFree(parser);
    return accepted;
}

/* Most readers keep to the long tables of letters in the fourth edition of XML. expat has them, and is asked once. */
static enum use use_of(unsigned point, struct slice character)
{
    static _Atomic unsigned char known[0x10000];

    if (point < 0x80) {
        if ((point | 0x20) - 'a' < 26 || point == '_')
            return USE_ANYWHERE;
        return is_digit((char)point) || point == '-' || point == '.' ? USE_INSIDE : USE_NOWHERE;
    }
    if (point >= COUNT_OF(known))
        return USE_NOWHERE;
    if (known[point] == USE_UNKNOWN)
        known[point] = is_accepted(SLICE("<"), character)    ? USE_ANYWHERE
                       : is_accepted(SLICE("<a"), character) ? USE_INSIDE
                                                             : USE_NOWHERE;
    return known[point];
}

void xml_add_name(struct buf *out, struct slice text)
{
    if (text.len == 0)
        buf_add_char(out, '_');
    for (size_t at = 0, len; at < text.len; at += len) {
        unsigned point = (unsigned char)text.ptr[at];

        len = MIN(point < 0x80 ? 1u : point < 0xe0 ? 2u : point < 0xf0 ? 3u : 4u, text.len - at);
        point &= len == 1 ? 0xffu : 0x7fu >> len;
        for (size_t i = 1; i < len; i++)
            point = point << 6 | (text.ptr[at + i] & 0x3f);

        const struct slice character = {text.ptr + at, len};
        if (use_of(point, character) >= (at == 0 ? USE_ANYWHERE : USE_INSIDE)) {
            buf_add(out, character);
            continue;
        }
        buf_add(out, SLICE("_x"));
        for (int shift = point > 0xffff ? 20 : 12; shift >= 0; shift -= 4)
            buf_add_char(out, "0123456789ABCDEF"[point >> shift & 15]);
        buf_add_char(out, '_');
    }
}

static bool is_name(struct slice text)
{
    AUTO_BUF spelled = {0};

    xml_add_name(&spelled, text);
    return slice_equal(buf_slice(&spelled), text) && scanner()->is_utf8(buf_slice(&spelled));
}

static int check_name(const char *option, const char *name, bool may_have_prefix, struct error *err)
{
    const char *colon = name && may_have_prefix ? strchr(name, ':') : NULL;

    if (!name ||
        (colon ? is_name(slice_between(name, colon)) && is_name(slice_of(colon + 1)) : is_name(slice_of(name))))
        return 0;
    return error_usage(err, "--%s needs the name of an element%s, such as item, not \"%s\"", option,
                       may_have_prefix ? "" : " without a prefix", name);
}

int xml_check_options(const struct settings *s, bool reads, bool writes, struct error *err)
{
    const bool any_child = s->xml_input_record && strcmp(s->xml_input_record, "*") == 0;

    if (!reads && s->xml_input_record)
        return error_usage(
            err, "--xml-input-record is for XML input, and there is none; remove it, or add --input-format xml");
    if (!writes && (s->xml_root || (s->xml_record && (!reads || s->xml_input_record))))
        return error_usage(
            err, "--xml-%s would name an element of XML output, and there is none; remove it, or add --format xml",
            s->xml_root ? "root" : "record");
    if ((writes && xml_load_expat(err) < 0) || check_name("xml-root", s->xml_root, false, err) < 0 ||
        check_name("xml-record", s->xml_record, true, err) < 0)
        return error_code(err);
    return any_child ? 0 : check_name("xml-input-record", s->xml_input_record, true, err);
}
