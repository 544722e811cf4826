#include "record/nested.h"

#include "base/json.h"

static const char *skip_space(const char *p)
{
    while ((unsigned char)*p <= ' ')
        p++;
    return p;
}

static const char *skip_string(const char *p)
{
    for (p++; *p != '"'; p++)
        p += *p == '\\';
    return p + 1;
}

static const char *skip_value(const char *p)
{
    size_t depth = 0;

    if (*p != '"' && *p != '[' && *p != '{') {
        while (*p > ' ' && *p != ',' && *p != ']' && *p != '}')
            p++;
        return p;
    }
    do {
        depth += (size_t)((*p == '[' || *p == '{') - (*p == ']' || *p == '}'));
        p = *p == '"' ? skip_string(p) : p + 1;
    } while (depth > 0);
    return p;
}

bool nested_next(const char **cursor, struct value *ret)
{
    const char *start = **cursor == ']' || **cursor == '}' ? *cursor : skip_space(*cursor + 1);

    if (*start == ']' || *start == '}')
        return false;

    const char *end = skip_value(start);
    *ret = value_from_json(slice_between(start, end));
    *cursor = skip_space(end);
    return true;
}

bool nested_from_text(struct slice text, struct arena *scratch, struct value *ret)
{
    char *const object = arena_alloc(scratch, text.len + sizeof("{\"\":\n"));
    const char *cursor = object;
    struct json_member member;

    if (!object)
        return false;

    /* The scanner checks the members of an object, and stops at a newline. To JSON a CR is the same. */
    char *end = stpcpy(object, "{\"\":");
    for (size_t i = 0; i < text.len; i++)
        *end++ = (char)(text.ptr[i] == '\n' ? '\r' : text.ptr[i]);
    end[0] = '\0';
    end[1] = '\n';
    if (!json_text()->next_member(&cursor, &member) || cursor != end)
        return false;
    *ret = value_from_json(member.value);
    return true;
}

size_t nested_begin(struct buf *text, enum value_kind kind)
{
    const size_t start = text->len;

    buf_add_char(text, kind == VALUE_LIST ? '[' : '{');
    return start;
}

static const char *add_json(struct buf *text, struct value value)
{
    if (value.kind == VALUE_TEXT) {
        json_text()->add_string(text, value_bytes(value));
    } else if (value.kind == VALUE_ESCAPED) {
        buf_add_char(text, '"');
        buf_add(text, value_bytes(value));
        buf_add_char(text, '"');
    } else if (value.kind == VALUE_BYTES) {
        return not_utf8;
    } else {
        buf_add(text, value_is_absent(value) ? SLICE("null") : value_bytes(value));
    }
    return text->len > NESTED_MAX ? "with its type it is longer than the limit of 64M; split it" : NULL;
}

const char *nested_add_name(struct buf *text, struct value name)
{
    if (value_is_absent(name))
        return "a key of the map is empty or null; give it a value";
    if (name.kind != VALUE_ESCAPED && name.kind != VALUE_BYTES)
        name.kind = VALUE_TEXT;

    const char *problem = add_json(text, name);
    buf_add_char(text, ':');
    return problem;
}

const char *nested_add(struct buf *text, struct value value)
{
    const char *problem = add_json(text, value);

    buf_add_char(text, ',');
    return problem;
}

/* Yields null when memory has run out. */
static struct value take_from(struct buf *text, size_t start, struct arena *scratch)
{
    const struct slice copy = arena_copy(scratch, slice_from(buf_slice(text), start));

    text->len = start;
    scratch->failed |= text->failed;
    return scratch->failed ? value_of(VALUE_NULL, SLICE("")) : value_from_json(copy);
}

struct value nested_end(struct buf *text, size_t start, struct arena *scratch)
{
    if (!text->failed) {
        text->len -= text->len > start + 1;
        buf_add_char(text, text->ptr[start] == '[' ? ']' : '}');
    }
    return take_from(text, start, scratch);
}

struct value nested_replace(struct value whole, struct value old, struct value fresh, struct buf *text,
                            struct arena *scratch)
{
    const size_t start = text->len;
    const bool quoted = old.kind == VALUE_TEXT || old.kind == VALUE_ESCAPED;

    buf_add(text, slice_between(whole.ptr, old.ptr - quoted));
    (void)add_json(text, fresh);
    buf_add(text, slice_between(old.ptr + old.len + quoted, whole.ptr + whole.len));
    return take_from(text, start, scratch);
}
