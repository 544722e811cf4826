#include "record/value.h"

#include "base/json.h"

const char not_utf8[] = "this is not UTF-8, or the encoding that was named; name the right one with --input-encoding";
const char half_surrogate[] =
    "a \\u escape is half of a surrogate pair, which UTF-8 cannot hold; mend it, or write jsonl";

struct value value_of_boolean(bool truth)
{
    static const char words[2][sizeof("false") + BUF_SLACK] = {"false", "true"};

    return value_of(VALUE_BOOLEAN, slice_of(words[truth]));
}

struct value value_of_special_float(bool is_nan, bool negative)
{
    static const char words[2][sizeof("-Infinity") + BUF_SLACK] = {"-Infinity", "-NaN"};

    return value_of(VALUE_TEXT, slice_of(words[is_nan] + !negative));
}

struct value value_of_base64(struct slice bytes, struct buf *text, struct arena *scratch)
{
    const size_t start = text->len;

    buf_add_base64(text, bytes);
    scratch->failed |= text->failed;

    const struct slice copy = arena_copy(scratch, slice_from(buf_slice(text), start));
    text->len = start;
    return value_of(VALUE_TEXT, copy);
}

struct value value_from_json(struct slice json)
{
    switch (json.ptr[0]) {
    case '"':
        json = (struct slice){json.ptr + 1, json.len - 2};
        return value_of(memchr(json.ptr, '\\', json.len) ? VALUE_ESCAPED : VALUE_TEXT, json);
    case '{':
        return value_of(VALUE_MAP, json);
    case '[':
        return value_of(VALUE_LIST, json);
    case 'n':
        return value_of(VALUE_NULL, json);
    case 't':
    case 'f':
        return value_of(VALUE_BOOLEAN, json);
    default:
        return value_of(VALUE_NUMBER, json);
    }
}

const char *value_text(struct value v, struct arena *scratch, struct slice *ret)
{
    *ret = value_is_absent(v) ? SLICE("") : value_bytes(v);
    if (v.kind != VALUE_ESCAPED)
        return v.kind == VALUE_BYTES ? not_utf8 : NULL;

    char *text = arena_alloc(scratch, v.len);
    const char *end = text ? json_text()->unescape(text, *ret) : NULL;
    if (!end)
        return half_surrogate;
    *ret = slice_between(text, end);
    return NULL;
}
