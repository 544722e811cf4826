#include "config/variables.h"

bool is_variable_name(struct slice name)
{
    for (size_t i = 0; i < name.len; i++) {
        if (name.ptr[i] != '_' && (unsigned char)((name.ptr[i] | 0x20) - 'a') >= 26 &&
            !(i > 0 && is_digit(name.ptr[i])))
            return false;
    }
    return name.len > 0;
}

void add_with_braces_doubled(struct slice text, struct buf *out)
{
    for (size_t i = 0; i < text.len; i++)
        buf_append(out, (char[]){text.ptr[i], text.ptr[i]}, text.ptr[i] == '{' || text.ptr[i] == '}' ? 2 : 1);
}

static size_t count_dollars(struct slice text)
{
    size_t count = 0;

    while (count < text.len && text.ptr[count] == '$')
        count++;
    return count;
}

/* `inside` is what stands between the braces. */
static int look_up(struct slice inside, struct slice *ret, struct error *err)
{
    const char *mark = memmem(inside.ptr, inside.len, ":-", 2);
    const struct slice name = mark ? slice_between(inside.ptr, mark) : inside;
    AUTO_FREE char *terminated = slice_copy(name);

    if (!terminated)
        return error_memory(err);
    if (!is_variable_name(name))
        return error_usage(err, "${%.*s} does not name a variable; write $${ for a dollar sign and a brace",
                           SLICE_ARG(inside));

    const char *value = getenv(terminated);
    if (!value && !mark) {
        error_format(err, -ENOENT, true,
                     "the environment variable %s is not set; set it, give a default as in ${%s:-text}, or write $${ "
                     "for a dollar sign and a brace",
                     terminated, terminated);
        return error_code(err);
    }
    *ret = mark && (!value || !*value) ? slice_from(inside, name.len + 2) : slice_of(value);
    return 0;
}

int variables_expand(struct slice text, bool is_template, struct buf *out, struct error *err)
{
    for (struct slice rest = text; rest.len > 0;) {
        const size_t dollars = count_dollars(rest);
        const bool before_brace = dollars > 0 && dollars < rest.len && rest.ptr[dollars] == '{';

        buf_append(out, rest.ptr, before_brace ? dollars / 2 : MAX(dollars, 1));
        rest = slice_from(rest, MAX(dollars, 1));
        if (!before_brace || dollars % 2 == 0)
            continue;

        const char *close = memchr(rest.ptr, '}', rest.len);
        struct slice value = {0};
        if (!close)
            return error_usage(err, "a ${ is never closed; write $${ for a dollar sign and a brace");
        if (look_up(slice_between(rest.ptr + 1, close), &value, err) < 0)
            return error_code(err);

        const bool is_all = rest.ptr == text.ptr + 1 && close == text.ptr + text.len - 1;
        if (is_template && !is_all)
            add_with_braces_doubled(value, out);
        else
            buf_add(out, value);
        rest = slice_between(close + 1, text.ptr + text.len);
    }
    return out->failed ? error_memory(err) : 0;
}

void variables_escape(struct slice text, bool before_variable, struct buf *out)
{
    while (text.len > 0) {
        const size_t dollars = count_dollars(text);

        if (dollars < text.len ? text.ptr[dollars] == '{' : before_variable)
            buf_append(out, text.ptr, dollars);
        buf_append(out, text.ptr, MAX(dollars, 1));
        text = slice_from(text, MAX(dollars, 1));
    }
}
