/* A configuration as a tree. Each setting remembers whether it was taken, so that none is passed over in silence.
 *
 *   document_read -> (document_find | take...)* -> note_untaken
 *
 * Nodes last as long as the translation. Every call accepts NULL for a node, and a null counts as absent. */
#pragma once

#include "compat/translation.h"

#define DOCUMENT_DEPTH_MAX 64

enum node_kind {
    NODE_NULL,
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAP
};

struct node {
    enum node_kind kind;
    const char *name; /* In its map, or else that of its list. */
    const char *text;
    size_t line;
    bool is_number; /* Known only of SPL, where a separator may be one. */
    bool taken;
    struct node *parent, *first, *last, *next;
};

static inline struct node *first_child(const struct node *node)
{
    return node ? node->first : NULL;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): `child` is declared here.
#define FOR_EACH_CHILD(child, parent) for (struct node *child = first_child(parent); child; child = child->next)

/* Reads JSON, with Hjson's comments and omissions, or YAML. */
struct node *document_read(struct translation *t, struct slice text);
struct node *document_parse_hjson(struct translation *t, const char *text);
struct node *document_parse_yaml(struct translation *t, struct slice text);
/* Adds an empty scalar. Returns NULL after a refusal. */
struct node *node_add(struct translation *t, struct node *parent, const char *name, size_t line);

/* `names` has | between the ways to call one setting, in any letter case. */
struct node *member_of(const struct node *map, const char *names);
/* The first map, at any depth, that has this setting, with one of the `values` unless that is NULL. Notes any others,
 * and all that lies around it. */
struct node *document_find(struct translation *t, struct node *root, const char *names, const char *values);
/* The place of a word among words with | between them, or -1. */
int word_index(const char *word, const char *words);

/* Each refuses a value of another kind. */
struct node *take_node(struct translation *t, struct node *map, const char *names, enum node_kind kind);
const char *take_text(struct translation *t, struct node *map, const char *names, const char *preset);
/* A whole number, as text. */
const char *take_count(struct translation *t, struct node *map, const char *names, const char *preset);
bool take_switch(struct translation *t, struct node *map, const char *names, bool preset);
int take_choice(struct translation *t, struct node *map, const char *names, const char *choices, int preset);
/* Refuses a setting that is absent or empty, and then yields "". */
const char *take_required(struct translation *t, struct node *map, const char *names);
/* For a setting that tailrace has no use for. */
void take_and_note(struct translation *t, struct node *map, const char *names, const char *reason);
/* The line of a setting, or else of its map. */
size_t line_of(const struct node *map, const char *names);

void note_untaken(struct translation *t, const struct node *map, const char *reason);
