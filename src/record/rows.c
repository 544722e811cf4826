#include "record/rows.h"

#define CELLS_WANTED 1024
#define TEXT_KEPT MIB

bool rows_use_plan(struct rows *rows, struct plan *plan)
{
    if (rows->plan == plan)
        return true;
    plan_release(rows->plan);
    rows->plan = plan_hold(plan);
    rows->count = 0;
    rows->capacity = MIN(CELLS_WANTED / MAX(plan->slot_count, 1) + 1, ROWS_MAX);
    rows_forget(rows);

    const size_t size = rows->capacity * plan->slot_count * sizeof(struct value);
    if (!buf_reserve(&rows->cells, size) || !buf_reserve(&rows->fields, sizeof(struct field)))
        return false;
    memset(rows->cells.ptr, 0, size);
    return true;
}

void rows_clear(struct rows *rows)
{
    if (rows->count > 0)
        memset(rows->cells.ptr, 0, rows->count * rows->plan->slot_count * sizeof(struct value));
    rows->count = 0;
    rows->fields.len = 0;
    arena_reset(&rows->scratch);
    buf_recycle(&rows->text, TEXT_KEPT);
}

void rows_forget(struct rows *rows)
{
    rows->memory.owner = NULL;
    rows->memory.state = NULL;
    map_clear(&rows->memory.names);
    arena_reset(&rows->memory.arena);
}

void rows_done(struct rows *rows)
{
    plan_release(rows->plan);
    buf_done(&rows->cells);
    buf_done(&rows->fields);
    arena_done(&rows->scratch);
    buf_done(&rows->text);
    map_done(&rows->memory.names);
    arena_done(&rows->memory.arena);
}
