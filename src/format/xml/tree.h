/* One record's elements, attributes and texts as expat reports them, and their conversion to a row.
 *
 *   xml_tree_clear -> (xml_tree_open | xml_tree_text | xml_tree_close)+ -> xml_tree_put */
#pragma once

#include "format/xml/xml.h"

/* Each name remembers the one that followed it, so that while records keep their shape none is looked up. */
struct xml_name {
    struct key key;
    struct xml_name *next;
    bool is_attribute;
    bool has_prefix;
    int bare_slot;   /* Of an attribute that the user has asked for without its @. */
    uint64_t parent; /* While children are grouped: which element had it last, and in which node. */
    uint32_t last;
};

/* What lasts from one batch of rows to the next. */
struct xml_names {
    struct xml_name before_first;
    struct xml_name *text;
    struct xml_name *content;
    struct xml_name *name;
    struct xml_name *message;
    uint64_t parents;
};

/* The nodes of an element follow its own: its attributes, its children and the texts between them. */
struct xml_node {
    struct xml_name *name; /* NULL for text. */
    uint32_t size;         /* In nodes, with those below it. If that is 1, it has only its text. */
    uint32_t text;
    uint32_t text_len;
    uint32_t next_namesake : 31;
    uint32_t is_repeat : 1;
};

struct xml_tree {
    struct rows *rows;
    struct xml_names *names;
    const struct xml_document *document;
    const char *problem;
    struct buf nodes;
    struct buf texts;
    struct buf work;
    size_t texts_placed; /* Those after it are in no node yet. */
    size_t texts_max;
    struct xml_name *previous;
    uint64_t prefixes_used; /* A bit for each of the document's. */
    size_t depth;
    uint32_t open[XML_DEPTH_MAX];
};

/* Call on cleared rows. Returns NULL when memory has run out. */
struct xml_names *xml_names_for(struct rows *rows);

/* These two set `problem` when a limit is passed or memory has run out, and must then not be called again. */
void xml_tree_open(struct xml_tree *tree, const char *name, const char **attributes);
void xml_tree_close(struct xml_tree *tree);

static inline void xml_tree_text(struct xml_tree *tree, struct slice text)
{
    buf_add(&tree->texts, text);
}

void xml_tree_put(struct xml_tree *tree, struct row *row);
/* Makes ready for a record of this size. */
void xml_tree_clear(struct xml_tree *tree, size_t len);
void xml_tree_done(struct xml_tree *tree);
