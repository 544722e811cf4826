#include <stdio.h>
#include <string.h>

#include "cli/cli.h"

const struct command *const commands[] = {
    &command_run,    &command_check, &command_status, &command_verify, &command_forget, &command_import, &command_spout,
    &command_manual, NULL,
};

static const struct command *find_command(const char *name)
{
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0)
            return *command;
    }
    return NULL;
}

static void refuse_command(const char *name)
{
    char names[128] = "";

    for (const struct command *const *command = commands; *command; command++)
        (void)snprintf(names + strlen(names), sizeof(names) - strlen(names), "%s%s", *names ? ", " : "",
                       (*command)->name);
    say("\"%s\" is not a command; begin with one of %s, as in: tailrace run [INPUT...] -o OUTPUT", name, names);
}

/* Past the first word, -h may be an option's value, which only the command can tell. */
static bool asks_for_help(char **words)
{
    for (char **word = words; *word && strcmp(*word, "--") != 0; word++) {
        if (strcmp(*word, "--help") == 0 || (word == words && strcmp(*word, "-h") == 0))
            return true;
    }
    return false;
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    const bool is_help = strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0;
    const struct command *command = find_command(is_help && argc > 2 ? argv[2] : name);

    if (command && !is_help && !asks_for_help(argv + 2))
        return command->run(argv + 2);
    if (command) {
        print_command_help(command);
    } else if (is_help) {
        print_help();
    } else if (strcmp(name, "--version") == 0) {
        printf("tailrace %s\n", tailrace_version());
    } else {
        if (argc > 1)
            refuse_command(name);
        else
            say("the usage is: tailrace run [INPUT...] -o OUTPUT; see tailrace --help");
        return TAILRACE_USAGE;
    }
    return TAILRACE_OK;
}
