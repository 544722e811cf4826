/* The expressions that a parameter may be: literals, sums and products, casts, and what is given at submission. */
#include <math.h>

#include "base/scan.h"
#include "compat/spl.h"
#include "config/variables.h"
#include "record/floats.h"

#define CASTS "rstring|ustring|int8|int16|int32|int64|uint8|uint16|uint32|uint64|float32|float64"
#define TEXT_MAX (16 * KIB)

struct operand {
    const char *text;
    bool is_number;
    double number;
};

static struct operand text_operand(const char *text)
{
    return (struct operand){.text = text};
}

static struct operand number_operand(struct spl *s, double number)
{
    char text[FLOAT_TEXT_MAX] = "";

    if (isfinite(number))
        *float_put(text, number, 8) = '\0';
    else
        refuse(s->t, s->at->line, "this number is too large; write a smaller one");
    return (struct operand){formatted(s->t, "%s", text), true, number};
}

/* A suffix such as ul tells the type, which makes no difference here. */
static struct operand read_number(struct spl *s)
{
    const struct token *token = spl_next(s);
    struct slice text = slice_of(token->text);
    struct digits digits;

    if (strncasecmp(text.ptr, "0x", 2) == 0)
        return number_operand(s, (double)strtoull(text.ptr, NULL, 16));
    while (strchr("usbhwlqfd", text.ptr[text.len - 1]))
        text.len--;
    if (digits_read(text, &digits))
        return number_operand(s, float_of_digits(&digits, 8));
    refuse(s->t, token->line, "%s is not a number; mend it", token->text);
    return text_operand("");
}

static struct operand variable(struct spl *s, const char *name, const char *preset)
{
    AUTO_BUF plain = {0};

    for (const char *p = name; *p; p++)
        buf_add_char(&plain, (char)(is_variable_name((struct slice){p, 1}) || (p > name && is_digit(*p)) ? *p : '_'));
    if (!*name || strpbrk(name, "\xfe\xff") || (preset && strpbrk(preset, "}\xfe\xff")))
        refuse(s->t, s->at->line, "a value that is given at submission needs a plain name and default; write them so");
    note(s->t, s->at[-1].line, "%s is taken from the environment variable %s when the pipeline runs", name,
         kept(s->t, &plain));
    return text_operand(formatted(s->t, "%c%s%s%s%c", VARIABLE_MARK, kept(s->t, &plain), preset ? ":-" : "",
                                  preset ? preset : "", VARIABLE_MARK));
}

// NOLINTBEGIN(misc-no-recursion): spl_enter() bounds it.
static struct operand read_sum(struct spl *s);

static struct operand read_call(struct spl *s, const char *function)
{
    const size_t line = s->at[-1].line;

    if (strcmp(function, "dataDirectory") == 0) {
        spl_expect(s, ")");
        return text_operand(".");
    }
    if (word_index(function, "getSubmissionTimeValue|getCompileTimeValue|getEnvironmentVariable") < 0) {
        refuse(s->t, line, "%s() cannot be translated; write its value, or use getSubmissionTimeValue()", function);
        return text_operand("");
    }

    const char *name = read_sum(s).text;
    const char *preset = spl_take(s, ",") ? read_sum(s).text : NULL;
    spl_expect(s, ")");
    return variable(s, name, preset);
}

static struct operand read_parameter(struct spl *s, const char *name)
{
    const struct token *preset = map_get(&s->defaults, slice_of(name));
    const struct token *after = s->at;

    if (!preset)
        return variable(s, name + 1, NULL);
    note(s->t, after[-1].line, "%s has its default, whatever the composite is invoked with", name);
    s->at = preset;

    const struct operand value = read_sum(s);
    spl_expect(s, ";");
    s->at = after;
    return value;
}

static struct operand read_named(struct spl *s)
{
    const char *first = s->at->text;
    const struct token *start = s->at;
    const char *name = spl_take_name(s);
    AUTO_BUF path = {0};

    if (spl_take(s, "("))
        return read_call(s, name);
    if (name[0] == '$')
        return read_parameter(s, name);

    /* In In.address.city, only the stream's name is not part of the field's. */
    for (const struct token *token = start + (first != name && map_get(&s->port, slice_of(first)) ? 2 : 0);
         token < s->at; token++)
        buf_add_text(&path, token->text);
    return text_operand(formatted(s->t, "%c%s%c", ATTRIBUTE_MARK, kept(s->t, &path), ATTRIBUTE_MARK));
}

static struct operand read_operand(struct spl *s)
{
    struct operand value = text_operand("");

    if (!spl_enter(s))
        return value;
    if (s->at->kind == TOKEN_STRING) {
        if (!scanner()->is_utf8(slice_of(s->at->text)))
            refuse(s->t, s->at->line,
                   "this string has a NUL, an unknown escape, or bytes that are not UTF-8; change it");
        value.text = spl_next(s)->text;
    } else if (s->at->kind == TOKEN_NUMBER) {
        value = read_number(s);
    } else if (token_is(s->at, "-") && s->at[1].kind == TOKEN_NUMBER) {
        s->at++;
        value = number_operand(s, -read_number(s).number);
    } else if (!spl_take(s, "(")) {
        value = read_named(s);
    } else if (s->at->kind == TOKEN_WORD && word_index(s->at->text, CASTS) >= 0 && token_is(s->at + 1, ")")) {
        const bool to_text = strstr(s->at->text, "string");

        s->at += 2;
        value = read_operand(s);
        value.is_number &= !to_text;
    } else {
        value = read_sum(s);
        spl_expect(s, ")");
    }
    spl_leave(s);
    return value;
}

static struct operand read_product(struct spl *s)
{
    struct operand value = read_operand(s);

    while (value.is_number && spl_take(s, "*")) {
        const struct operand factor = read_operand(s);

        if (!factor.is_number)
            refuse(s->t, s->at->line, "only numbers that are written out can be multiplied; write the product");
        value = number_operand(s, value.number * factor.number);
    }
    return value;
}

static struct operand read_sum(struct spl *s)
{
    struct operand value = read_product(s);

    while (spl_take(s, "+")) {
        const struct operand term = read_product(s);

        if (value.is_number != term.is_number)
            refuse(s->t, s->at->line, "only numbers that are written out can be added; write the sum");
        if (strlen(value.text) + strlen(term.text) > TEXT_MAX || s->t->arena.used > 256 * MIB)
            refuse(s->t, s->at->line, "this value is too long; shorten it");
        value = value.is_number ? number_operand(s, value.number + term.number)
                                : text_operand(formatted(s->t, "%s%s", value.text, term.text));
    }
    return value;
}
// NOLINTEND(misc-no-recursion)

const char *spl_read_value(struct spl *s)
{
    const struct operand value = read_sum(s);

    s->was_number = value.is_number;
    return value.text;
}
