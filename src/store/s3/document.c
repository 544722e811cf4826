#include "store/s3/document.h"

#include <ctype.h>
#include <expat.h>
#include <stdio.h>
#include <yaml.h>

#include "base/library.h"

// clang-format off
#define CALLS(X) \
    X(XML_ParserCreate) \
    X(XML_ParserFree) \
    X(XML_SetUserData) \
    X(XML_SetElementHandler) \
    X(XML_SetCharacterDataHandler) \
    X(XML_Parse)
// clang-format on
LIBRARY(xml, "libexpat.so.1", "libexpat1", CALLS);

struct reading {
    struct document *document;
    struct buf text;
    bool in_leaf;
};

int document_load_parser(struct error *err)
{
    return library_load(&xml_library, err);
}

void document_done(struct document *d)
{
    buf_done(&d->leaves);
}

static void empty(struct document *d)
{
    d->leaves.len = 0;
    d->root[0] = '\0';
}

static void add_leaf(struct document *d, const char *name, const char *text)
{
    buf_append(&d->leaves, name, strlen(name) + 1);
    buf_append(&d->leaves, text, strlen(text) + 1);
}

static void begin_element(void *context, const char *name, const char **attributes)
{
    struct reading *r = context;

    (void)attributes;
    if (!*r->document->root)
        (void)snprintf(r->document->root, sizeof(r->document->root), "%s", name);
    r->text.len = 0;
    r->in_leaf = true;
}

static void end_element(void *context, const char *name)
{
    struct reading *r = context;

    if (r->in_leaf)
        add_leaf(r->document, name, buf_text(&r->text));
    r->in_leaf = false;
}

static void take_text(void *context, const char *text, int len)
{
    buf_append(&((struct reading *)context)->text, text, (size_t)len);
}

void document_read_xml(struct document *d, struct slice text)
{
    struct reading reading = {.document = d};
    XML_Parser parser = xml.XML_ParserCreate(NULL);

    empty(d);
    if (!parser)
        return;
    /* A server may keep the connection alive with blanks while it works. */
    while (text.len > 0 && isspace((unsigned char)text.ptr[0]))
        text = slice_from(text, 1);
    xml.XML_SetUserData(parser, &reading);
    xml.XML_SetElementHandler(parser, begin_element, end_element);
    xml.XML_SetCharacterDataHandler(parser, take_text);
    if (xml.XML_Parse(parser, text.ptr, (int)text.len, true) != XML_STATUS_OK || reading.text.failed ||
        d->leaves.failed)
        empty(d);
    xml.XML_ParserFree(parser);
    buf_done(&reading.text);
}

static void take_members(struct document *d, yaml_document_t *json)
{
    const yaml_node_t *root = yaml_document_get_root_node(json);

    if (!root || root->type != YAML_MAPPING_NODE)
        return;
    for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start; pair < root->data.mapping.pairs.top; pair++) {
        const yaml_node_t *name = yaml_document_get_node(json, pair->key);
        const yaml_node_t *value = yaml_document_get_node(json, pair->value);

        if (name->type == YAML_SCALAR_NODE && value->type == YAML_SCALAR_NODE)
            add_leaf(d, (const char *)name->data.scalar.value, (const char *)value->data.scalar.value);
    }
}

/* JSON is YAML, and that parser is at hand. */
void s3_document_read_json(struct document *d, struct slice text)
{
    yaml_parser_t parser;
    yaml_document_t json;

    empty(d);
    if (!yaml_parser_initialize(&parser))
        return;
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.ptr, text.len);
    if (yaml_parser_load(&parser, &json)) {
        take_members(d, &json);
        yaml_document_delete(&json);
    }
    yaml_parser_delete(&parser);
    if (d->leaves.failed)
        empty(d);
}

const char *document_next(const struct document *d, const char *name, const char *after)
{
    const char *leaf = after ? after + strlen(after) + 1 : d->leaves.ptr;

    while (leaf && leaf < d->leaves.ptr + d->leaves.len) {
        const char *text = leaf + strlen(leaf) + 1;

        if (strcmp(leaf, name) == 0)
            return text;
        leaf = text + strlen(text) + 1;
    }
    return NULL;
}

void document_add_escaped(struct buf *out, const char *text)
{
    for (const char *p = text; *p; p++)
        buf_printf(out, *p == '&' ? "&amp;" : *p == '<' ? "&lt;" : *p == '>' ? "&gt;" : "%c", *p);
}
