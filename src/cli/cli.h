/* The command. It uses only the public API. */
#pragma once

#include <stdbool.h>

#include "tailrace.h"

/* Prints one line on standard error. Control characters are shown as escapes, since the text may quote the input. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

void print_help(void);

/* Fills the config from the words after the command's name. Says what is wrong, if anything is. */
tailrace_status read_arguments(char **words, tailrace_config *config, bool *ret_wants_help);

int command_run(char **words);
