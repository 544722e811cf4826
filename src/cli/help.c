#include <stdio.h>
#include <string.h>

#include "cli/cli.h"

#define INDENT 29
#define WIDTH 100

const char help_conclusion[] =
    "\n"
    "Placeholders:\n"
    "  {id} {id:05}               The file's number, from 0.\n"
    "  {.name} {.name:path}       A field. With :path its slashes make folders.\n"
    "  {.name:folders}            The same with a slash after it, or nothing if it is empty.\n"
    "  {.ts:%Y/%m/%d}             A field, read as a time.\n"
    "  {gmtime:%H} {localtime:%H} The clock.\n"
    "  {source} {source.name} {source.stem}\n"
    "                             The input's path, name, or name less extensions.\n"
    "  {source.base}              Its name less the last extension.\n"
    "  {source.modified}          When it was last written, in milliseconds since 1970.\n"
    "  {group} {shard} {shards}   The numbers of --roll-on group and of --shards.\n"
    "  {topic} {partition}        Of a Kafka message.\n"
    "  {worker} {uuid}            --worker or the host name; a random UUID.\n"
    "  {line} {offset}            In --set only: where the record was read.\n"
    "\n"
    "Exit status: 0 done, 1 failed or interrupted, 2 wrong usage, 3 done with rejects.\n";

static void print_wrapped(int column, const char *text)
{
    if (column >= INDENT) {
        putchar('\n');
        column = 0;
    }
    while (*text) {
        const int len = (int)strcspn(text, " ");

        if (column + 1 + len > WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", column < INDENT ? INDENT - column : 1, "", len, text);
        text += len + (text[len] == ' ');
    }
    putchar('\n');
}

static void print_option(const tailrace_option *option)
{
    char help[512];

    if (option->section)
        printf("\n%s:\n", option->section);

    int column = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
    column += printf("--%s%s%s", option->name, option->argument ? " " : "", option->argument ? option->argument : "");
    if (option->preset)
        (void)snprintf(help, sizeof(help), "%s The default is %s.", option->help, option->preset);
    print_wrapped(column, option->preset ? help : option->help);
}

bool flag_at(size_t index, tailrace_option *ret)
{
    static const tailrace_option config = {
        .name = "config",
        .letter = 'c',
        .argument = "FILE",
        .section = "Pipeline files",
        .help = "Read options from a YAML file, with the same names. Flags win over it."};

    if (tailrace_option_at(index, ret))
        return true;

    const bool is_next = tailrace_option_at(index - 1, ret);
    *ret = config;
    return is_next;
}

static void print_options(void)
{
    tailrace_option option;

    for (size_t i = 0; flag_at(i, &option); i++)
        print_option(&option);
    (void)fputs(help_conclusion, stdout);
}

void print_help(void)
{
    (void)fputs("tailrace lands streams of records in files, exactly once.\n\nCommands:\n", stdout);
    for (const struct command *const *command = commands; *command; command++)
        printf("  %-8s %s\n", (*command)->name, (*command)->summary);
    printf("\nEach takes --help. tailrace --version prints the version.\n\n%s", command_run.help);
    print_options();
}

void print_command_help(const struct command *command)
{
    printf("%s\n\n%s", command->summary, command->help);
    if (command->takes_options)
        print_options();
}
