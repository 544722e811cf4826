/* The words of --exec. They are split as a shell would split them, but nothing is ever expanded. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct command_line {
    struct slice *words; /* A NUL in one stands for the path. */
    size_t count;
};

/* A {} outside quotes is the path. Without one, the path is the last word. */
int command_line_parse(const char *text, struct arena *arena, struct command_line *ret, struct error *err);
/* Refuses a program that is not there. */
int command_line_check(const struct command_line *line, struct error *err);
/* Returns the arguments, with NULL after them, or NULL when memory has run out. */
char **command_line_fill(const struct command_line *line, const char *path, struct arena *arena);
