#include "base/json_scan.h"

static void add_string(struct buf *out, struct slice text)
{
    char *to = buf_reserve(out, text.len * JSON_ESCAPE_GROWTH + 2);

    if (!to)
        return;
    *to = '"';
    to = json_escape(to + 1, text);
    *to++ = '"';
    out->len = (size_t)(to - out->ptr);
}

static char *unescape(char *to, struct slice escaped)
{
    return json_unescape(to, escaped);
}

static bool next_member(const char **cursor, struct json_member *ret)
{
    const char *start = **cursor == '}' ? *cursor : json_skip_space(*cursor + 1);
    bool unused = false;

    if (*start != '"')
        return false;

    const char *name_end = json_find_string_end(start + 1, &unused);
    const char *value = name_end ? json_skip_space(json_skip_space(name_end + 1) + 1) : NULL;
    const char *end = value ? json_skip_value(value, JSON_DEPTH_MAX, &unused) : NULL;
    if (!end)
        return false;
    *ret =
        (struct json_member){slice_between(start, end), slice_between(start + 1, name_end), slice_between(value, end)};
    *cursor = json_skip_space(end);
    return true;
}

const struct json_text SIMD_NAME(json_text) = {
    .add_string = add_string,
    .unescape = unescape,
    .next_member = next_member,
};
