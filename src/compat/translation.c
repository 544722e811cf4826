#include "compat/translation.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/scan.h"
#include "config/variables.h"
#include "format/format.h"

static const char *formatted_list(struct translation *t, const char *format, va_list args)
{
    AUTO_FREE char *text = NULL;

    if (vasprintf(&text, format, args) < 0) {
        text = NULL;
        t->arena.failed = true;
    }
    return arena_copy(&t->arena, slice_of(text ? text : "")).ptr;
}

const char *formatted(struct translation *t, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const char *text = formatted_list(t, format, args);
    va_end(args);
    return text;
}

const char *kept(struct translation *t, const struct buf *text)
{
    t->arena.failed |= text->failed;
    return arena_copy(&t->arena, buf_slice(text)).ptr;
}

const char *literal(struct translation *t, const char *text)
{
    AUTO_BUF doubled = {0};

    add_with_braces_doubled(slice_of(text), &doubled);
    return kept(t, &doubled);
}

static const char *with_variables_spelled(struct translation *t, const char *value)
{
    AUTO_BUF text = {0};

    for (bool is_variable = false;; is_variable = !is_variable) {
        const char *end = strchrnul(value, VARIABLE_MARK);

        if (is_variable)
            buf_printf(&text, "${%.*s}", (int)(end - value), value);
        else
            variables_escape(slice_between(value, end), *end != '\0', &text);
        if (!*end)
            return kept(t, &text);
        value = end + 1;
    }
}

static const char *message_at(struct translation *t, size_t line, const char *format, va_list args)
{
    const char *text = formatted_list(t, format, args);

    text = strchr(text, VARIABLE_MARK) ? with_variables_spelled(t, text) : text;
    return line > 0 ? formatted(t, "%s:%zu: %s", t->path, line, text) : formatted(t, "%s: %s", t->path, text);
}

void note(struct translation *t, size_t line, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    buf_add_text(&t->result->notes, message_at(t, line, format, args));
    buf_add_char(&t->result->notes, '\0');
    va_end(args);
}

void refuse(struct translation *t, size_t line, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    if (!t->refused)
        error_format(t->err, -EINVAL, true, "%s", message_at(t, line, format, args));
    t->refused = true;
    va_end(args);
}

/* The character that the text begins with, if YAML would not keep it as it stands, and otherwise 0. */
static unsigned unprintable_at(const char *text)
{
    const unsigned char *p = (const unsigned char *)text;

    if (p[0] < 0x80)
        return p[0] < ' ' || p[0] == 0x7f ? p[0] : 0;
    if (p[0] == 0xc2)
        return p[1] < 0xa0 ? p[1] : 0;

    const unsigned point = (p[0] & 0xf0) == 0xe0 ? (p[0] & 15U) << 12 | (p[1] & 63U) << 6 | (p[2] & 63U) : 0;
    return point == 0x2028 || point == 0x2029 || point == 0xfeff || point >= 0xfffe ? point : 0;
}

static void add_scalar(const char *text, struct buf *out)
{
    const char *p = text;

    if (*text && !strchr("-{},", *text) && strcasecmp(text, "null") != 0 &&
        !text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-={},")]) {
        buf_add_text(out, text);
        return;
    }
    while (*p && *p != '\'' && !unprintable_at(p))
        p++;
    if (!*p) {
        buf_printf(out, "'%s'", text);
        return;
    }
    buf_add_char(out, '"');
    for (p = text; *p; p++) {
        const unsigned point = unprintable_at(p);

        if (point > 0)
            buf_printf(out, "\\u%04x", point);
        else
            buf_printf(out, *p == '"' || *p == '\\' ? "\\%c" : "%c", *p);
        p += (point >= 0x80) + (point >= 0x800);
    }
    buf_add_char(out, '"');
}

/* For an option that reads escapes. */
static const char *with_escapes(struct translation *t, const char *value)
{
    const bool is_one_byte = value[0] && !value[1];
    AUTO_BUF text = {0};

    for (const char *p = value; *p; p++) {
        const char *letter = strchr("\\\\\tt\nn\rr", *p);

        if (letter && (*p == '\\' || *p < ' '))
            buf_printf(&text, "\\%c", letter[1]);
        else
            buf_printf(&text, (unsigned char)*p < ' ' || (is_one_byte && (*p & 0x80)) ? "\\x%02x" : "%c", *p & 0xff);
    }
    return kept(t, &text);
}

static void check_value(struct translation *t, const struct option_row *option, const char *value, bool is_item)
{
    struct error err;

    if (strchr(value, VARIABLE_MARK))
        t->needs_environment = true;
    else if ((is_item ? settings_add(t->settings, option, slice_of(value), &err)
                      : settings_set(t->settings, option, value, &err)) < 0)
        refuse(t, 0, "it cannot be translated: %s", err.message);
}

void put(struct translation *t, const char *name, const char *value)
{
    struct buf *out = &t->result->text;
    const struct option_row *option = NULL;

    if (!value || t->refused)
        return;
    if (option_find(name, "--", &option, t->err) < 0) {
        t->refused = true;
        return;
    }

    const bool is_item = option->type == OPTION_TEXTS || option->type == OPTION_NAMES;
    value = option->type == OPTION_ESCAPED ? with_escapes(t, value) : value;
    check_value(t, option, value, is_item);
    if (option != t->open_list)
        buf_printf(out, is_item ? "%s:\n" : "%s: ", name);
    buf_add_text(out, is_item ? "  - " : "");
    t->open_list = is_item ? option : NULL;
    add_scalar(with_variables_spelled(t, value), out);
    buf_add_char(out, '\n');
}

void put_aside(struct translation *t, const char *start, const char *value)
{
    buf_printf(&t->result->text, "# %s", start);
    add_scalar(with_variables_spelled(t, value), &t->result->text);
    buf_add_char(&t->result->text, '\n');
}

void put_input(struct translation *t, const char *path)
{
    if (!path || t->has_inputs)
        return;
    if (!scanner()->is_utf8(arena_copy(&t->arena, slice_of(path))))
        refuse(t, 0, "the name of an INPUT is not UTF-8, as a pipeline file must be; give it to tailrace run instead");
    put(t, "input", path);
}

void put_output(struct translation *t, const char *template, const char *codec)
{
    put(t, "output", template);
    put(t, "compress", codec ? codec : format_split_name(slice_of(basename(template))).codec ? "none" : NULL);
}

/* Returns the brace of the next placeholder, or NULL. */
static const char *next_placeholder(const char *p)
{
    while ((p = strchr(p, '{')) && p[1] == '{')
        p += 2;
    return p;
}

bool has_placeholder(const char *template, const char *start)
{
    for (const char *p = template; (p = next_placeholder(p)); p++) {
        if (strncmp(p, start, strlen(start)) == 0)
            return true;
    }
    return false;
}

const char *with_placeholder(struct translation *t, const char *template, const char *placeholder)
{
    const char *tail = template + strlen(template);

    while (tail > template && !strchr("/}", tail[-1]) && tail[-1] != VARIABLE_MARK)
        tail--;

    const char *dot = strchrnul(tail + (*tail == '.' && (tail == template || tail[-1] == '/')), '.');
    return formatted(t, "%.*s-%s%s", (int)(dot - template), template, placeholder, dot);
}
