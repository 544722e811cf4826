#include "format/xml/walk.h"

_Static_assert(sizeof(struct xml_inside) == sizeof(uint64_t), "it is the state of a cut");

/* An item that is not whole yet is walked again from its start, unless that has been rejected for its size. */
size_t xml_cut(const struct preamble *preamble, struct slice data, size_t limit, struct cut *cut)
{
    const struct xml_document document = xml_document_of(preamble);
    const char *const end = data.ptr + data.len;
    struct xml_walk w = {.document = &document, .place = cut->context};
    const char *p = data.ptr;

    if (cut->scanned == 0 && cut->state != 0) {
        memcpy(&w.inside, &cut->state, sizeof(w.inside));
        p = xml_walk_item(&w, p, end);
        cut->records = p != NULL;
    }
    while (p && cut->records < limit && !w.unclosed) {
        const char *start = xml_walk_between(&w, p, end);

        p = w.inside.token ? xml_walk_item(&w, start, end) : NULL;
        if (!p && start == data.ptr && data.len > preamble->options->max_record) {
            p = w.fallback_end;
            w.unclosed = true;
            if (!w.inside.token)
                xml_walk_abandon(&w, start, end);
        }
        if (!p && start > data.ptr) {
            p = start;
            break;
        }
        cut->records += p && limit != NO_LIMIT;
    }
    cut->context = w.place;
    cut->scanned = data.len;
    memcpy(&cut->state, &w.inside, sizeof(w.inside));
    return p ? (size_t)(p - data.ptr) : 0;
}

const char *xml_check_end(const struct preamble *preamble, uint32_t context, struct slice rest)
{
    (void)preamble;
    (void)rest;
    if (context >= XML_IN_ROOT)
        return "the XML root element is not closed; run again when the file is whole, or look for a missing end tag "
               "in the next record";
    if ((context & XML_SAW_OTHER) && !(context & XML_SAW_RECORD))
        return "no element has the name that --xml-record gives; spell it as the file does, with any prefix, or if it "
               "is only for the output, add --xml-input-record '*'";
    return NULL;
}
