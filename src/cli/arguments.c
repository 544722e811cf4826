/* Flags are looked up by their whole names, never by a prefix, so that a new option breaks no command line. */
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

struct arguments {
    char **next;
    tailrace_config *config;
    const char *pipeline_file;
    bool wants_help;
    bool has_taken_folder;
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
    if (strcmp(name, "config") == 0) {
        const bool repeated = a->pipeline_file != NULL;

        if (a->has_taken_folder) {
            say("--config stands for the output's folder; give it before any path");
            return TAILRACE_USAGE;
        }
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

static bool is_long_name(const char *word)
{
    char *name = strndup(word, strcspn(word, "="));
    tailrace_option option;
    const bool is_long = name && (find_option(name, 0, &option) || strcmp(name, "config") == 0);

    free(name);
    return is_long;
}

static tailrace_status read_short_flag(struct arguments *a, const char *word)
{
    tailrace_option option;

    /* Or -output would be -o with the value utput. */
    if (is_long_name(word)) {
        say("-%s has one dash; write --%s", word, word);
        return TAILRACE_USAGE;
    }
    for (const char *letter = word; *letter == 'c' || *letter == 'h' || find_option(NULL, *letter, &option); letter++) {
        const char *attached = letter[1] ? letter + 1 : NULL;

        if (*letter == 'c' || *letter == 'h')
            return read_flag(a, *letter == 'c' ? "config" : "help", attached);
        if (option.argument || !attached)
            return read_flag(a, option.name, attached);
        if (read_flag(a, option.name, NULL) != TAILRACE_OK)
            return TAILRACE_USAGE;
    }
    say("unknown option -%s; see tailrace --help", word);
    return TAILRACE_USAGE;
}

static tailrace_status refuse_bare_pipeline_file(tailrace_config *config)
{
    const char *input = tailrace_config_get(config, "output") ? NULL : tailrace_config_get(config, "input");
    const char *extension = input ? strrchr(input, '.') : NULL;

    if (!extension || (strcmp(extension, ".yaml") != 0 && strcmp(extension, ".yml") != 0))
        return TAILRACE_OK;
    say("%s is taken for an input, and there is no output; if it is a pipeline file, name it with -c", input);
    return TAILRACE_USAGE;
}

static bool names_folder(const struct arguments *a)
{
    return a->question && a->question->names_folder;
}

/* Of a pipeline file, a question about its folder takes only what leads to the state. */
static tailrace_status take_place_from(const struct arguments *a, tailrace_config *pipeline)
{
    static const char *const names[] = {"output", "state", "s3-endpoint", "s3-region", "s3-instance-credentials"};
    tailrace_status status = TAILRACE_OK;

    for (size_t i = 0; status == TAILRACE_OK && i < sizeof(names) / sizeof(*names); i++) {
        const char *value = tailrace_config_get(a->config, names[i]) ? NULL : tailrace_config_get(pipeline, names[i]);

        if (!value)
            continue;

        const char *slash = strrchr(value, '/');
        const bool is_fixed_name = i == 0 && !strchr(value, '{');
        char *place = !is_fixed_name ? strdup(value)
                      : slash        ? strndup(value, (size_t)(slash + 1 - value))
                                     : strdup(".");
        status = place ? checked(a, tailrace_config_set(a->config, names[i], place)) : TAILRACE_FAILED;
        free(place);
    }
    return status;
}

static tailrace_status read_place(const struct arguments *a)
{
    tailrace_config *pipeline = tailrace_config_new();
    tailrace_status status = pipeline ? tailrace_config_load(pipeline, a->pipeline_file) : TAILRACE_FAILED;

    if (status == TAILRACE_OK)
        status = take_place_from(a, pipeline);
    else if (pipeline)
        say("%s", tailrace_config_error(pipeline));
    tailrace_config_free(pipeline);
    return status;
}

static tailrace_status read_path(struct arguments *a, const char *path)
{
    const bool is_folder = names_folder(a) && !a->pipeline_file && !tailrace_config_get(a->config, "output");

    a->has_taken_folder |= is_folder;
    return checked(a, tailrace_config_set(a->config, is_folder ? "output" : "input", path));
}

static tailrace_status read_all(struct arguments a, bool *ret_wants_help)
{
    tailrace_config *config = a.config;
    tailrace_status status = TAILRACE_OK;
    bool only_inputs = false;

    while (status == TAILRACE_OK && *a.next && !a.wants_help) {
        const char *word = *a.next++;

        if (only_inputs || word[0] != '-' || word[1] == '\0')
            status = read_path(&a, word);
        else if (strcmp(word, "--") == 0)
            only_inputs = true;
        else
            status = word[1] == '-' ? read_long_flag(&a, word + 2) : read_short_flag(&a, word + 1);
    }
    *ret_wants_help = a.wants_help;
    if (status != TAILRACE_OK || a.wants_help)
        return status;
    if (a.pipeline_file && names_folder(&a))
        return read_place(&a);
    return a.pipeline_file ? checked(&a, tailrace_config_load(config, a.pipeline_file))
                           : refuse_bare_pipeline_file(config);
}

tailrace_status read_arguments(char **words, tailrace_config *config, bool *ret_wants_help)
{
    return read_all((struct arguments){.next = words, .config = config}, ret_wants_help);
}

tailrace_status read_question(char **words, tailrace_config *config, struct question_arguments *question)
{
    return read_all((struct arguments){.next = words, .config = config, .question = question}, &question->wants_help);
}
