#include "store/s3/answer.h"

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
    struct answer *answer;
    struct buf text;
    bool in_leaf;
};

int answer_load_parser(struct error *err)
{
    return library_load(&xml_library, err);
}

void answer_done(struct answer *a)
{
    buf_done(&a->leaves);
}

static void empty(struct answer *a)
{
    a->leaves.len = 0;
    a->root[0] = '\0';
}

static void add_leaf(struct answer *a, const char *name, const char *text)
{
    buf_append(&a->leaves, name, strlen(name) + 1);
    buf_append(&a->leaves, text, strlen(text) + 1);
}

static void begin_element(void *context, const char *name, const char **attributes)
{
    struct reading *r = context;

    (void)attributes;
    if (!*r->answer->root)
        (void)snprintf(r->answer->root, sizeof(r->answer->root), "%s", name);
    r->text.len = 0;
    r->in_leaf = true;
}

static void end_element(void *context, const char *name)
{
    struct reading *r = context;

    if (r->in_leaf)
        add_leaf(r->answer, name, buf_text(&r->text));
    r->in_leaf = false;
}

static void take_text(void *context, const char *text, int len)
{
    buf_append(&((struct reading *)context)->text, text, (size_t)len);
}

void answer_read_xml(struct answer *a, struct slice text)
{
    struct reading reading = {.answer = a};
    XML_Parser parser = xml.XML_ParserCreate(NULL);

    empty(a);
    if (!parser)
        return;
    /* A server may keep the connection alive with blanks while it works. */
    while (text.len > 0 && isspace((unsigned char)text.ptr[0]))
        text = slice_from(text, 1);
    xml.XML_SetUserData(parser, &reading);
    xml.XML_SetElementHandler(parser, begin_element, end_element);
    xml.XML_SetCharacterDataHandler(parser, take_text);
    if (xml.XML_Parse(parser, text.ptr, (int)text.len, true) != XML_STATUS_OK || reading.text.failed ||
        a->leaves.failed)
        empty(a);
    xml.XML_ParserFree(parser);
    buf_done(&reading.text);
}

static void take_members(struct answer *a, yaml_document_t *json)
{
    const yaml_node_t *root = yaml_document_get_root_node(json);

    if (!root || root->type != YAML_MAPPING_NODE)
        return;
    for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start; pair < root->data.mapping.pairs.top; pair++) {
        const yaml_node_t *name = yaml_document_get_node(json, pair->key);
        const yaml_node_t *value = yaml_document_get_node(json, pair->value);

        if (name->type == YAML_SCALAR_NODE && value->type == YAML_SCALAR_NODE)
            add_leaf(a, (const char *)name->data.scalar.value, (const char *)value->data.scalar.value);
    }
}

/* JSON is YAML, and that parser is at hand. */
void answer_read_json(struct answer *a, struct slice text)
{
    yaml_parser_t parser;
    yaml_document_t json;

    empty(a);
    if (!yaml_parser_initialize(&parser))
        return;
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.ptr, text.len);
    if (yaml_parser_load(&parser, &json)) {
        take_members(a, &json);
        yaml_document_delete(&json);
    }
    yaml_parser_delete(&parser);
    if (a->leaves.failed)
        empty(a);
}

const char *answer_next(const struct answer *a, const char *name, const char *after)
{
    const char *leaf = after ? after + strlen(after) + 1 : a->leaves.ptr;

    while (leaf && leaf < a->leaves.ptr + a->leaves.len) {
        const char *text = leaf + strlen(leaf) + 1;

        if (strcmp(leaf, name) == 0)
            return text;
        leaf = text + strlen(text) + 1;
    }
    return NULL;
}

void answer_add_escaped(struct buf *out, const char *text)
{
    for (const char *p = text; *p; p++)
        buf_printf(out, *p == '&' ? "&amp;" : *p == '<' ? "&lt;" : *p == '>' ? "&gt;" : "%c", *p);
}
