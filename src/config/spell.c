#include "config/spell.h"

void spell_size(uint64_t bytes, struct buf *out)
{
    static const char *const units[] = {"", "K", "M", "G", "T"};
    size_t unit = 0;

    for (; bytes > 0 && bytes % KIB == 0 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= KIB;
    buf_printf(out, "%ju%s", bytes, units[unit]);
}

void spell_duration(uint64_t ms, struct buf *out)
{
    static const char *const units[] = {"ms", "s", "m", "h", "d"};
    static const uint64_t steps[] = {1000, 60, 60, 24};
    size_t unit = 0;

    for (; ms > 0 && unit < COUNT_OF(steps) && ms % steps[unit] == 0; unit++)
        ms /= steps[unit];
    buf_printf(out, "%ju%s", ms, units[unit]);
}

static void spell_escaped(const char *text, struct buf *out)
{
    for (const unsigned char *p = (const unsigned char *)text; *p; p++) {
        const char *named = strchr("\t\n\r\\", *p);

        if (named)
            buf_printf(out, "\\%c", *p == '\t' ? 't' : *p == '\n' ? 'n' : *p == '\r' ? 'r' : '\\');
        else
            buf_printf(out, *p < ' ' ? "\\x%02x" : "%c", *p);
    }
}

static void spell_choice(const char *choices, uint64_t index, struct buf *out)
{
    for (; index > 0; index--)
        choices += strcspn(choices, "|") + 1;
    buf_append(out, choices, strcspn(choices, "|"));
}

bool settings_spell(const struct settings *s, const struct option_row *option, size_t index, struct buf *out)
{
    const void *field = (const char *)s + option->offset;
    const struct text_list *list = field;

    if ((!settings_has(s, option) && !option->preset) || index >= (option_is_list(option) ? list->count : 1))
        return false;
    if (option_is_list(option))
        buf_add_text(out, list->items[index]);
    else if (option->type == OPTION_TEXT)
        buf_add_text(out, *(const char *const *)field);
    else if (option->type == OPTION_ESCAPED)
        spell_escaped(*(const char *const *)field, out);
    else if (option->type == OPTION_CHOICE || option->type == OPTION_SWITCH)
        spell_choice(option->argument ? option->argument : "false|true", *(const uint64_t *)field, out);
    else if (option->type == OPTION_SIZE)
        spell_size(*(const uint64_t *)field, out);
    else if (option->type == OPTION_DURATION)
        spell_duration(*(const uint64_t *)field, out);
    else
        buf_add_number(out, *(const uint64_t *)field, 1);
    return true;
}
