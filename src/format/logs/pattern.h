/* --pattern: a regular expression whose named groups are the fields of a line. */
#pragma once

#include "base/regex.h"

/* Takes a built-in pattern's name, or an expression. */
int pattern_open(const char *text, struct regex **ret, struct error *err);
