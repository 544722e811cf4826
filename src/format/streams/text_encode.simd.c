/* Writes streams-csv and streams-txt. A value without a type is written as what it looks like. */
#include <math.h>

#include "format/streams/item.h"
#include "format/streams/literal.h"
#include "record/base64.h"
#include "record/floats.h"
#include "record/nested.h"
#include "record/stamp.h"
#include "record/time_scan.h"

/* What a value can take beside LITERAL_GROWTH times its bytes, and an item beside its values. */
#define VALUE_OVERHEAD 16
#define ITEM_OVERHEAD (FLOAT_TEXT_MAX + 64)

/* Functions that write return the end, or NULL after setting the problem. */
struct writer {
    struct arena *scratch;
    const char *problem;
    unsigned depth;
};

// NOLINTBEGIN(misc-no-recursion): TYPE_DEPTH_MAX bounds it.
static char *put_value(struct writer *w, char *out, const struct type *type, struct value value);

static char *fail(struct writer *w, const char *problem)
{
    w->problem = problem;
    return NULL;
}

static char *put_special_float(char *out, bool is_nan, bool negative)
{
    return stpcpy(out, (is_nan ? "-nan" : "-inf") + !negative);
}

static char *put_any_float(char *out, const struct type *type, struct slice text)
{
    struct digits d;

    if (!digits_read(text, &d))
        return put_special_float(out, text.ptr[text.len - 1] == 'N', text.ptr[0] == '-');
    return type->kind == TYPE_FLOAT ? float_put_nearest(out, &d, type->size) : copy_chunks(out, text);
}

/* %g writes a short number of ordinary size as it stands, less its trailing zeros. */
ALWAYS_INLINE char *put_float(char *out, const struct type *type, struct slice text)
{
    struct plain_number n;

    if (UNLIKELY(!plain_read(text, &n) || n.whole_len + n.scale > float_safe_digits(type->size) ||
                 (n.scale > 4 && n.mantissa < powers_of_ten[n.scale - 4])))
        return put_any_float(out, type, text);
    if (n.scale > 0) {
        while (text.ptr[text.len - 1] == '0')
            text.len--;
        text.len -= text.ptr[text.len - 1] == '.';
    }
    return copy_chunks(out, text);
}

static char *put_blob(struct writer *w, char *out, struct slice base64)
{
    char *bytes = arena_alloc(w->scratch, base64.len);
    const char *end = bytes ? base64_decode(bytes, base64) : NULL;

    for (const char *p = bytes; end && p < end; p++)
        out = literal_put_hex(out, (unsigned char)*p);
    return out;
}

static char *put_time(char *out, struct slice text)
{
    const struct stamp stamp = stamp_of_text(text);

    out = put_signed(stpcpy(out, "("), stamp.seconds);
    out = put_unsigned(stpcpy(out, ","), stamp.nanos);
    out = put_signed(stpcpy(out, ","), stamp.machine);
    return stpcpy(out, ")");
}

static bool is_identifier(struct slice name)
{
    for (size_t i = 0; i < name.len; i++) {
        if (!is_ascii_letter(name.ptr[i]) && name.ptr[i] != '_' && (i == 0 || !is_digit(name.ptr[i])))
            return false;
    }
    return name.len > 0;
}

/* A map without a type is a tuple if its names could be those of attributes. */
static bool looks_like_tuple(struct value map)
{
    struct value name, unused;

    for (const char *cursor = map.ptr; nested_next(&cursor, &name) && nested_next(&cursor, &unused);) {
        if (!is_identifier(value_bytes(name)))
            return false;
    }
    return true;
}

static char *put_tuple(struct writer *w, char *out, const struct type *type, struct value map)
{
    const char *const first = out;
    struct value name, value;
    size_t index = SIZE_MAX;

    for (const char *cursor = map.ptr; out && nested_next(&cursor, &name) && nested_next(&cursor, &value);) {
        struct slice text;

        if ((w->problem = value_text(name, w->scratch, &text)))
            return NULL;
        index = type ? type_find_member(type, text, index + 1) : 0;
        *out = ',';
        out = copy_chunks(out + (out > first), text);
        *out++ = '=';
        out = put_value(w, out, type && index < type->member_count ? type->members[index].type : NULL, value);
    }
    return out;
}

static char *put_items(struct writer *w, char *out, const struct type *type, struct value whole)
{
    const struct type *key = type ? type->key : NULL;
    struct value item;
    bool first = true;

    for (const char *cursor = whole.ptr; out && nested_next(&cursor, &item); first = false) {
        *out = ',';
        out += !first;
        if (whole.kind == VALUE_MAP) {
            if ((key && (w->problem = item_key_of_name(key, &item, w->scratch))) ||
                !(out = put_value(w, out, key, item)))
                return NULL;
            *out++ = ':';
            (void)nested_next(&cursor, &item);
        }
        out = put_value(w, out, type ? type->item : NULL, item);
    }
    return out;
}

static char *put_nested(struct writer *w, char *out, const struct type *type, struct value value)
{
    const enum type_kind kind = type                       ? type->kind
                                : value.kind == VALUE_LIST ? TYPE_LIST
                                : looks_like_tuple(value)  ? TYPE_STRUCT
                                                           : TYPE_MAP;
    const char *brackets = kind == TYPE_LIST ? "[]" : kind == TYPE_COMPLEX ? "()" : "{}";

    if (w->depth++ > TYPE_DEPTH_MAX)
        return fail(w, "it nests deeper than the limit of 32 levels for Streams; flatten it");
    *out = brackets[0];
    out = (kind == TYPE_STRUCT ? put_tuple : put_items)(w, out + 1, type, value);
    w->depth--;
    if (out)
        *out++ = brackets[1];
    return out;
}

static char *put_value(struct writer *w, char *out, const struct type *type, struct value value)
{
    struct slice text = value_bytes(value);

    if (value_is_absent(value))
        return !type || type->is_optional ? stpcpy(out, "null") : fail(w, item_null_problem);
    if (value.kind == VALUE_LIST || value.kind == VALUE_MAP)
        return put_nested(w, out, type, value);
    if (value.kind == VALUE_ESCAPED && (w->problem = value_text(value, w->scratch, &text)))
        return NULL;
    switch (type ? type->kind : value.kind < VALUE_TEXT ? TYPE_INTEGER : TYPE_TEXT) {
    case TYPE_TEXT:
    case TYPE_DATE:
        return literal_put(out, text);
    case TYPE_XML:
        return stpcpy(literal_put(out, text), "x");
    case TYPE_FLOAT:
        return put_float(out, type, text);
    case TYPE_DECIMAL_FLOAT:
        return put_any_float(out, type, text);
    case TYPE_BYTES:
        return put_blob(w, out, text);
    case TYPE_TIME:
        return put_time(out, text);
    default:
        return copy_chunks(out, text);
    }
}
// NOLINTEND(misc-no-recursion)

/* With --quoting never, for the tuple's own strings only. */
static char *put_bare(struct writer *w, char *out, const struct type *type, struct value value)
{
    const bool is_string = type ? (type->kind == TYPE_TEXT || type->kind == TYPE_DATE) && !type->is_optional : true;
    struct slice text = value_bytes(value);

    if (!is_string || value.kind < VALUE_TEXT || value.kind > VALUE_BYTES)
        return put_value(w, out, type, value);
    if (value.kind == VALUE_ESCAPED && (w->problem = value_text(value, w->scratch, &text)))
        return NULL;
    return copy_chunks(out, text);
}

ALWAYS_INLINE char *put_attribute(struct writer *w, char *out, const struct type *type, struct value value)
{
    if (value.kind == VALUE_TEXT && (!type || type->kind == TYPE_TEXT))
        return literal_put(out, value_bytes(value));
    if (value.kind != VALUE_NUMBER && value.kind != VALUE_BOOLEAN)
        return put_value(w, out, type, value);
    if (type && type->kind == TYPE_FLOAT)
        return put_float(out, type, value_bytes(value));
    return copy_chunks(out, value_bytes(value));
}

/* All of an item but a tuple's attributes. A comma follows the delay, whatever the separator. */
static char *put_head(char *out, const struct settings *settings, struct item item)
{
    if (settings->delay) {
        out = isfinite(item.delay) ? float_put(out, item.delay, 8)
                                   : put_special_float(out, isnan(item.delay), signbit(item.delay));
        *out++ = ',';
    }
    if (item.kind != ITEM_TUPLE) {
        out = mempcpy(out, item_marker_line(item.kind).ptr, item_marker_line(item.kind).len);
        *out++ = '\n';
    }
    return out;
}

struct layout {
    bool has_names;
    bool is_bare;
    char separator;
};

ALWAYS_INLINE char *put_attributes(char *out, struct rows *rows, struct row *row, struct layout layout)
{
    const struct value *cells = row_cells(rows, row);
    const struct key *const keys_end = rows->plan->columns + rows->plan->column_count;
    struct writer w = {.scratch = &rows->scratch};

    if (layout.has_names)
        *out++ = '{';
    for (const struct key *key = rows->plan->columns; key < keys_end; key++) {
        if (layout.has_names) {
            out = copy_chunks(out, key->name);
            *out++ = '=';
        }
        out = UNLIKELY(layout.is_bare) ? put_bare(&w, out, key->type, cells[key->slot])
                                       : put_attribute(&w, out, key->type, cells[key->slot]);
        if (UNLIKELY(!out)) {
            row_reject(row, w.problem, &key->name);
            return NULL;
        }
        *out++ = layout.separator;
    }
    out -= rows->plan->column_count > 0;
    if (layout.has_names)
        *out++ = '}';
    *out++ = '\n';
    return out;
}

ALWAYS_INLINE void encode(struct rows *rows, struct layout layout, struct buf *out)
{
    const struct plan *plan = rows->plan;
    const struct key *const keys_end = plan->columns + plan->column_count;
    const struct slice *bad_name = NULL;
    size_t overhead = ITEM_OVERHEAD;

    for (const struct key *key = plan->columns; key < keys_end; key++) {
        overhead += key->name.len + VALUE_OVERHEAD;
        if (layout.has_names && strpbrk(key->name.ptr, "=\n"))
            bad_name = &key->name;
    }
    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        const struct value *cells = row_cells(rows, row);
        struct item item = {ITEM_TUPLE, 0};
        size_t bytes = 0;

        row->end = (uint32_t)out->len;
        if (UNLIKELY(bad_name) && !row->problem)
            row_reject(row, "streams-txt cannot hold a name with = or a line break; leave it out with --drop",
                       bad_name);
        if (row->problem || (item_needs_look(plan) && !item_of_row(rows, row, &item)))
            continue;
        for (const struct key *key = plan->columns; key < keys_end; key++)
            bytes += cells[key->slot].len;

        char *to = buf_reserve(out, bytes * LITERAL_GROWTH + overhead);
        if (to && item_needs_look(plan))
            to = put_head(to, plan->selection->format_options->settings, item);
        if (to && item.kind == ITEM_TUPLE)
            to = put_attributes(to, rows, row, layout);
        if (to)
            row->end = (uint32_t)(out->len = (size_t)(to - out->ptr));
    }
}

static void encode_csv(struct rows *rows, struct buf *out)
{
    const struct settings *s = rows->plan->selection->format_options->settings;

    encode(rows, (struct layout){false, s->quoting == QUOTING_NEVER, *(s->separator ? s->separator : ",")}, out);
}

static void encode_txt(struct rows *rows, struct buf *out)
{
    encode(rows, (struct layout){true, false, ','}, out);
}

static void add_marker(const struct settings *settings, enum item_kind kind, struct buf *out)
{
    char text[ITEM_OVERHEAD];

    if (settings->punctuation == PUNCTUATION_ADD)
        buf_add(out, slice_between(text, put_head(text, settings, (struct item){kind, 0})));
}

static void add_mark(const struct format_options *options, struct buf *out)
{
    add_marker(options->settings, ITEM_WINDOW, out);
}

static void add_footer(const struct format_options *options, uint64_t records, struct buf *out)
{
    (void)records;
    add_marker(options->settings, ITEM_FINAL, out);
}

const struct encoder SIMD_NAME(streams_csv_encoder) = {
    .add_footer = add_footer, .add_mark = add_mark, .encode = encode_csv};
const struct encoder SIMD_NAME(streams_txt_encoder) = {
    .add_footer = add_footer, .add_mark = add_mark, .encode = encode_txt};
