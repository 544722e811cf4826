/* The command. It uses only the public API. */
#pragma once

#include "cli/say.h"

/* A command is a file that defines one of these, a line below, and a row in main.c. */
struct command {
    const char *name;
    const char *summary;      /* One line, for the list of commands. */
    const char *help;         /* From "Usage:" on. It is printed for --help, and `run` is then not called. */
    bool takes_options;       /* Those of a pipeline, which its help then lists. */
    int (*run)(char **words); /* Gets the words after its name, which end in NULL. Returns the exit status. */
};

extern const struct command command_check, command_forget, command_status, command_verify;
extern const struct command command_run;
extern const struct command command_import;
extern const struct command command_spout, command_manual;
/* It ends in NULL. */
extern const struct command *const commands[];

/* The options, and then --config. Returns false past the last. */
bool flag_at(size_t index, tailrace_option *ret);
extern const char help_conclusion[];
void print_help(void);
void print_command_help(const struct command *command);

/* Fills the config from the words after the command's name. Says what is wrong, if anything is. */
tailrace_status read_arguments(char **words, tailrace_config *config, bool *ret_wants_help);

struct question_arguments {
    bool names_folder; /* Set by the caller: the first path is the output's folder. */
    bool wants_json;
    bool wants_help;
};

/* The same for a command that also takes --json. */
tailrace_status read_question(char **words, tailrace_config *config, struct question_arguments *question);
