/* Reads as much of IBM Streams' language SPL as a FileSink needs.
 *
 *   spl_open -> (spl_put_schema | spl_read_value)* -> spl_done */
#pragma once

#include "base/map.h"
#include "compat/file_sink.h"

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_SIGN
};

struct token {
    enum token_kind kind;
    const char *text; /* A string's is without its quotes and escapes. */
    size_t line;
};

struct spl {
    struct translation *t;
    struct buf tokens;        /* The first and the last are TOKEN_END. */
    const struct token *at;   /* It never moves past the end. */
    const struct token *sink; /* The word FileSink. */
    struct map types;         /* From the name of a type or a stream to the first token of what it is. */
    struct map defaults;      /* The same for a composite's parameters. */
    struct map port;          /* The names of the sink's streams, and its alias. */
    bool was_number;          /* The value that was read last. */
    size_t depth;
    size_t steps;
};

/* Leaves `at` after the word FileSink. */
void spl_open(struct spl *s, struct translation *t, const char *text);
void spl_done(struct spl *s);

static inline bool token_is(const struct token *token, const char *text)
{
    return token->kind != TOKEN_STRING && strcmp(token->text, text) == 0;
}

/* Returns the token, and moves on. */
const struct token *spl_next(struct spl *s);
bool spl_take(struct spl *s, const char *text);
void spl_expect(struct spl *s, const char *text);
/* Takes a name such as my.space::Composite.Type, and returns its last part. */
const char *spl_take_name(struct spl *s);
/* Goes around whatever may recur. If this returns true, spl_leave() must follow. */
bool spl_enter(struct spl *s);
void spl_leave(struct spl *s);

/* Puts the attributes of the tuple type that begins at this token, with every named type spelled out. */
void spl_put_schema(struct spl *s, const struct token *type);
/* Works out an expression. Attributes, and values that are given at submission, stay in it between their marks. */
const char *spl_read_value(struct spl *s);
