#include "record/typed.h"

#include "record/base64.h"

static const char *convert_text(struct typing *t, const struct type *type, struct value *value)
{
    if (value->kind == VALUE_BYTES && type->is_utf16)
        return not_utf8;
    if (value->kind != VALUE_BYTES && value->kind != VALUE_ESCAPED)
        value->kind = VALUE_TEXT;
    if (type->bound == 0)
        return NULL;

    struct slice text = value_bytes(*value);
    const char *problem = value->kind == VALUE_ESCAPED ? value_text(*value, t->scratch, &text) : NULL;
    if (!problem && text.len > type->bound)
        problem = "it has more bytes than its type allows; raise the bound in --schema";
    return problem;
}

static const char *convert_boolean(struct value *value)
{
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "f", "t", "n", "y", "off", "on"};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (slice_is_word(value_bytes(*value), words[i])) {
            *value = value_of_boolean(i % 2);
            return NULL;
        }
    }
    return "it is not a boolean; write true or false, or give it another type in --schema";
}

static const char *convert_bytes(struct typing *t, struct value *value)
{
    char *bytes = arena_alloc(t->scratch, value->len);
    const char *end = bytes && value->kind == VALUE_TEXT ? base64_decode(bytes, value_bytes(*value)) : NULL;

    if (!end)
        return "it is not base64, which is how text holds bytes; encode it, or give it another type in --schema";
    *value = value_of_base64(slice_between(bytes, end), t->text, t->scratch);
    return NULL;
}

const char *typed_convert(struct typing *t, const struct type *type, struct value *value)
{
    struct slice text;

    if (value_is_absent(*value) || type->is_json)
        return NULL;
    if (type->kind == TYPE_TEXT || type->kind == TYPE_XML)
        return convert_text(t, type, value);

    const char *problem = value_text(*value, t->scratch, &text);
    if (problem)
        return problem;
    *value = value_of(value->kind == VALUE_ESCAPED ? VALUE_TEXT : value->kind, slice_trim(text));

    /* A table in which every cell is quoted has no other way to spell null. */
    if (value->len == 0 && type->kind != TYPE_BYTES) {
        value->kind = VALUE_NULL;
        return NULL;
    }
    switch (type->kind) {
    case TYPE_BOOLEAN:
        return convert_boolean(value);
    case TYPE_ENUM:
        value->kind = VALUE_TEXT;
        return type_find_member(type, value_bytes(*value), 0) < type->member_count
                   ? NULL
                   : "it is none of the names of its enum; add it to them in --schema";
    case TYPE_BYTES:
        return convert_bytes(t, value);
    case TYPE_DATE:
    case TYPE_TIME:
        return typed_time(t, type, value);
    default:
        return (type->kind < TYPE_COMPLEX ? typed_number : typed_nested)(t, type, value);
    }
}
