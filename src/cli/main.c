#include <stdio.h>
#include <string.h>

#include "cli/cli.h"

int main(int argc, char **argv)
{
    const char *command = argc > 1 ? argv[1] : "";

    if (strcmp(command, "run") == 0)
        return command_run(argv + 2);
    if (strcmp(command, "--version") == 0) {
        printf("tailrace %s\n", tailrace_version());
        return TAILRACE_OK;
    }
    if (strcmp(command, "--help") == 0 || strcmp(command, "-h") == 0 || strcmp(command, "help") == 0) {
        print_help();
        return TAILRACE_OK;
    }
    if (argc > 1)
        say("unknown command \"%s\"; the usage is: tailrace run [INPUT...] -o OUTPUT", command);
    else
        say("the usage is: tailrace run [INPUT...] -o OUTPUT; see tailrace --help");
    return TAILRACE_USAGE;
}
