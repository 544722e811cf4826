/* Records to rows. A value that its column's type would change is a misfit, which a wider table may take. */
#include "base/json.h"
#include "format/keys.h"
#include "format/parquet/parquet.h"
#include "format/parquet/scalar.h"
#include "record/hive.h"
#include "record/nested.h"
#include "record/table.h"
#include "record/typed.h"

/* With this many members or fewer, a struct needs no memory but the stack. */
#define FEW_MEMBERS 16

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

/* For the types of --schema, whose values have been checked. The keys of a map are text, whatever their type. */
static char *put_declared(char *out, const struct type *type, struct slice text)
{
    switch (type->kind) {
    case TYPE_BOOLEAN:
        return put_usual(out, type, value_of(VALUE_BOOLEAN, text));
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

// NOLINTBEGIN(misc-no-recursion): TYPE_DEPTH_MAX bounds it.
static const char *add_value(struct writer *w, const struct type *type, struct value value);

static const char *add_items(struct writer *w, const struct type *type, struct value whole)
{
    const char *problem = NULL;
    struct value item;
    size_t count = 0;

    for (const char *cursor = whole.ptr; !problem && nested_next(&cursor, &item); count++) {
        buf_add_char(w->out, ROW_FILLED);
        if (type->kind == TYPE_MAP) {
            problem = add_value(w, type->key, item);
            (void)nested_next(&cursor, &item);
        }
        problem = problem ? problem : w->out->len > w->limit ? too_long : add_value(w, type->item, item);
    }
    if (count == 0)
        return add_padded(w, type, ROW_EMPTY);
    buf_add_char(w->out, 0);
    if (!problem && type->kind == TYPE_MAP && type->is_learnt && typed_has_repeats(whole, count, w->scratch))
        return repeated_key;
    return problem;
}

static const char *add_members(struct writer *w, const struct type *type, struct value whole)
{
    struct value few[FEW_MEMBERS];
    struct value *values = type->member_count <= FEW_MEMBERS ? few : malloc(type->member_count * sizeof(*values));
    struct slice culprit;

    w->out->failed |= !values;

    const char *problem = values ? typed_gather_members(type, whole, w->scratch, values, &culprit) : too_long;
    buf_add_char(w->out, ROW_FILLED);
    if (problem == no_such_member)
        problem = table_misfit;
    for (size_t i = 0; !problem && i < type->member_count; i++)
        problem = add_value(w, type->members[i].type, values[i]);
    if (values != few)
        free(values);
    return problem;
}

static const char *add_value(struct writer *w, const struct type *type, struct value value)
{
    if (!type_is_nested(type)) {
        char *out = buf_reserve(w->out, value.len + SCALAR_ROOM);
        const char *end = out ? put_usual(out, type, value) : NULL;

        if (!end)
            return add_unusual(w, type, value);
        w->out->len += (size_t)(end - out);
        return NULL;
    }
    if (value_is_absent(value))
        return add_padded(w, type, 0);
    if (value.kind != (type->kind >= TYPE_MAP ? VALUE_MAP : VALUE_LIST))
        return value.kind == VALUE_BYTES ? not_utf8 : table_misfit;
    return (type->kind == TYPE_STRUCT ? add_members : add_items)(w, type, value);
}
// NOLINTEND(misc-no-recursion)

/* A value that only the folder's name holds must fit all the same, or it could not be told from one of another type. */
static __attribute__((noinline)) const char *add_column(struct writer *w, const struct table_column *column,
                                                        struct value value)
{
    const size_t start = w->out->len;
    const char *problem = add_value(w, column->type, value);

    if (problem || !column->in_path)
        return problem;
    w->out->len = start;
    return hive_keeps(value, w->scratch) ? NULL : table_misfit;
}

ALWAYS_INLINE void add_row(struct writer *w, const struct table *table, struct row *row, const struct value *cells)
{
    struct buf *const out = w->out;
    const struct table_column *const last = table->columns + table->count;
    size_t len = out->len;

    for (const struct table_column *column = table->columns; column < last; column++) {
        const struct value value = LIKELY(column->slot != NO_SLOT) ? cells[column->slot] : (struct value){0};
        char *const base = out->ptr;
        const char *end = LIKELY(len + value.len + SCALAR_ROOM < out->cap && !column->in_path)
                              ? put_usual(base + len, column->type, value)
                              : NULL;

        if (LIKELY(end)) {
            len = (size_t)(end - base);
            continue;
        }
        out->len = len;

        const char *problem = add_column(w, column, value);
        if (UNLIKELY(problem)) {
            row_reject(row, problem, &column->name);
            return;
        }
        len = out->len;
    }
    out->len = len;
    if (UNLIKELY(len > w->limit))
        row_reject(row, too_long, NULL);
}

static void encode(struct rows *rows, struct buf *out)
{
    const size_t longest = 2 * MAX(rows->plan->selection->format_options->max_record, MIB);
    struct writer w = {.out = out, .scratch = &rows->scratch};

    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        const size_t start = out->len;

        if (row->problem)
            continue;
        w.limit = start + longest;
        add_row(&w, rows->plan->table, row, row_cells(rows, row));
        if (UNLIKELY(row->problem))
            out->len = start;
        row->end = (uint32_t)out->len;
    }
}

static void add_header(const struct plan *plan, struct buf *out)
{
    buf_add(out, plan->table->packed);
}

const struct encoder SIMD_NAME(parquet_encoder) = {.add_header = add_header, .encode = encode};
