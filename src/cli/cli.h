/* The command. It uses only the public API. */
#pragma once

#include <stdbool.h>

#include "tailrace.h"

/* Prints one line on standard error. Control characters are shown as escapes, since the text may quote the input. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A command is a file that defines one of these, a line below, and a row in main.c. */
struct command {
    const char *name;
    const char *summary;      /* One line, for the list of commands. */
    const char *help;         /* From "Usage:" on. It is printed for --help, and `run` is then not called. */
    bool takes_options;       /* Those of a pipeline, which its help then lists. */
    int (*run)(char **words); /* Gets the words after its name, which end in NULL. Returns the exit status. */
};

extern const struct command command_run;
extern const struct command command_import;

/* `commands` ends in NULL. */
void print_help(const struct command *const *commands);
void print_command_help(const struct command *command);

/* Fills the config from the words after the command's name. Says what is wrong, if anything is. */
tailrace_status read_arguments(char **words, tailrace_config *config, bool *ret_wants_help);
