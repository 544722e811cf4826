/* Finds the records in XML. The cut and the decoder both use it, so they agree on broken text too.
 *
 * It counts only the tags that have the record's name or the root's, and passes comments, CDATA and processing
 * instructions. So it is fast, and whatever is wrong with the other tags stays inside one record. */
#pragma once

#include "format/xml/xml.h"

/* The context of struct cut is these flags, plus XML_IN_ROOT for each open element that has the root's name. */
enum xml_place {
    XML_AFTER_ROOT = 1,
    XML_SAW_RECORD = 2,
    XML_SAW_OTHER = 4, /* An element that --xml-record passed over. */
    XML_IN_ROOT = 8,
};

/* How far into an item the walk is. It is the state of struct cut. */
struct xml_inside {
    uint64_t record_id : 24; /* A name's first byte and a hash. Counting a second name too leaves sound XML balanced. */
    uint64_t tag_id : 24;
    uint64_t depth : 10; /* Of the record's name. */
    uint64_t in_end_tag : 1;
    uint64_t token : 5;
};

struct xml_walk {
    const struct xml_document *document;
    uint32_t place;
    struct xml_inside inside;
    /* Where the item ends if its end tag is missing: before the next tag of its name. Or NULL. */
    const char *fallback_end;
    bool unclosed; /* It did end for lack of an end tag. Only later text showed that, so its block must end with it. */
    const char *problem; /* Of an item that is text or a tag where only records may stand. */
};

/* Passes what is no record and no harm. Returns the start of an item, with a token in w->inside; or else how far it
 * got. */
const char *xml_walk_between(struct xml_walk *w, const char *p, const char *end);
/* Returns the end of the item, or NULL if it goes on past `end`. */
const char *xml_walk_item(struct xml_walk *w, const char *p, const char *end);

/* Makes an item of markup that xml_walk_between() has stopped before, and whose end will not be waited for. */
void xml_walk_abandon(struct xml_walk *w, const char *p, const char *end);

/* The end of the comment, processing instruction, declaration or tag at `p`, or NULL. A DOCTYPE ends at its [. */
const char *xml_end_of_markup(const char *p, const char *end);
/* The name that begins at `p`. */
struct slice xml_name_at(const char *p, const char *end);

struct xml_scans {
    /* Finds a < that !, ? or one of the two bytes follows, after any slash; or that is too near the end to tell. */
    const char *(*find_tag)(const char *p, const char *end, char first, char other_first);
};

SIMD_DECLARE(struct xml_scans, xml_scans);
