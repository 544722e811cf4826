/* Completions. A command takes the options that its help names, and all if it runs a pipeline. */
#include <ctype.h>
#include <string.h>

#include "cli/manual.h"

#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-"
#define CHOICES_MAX 512

enum operand {
    OPERAND_NONE,
    OPERAND_TEXT,
    OPERAND_FILE,
    OPERAND_FOLDER,
    OPERAND_CHOICE
};

struct flag {
    tailrace_option option;
    enum operand operand;
    char choices[CHOICES_MAX]; /* With spaces between them. */
};

/* Takes the words of a list such as "a|b" or "a, b or c.". Those with capitals or a star stand for others. */
static bool list_choices(const char *list, size_t len, char ret[CHOICES_MAX])
{
    size_t used = 0;

    *ret = '\0';
    for (const char *word = list; word < list + len && used < CHOICES_MAX;) {
        const size_t word_len = strcspn(word, "|,. \n");

        if (word_len > 0 && strspn(word, WORD_LETTERS) == word_len && strncmp(word, "or ", 3) != 0)
            used += (size_t)snprintf(ret + used, CHOICES_MAX - used, "%s%.*s", used ? " " : "", (int)word_len, word);
        word += word_len + 1;
    }
    return used > 0;
}

static enum operand operand_of(const tailrace_option *option, char choices[CHOICES_MAX])
{
    const char *argument = option->argument;

    if (!argument)
        return OPERAND_NONE;
    if (strchr(argument, '|') && list_choices(argument, strlen(argument), choices))
        return OPERAND_CHOICE;
    /* The help of these begins with their list. */
    if ((strcmp(argument, "FORMAT") == 0 || strcmp(argument, "CODEC") == 0) && islower((unsigned char)*option->help) &&
        list_choices(option->help, strcspn(option->help, "."), choices))
        return OPERAND_CHOICE;
    if (strcmp(argument, "DIR") == 0)
        return OPERAND_FOLDER;
    return strcmp(argument, "FILE") == 0 || strcmp(argument, "PATH") == 0 || strcmp(argument, "INPUT") == 0 ||
                   strcmp(argument, "TEMPLATE") == 0
               ? OPERAND_FILE
               : OPERAND_TEXT;
}

static bool names_flag(const struct command *command, const char *name)
{
    for (const char *p = command->help; (p = strstr(p, "--")); p += 2) {
        if (strspn(p + 2, WORD_LETTERS) == strlen(name) && strncmp(p + 2, name, strlen(name)) == 0)
            return true;
    }
    return false;
}

/* Steps through a command's flags. `at` starts at 0. */
static bool next_flag(const struct command *command, size_t *at, struct flag *ret)
{
    static const tailrace_option others[] = {{.name = "help", .help = "Show the command's help."},
                                             {.name = "json", .help = "Answer in JSON."}};
    const size_t other_count = sizeof(others) / sizeof(*others);

    for (size_t i; (i = (*at)++) < other_count || flag_at(i - other_count, &ret->option);) {
        if (i < other_count)
            ret->option = others[i];
        if (i == 0 || names_flag(command, ret->option.name) ||
            (i >= other_count && (command->takes_options || command == &command_spout))) {
            ret->operand = operand_of(&ret->option, ret->choices);
            return true;
        }
    }
    return false;
}

/* Whether the usage has a choice of words right after the command's name. */
static bool first_choices(const struct command *command, char ret[CHOICES_MAX])
{
    const char *name = strstr(strstr(command->help, "tailrace ") + strlen("tailrace"), command->name);
    const char *word = name + strlen(command->name) + 1;
    const size_t len = strcspn(word, " \n");

    return memchr(word, '|', len) && list_choices(word, len, ret);
}

/* Prints the first sentence, for the inside of single quotes. `special` gets a backslash. */
static void put_description(const char *text, const char *special, const char *quote)
{
    const char *end = strstr(text, ". ");

    end = end ? end : text + strlen(text) - (text[strlen(text) - 1] == '.');
    for (; text < end; text++) {
        if (*text == '\'')
            (void)fputs(quote, stdout);
        else
            put_escaped(text, 1, special, "\\", "");
    }
}

static void put_bash_command(const struct command *command)
{
    char choices[CHOICES_MAX];
    struct flag flag;

    printf("    %s)\n        flags='", command->name);
    for (size_t at = 0; next_flag(command, &at, &flag);)
        printf(" --%s", flag.option.name);
    puts("'");
    if (first_choices(command, choices))
        printf("        ((COMP_CWORD != 2)) || { kind=words; words='%s'; }\n", choices);
    puts("        ;;");
}

void print_bash(void)
{
    static const char *const kinds[] = {
        [OPERAND_TEXT] = "text", [OPERAND_FILE] = "file", [OPERAND_FOLDER] = "folder", [OPERAND_CHOICE] = "words"};
    struct flag flag;

    printf("_tailrace() {\n"
           "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} kind= words= flags=\n"
           "    [[ $word != = ]] || word=\n"
           "    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
           "    ((COMP_CWORD != 1)) || { kind=words; words='--help --version");
    for (const struct command *const *command = commands; *command; command++)
        printf(" %s", (*command)->name);
    puts("'; }\n    case ${COMP_WORDS[1]} in");
    for (const struct command *const *command = commands; *command; command++)
        put_bash_command(*command);
    puts("    esac\n    case $before in");
    for (size_t at = 0; next_flag(&command_run, &at, &flag);) {
        if (flag.operand == OPERAND_NONE)
            continue;
        printf("    --%s", flag.option.name);
        if (flag.option.letter)
            printf(" | -%c", flag.option.letter);
        printf(") kind=%s words='%s' ;;\n", kinds[flag.operand], flag.operand == OPERAND_CHOICE ? flag.choices : "");
    }
    puts("    esac\n"
         "    [[ $kind || $word != -* ]] || { kind=words; words=$flags; }\n"
         "    COMPREPLY=()\n"
         "    case $kind in\n"
         "    words) mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\") ;;\n"
         "    folder) compopt -o dirnames ;;\n"
         "    file | '') compopt -o default ;;\n"
         "    esac\n"
         "}\n"
         "complete -F _tailrace tailrace");
}

static void put_zsh_flag(const struct flag *flag, const char *dashes, const char *name, size_t len)
{
    printf("      '*%s%.*s%s[", dashes, (int)len, name, flag->operand == OPERAND_NONE ? "" : dashes[1] ? "=" : "+");
    put_description(flag->option.help, "\\[]:", "'\\''");
    putchar(']');
    if (flag->operand == OPERAND_CHOICE)
        printf(":choice:(%s)", flag->choices);
    else if (flag->operand != OPERAND_NONE)
        printf(":value:%s", flag->operand == OPERAND_FILE     ? "_files"
                            : flag->operand == OPERAND_FOLDER ? "_files -/"
                                                              : " ");
    puts("' \\");
}

void print_zsh(void)
{
    char choices[CHOICES_MAX];
    struct flag flag;

    puts("#compdef tailrace\n\nif ((CURRENT == 2)); then\n  local -a names=(");
    for (const struct command *const *command = commands; *command; command++) {
        printf("    '%s:", (*command)->name);
        put_description((*command)->summary, "\\", "'\\''");
        puts("'");
    }
    puts("  )\n  _describe command names\n  return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in");
    for (const struct command *const *command = commands; *command; command++) {
        printf("  %s)\n    _arguments -S \\\n", (*command)->name);
        for (size_t at = 0; next_flag(*command, &at, &flag);) {
            put_zsh_flag(&flag, "--", flag.option.name, strlen(flag.option.name));
            if (flag.option.letter)
                put_zsh_flag(&flag, "-", &flag.option.letter, 1);
        }
        if (first_choices(*command, choices))
            printf("      '1:choice:(%s)' \\\n", choices);
        puts("      '*:file:_files' ;;");
    }
    puts("esac");
}

static void put_fish_flag(const struct command *command, const struct flag *flag)
{
    printf("complete -c tailrace -n '__tailrace_runs %s' -l %s", command->name, flag->option.name);
    if (flag->option.letter)
        printf(" -s %c", flag->option.letter);
    if (flag->operand == OPERAND_CHOICE)
        printf(" -x -a '%s'", flag->choices);
    else if (flag->operand == OPERAND_FOLDER)
        printf(" -x -a '(__fish_complete_directories (commandline -ct))'");
    else if (flag->operand != OPERAND_NONE)
        printf(flag->operand == OPERAND_FILE ? " -r -F" : " -x");
    printf(" -d '");
    put_description(flag->option.help, "\\", "\\'");
    puts("'");
}

void print_fish(void)
{
    char choices[CHOICES_MAX];
    struct flag flag;

    puts("function __tailrace_runs\n"
         "    set -l words (commandline -opc)\n"
         "    test \"$words[2]\" = $argv[1]\n"
         "end");
    for (const struct command *const *command = commands; *command; command++) {
        printf("\ncomplete -c tailrace -n 'test (count (commandline -opc)) = 1' -f -a %s -d '", (*command)->name);
        put_description((*command)->summary, "\\", "\\'");
        puts("'");
        if (first_choices(*command, choices))
            printf("complete -c tailrace -n '__tailrace_runs %s; and test (count (commandline -opc)) = 2' -f -a '%s'\n",
                   (*command)->name, choices);
        for (size_t at = 0; next_flag(*command, &at, &flag);)
            put_fish_flag(*command, &flag);
    }
}
