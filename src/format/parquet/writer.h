/* Adds a scalar of any type to a row, or says why not, for encode.simd.c to inline. */
#pragma once

#include "format/parquet/scalar.h"
#include "record/table.h"

static const char too_long[] = "as typed values it would be over twice --max-record; raise that";
static const char odd_time[] = "Parquet's times have no machine, and in nanoseconds reach only from 1678 to 2261; give "
                               "it the type text in --schema";

/* Functions that return a string return NULL or the row's problem. */
struct writer {
    struct buf *out;
    size_t limit; /* Of its length. */
    struct arena *scratch;
};

ALWAYS_INLINE bool is_text(struct value value)
{
    return value.kind == VALUE_TEXT || value.kind == VALUE_ESCAPED;
}

/* The usual values. Returns NULL for the others. */
ALWAYS_INLINE char *put_usual(char *out, const struct type *type, struct value value)
{
    if (is_text(value)) {
        if (type->kind == TYPE_TEXT && !type->is_json)
            return put_text(out, value);
        return type->kind == TYPE_TIME && value.kind == VALUE_TEXT ? put_time(out, type, value_bytes(value)) : NULL;
    }
    if (value.kind == VALUE_NUMBER && type->size == sizeof(uint64_t)) {
        if (type->is_signed)
            return put_int64(out, value_bytes(value));
        return type->kind == TYPE_FLOAT ? put_double(out, value_bytes(value)) : NULL;
    }
    if (value.kind == VALUE_BOOLEAN && type->kind == TYPE_BOOLEAN) {
        out[0] = 2;
        out[1] = (char)(value.ptr[0] == 't');
        return out + 2;
    }
    *out = 0;
    return value_is_absent(value) && !type_is_nested(type) ? out + 1 : NULL;
}

/* For the types of --schema. The keys of a map are text whatever their type, and a member that a key with a dot has
 * hidden was never checked. */
static char *put_declared(char *out, const struct type *type, struct slice text)
{
    switch (type->kind) {
    case TYPE_BOOLEAN:
        return slice_equal(text, SLICE("true")) || slice_equal(text, SLICE("false"))
                   ? put_usual(out, type, value_of(VALUE_BOOLEAN, text))
                   : NULL;
    case TYPE_INTEGER:
        return put_integer(out, type, text);
    case TYPE_FLOAT:
        return put_float(out, type, text);
    case TYPE_DECIMAL:
        return put_decimal(out, type, text);
    case TYPE_BYTES:
        return put_base64(out, text);
    case TYPE_DATE:
        return put_date(out, text);
    case TYPE_TIME:
        return put_time(out, type, text);
    default:
        return put_text(out, value_of(VALUE_TEXT, text));
    }
}

static char *put_learnt(char *out, const struct type *type, struct value value)
{
    if (type->kind == TYPE_DECIMAL && value.kind == VALUE_NUMBER)
        return put_decimal(out, type, value_bytes(value));
    /* NaN and the infinities, which only a hint makes numbers. */
    if (type->kind == TYPE_FLOAT && value.kind == VALUE_NUMBER && value.ptr[value.len - 1] > '9')
        return put_float(out, type, value_bytes(value));
    if (type->kind == TYPE_BYTES && (value.kind == VALUE_TEXT || value.kind == VALUE_BYTES))
        return put_text(out, value);
    return put_usual(out, type, value);
}

static const char *add_unusual(struct writer *w, const struct type *type, struct value value)
{
    char *out = buf_reserve(w->out, (size_t)value.len * (type->is_json ? JSON_ESCAPE_GROWTH : 1) + SCALAR_ROOM);
    struct slice text = value_bytes(value);

    if (!out)
        return too_long;
    if (value.kind == VALUE_BYTES && !(type->kind == TYPE_BYTES && type->is_learnt))
        return not_utf8;
    if (value.kind == VALUE_ESCAPED && !type->is_json) {
        if (value_text(value, w->scratch, &text))
            return half_surrogate;
        value = value_of(VALUE_TEXT, text);
    }

    const char *end = type->is_json     ? put_json(out, value)
                      : type->is_learnt ? put_learnt(out, type, value)
                                        : put_declared(out, type, text);
    if (end) {
        w->out->len = (size_t)(end - w->out->ptr);
        return NULL;
    }

    struct instant instant;
    int64_t ticks;
    const bool may_widen = type->kind != TYPE_TIME || type->is_learnt ||
                           (exact_instant(text, &instant) && exact_ticks(instant, NANO_DIGITS, &ticks));
    return may_widen ? table_misfit : odd_time;
}

ALWAYS_INLINE const char *add_scalar(struct writer *w, const struct type *type, struct value value)
{
    char *out = buf_reserve(w->out, value.len + SCALAR_ROOM);
    const char *end = out ? put_usual(out, type, value) : NULL;

    if (UNLIKELY(!end))
        return add_unusual(w, type, value);
    w->out->len += (size_t)(end - out);
    return NULL;
}

static const char *add_padded(struct writer *w, const struct type *type, char tag)
{
    const size_t len = type_column_count(type);
    char *out = buf_reserve(w->out, len);

    if (!out)
        return too_long;
    memset(out, 0, len);
    *out = tag;
    w->out->len += len;
    return NULL;
}
