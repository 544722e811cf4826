#include "compat/spl.h"

#include "record/nested.h"

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$"
#define TOKENS_MAX 1000000
#define STEPS_MAX 200000

/* `p` is at a backslash. Returns the end of the escape. */
static const char *add_escape(struct spl *s, const char *p, struct buf *text)
{
    static const char letters[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
    const char *letter = p[1] ? strchr(letters, p[1]) : NULL;
    const char *end = p;
    struct value value = {0};
    struct slice plain = {0};

    if (letter) {
        buf_add_char(text, meanings[letter - letters]);
        return p + 2;
    }
    while (end[0] == '\\' && end[1] == 'u' && strspn(end + 2, "0123456789abcdefABCDEF") >= 4)
        end += 6;
    if (end > p && nested_from_text(slice_of(formatted(s->t, "\"%.*s\"", (int)(end - p), p)), &s->t->arena, &value) &&
        !value_text(value, &s->t->arena, &plain) && !memchr(plain.ptr, '\0', plain.len)) {
        buf_add(text, plain);
        return end;
    }
    /* Such a string is an error only in the sink, which finds this byte that is not UTF-8. */
    buf_add_char(text, '\xc0');
    return p + 1;
}

static const char *read_string(struct spl *s, const char *p, struct token *token)
{
    const char quote = *p++;
    AUTO_BUF text = {0};

    while (*p && *p != quote) {
        if (*p == '\\')
            p = add_escape(s, p, &text);
        else
            buf_add_char(&text, *p++);
    }
    if (!*p)
        refuse(s->t, token->line, "this string is never closed; close it");
    token->kind = TOKEN_STRING;
    token->text = kept(s->t, &text);
    p += *p != '\0';
    return p + (*p == 'r' || *p == 'u');
}

static const char *read_token(struct spl *s, const char *p, struct token *token)
{
    size_t len = strspn(p, NAME_BYTES);

    if (*p == '"' || *p == '\'')
        return read_string(s, p, token);
    token->kind = is_digit(p[*p == '.']) ? TOKEN_NUMBER : len > 0 ? TOKEN_WORD : TOKEN_SIGN;
    while (token->kind == TOKEN_NUMBER &&
           (p[len] == '.' || ((p[len] == '-' || p[len] == '+') && (p[len - 1] | 0x20) == 'e' && p[1] != 'x')))
        len += 1 + strspn(p + len + 1, NAME_BYTES);
    len = MAX(len, 1);
    token->text = arena_copy(&s->t->arena, (struct slice){p, len}).ptr;
    return p + len;
}

static void read_tokens(struct spl *s, const char *p)
{
    struct token token = {TOKEN_END, "", 1};

    BUF_PUSH(&s->tokens, token);
    while (*p && !s->t->refused) {
        const char *start = p;
        const char *close = strncmp(p, "/*", 2) == 0 ? strstr(p + 2, "*/") : NULL;

        if (close) {
            p = close + 2;
        } else if (strncmp(p, "//", 2) == 0) {
            p = strchrnul(p, '\n');
        } else if (strchr(" \t\r\n\f", *p)) {
            p++;
        } else if (strncmp(p, "/*", 2) == 0) {
            refuse(s->t, token.line, "this comment is never closed; close it");
        } else {
            p = read_token(s, p, &token);
            BUF_PUSH(&s->tokens, token);
        }
        for (; start < p; start++)
            token.line += *start == '\n';
        if (BUF_COUNT(&s->tokens, struct token) > TOKENS_MAX)
            refuse(s->t, token.line, "it is too large; keep only the FileSink and its stream's type");
    }
    token = (struct token){TOKEN_END, "", token.line};
    BUF_PUSH(&s->tokens, token);
}

/* Of two that share a name, the last before the sink is most likely the one in its scope. */
static void define(struct spl *s, struct map *map, const struct token *name, const struct token *meaning)
{
    if (name->kind == TOKEN_WORD && (!s->sink || !map_get(map, slice_of(name->text))))
        s->t->arena.failed |= !map_put(map, slice_of(name->text), (void *)meaning);
}

static void define_stream(struct spl *s, const struct token *stream)
{
    const struct token *token = stream + 1;

    for (size_t depth = 1; depth > 0 && (++token)->kind != TOKEN_END;) {
        if (token_is(token, "stream"))
            return;
        depth += (size_t)(token_is(token, "<") - token_is(token, ">"));
    }
    if (token->kind != TOKEN_END)
        define(s, &s->types, token + 1, stream + 2);
}

static void find_names(struct spl *s)
{
    bool among_types = false;

    for (const struct token *token = s->at + 1; token->kind != TOKEN_END; token++) {
        if (token->kind != TOKEN_WORD)
            continue;
        if (word_index(token->text, "type|graph|composite|config|param") >= 0 && token->text[0] >= 'a')
            among_types = token_is(token, "type");
        else if (token_is(token, "stream") && token_is(token + 1, "<"))
            define_stream(s, token);
        else if (token->text[0] == '$' && token_is(token + 1, ":") && !token_is(token - 1, "?"))
            define(s, among_types ? &s->types : &s->defaults, token, token + 2);
        else if (among_types && token_is(token + 1, "="))
            define(s, &s->types, token, token + 2);
        else if (token_is(token, "FileSink") && token_is(token + 1, "(") && s->sink)
            note(s->t, token->line, "only the first FileSink is translated; import this one from a file of its own");
        else if (token_is(token, "FileSink") && token_is(token + 1, "("))
            s->sink = token;
    }
}

void spl_open(struct spl *s, struct translation *t, const char *text)
{
    static const struct token nothing[] = {{TOKEN_END, "", 0}, {TOKEN_END, "", 0}};

    *s = (struct spl){.t = t};
    read_tokens(s, text);
    t->arena.failed |= s->tokens.failed;
    s->at = s->tokens.failed ? nothing : BUF_ITEMS(&s->tokens, struct token);
    find_names(s);
    if (!s->sink)
        refuse(t, 0, "it has no FileSink; give SPL such as: () as Sink = FileSink(In) { param file: \"out.csv\"; }");
    s->at = s->sink ? s->sink + 1 : s->at;
}

void spl_done(struct spl *s)
{
    buf_done(&s->tokens);
    map_done(&s->types);
    map_done(&s->defaults);
    map_done(&s->port);
}

const struct token *spl_next(struct spl *s)
{
    return s->at->kind == TOKEN_END ? s->at : s->at++;
}

bool spl_take(struct spl *s, const char *text)
{
    return !s->t->refused && token_is(s->at, text) && spl_next(s);
}

static void refuse_token(struct spl *s, const char *expected)
{
    if (s->at->kind == TOKEN_END)
        refuse(s->t, s->at->line, "expected %s, but the file ends; give the whole invocation", expected);
    else
        refuse(s->t, s->at->line, "expected %s before \"%s\"; mend it, or write a plainer value", expected,
               s->at->text);
}

void spl_expect(struct spl *s, const char *text)
{
    if (!spl_take(s, text))
        refuse_token(s, text);
}

const char *spl_take_name(struct spl *s)
{
    for (; s->at->kind == TOKEN_WORD; s->at += token_is(s->at + 1, ".") ? 2 : 3) {
        if (!token_is(s->at + 1, ".") && !(token_is(s->at + 1, ":") && token_is(s->at + 2, ":")))
            return spl_next(s)->text;
    }
    refuse_token(s, "a name");
    return "";
}

bool spl_enter(struct spl *s)
{
    if (s->depth == DOCUMENT_DEPTH_MAX || ++s->steps > STEPS_MAX)
        refuse(s->t, s->at->line, "this is defined by itself, or is too deep or too large; simplify it");
    s->depth += !s->t->refused;
    return !s->t->refused;
}

void spl_leave(struct spl *s)
{
    s->depth--;
}
