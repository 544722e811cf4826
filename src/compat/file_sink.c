#include "compat/spl.h"

#define CLAUSES "logic|window|param|output|config"

static bool has_output_port(const struct spl *s)
{
    for (const struct token *token = s->sink; token->kind != TOKEN_END; token--) {
        if (token_is(token, "stream") || token_is(token, ";") || token_is(token, "}") || token_is(token, "graph"))
            return token_is(token, "stream");
    }
    return false;
}

/* Returns whether one of them begins a consistent region. */
static bool read_annotations(const struct spl *s)
{
    bool is_consistent = false;

    for (const struct token *token = BUF_ITEMS(&s->tokens, struct token) + 1; token->kind != TOKEN_END; token++) {
        if (token_is(token, "@") && token_is(token + 1, "consistent"))
            is_consistent = true;
        else if (token_is(token, "@"))
            note(s->t, token->line, "the annotation @%s is not translated", token[1].text);
    }
    return is_consistent;
}

/* Takes a stream's name or alias. Returns the first token of its type, or NULL. */
static const struct token *take_stream(struct spl *s)
{
    const struct slice name = slice_of(spl_take_name(s));

    s->t->arena.failed |= !map_put(&s->port, name, s);
    return map_get(&s->types, name);
}

/* Reads (In), (In, More as Alias) or (stream<T> In). Returns the first token of the streams' type, or NULL. */
static const struct token *read_input_port(struct spl *s)
{
    const struct token *type = NULL;

    spl_expect(s, "(");
    if (spl_take(s, "stream") && spl_take(s, "<")) {
        type = s->at;
        for (size_t depth = 1; depth > 0 && s->at->kind != TOKEN_END; s->at++)
            depth += (size_t)(token_is(s->at, "<") - token_is(s->at, ">"));
    }
    do {
        const struct token *known = take_stream(s);

        type = type ? type : known;
    } while (spl_take(s, ","));
    if (spl_take(s, "as"))
        (void)take_stream(s);
    spl_expect(s, ")");
    return type;
}

/* Outside `file`, a word is a label such as csv, or an attribute's own name. */
static const char *without_attribute_marks(struct translation *t, const char *value)
{
    AUTO_BUF plain = {0};

    for (; *value; value++)
        buf_append(&plain, value, *value != ATTRIBUTE_MARK);
    return kept(t, &plain);
}

static void read_param(struct spl *s, struct node *params)
{
    const size_t line = s->at->line;
    const char *name = spl_take_name(s);
    const bool is_list = strcmp(name, "suppress") == 0;

    if (member_of(params, name))
        refuse(s->t, line, "%s is there twice; remove one", name);
    spl_expect(s, ":");

    struct node *param = node_add(s->t, params, name, line);
    do {
        const char *value = spl_read_value(s);
        struct node *node = is_list ? node_add(s->t, param, NULL, line) : param;

        if (!param || !node)
            return;
        param->kind = is_list ? NODE_LIST : NODE_SCALAR;
        node->text = strcmp(name, "file") == 0 ? value : without_attribute_marks(s->t, value);
        node->is_number = s->was_number;
    } while (is_list && spl_take(s, ","));
    spl_expect(s, ";");
}

static bool is_at_clause(const struct spl *s)
{
    return s->at->kind == TOKEN_WORD && s->at->text[0] >= 'a' && word_index(s->at->text, CLAUSES) >= 0;
}

static void pass_clause(struct spl *s)
{
    note(s->t, s->at->line, "the %s clause is not translated", s->at->text);
    s->at++;
    for (size_t depth = 0; s->at->kind != TOKEN_END && (depth > 0 || !(is_at_clause(s) || token_is(s->at, "}")));
         s->at++)
        depth += (size_t)(token_is(s->at, "{") - token_is(s->at, "}"));
}

static void read_clauses(struct spl *s, struct node *params)
{
    spl_expect(s, "{");
    while (!s->t->refused && is_at_clause(s)) {
        if (!spl_take(s, "param")) {
            pass_clause(s);
            continue;
        }
        while (!s->t->refused && s->at->kind == TOKEN_WORD && !is_at_clause(s))
            read_param(s, params);
    }
    spl_expect(s, "}");
}

static void note_other_operators(const struct spl *s)
{
    size_t count = 0;

    for (const struct token *token = BUF_ITEMS(&s->tokens, struct token) + 1; token->kind != TOKEN_END; token++)
        count += token_is(token, ")") && token_is(token + 1, "{");
    if (count > 1)
        note(s->t, 0, "only the FileSink is translated: give the tuples of its stream as an INPUT");
}

struct file_sink file_sink_read(struct translation *t, const char *text)
{
    CLEANUP(spl_done) struct spl s;
    struct file_sink sink = {0};

    spl_open(&s, t, text);
    if (!s.sink || !(sink.params = node_add(t, NULL, "param", s.sink->line)))
        return sink;
    sink.params->kind = NODE_MAP;
    sink.has_output_port = has_output_port(&s);
    sink.is_consistent = read_annotations(&s);
    note_other_operators(&s);

    const struct token *type = read_input_port(&s);
    read_clauses(&s, sink.params);
    if (type)
        spl_put_schema(&s, type);
    sink.has_type = type != NULL;
    return sink;
}
