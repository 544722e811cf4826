/* ${NAME} and ${NAME:-DEFAULT} in the values of a pipeline file. Before a brace, $$ is one dollar sign. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Appends the text with each variable's value, which is not looked into again. Where a variable is only part of a
 * template, its braces are not placeholders. An unset one is -ENOENT. */
int variables_expand(struct slice text, bool is_template, struct buf *out, struct error *err);

/* Appends what expands to the text itself. */
void variables_escape(struct slice text, bool before_variable, struct buf *out);

bool is_variable_name(struct slice name);

/* Appends text to a template, so that none of it is a placeholder. */
void add_with_braces_doubled(struct slice text, struct buf *out);
