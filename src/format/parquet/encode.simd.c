/* Records to rows. A value that its column's type would change is a misfit, which a wider table may take. */
#include "format/keys.h"
#include "format/parquet/parquet.h"
#include "format/parquet/walk.h"
#include "record/hint.h"
#include "record/hive.h"
#include "record/nested.h"
#include "record/typed.h"

/* With this many members or fewer, a struct needs no memory but the stack. */
#define FEW_MEMBERS 16

// NOLINTBEGIN(misc-no-recursion): TYPE_DEPTH_MAX bounds it.
static const char *add_value(struct writer *w, const struct type *type, struct value value);

static const char *add_key(struct writer *w, const struct type *type, struct value name)
{
    struct slice json;

    if (type_is_nested(type) &&
        (value_text(name, w->scratch, &json) || !nested_from_text(json, w->scratch, &name) || value_is_absent(name)))
        return table_misfit;
    return add_value(w, type, name);
}

static const char *add_items(struct writer *w, const struct type *type, struct value whole)
{
    const char *problem = NULL;
    struct value item;
    size_t count = 0;

    for (const char *cursor = whole.ptr; !problem && nested_next(&cursor, &item); count++) {
        buf_add_char(w->out, ROW_FILLED);
        if (type->kind == TYPE_MAP) {
            problem = add_key(w, type->key, item);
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
    const size_t start = w->out->len;

    if (!type_is_nested(type))
        return add_scalar(w, type, value);
    if (value_is_absent(value))
        return add_padded(w, type, 0);
    if (value.kind != (type->kind >= TYPE_MAP ? VALUE_MAP : VALUE_LIST))
        return value.kind == VALUE_BYTES ? not_utf8 : table_misfit;
    if (walk(w, type, value.ptr))
        return NULL;
    w->out->len = start;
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

        if (rows->has_hints)
            hints_apply(rows, row);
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
