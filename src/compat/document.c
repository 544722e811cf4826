#include "compat/document.h"

#include "base/scan.h"

#define NODES_BYTES_MAX (64 * MIB)

struct node *node_add(struct translation *t, struct node *parent, const char *name, size_t line)
{
    struct node *node = arena_alloc(&t->arena, sizeof(*node));
    size_t depth = 0;

    for (const struct node *above = parent; above; above = above->parent)
        depth++;
    if (depth > DOCUMENT_DEPTH_MAX)
        refuse(t, line, "it nests deeper than the limit of %d levels; flatten it", DOCUMENT_DEPTH_MAX);
    if (!node || t->arena.used > NODES_BYTES_MAX)
        refuse(t, line, "it is too large; keep only the part that is about files");
    if (!node || t->refused)
        return NULL;
    *node = (struct node){NODE_SCALAR, name ? name : parent ? parent->name : "the file", "", line, .parent = parent};
    if (parent) {
        *(parent->last ? &parent->last->next : &parent->first) = node;
        parent->last = node;
    }
    return node;
}

struct node *document_read(struct translation *t, struct slice text)
{
    const char *p = text.ptr + strspn(text.ptr, " \t\r\n");

    while (*p == '#') {
        p = strchrnul(p, '\n');
        p += strspn(p, " \t\r\n");
    }
    if (!scanner()->is_utf8(text))
        refuse(t, 0, "it is not UTF-8; save it so");
    if (t->refused)
        return NULL;
    return *p == '{' || *p == '[' || *p == '/' ? document_parse_hjson(t, text.ptr) : document_parse_yaml(t, text);
}

int word_index(const char *word, const char *words)
{
    for (int index = 0; *words; index++) {
        const size_t len = strcspn(words, "|");

        if (slice_is_word((struct slice){words, len}, word))
            return index;
        words += len + (words[len] == '|');
    }
    return -1;
}

/* As in JSON, the last wins. Those before it stay untaken. */
struct node *member_of(const struct node *map, const char *names)
{
    struct node *found = NULL;

    FOR_EACH_CHILD (member, map) {
        if (map->kind == NODE_MAP && member->kind != NODE_NULL && word_index(member->name, names) >= 0)
            found = member;
    }
    return found;
}

size_t line_of(const struct node *map, const char *names)
{
    const struct node *member = member_of(map, names);

    return member ? member->line : map ? map->line : 0;
}

// NOLINTNEXTLINE(misc-no-recursion): DOCUMENT_DEPTH_MAX bounds it.
static void search(struct translation *t, struct node *node, const char *names, const char *values, struct node **found)
{
    const struct node *member = member_of(node, names);

    if (!member || (values && word_index(member->text, values) < 0)) {
        FOR_EACH_CHILD (child, node)
            search(t, child, names, values, found);
    } else if (*found) {
        note(t, member->line, "only the first %s is translated; import this one from a file of its own",
             values ? member->text : member->name);
    } else {
        *found = node;
    }
}

struct node *document_find(struct translation *t, struct node *root, const char *names, const char *values)
{
    struct node *found = NULL;

    search(t, root, names, values, &found);
    for (struct node *inner = found; inner && inner->parent; inner = inner->parent) {
        inner->taken = true;
        if (inner->parent->kind == NODE_MAP)
            note_untaken(t, inner->parent, "tailrace takes only the part that is about files");
        else if (inner->parent->first != inner->parent->last)
            note(t, inner->parent->line, "the other items of %s are not translated", inner->name);
    }
    return found;
}

struct node *take_node(struct translation *t, struct node *map, const char *names, enum node_kind kind)
{
    static const char *const kinds[] = {[NODE_SCALAR] = "one value", [NODE_LIST] = "a list", [NODE_MAP] = "an object"};
    struct node *member = member_of(map, names);

    if (!member)
        return NULL;
    member->taken = true;
    if (member->kind == kind)
        return member;
    refuse(t, member->line, "%s needs %s, not %s", member->name, kinds[kind], kinds[member->kind]);
    return NULL;
}

const char *take_text(struct translation *t, struct node *map, const char *names, const char *preset)
{
    const struct node *member = take_node(t, map, names, NODE_SCALAR);

    return member ? member->text : preset;
}

const char *take_required(struct translation *t, struct node *map, const char *names)
{
    const char *text = take_text(t, map, names, "");

    if (!*text)
        refuse(t, line_of(map, names), "%.*s is required; give it a value", (int)strcspn(names, "|"), names);
    return text;
}

const char *take_count(struct translation *t, struct node *map, const char *names, const char *preset)
{
    const struct node *member = take_node(t, map, names, NODE_SCALAR);

    if (!member)
        return preset;
    if (member->text[0] != VARIABLE_MARK && (!*member->text || member->text[strspn(member->text, "0123456789")]))
        refuse(t, member->line, "%s needs a whole number, not \"%s\"", member->name, member->text);
    return member->text;
}

int take_choice(struct translation *t, struct node *map, const char *names, const char *choices, int preset)
{
    const struct node *member = take_node(t, map, names, NODE_SCALAR);
    const int index = member ? word_index(member->text, choices) : preset;

    if (member && index < 0)
        refuse(t, member->line, "%s needs one of %s, not \"%s\"", member->name, choices, member->text);
    return index < 0 ? preset : index;
}

bool take_switch(struct translation *t, struct node *map, const char *names, bool preset)
{
    return take_choice(t, map, names, "false|true", preset) == 1;
}

void take_and_note(struct translation *t, struct node *map, const char *names, const char *reason)
{
    struct node *member = member_of(map, names);

    if (member) {
        member->taken = true;
        note(t, member->line, "%s is not translated: %s", member->name, reason);
    }
}

void note_untaken(struct translation *t, const struct node *map, const char *reason)
{
    const struct node *first = NULL;
    AUTO_BUF others = {0};

    FOR_EACH_CHILD (member, map) {
        if (member->taken || member->kind == NODE_NULL)
            continue;
        if (first)
            buf_printf(&others, ", %s", member->name);
        first = first ? first : member;
    }
    if (first)
        note(t, first->line, "%s%s %s not translated: %s", first->name, kept(t, &others), others.len ? "are" : "is",
             reason);
}
