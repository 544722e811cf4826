#include "api/handles.h"
#include "config/spell.h"
#include "engine/inspect/inspect.h"

const char *tailrace_version(void)
{
    return TAILRACE_VERSION;
}

int tailrace_option_at(size_t index, tailrace_option *ret)
{
    const struct option_row *row = option_at(index);

    if (row)
        *ret = (tailrace_option){row->name, row->letter, row->argument, row->preset, row->section, row->help};
    return row != NULL;
}

tailrace_config *tailrace_config_new(void)
{
    tailrace_config *config = calloc(1, sizeof(*config));

    if (config)
        settings_init(&config->settings);
    return config;
}

void tailrace_config_free(tailrace_config *config)
{
    if (!config)
        return;
    settings_done(&config->settings);
    buf_done(&config->answer);
    free(config);
}

tailrace_status tailrace_config_set(tailrace_config *config, const char *name, const char *value)
{
    const struct option_row *option = NULL;
    int r = option_find(name, "--", &option, &config->error);

    if (r == 0 && !value)
        r = error_usage(&config->error, "--%s needs a value: %s", name,
                        option->argument ? option->argument : "true|false");
    else if (r == 0)
        r = settings_set(&config->settings, option, value, &config->error);
    return status_of_result(r, &config->error);
}

const char *tailrace_config_get(tailrace_config *config, const char *name)
{
    const struct option_row *option = NULL;
    struct error unused;

    config->answer.len = 0;
    if (option_find(name, "", &option, &unused) < 0 || !settings_spell(&config->settings, option, 0, &config->answer))
        return NULL;
    return buf_text(&config->answer);
}

tailrace_status tailrace_config_load(tailrace_config *config, const char *path)
{
    return status_of_result(settings_load(&config->settings, path, &config->error), &config->error);
}

tailrace_status tailrace_ask(tailrace_config *config, tailrace_question question, int as_json, char **ret_answer)
{
    static int (*const answers[])(const struct settings *, struct sheet *, struct error *) = {
        [TAILRACE_CHECK] = inspect_check,
        [TAILRACE_STATUS] = inspect_status,
        [TAILRACE_VERIFY] = inspect_verify,
        [TAILRACE_FORGET] = inspect_forget,
    };
    struct error *err = &config->error;
    struct sheet sheet;

    sheet_open(&sheet, as_json);

    int r = (size_t)question < COUNT_OF(answers) ? answers[question](&config->settings, &sheet, err)
                                                 : error_usage(err, "there is no such question");
    *ret_answer = sheet_close(&sheet, r < 0);
    if (r == 0 && !*ret_answer)
        r = error_memory(err);
    return status_of_result(r, err);
}

const char *tailrace_config_error(const tailrace_config *config)
{
    return config->error.message;
}
