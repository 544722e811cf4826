#include <yaml.h>

#include "compat/document.h"

struct builder {
    struct translation *t;
    struct node *root;
    struct node *open;
    const char *name; /* Of the value that comes next. */
    size_t name_line;
};

static void add_event(struct builder *b, const yaml_event_t *event)
{
    const size_t line = event->start_mark.line + 1;
    const bool is_scalar = event->type == YAML_SCALAR_EVENT;
    const bool is_name = b->open && b->open->kind == NODE_MAP && !b->name;
    const char *text = is_scalar ? formatted(b->t, "%s", (const char *)event->data.scalar.value) : "";

    if (event->type == YAML_ALIAS_EVENT || (is_name && !is_scalar) || (b->root && !b->open) ||
        (is_scalar && strlen(text) != event->data.scalar.length)) {
        refuse(b->t, line, "only one YAML document is read, without aliases, NULs or names that are not text");
        return;
    }
    if (is_name) {
        b->name = text;
        b->name_line = line;
        return;
    }

    struct node *node = node_add(b->t, b->open, b->name, b->name ? b->name_line : line);
    if (!node)
        return;
    b->name = NULL;
    b->root = b->root ? b->root : node;
    node->text = text;
    if (!is_scalar) {
        node->kind = event->type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
        b->open = node;
    } else if (event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && word_index(text, "|~|null") >= 0) {
        node->kind = NODE_NULL;
    }
}

struct node *document_parse_yaml(struct translation *t, struct slice text)
{
    struct builder b = {.t = t};
    yaml_parser_t parser;
    yaml_event_t event;

    if (!yaml_parser_initialize(&parser)) {
        t->arena.failed = true;
        return NULL;
    }
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.ptr, text.len);
    for (bool ended = false; !ended && !t->refused; yaml_event_delete(&event)) {
        if (!yaml_parser_parse(&parser, &event))
            refuse(t, parser.problem_mark.line + 1, "this is not JSON or YAML: %s; mend it",
                   parser.problem ? parser.problem : "out of memory");
        else if (event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT)
            b.open = b.open ? b.open->parent : NULL;
        else if (event.type >= YAML_ALIAS_EVENT)
            add_event(&b, &event);
        ended = event.type == YAML_STREAM_END_EVENT;
    }
    yaml_parser_delete(&parser);
    return t->refused ? NULL : b.root;
}
