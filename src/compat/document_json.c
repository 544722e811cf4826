/* Reads JSON as people write it in configurations: with comments, and without some of its commas and quotes. */
#include "compat/document.h"
#include "record/nested.h"

struct reader {
    struct translation *t;
    const char *at;
    size_t line;
};

static void move_to(struct reader *r, const char *to)
{
    for (; r->at < to; r->at++)
        r->line += *r->at == '\n';
}

static char peek(struct reader *r)
{
    for (;;) {
        move_to(r, r->at + strspn(r->at, " \t\r\n"));

        const char *close = strncmp(r->at, "/*", 2) == 0 ? strstr(r->at + 2, "*/") : NULL;
        if (close)
            move_to(r, close + 2);
        else if (*r->at == '#' || strncmp(r->at, "//", 2) == 0)
            move_to(r, strchrnul(r->at, '\n'));
        else
            return *r->at;
    }
}

static void refuse_here(struct reader *r, const char *expected)
{
    if (*r->at)
        refuse(r->t, r->line, "this is not JSON: expected %s before \"%.*s\"; mend it", expected,
               (int)MIN(strcspn(r->at, "\r\n"), 20), r->at);
    else
        refuse(r->t, r->line, "this is not JSON: expected %s, but the file ends; mend it", expected);
}

static const char *read_string(struct reader *r)
{
    const char *end = r->at + 1;
    struct value value = {0};
    struct slice text = SLICE("");

    while (*end && *end != *r->at && *end != '\n')
        end += end[0] == '\\' && end[1] ? 2 : 1;
    if (*end != *r->at) {
        refuse(r->t, r->line, "this string is never closed; close it");
        return "";
    }

    /* Between single quotes a double one needs no backslash, and a single one does. */
    AUTO_BUF quoted = {0};
    buf_add_char(&quoted, '"');
    for (const char *p = r->at + 1; p < end; p += *p == '\\' ? 2 : 1) {
        if (*p == '\\')
            buf_append(&quoted, p + (p[1] == '\''), p[1] == '\'' ? 1 : 2);
        else
            buf_printf(&quoted, *p == '"' ? "\\\"" : *p == '\t' ? "\\t" : "%c", *p);
    }
    buf_add_char(&quoted, '"');
    if (!nested_from_text(buf_slice(&quoted), &r->t->arena, &value) || value_text(value, &r->t->arena, &text) ||
        memchr(text.ptr, '\0', text.len))
        refuse(r->t, r->line, "this string has a NUL, or an escape that JSON lacks; write \\\\ for a backslash");
    move_to(r, end + 1);
    return arena_copy(&r->t->arena, text).ptr;
}

static const char *read_word(struct reader *r, const char *ends, const char *expected)
{
    const struct slice word = slice_trim((struct slice){r->at, strcspn(r->at, ends)});

    if (word.len == 0)
        refuse_here(r, expected);
    move_to(r, word.ptr + word.len);
    return arena_copy(&r->t->arena, word).ptr;
}

/* In Hjson, text without quotes runs to the end of its line, unless it is a number or one of JSON's words. */
static void read_bare(struct reader *r, struct node *node)
{
    static const char word_ends[] = ",]}#/\r\n";
    struct value value = {0};
    const struct slice word = slice_trim((struct slice){r->at, strcspn(r->at, word_ends)});
    const char *after = r->at + strcspn(r->at, word_ends);
    const bool is_json = word.len > 0 && (*after != '/' || after[1] == '/' || after[1] == '*') &&
                         nested_from_text(word, &r->t->arena, &value);

    node->text = read_word(r, is_json || strchr(",]}", *r->at) ? word_ends : "\r\n", "a value");
    node->kind = is_json && value.kind == VALUE_NULL ? NODE_NULL : NODE_SCALAR;
}

static const char *read_name(struct reader *r)
{
    const char *name = *r->at == '"' || *r->at == '\'' ? read_string(r) : read_word(r, ":,{}[] \t\r\n", "a name or }");

    if (peek(r) == ':')
        r->at++;
    else
        refuse_here(r, "a colon");
    return name;
}

// NOLINTNEXTLINE(misc-no-recursion): DOCUMENT_DEPTH_MAX bounds it.
static struct node *read_value(struct reader *r, struct node *parent)
{
    const size_t line = r->line;
    const char *name = parent && parent->kind == NODE_MAP ? read_name(r) : NULL;
    const char first = peek(r);
    struct node *node = node_add(r->t, parent, name, line);

    if (!node)
        return NULL;
    if (first == '"' || first == '\'') {
        node->text = read_string(r);
    } else if (first != '{' && first != '[') {
        read_bare(r, node);
    } else {
        node->kind = first == '{' ? NODE_MAP : NODE_LIST;
        for (r->at++; peek(r) != (first == '{' ? '}' : ']');) {
            if (!read_value(r, node))
                return NULL;
            if (peek(r) == ',')
                r->at++;
        }
        r->at++;
    }
    return r->t->refused ? NULL : node;
}

struct node *document_parse_hjson(struct translation *t, const char *text)
{
    struct reader r = {t, text, 1};

    (void)peek(&r);

    struct node *root = read_value(&r, NULL);
    if (peek(&r))
        refuse_here(&r, "the end of the file");
    return t->refused ? NULL : root;
}
