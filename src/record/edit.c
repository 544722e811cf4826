#include "record/edit.h"

#include "record/nested.h"
#include "record/typed.h"

void rows_infer(struct rows *rows)
{
    const struct plan *plan = rows->plan;
    const struct typed_slot *typed = BUF_ITEMS(&plan->typed, struct typed_slot);

    for (const struct row *row = rows->row; !rows_failed(rows) && row < rows->row + rows->count; row++) {
        struct value *cells = row_cells(rows, row);
        struct field *fields = row_fields(rows, row);

        if (row->problem)
            continue;
        /* The typed slots are in order, and stay as they were read. */
        for (size_t slot = 0, next = 0; slot < plan->slot_count; slot++) {
            if (next < BUF_COUNT(&plan->typed, struct typed_slot) && typed[next].slot == (int)slot)
                next++;
            else
                typed_infer(&cells[slot]);
        }
        for (size_t i = 0; i < row->field_count; i++)
            typed_infer(&fields[i].value);
    }
}

static __attribute__((noinline)) void convert(struct typing *t, const struct type *type, struct value *value,
                                              struct row *row, const struct slice *name)
{
    t->text->len = 0;
    t->inside = SLICE("");

    const char *problem = typed_convert(t, type, value);
    if (!problem)
        return;

    struct slice *path = arena_alloc(t->scratch, sizeof(*path));
    t->text->len = 0;
    buf_add(t->text, *name);
    buf_add(t->text, t->inside);
    if (path)
        *path = arena_copy(t->scratch, buf_slice(t->text));
    row_reject(row, problem, path);
}

/* Types a field that a dotted name finds in a map, and writes it back there. */
static void type_nested(struct typing *t, const struct plan *plan, const struct typed_slot *typed, struct row *row,
                        struct value *cells)
{
    struct value *cell = &cells[typed->slot];

    for (size_t i = 0; i < typed->lookup_count && cell->kind == VALUE_MISSING; i++) {
        const struct nested *lookup = BUF_ITEMS(&plan->lookups, struct nested) + typed->first_lookup + i;
        struct value *parent = &cells[lookup->parent];

        if (!value_is_nested(*parent))
            continue;

        const struct value found = *cell = value_find(*parent, lookup->path, t->scratch);
        if (!typed_accept(typed->type, cell, t->decimal_comma))
            convert(t, typed->type, cell, row, &plan->slot_names[typed->slot]);
        if (!row->problem && (cell->kind != found.kind || cell->ptr != found.ptr || cell->len != found.len))
            *parent = nested_replace(*parent, found, *cell, t->text, t->scratch);
    }
}

ALWAYS_INLINE void type_slots(struct typing *t, const struct plan *plan, size_t from, size_t to, struct row *row,
                              struct value *cells)
{
    const struct typed_slot *const typed = BUF_ITEMS(&plan->typed, struct typed_slot);

    for (size_t i = from; i < to; i++) {
        struct value *cell = &cells[typed[i].slot];

        if (LIKELY(typed_accept(typed[i].type, cell, t->decimal_comma)))
            continue;
        if (cell->kind == VALUE_MISSING)
            type_nested(t, plan, &typed[i], row, cells);
        else
            convert(t, typed[i].type, cell, row, &plan->slot_names[typed[i].slot]);
        if (row->problem)
            return;
    }
}

static void type_fields(struct typing *t, const struct plan *plan, struct row *row, struct value *cells)
{
    type_slots(t, plan, 0, plan->declared_count, row, cells);

    /* A member of a struct was typed with it, but a literal key of the same name was not. */
    if (UNLIKELY(plan->declared_count < BUF_COUNT(&plan->typed, struct typed_slot)) && !row->problem) {
        struct typing again = {.times.zone = t->times.zone, .scratch = t->scratch, .text = t->text};

        type_slots(&again, plan, plan->declared_count, BUF_COUNT(&plan->typed, struct typed_slot), row, cells);
    }
    /* A bare JSON value would be copied as it was read. */
    for (size_t i = 0; UNLIKELY(row->is_bare) && i < plan->declared_count; i++)
        row->is_bare = cells[BUF_ITEMS(&plan->typed, struct typed_slot)[i].slot].kind == VALUE_MISSING;
}

static void look_up_nested(struct rows *rows, struct value *cells)
{
    const struct nested *lookups = BUF_ITEMS(&rows->plan->lookups, struct nested);

    for (size_t i = 0; i < BUF_COUNT(&rows->plan->lookups, struct nested); i++) {
        if (cells[lookups[i].slot].kind == VALUE_MISSING && value_is_nested(cells[lookups[i].parent]))
            cells[lookups[i].slot] = value_find(cells[lookups[i].parent], lookups[i].path, &rows->scratch);
    }
}

static void remove_nested(struct rows *rows, struct value *cells)
{
    const struct nested *removals = BUF_ITEMS(&rows->plan->removals, struct nested);

    for (size_t i = 0; i < BUF_COUNT(&rows->plan->removals, struct nested); i++) {
        struct value *parent = &cells[removals[i].parent];

        if (value_is_nested(*parent))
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
    if (only == PLACE_LINE || only == PLACE_OFFSET || only == PLACE_SOURCE_MODIFIED ||
        (only == PLACE_PARTITION && !bound->template->segments[0].width))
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
    const bool changes = assignment_count > 0 || plan->removals.len > 0 || plan->typed.len > 0;
    struct typing typing = {plan->selection->times, plan->selection->decimal_comma, &rows->scratch, text, {0}};

    if ((!changes && plan->lookups.len == 0) || rows_failed(rows))
        return;
    typing.times.reference = origin->written_ms / 1000;
    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        struct value *cells = row_cells(rows, row);

        if (plan->typed.len > 0 && !row->problem)
            type_fields(&typing, plan, row, cells);
        if (row->problem)
            continue;
        if (!row->is_looked_up)
            look_up_nested(rows, cells);
        /* Before, so that no copy keeps what is dropped, and after, for the fields that are set. */
        if (assignment_count > 0)
            remove_nested(rows, cells);
        for (size_t i = 0; i < assignment_count && !row->problem; i++) {
            const struct bound_assignment *a = &plan->assignments[i];

            cells[a->key.slot] = evaluate(&a->value, rows, row, e, origin, text);
            if (a->key.type && a->is_last && !row->problem)
                convert(&typing, a->key.type, &cells[a->key.slot], row, &a->key.name);
        }
        remove_nested(rows, cells);
        if (changes && plan->open)
            update_list(rows, row, cells);
    }
}
