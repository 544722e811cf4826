/* Turns the tree of a record into fields, by the rules in xml.h. What is nested becomes JSON text. */
#include "base/json.h"
#include "format/xml/tree.h"

// NOLINTBEGIN(bugprone-macro-parentheses): it declares a name.
#define FOR_EACH_CHILD(child, parent) \
    for (struct xml_node *child = (parent) + 1; (child) < (parent) + (parent)->size; (child) += (child)->size)
// NOLINTEND(bugprone-macro-parentheses)

struct builder {
    struct xml_names *names;
    struct xml_node *nodes;
    const char *texts;
    const struct json_text *json;
    struct buf *out;
};

/* What to make of an element's texts. */
struct shape {
    const struct xml_node *text; /* Or NULL, where they are all layout. */
    bool mixed;
};

static struct slice text_of(const struct builder *b, const struct xml_node *node)
{
    return (struct slice){b->texts + node->text, node->text_len};
}

/* Also links the children that have the same name. */
static struct shape survey(const struct builder *b, struct xml_node *parent)
{
    const uint64_t stamp = ++b->names->parents;
    struct shape shape = {0};
    const struct xml_node *blank = NULL;
    size_t children = 0;
    size_t children_before_text = 0;
    bool space_parts_words = false;

    FOR_EACH_CHILD (child, parent) {
        struct xml_name *name = child->name;

        if (!name && xml_is_blank(text_of(b, child))) {
            blank = child;
            space_parts_words |= b->texts[child->text] != '\n';
        } else if (!name) {
            shape.mixed |= shape.text != NULL;
            shape.text = child;
            children_before_text = children;
        } else if (!name->is_attribute) {
            child->is_repeat = name->parent == stamp;
            if (child->is_repeat)
                b->nodes[name->last].next_namesake = (uint32_t)(child - b->nodes) & INT32_MAX;
            name->parent = stamp;
            name->last = (uint32_t)(child - b->nodes);
            children++;
        }
    }
    shape.mixed |= shape.text && (space_parts_words || (children_before_text > 0 && children_before_text < children));
    if (children == 0 && blank)
        shape.text = blank;
    return shape;
}

/* The name of the field that begins at this child, or NULL if none does. */
static const struct xml_name *field_at(const struct builder *b, const struct xml_node *child, struct shape shape)
{
    if (child == shape.text)
        return shape.mixed ? b->names->content : b->names->text;
    if (!child->name || child->is_repeat || (shape.mixed && !child->name->is_attribute))
        return NULL;
    return child->name;
}

static void add_field(const struct builder *b, struct xml_node *parent, struct xml_node *child, struct shape shape);

// NOLINTBEGIN(misc-no-recursion): a tree is at most XML_DEPTH_MAX deep.
static void add_value(const struct builder *b, struct xml_node *node)
{
    if (node->size == 1) {
        b->json->add_string(b->out, text_of(b, node));
        return;
    }

    const struct shape shape = survey(b, node);
    char before = '{';
    FOR_EACH_CHILD (child, node) {
        const struct xml_name *name = field_at(b, child, shape);

        if (!name)
            continue;
        buf_add_char(b->out, before);
        buf_add(b->out, name->key.json);
        add_field(b, node, child, shape);
        before = ',';
    }
    buf_add_char(b->out, '}');
}

static void add_content(const struct builder *b, struct xml_node *parent)
{
    char before = '[';

    FOR_EACH_CHILD (child, parent) {
        if (child->name && child->name->is_attribute)
            continue;
        buf_add_char(b->out, before);
        before = ',';
        if (child->name) {
            buf_add_char(b->out, '{');
            buf_add(b->out, child->name->key.json);
        }
        add_value(b, child);
        if (child->name)
            buf_add_char(b->out, '}');
    }
    buf_add_char(b->out, ']');
}

static void add_field(const struct builder *b, struct xml_node *parent, struct xml_node *child, struct shape shape)
{
    if (child == shape.text && shape.mixed) {
        add_content(b, parent);
    } else if (child->next_namesake) {
        for (char before = '['; child != b->nodes; child = b->nodes + child->next_namesake, before = ',') {
            buf_add_char(b->out, before);
            add_value(b, child);
        }
        buf_add_char(b->out, ']');
    } else {
        add_value(b, child);
    }
}
// NOLINTEND(misc-no-recursion)

static struct value value_at(const struct builder *b, struct xml_node *child, struct shape shape, struct arena *scratch)
{
    if (child->size == 1 && !child->next_namesake && !(child == shape.text && shape.mixed))
        return value_of(VALUE_TEXT, text_of(b, child));
    b->out->len = 0;
    add_field(b, b->nodes, child, shape);

    const struct slice json = arena_copy(scratch, buf_slice(b->out));
    return value_of(json.ptr[0] == '[' ? VALUE_LIST : VALUE_MAP, json);
}

void xml_tree_put(struct xml_tree *tree, struct row *row)
{
    struct rows *rows = tree->rows;
    struct value *cells = row_cells(rows, row);
    struct xml_node *record = BUF_ITEMS(&tree->nodes, struct xml_node);
    const struct builder b = {tree->names, record, arena_copy(&rows->scratch, buf_slice(&tree->texts)).ptr, json_text(),
                              &tree->work};
    size_t count = 0;

    if (rows->scratch.failed || tree->texts.failed)
        return;
    if (!slice_equal(record->name->key.name, tree->document->usual_name))
        row_put(rows, cells, &b.names->name->key, value_of(VALUE_TEXT, record->name->key.name));

    const struct shape shape = survey(&b, record);
    FOR_EACH_CHILD (child, record) {
        const struct xml_name *name = field_at(&b, child, shape);

        if (!name || (name->key.slot == NO_SLOT && !name->key.listed && !name->is_attribute))
            continue;
        if (UNLIKELY(++count > COLUMNS_MAX)) {
            row_reject(row, "it has more than the limit of 10000 fields; choose a smaller element with --xml-record",
                       NULL);
            return;
        }

        const struct value value = value_at(&b, child, shape, &rows->scratch);
        /* A child of the same name comes later, and so wins. */
        if (name->is_attribute && name->bare_slot != NO_SLOT)
            cells[name->bare_slot] = value;
        row_put(rows, cells, &name->key, value);
    }
}
