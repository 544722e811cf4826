/* tailrace manual */
#include "cli/manual.h"

#include <string.h>

#define USAGE "tailrace manual man|markdown|bash|zsh|fish"

void put_escaped(const char *text, size_t len, const char *special, const char *before, const char *after)
{
    for (size_t i = 0; i < len; i++) {
        if (strchr(special, text[i]))
            printf("%s%c%s", before, text[i], after);
        else
            putchar(text[i]);
    }
}

static int run(char **words)
{
    static const struct {
        const char *name;
        void (*print)(void);
    } forms[] = {{"man", print_man_page},
                 {"markdown", print_markdown},
                 {"bash", print_bash},
                 {"zsh", print_zsh},
                 {"fish", print_fish}};

    for (size_t i = 0; words[0] && !words[1] && i < sizeof(forms) / sizeof(*forms); i++) {
        if (strcmp(words[0], forms[i].name) != 0)
            continue;
        forms[i].print();
        if (fflush(stdout) == 0 && !ferror(stdout))
            return TAILRACE_OK;
        say("cannot write to standard output: %m");
        return TAILRACE_FAILED;
    }
    say("the usage is: " USAGE);
    return TAILRACE_USAGE;
}

const struct command command_manual = {
    .name = "manual",
    .summary = "Print the manual page, the table of options, or a shell's completions.",
    .help = "Usage:\n"
            "  " USAGE "\n"
            "\n"
            "Installing puts them in place. Without that:\n"
            "  tailrace manual man | man -l -\n"
            "  source <(tailrace manual bash)\n",
    .run = run,
};
