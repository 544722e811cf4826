#include "engine/inspect/settings_table.h"

#include "config/spell.h"

#define HIDDEN "(hidden)"

/* Appends the default that the job has settled on, if the option is one of those that every user should know of. */
static void add_default(const struct job *job, const struct option_row *option, struct buf *out)
{
    const size_t field = option->offset;
    struct settings settled = *job->settings;

#define IS(name) (field == offsetof(struct settings, name))
    settled.format = job->format->name;
    settled.compress = job->codec ? job->codec->name : "none";
    settled.level = (uint64_t)job->level;
    settled.if_exists = job->if_exists;
    settled.roll_size = job->rolling.size;
    settled.roll_time = job->rolling.time_ms;
    settled.memory = job->source.memory;
    settled.max_record = job->source.max_record;
    settled.threads = job->threads;
    settled.given[option - option_at(0)] = true;
    if (IS(format) || IS(compress) || (IS(level) && job->codec) || (IS(if_exists) && !job->to_stdout) ||
        (IS(roll_size) && settled.roll_size) || (IS(roll_time) && settled.roll_time) || IS(memory) || IS(max_record) ||
        IS(threads) || IS(on_error) || IS(commit_interval) || (IS(settle) && (settled.follow || settled.watch)))
        (void)settings_spell(&settled, option, 0, out);
#undef IS
}

static void hide_secret(const struct option_row *option, struct buf *value)
{
    const char *text = buf_text(value);
    const char *authority = strstr(text, "://");
    const char *at = authority ? strrchr(authority, '@') : NULL;
    AUTO_BUF safe = {0};

    if (option->may_be_secret) {
        /* The name of a header or a property is no secret. */
        const size_t name_len = option_is_list(option) ? strcspn(text, ":=") : 0;

        buf_printf(&safe, "%.*s" HIDDEN, (int)(name_len > 0 && text[name_len] ? name_len + 1 : 0), text);
    } else if (at && memchr(authority + 3, ':', (size_t)(at - authority - 3))) {
        buf_printf(&safe, "%.*s://" HIDDEN "%s", (int)(authority - text), text, at);
    } else {
        return;
    }
    buf_swap(value, &safe);
}

static void show_row(const struct option_row *option, struct buf *value, const char *from, struct sheet *sheet)
{
    sheet_row(sheet);
    sheet_text(sheet, "option", option->name);
    sheet_text(sheet, "from", from);
    sheet_slice(sheet, "value", buf_slice(value));
    value->len = 0;
}

static void show_given(const struct settings *s, const struct option_row *option, struct sheet *sheet)
{
    AUTO_BUF value = {0};

    if (option->type == OPTION_NAMES) {
        settings_describe(s, option, &value);
        show_row(option, &value, "given", sheet);
        return;
    }
    for (size_t i = 0; settings_spell(s, option, i, &value); i++) {
        hide_secret(option, &value);
        show_row(option, &value, "given", sheet);
    }
}

void show_settings(const struct job *job, struct sheet *sheet)
{
    const struct option_row *option;
    AUTO_BUF value = {0};

    sheet_table(sheet, "settings", "Settings");
    for (size_t i = 0; (option = option_at(i)); i++) {
        if (settings_has(job->settings, option))
            show_given(job->settings, option, sheet);
    }
    for (size_t i = 0; (option = option_at(i)); i++) {
        if (!settings_has(job->settings, option))
            add_default(job, option, &value);
        if (value.len > 0)
            show_row(option, &value, "default", sheet);
    }
    sheet_end_table(sheet, 0);
}
