#include <string.h>

#include "cli/manual.h"

static void put_roff(const char *text)
{
    static const char special[] = "\\-'`^~\"";
    static const char *const spellings[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ha", "\\(ti", "\\(dq"};

    for (const char *p = text; *p; p++) {
        const char *found = strchr(special, *p);

        /* A line that begins with a dot is a request. */
        if (*p == '.' && (p == text || p[-1] == '\n'))
            (void)fputs("\\&", stdout);
        if (found)
            (void)fputs(spellings[found - special], stdout);
        else
            putchar(*p);
    }
}

static void put_roff_lines(const char *lines)
{
    puts(".nf");
    put_roff(lines + strspn(lines, "\n"));
    puts(".fi");
}

static void put_roff_option(const tailrace_option *option)
{
    if (option->section)
        printf(".SS %s\n", option->section);
    printf(".TP\n");
    if (option->letter)
        printf("\\fB\\-%c\\fR, ", option->letter);
    printf("\\fB\\-\\-");
    put_roff(option->name);
    printf("\\fR%s\\fI", option->argument ? " " : "");
    put_roff(option->argument ? option->argument : "");
    printf("\\fR\n");
    put_roff(option->help);
    if (option->preset) {
        printf(" The default is ");
        put_roff(option->preset);
        putchar('.');
    }
    putchar('\n');
}

void print_man_page(void)
{
    tailrace_option option;

    printf(".TH TAILRACE 1 \"\" \"tailrace %s\"\n.nh\n.ad l\n", tailrace_version());
    puts(".SH NAME\ntailrace \\- land streams of records in files, exactly once\n"
         ".SH SYNOPSIS\n.B tailrace\n.I COMMAND\n.RI [ ARGUMENT ...]\n"
         ".SH COMMANDS");
    for (const struct command *const *command = commands; *command; command++) {
        printf(".SS %s\n", (*command)->name);
        put_roff((*command)->summary);
        printf("\n.PP\n");
        put_roff_lines((*command)->help);
    }
    puts(".SH OPTIONS\nEach is also a key of a pipeline file. Sizes are like 64M, and times like 500ms, 5m or 30d.");
    for (size_t i = 0; flag_at(i, &option); i++)
        put_roff_option(&option);
    puts(".SH NOTES");
    put_roff_lines(help_conclusion);
    puts(".SH SEE ALSO\nThe pages in share/doc/tailrace, below the prefix that tailrace is installed in.");
}

static void put_cell_text(const char *text)
{
    put_escaped(text, strlen(text), "\\|*_<>[]`$", "\\", "");
}

static void put_row(const tailrace_option *option)
{
    if (option->section)
        printf("\n## %s\n\n| Option | Meaning |\n|---|---|\n", option->section);
    printf("| ");
    if (option->letter)
        printf("`-%c`, ", option->letter);
    printf("`--%s%s", option->name, option->argument ? " " : "");
    put_escaped(option->argument, option->argument ? strlen(option->argument) : 0, "|", "\\", "");
    printf("` | ");
    put_cell_text(option->help);
    if (option->preset)
        printf(" The default is `%s`.", option->preset);
    puts(" |");
}

void print_markdown(void)
{
    tailrace_option option;

    puts("# Options\n\n"
         "<!-- `make docs` writes this page from the table in src/config/options.c. -->\n\n"
         "Each option is a flag, a key of a pipeline file, and a name for `tailrace_config_set()`. Sizes are like "
         "`64M`,\nand times like `500ms`, `5m` or `30d`.");
    for (size_t i = 0; flag_at(i, &option); i++)
        put_row(&option);
}
