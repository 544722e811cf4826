/* A reply in XML or JSON, as the text of each innermost element or member, in order. A zeroed one is empty and valid.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"

struct answer {
    struct buf leaves; /* A name and its text, each terminated, and so on. */
    char root[64];     /* The name of an XML document's outermost element. */
};

#define AUTO_ANSWER CLEANUP(answer_done) struct answer

int answer_load_parser(struct error *err);
void answer_done(struct answer *a);

/* Both leave it empty unless the text is whole and well formed. Of JSON they take one object's members. */
void answer_read_xml(struct answer *a, struct slice text);
void answer_read_json(struct answer *a, struct slice text);

/* The text of the next leaf of that name after the leaf whose text is `after`, or from the start if that is NULL.
 * Returns NULL if there is none. */
const char *answer_next(const struct answer *a, const char *name, const char *after);

static inline const char *answer_text(const struct answer *a, const char *name)
{
    const char *text = answer_next(a, name, NULL);

    return text ? text : "";
}

void answer_add_escaped(struct buf *out, const char *text);
