#include "record/hint.h"

#include "record/base64.h"
#include "record/table.h"

static bool decode(struct value *value, struct arena *scratch)
{
    char *bytes = arena_alloc(scratch, value->len);
    const char *end = bytes ? base64_decode(bytes, value_bytes(*value)) : NULL;

    if (end)
        *value = value_of(VALUE_BYTES, slice_between(bytes, end));
    return end;
}

/* Returns whether the column can hold it. */
static bool apply(enum hint hint, const struct table_column *column, struct value *value, struct arena *scratch)
{
    const struct type *type = column->type;

    if (hint == HINT_BINARY)
        return type->kind == TYPE_BYTES && (column->in_path || decode(value, scratch));
    if (hint == HINT_FLOAT) {
        value->kind = VALUE_NUMBER;
        return type->kind == TYPE_FLOAT;
    }
    return hint != HINT_TEXT || type->kind != TYPE_TIME;
}

void hints_apply(struct rows *rows, struct row *row)
{
    const struct table *table = rows->plan->table;
    struct value *cells = row_cells(rows, row);

    for (const struct table_column *c = table->columns; c < table->columns + table->count && !row->problem; c++) {
        if (c->slot != NO_SLOT && c->type->is_learnt && !c->type->is_json &&
            !apply(hint_of(rows, row, cells[c->slot]), c, &cells[c->slot], &rows->scratch))
            row_reject(row, table_misfit, &c->name);
    }
}
