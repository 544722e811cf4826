/* Flags are looked up by their whole names, never by a prefix, so that a new option breaks no command line. */
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

struct arguments {
    char **next;
    tailrace_config *config;
    const char *pipeline_file;
    bool wants_help;
    struct question_arguments *question; /* NULL for a run. */
};

static bool find_option(const char *name, char letter, tailrace_option *ret)
{
    for (size_t i = 0; tailrace_option_at(i, ret); i++) {
        if (name ? strcmp(name, ret->name) == 0 : letter == ret->letter)
            return true;
    }
    return false;
}

static tailrace_status checked(const struct arguments *a, tailrace_status status)
{
    say_as_configured(a->config);
    if (status != TAILRACE_OK)
        say("%s", tailrace_config_error(a->config));
    return status;
}

static const char *take_value(struct arguments *a, const char *attached)
{
    if (attached)
        return attached;
    return *a->next && strncmp(*a->next, "--", 2) != 0 ? *a->next++ : NULL;
}

static tailrace_status read_flag(struct arguments *a, const char *name, const char *attached)
{
    tailrace_option option;

    if (strcmp(name, "help") == 0) {
        a->wants_help = true;
        return TAILRACE_OK;
    }
    if (strcmp(name, "json") == 0 && a->question && !attached) {
        a->question->wants_json = true;
        return TAILRACE_OK;
    }
    if (strcmp(name, "json") == 0 && !a->question) {
        say("--json is for check, status and verify; a run takes --format jsonl, or --log-format json");
        return TAILRACE_USAGE;
    }
    if (strcmp(name, "config") == 0 && a->question && a->question->names_folder) {
        say("--config is for run and check; name the output's folder instead");
        return TAILRACE_USAGE;
    }
    if (strcmp(name, "config") == 0) {
        const bool repeated = a->pipeline_file != NULL;

        a->pipeline_file = take_value(a, attached);
        if (a->pipeline_file && !repeated)
            return TAILRACE_OK;
        say("--config takes one pipeline file");
        return TAILRACE_USAGE;
    }

    const bool is_switch = find_option(name, 0, &option) && !option.argument;
    return checked(a, tailrace_config_set(a->config, name, is_switch && !attached ? "true" : take_value(a, attached)));
}

static tailrace_status read_long_flag(struct arguments *a, const char *word)
{
    const char *equals = strchr(word, '=');
    char *name = equals ? strndup(word, (size_t)(equals - word)) : strdup(word);
    const tailrace_status status = name ? read_flag(a, name, equals ? equals + 1 : NULL) : TAILRACE_FAILED;

    free(name);
    return status;
}

static tailrace_status read_short_flag(struct arguments *a, const char *word)
{
    const char *attached = word[1] ? word + 1 : NULL;
    tailrace_option option;

    if (word[0] == 'c' || word[0] == 'h')
        return read_flag(a, word[0] == 'c' ? "config" : "help", attached);
    if (find_option(NULL, word[0], &option))
        return read_flag(a, option.name, attached);
    say("unknown option -%s; see tailrace --help", word);
    return TAILRACE_USAGE;
}

static const char *option_for_path(const struct arguments *a)
{
    return a->question && a->question->names_folder && !tailrace_config_get(a->config, "output") ? "output" : "input";
}

static tailrace_status read_all(struct arguments a, bool *ret_wants_help)
{
    tailrace_config *config = a.config;
    tailrace_status status = TAILRACE_OK;
    bool only_inputs = false;

    while (status == TAILRACE_OK && *a.next && !a.wants_help) {
        const char *word = *a.next++;

        if (only_inputs || word[0] != '-' || word[1] == '\0')
            status = checked(&a, tailrace_config_set(config, option_for_path(&a), word));
        else if (strcmp(word, "--") == 0)
            only_inputs = true;
        else
            status = word[1] == '-' ? read_long_flag(&a, word + 2) : read_short_flag(&a, word + 1);
    }
    *ret_wants_help = a.wants_help;
    if (status == TAILRACE_OK && a.pipeline_file && !a.wants_help)
        status = checked(&a, tailrace_config_load(config, a.pipeline_file));
    return status;
}

tailrace_status read_arguments(char **words, tailrace_config *config, bool *ret_wants_help)
{
    return read_all((struct arguments){.next = words, .config = config}, ret_wants_help);
}

tailrace_status read_question(char **words, tailrace_config *config, struct question_arguments *question)
{
    return read_all((struct arguments){.next = words, .config = config, .question = question}, &question->wants_help);
}
