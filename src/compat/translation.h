/* A pipeline file that is being written. A translator takes settings from a document, and then calls
 *
 *   (put... | note | refuse)*
 *
 * The first refusal sticks, and every call stays safe after it, so a translator checks nothing on the way. */
#pragma once

#include "compat/compat.h"

/* No UTF-8 text has this byte. In a value, NAME or NAME:-DEFAULT between two of them is a variable. */
#define VARIABLE_MARK '\xff'

struct translation {
    const char *path;
    struct settings *settings;
    struct imported *result;
    struct error *err;
    struct arena arena;
    const struct option_row *open_list;
    bool refused;
    bool has_inputs; /* From the caller. */
    bool needs_environment;
};

/* The text is terminated. */
void translate_streams(struct translation *t, struct slice text);
void translate_dataflow(struct translation *t, struct slice text);
void translate_viaducta(struct translation *t, struct slice text);
void translate_punch(struct translation *t, struct slice text);
void translate_teraslice(struct translation *t, struct slice text);

/* Line 0 is the whole file. */
void note(struct translation *t, size_t line, const char *format, ...) PRINTF(3);
void refuse(struct translation *t, size_t line, const char *format, ...) PRINTF(3);

/* These last as long as the translation. */
const char *formatted(struct translation *t, const char *format, ...) PRINTF(2);
const char *kept(struct translation *t, const struct buf *text);
/* As part of a template. */
const char *literal(struct translation *t, const char *text);

/* Gives an option this very value, unless that is NULL. The items of a list are put one after another. */
void put(struct translation *t, const char *name, const char *value);
/* Puts a comment that ends in a value. */
void put_aside(struct translation *t, const char *start, const char *value);
/* Does nothing if the caller has named the inputs. */
void put_input(struct translation *t, const char *path);
/* `codec` is NULL for none, whatever the name's extension says. */
void put_output(struct translation *t, const char *template, const char *codec);

/* Puts a placeholder before the template's extension, so that files that would have one name do not. */
const char *with_placeholder(struct translation *t, const char *template, const char *placeholder);
/* Whether the template has a placeholder that begins so, as with "{id". */
bool has_placeholder(const char *template, const char *start);
