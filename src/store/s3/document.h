/* A reply in XML or JSON, as the text of each innermost element or member, in order. A zeroed one is empty and valid.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"

struct document {
    struct buf leaves; /* A name and its text, each terminated, and so on. */
    char root[64];     /* The name of an XML document's outermost element. */
};

#define AUTO_DOCUMENT CLEANUP(document_done) struct document

int document_load_parser(struct error *err);
void document_done(struct document *d);

/* Both leave the document empty unless the text is whole and well formed. Of JSON they take one object's members. */
void document_read_xml(struct document *d, struct slice text);
void s3_document_read_json(struct document *d, struct slice text);

/* The text of the next leaf of that name after the leaf whose text is `after`, or from the start if that is NULL.
 * Returns NULL if there is none. */
const char *document_next(const struct document *d, const char *name, const char *after);

static inline const char *document_text(const struct document *d, const char *name)
{
    const char *text = document_next(d, name, NULL);

    return text ? text : "";
}

void document_add_escaped(struct buf *out, const char *text);
