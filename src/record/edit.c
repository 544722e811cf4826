#include "record/edit.h"

static void look_up_nested(struct rows *rows, struct value *cells)
{
    const struct nested *lookups = BUF_ITEMS(&rows->plan->lookups, struct nested);

    for (size_t i = 0; i < BUF_COUNT(&rows->plan->lookups, struct nested); i++) {
        if (cells[lookups[i].slot].kind == VALUE_MISSING && cells[lookups[i].parent].kind == VALUE_MAP)
            cells[lookups[i].slot] = value_find(cells[lookups[i].parent], lookups[i].path, &rows->scratch);
    }
}

static void remove_nested(struct rows *rows, struct value *cells)
{
    const struct nested *removals = BUF_ITEMS(&rows->plan->removals, struct nested);

    for (size_t i = 0; i < BUF_COUNT(&rows->plan->removals, struct nested); i++) {
        struct value *parent = &cells[removals[i].parent];

        if (parent->kind == VALUE_MAP)
            *parent = value_without(*parent, removals[i].path, &rows->scratch);
    }
}

/* A template that is one placeholder keeps that placeholder's type. */
static struct value evaluate(const struct bound_template *bound, struct rows *rows, struct row *row, struct expander *e,
                             struct origin *origin, struct buf *text)
{
    const enum placeholder only = bound->template->count == 1 ? bound->template->segments[0].kind : PLACE_LITERAL;

    if (USES(only) & USES_FIELDS) {
        const struct value value = row_cells(rows, row)[bound->slots[0]];

        if (value_is_absent(value))
            return value_of(VALUE_NULL, SLICE(""));
        if (only != PLACE_FIELD_TIME)
            return value;
    }
    text->len = 0;
    expand(e, bound, EXPAND_TEXT, rows, row, origin, text);

    const struct slice copy = arena_copy(&rows->scratch, buf_slice(text));
    if (only == PLACE_LINE || only == PLACE_OFFSET)
        return value_of(VALUE_NUMBER, copy);
    /* A file's name need not be text. */
    return value_of((bound->template->uses & USES_SOURCE) && !scanner()->is_utf8(copy) ? VALUE_BYTES : VALUE_TEXT,
                    copy);
}

static void update_list(struct rows *rows, struct row *row, const struct value *cells)
{
    const struct plan *plan = rows->plan;
    struct field *fields = row_fields(rows, row);

    for (size_t i = 0; i < plan->selection->assignment_count; i++) {
        const struct key *key = &plan->assignments[i].key;
        size_t at = 0;

        while (at < row->field_count && fields[at].key->slot != key->slot)
            at++;
        if (at == row->field_count && key->listed)
            fields[row->field_count++].key = key;
    }
    for (size_t i = 0; i < row->field_count; i++) {
        if (fields[i].key->slot != NO_SLOT)
            fields[i].value = cells[fields[i].key->slot];
    }
}

void rows_edit(struct rows *rows, struct expander *e, struct origin *origin, struct buf *text)
{
    const struct plan *plan = rows->plan;
    const size_t assignment_count = plan->selection->assignment_count;
    const bool changes = assignment_count > 0 || plan->removals.len > 0;

    if ((!changes && plan->lookups.len == 0) || rows_failed(rows))
        return;
    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        struct value *cells = row_cells(rows, row);

        if (row->problem)
            continue;
        look_up_nested(rows, cells);
        for (size_t i = 0; i < assignment_count && !row->problem; i++)
            cells[plan->assignments[i].key.slot] = evaluate(&plan->assignments[i].value, rows, row, e, origin, text);
        remove_nested(rows, cells);
        if (changes && plan->open)
            update_list(rows, row, cells);
    }
}
