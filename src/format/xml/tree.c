#include "format/xml/tree.h"

#include "base/pack.h"

/* Names are forgotten between batches once they take this much, and one record may not bring many times more. */
#define NAMES_KEPT MIB
#define NAMES_MAX (8 * MIB)
#define NODES_MAX 1000000
#define GROWTH_MAX MIB

static const char too_deep[] = "it nests deeper than the limit of 256 levels; flatten it";
static const char too_many[] = "it has too many elements or distinct names; choose a smaller element with --xml-record";

_Static_assert(XML_DEPTH_MAX == 256, "the message names the limit");

static struct xml_name *intern(struct rows *rows, struct slice spelled)
{
    struct decoder_memory *memory = &rows->memory;
    struct xml_name *name = map_get(&memory->names, spelled);

    if (name || memory->arena.used > NAMES_MAX || !(name = arena_alloc(&memory->arena, sizeof(*name))))
        return name;
    *name = (struct xml_name){.key = plan_key(rows->plan, spelled, &memory->arena),
                              .is_attribute = spelled.ptr[0] == '@',
                              .has_prefix = memchr(spelled.ptr, ':', spelled.len) != NULL,
                              .bare_slot = NO_SLOT};
    for (size_t i = 0; name->is_attribute && i < rows->plan->asked_count; i++) {
        if (slice_equal(rows->plan->slot_names[i], slice_from(spelled, 1)))
            name->bare_slot = (int)i;
    }
    memory->arena.failed |= !map_put(&memory->names, name->key.name, name);
    return memory->arena.failed ? NULL : name;
}

static struct xml_name *own_name(struct rows *rows, const char *spelled)
{
    struct xml_name *name = arena_alloc(&rows->memory.arena, sizeof(*name));

    if (name)
        *name = (struct xml_name){.key = plan_key(rows->plan, slice_of(spelled), &rows->memory.arena)};
    return name;
}

struct xml_names *xml_names_for(struct rows *rows)
{
    struct decoder_memory *memory = &rows->memory;

    if (memory->owner == too_deep && memory->arena.used < NAMES_KEPT)
        return memory->state;
    rows_forget(rows);

    struct xml_names *names = arena_alloc(&memory->arena, sizeof(*names));
    if (!names)
        return NULL;
    *names = (struct xml_names){.text = own_name(rows, "#text"),
                                .content = own_name(rows, "#content"),
                                .name = own_name(rows, "#name"),
                                .message = own_name(rows, "message")};
    if (memory->arena.failed)
        return NULL;
    memory->owner = too_deep;
    memory->state = names;
    return names;
}

static struct xml_name *look_up(struct xml_tree *tree, bool is_attribute, struct slice spelled)
{
    if (!is_attribute)
        return intern(tree->rows, spelled);
    tree->work.len = 0;
    buf_add_char(&tree->work, '@');
    buf_add(&tree->work, spelled);
    return tree->work.failed ? NULL : intern(tree->rows, buf_slice(&tree->work));
}

static void note_prefix(struct xml_tree *tree, const char *spelled)
{
    const struct slice prefix = {spelled, strcspn(spelled, ":")};
    struct unpacker u = {.rest = tree->document->prefixes};

    for (uint64_t bit = 1; u.rest.len > 0; bit <<= 1, (void)unpack_bytes(&u)) {
        if (slice_equal(slice_from(unpack_bytes(&u), strlen("xmlns:")), prefix))
            tree->prefixes_used |= bit;
    }
}

/* Names are too short to pay for a call to strcmp(). */
ALWAYS_INLINE bool is_spelled(const struct xml_name *name, bool is_attribute, const char *spelled)
{
    const char *known = name->key.name.ptr + is_attribute;
    const size_t len = name->key.name.len - is_attribute;
    size_t same = 0;

    while (same <= len && known[same] == spelled[same])
        same++;
    return same > len && name->is_attribute == is_attribute;
}

ALWAYS_INLINE struct xml_name *name_for(struct xml_tree *tree, bool is_attribute, const char *spelled)
{
    struct xml_name *name = tree->previous->next;

    if (UNLIKELY(!name || !is_spelled(name, is_attribute, spelled))) {
        name = tree->previous->next = look_up(tree, is_attribute, slice_of(spelled));
        if (!name) {
            tree->problem = too_many;
            return NULL;
        }
    }
    if (UNLIKELY(name->has_prefix))
        note_prefix(tree, spelled);
    return tree->previous = name;
}

/* The node takes the text that is in none yet. */
ALWAYS_INLINE void add_node(struct xml_tree *tree, struct xml_name *name)
{
    struct xml_node *node = (struct xml_node *)(void *)buf_reserve(&tree->nodes, sizeof(*node));

    if (UNLIKELY(!node || tree->nodes.len > NODES_MAX * sizeof(*node))) {
        tree->problem = too_many;
        return;
    }
    *node = (struct xml_node){name, 1, (uint32_t)tree->texts_placed, (uint32_t)(tree->texts.len - tree->texts_placed),
                              0,    0};
    tree->nodes.len += sizeof(*node);
    tree->texts_placed = tree->texts.len;
}

void xml_tree_open(struct xml_tree *tree, const char *name, const char **attributes)
{
    if (UNLIKELY(tree->depth == XML_DEPTH_MAX)) {
        tree->problem = too_deep;
        return;
    }
    if (tree->texts.len > tree->texts_placed)
        add_node(tree, NULL);
    tree->open[tree->depth++] = (uint32_t)BUF_COUNT(&tree->nodes, struct xml_node);
    add_node(tree, name_for(tree, false, name));
    for (; *attributes; attributes += 2) {
        buf_add_text(&tree->texts, attributes[1]);
        add_node(tree, name_for(tree, true, attributes[0]));
    }
}

/* A record takes along those of the root's prefixes that it uses, so that it means the same anywhere. */
static void add_prefixes(struct xml_tree *tree)
{
    struct unpacker u = {.rest = tree->document->prefixes};

    for (uint64_t used = tree->prefixes_used; used && !tree->problem; used >>= 1) {
        const struct slice spelled = unpack_bytes(&u);
        const struct slice value = unpack_bytes(&u);
        const struct xml_node *node = BUF_ITEMS(&tree->nodes, struct xml_node) + 1;
        const struct xml_node *const end = node - 1 + BUF_COUNT(&tree->nodes, struct xml_node);
        struct xml_name *name = used & 1 ? look_up(tree, true, spelled) : NULL;

        while (node < end && node->name != name && node->name && node->name->is_attribute)
            node++;
        if (name && (node == end || node->name != name)) {
            buf_add(&tree->texts, value);
            add_node(tree, name);
        }
    }
}

void xml_tree_close(struct xml_tree *tree)
{
    const size_t index = tree->open[--tree->depth];

    if (BUF_COUNT(&tree->nodes, struct xml_node) == index + 1 && index > 0) {
        BUF_ITEMS(&tree->nodes, struct xml_node)[index].text_len = (uint32_t)(tree->texts.len - tree->texts_placed);
        tree->texts_placed = tree->texts.len;
        return;
    }
    if (tree->texts.len > tree->texts_placed)
        add_node(tree, NULL);
    if (index == 0 && tree->prefixes_used)
        add_prefixes(tree);
    BUF_ITEMS(&tree->nodes, struct xml_node)[index].size = (uint32_t)(BUF_COUNT(&tree->nodes, struct xml_node) - index);
}

void xml_tree_clear(struct xml_tree *tree, size_t len)
{
    tree->nodes.len = tree->texts.len = tree->texts_placed = tree->depth = 0;
    tree->texts_max = len + tree->document->prefixes.len + GROWTH_MAX;
    tree->prefixes_used = 0;
    tree->previous = &tree->names->before_first;
    tree->problem = NULL;
}

void xml_tree_done(struct xml_tree *tree)
{
    tree->rows->scratch.failed |= tree->nodes.failed || tree->texts.failed || tree->work.failed;
    buf_done(&tree->nodes);
    buf_done(&tree->texts);
    buf_done(&tree->work);
}
