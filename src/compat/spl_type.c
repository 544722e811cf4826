/* --schema reads SPL's types as they are written, so this only spells out those that have names. */
#include "compat/spl.h"

#define SPELLED_MAX MIB

/* Holds a tuple's attributes apart, or any other type as one text. */
struct spelled {
    struct buf attributes; /* const char * */
    const char *other;
};

static void spelled_done(struct spelled *type)
{
    buf_done(&type->attributes);
}

static const char *text_of(struct spl *s, const struct spelled *type)
{
    AUTO_BUF text = {0};

    if (type->other)
        return type->other;
    FOR_EACH_POINTER (const char, attribute, &type->attributes) {
        buf_printf(&text, "%s%s", text.len > 0 ? ", " : "tuple<", attribute);
        if (text.len > SPELLED_MAX || s->t->arena.used > 64 * SPELLED_MAX) {
            refuse(s->t, s->at->line, "this type is too large; simplify it");
            return "";
        }
    }
    buf_add_char(&text, '>');
    return kept(s->t, &text);
}

/* Copies up to and including the closing sign. */
static void add_through(struct spl *s, const char *close, struct buf *out)
{
    for (; s->at->kind != TOKEN_END && !token_is(s->at, close); s->at++)
        buf_add_text(out, s->at->text);
    spl_expect(s, close);
    buf_add_text(out, close);
}

// NOLINTBEGIN(misc-no-recursion): spl_enter() bounds it.
static void read_type(struct spl *s, struct spelled *ret);

/* Reads `T a, U b`, or tuple types that are joined, or else one type of any kind. */
static void read_body(struct spl *s, struct spelled *ret)
{
    do {
        CLEANUP(spelled_done) struct spelled type = {0};

        read_type(s, &type);
        if (s->at->kind == TOKEN_WORD) {
            const char *text = text_of(s, &type);
            const char *attribute = formatted(s->t, "%s %s", text, spl_next(s)->text);

            BUF_PUSH(&ret->attributes, attribute);
        } else {
            buf_add(&ret->attributes, buf_slice(&type.attributes));
            ret->other = type.other ? type.other : ret->other;
        }
    } while (spl_take(s, ","));
    s->t->arena.failed |= ret->attributes.failed;
}

static void read_definition(struct spl *s, const struct token *definition, struct spelled *ret)
{
    const struct token *after = s->at;

    s->at = definition;
    read_body(s, ret);
    s->at = after;
}

static void add_arguments(struct spl *s, struct buf *out)
{
    for (char sign = '<'; sign == '<' || spl_take(s, ","); sign = ',') {
        CLEANUP(spelled_done) struct spelled type = {0};

        read_type(s, &type);
        buf_printf(out, "%c%s", sign, text_of(s, &type));
    }
    spl_expect(s, ">");
    buf_add_char(out, '>');
}

static void read_type(struct spl *s, struct spelled *ret)
{
    AUTO_BUF text = {0};

    if (!spl_enter(s))
        return;

    const char *name = spl_take_name(s);
    const struct token *definition = map_get(&s->types, slice_of(name));
    if (definition) {
        read_definition(s, definition, ret);
    } else if (strcmp(name, "tuple") == 0) {
        spl_expect(s, "<");
        read_body(s, ret);
        spl_expect(s, ">");
        if (ret->other)
            refuse(s->t, s->at->line, "%s is not a tuple type that this file defines; add its definition", ret->other);
    } else {
        buf_add_text(&text, name);
        if (strcmp(name, "xml") == 0 && token_is(s->at, "<") && s->at[1].kind == TOKEN_STRING &&
            token_is(s->at + 2, ">")) {
            note(s->t, s->at->line, "XML is not checked against the schema %s", s->at[1].text);
            s->at += 3;
        }
        if (spl_take(s, "<"))
            add_arguments(s, &text);
        if (token_is(s->at, "[") || (strcmp(name, "enum") == 0 && token_is(s->at, "{")))
            add_through(s, token_is(s->at, "[") ? "]" : "}", &text);
        ret->other = kept(s->t, &text);
    }
    spl_leave(s);
}
// NOLINTEND(misc-no-recursion)

void spl_put_schema(struct spl *s, const struct token *type)
{
    CLEANUP(spelled_done) struct spelled tuple = {0};

    read_definition(s, type, &tuple);
    if (tuple.other)
        refuse(s->t, type->line, "%s is not a tuple type that this file defines; add its definition", tuple.other);
    FOR_EACH_POINTER (const char, attribute, &tuple.attributes)
        put(s->t, "schema", attribute);
}
