#include "format/streams/item.h"

#include "record/typed.h"

const char item_null_problem[] =
    "it is null or missing, which Streams allows only for optional<TYPE>; give it such a type in --schema";

static const char *type_delay(struct value *delay, struct rows *rows)
{
    static const struct type seconds = {.kind = TYPE_FLOAT, .size = 8};
    struct typing typing = {.scratch = &rows->scratch, .text = &rows->text};

    return typed_accept(&seconds, delay, false) ? NULL : typed_convert(&typing, &seconds, delay);
}

static const char *read_mark(const struct plan *plan, const struct value *cells, enum item_kind *ret)
{
    const struct slice word = value_bytes(cells[plan->mark_slot]);

    for (size_t i = 0; i < plan->column_count && plan->selection->assignment_count == 0; i++) {
        if (!value_is_absent(cells[plan->columns[i].slot]) && plan->columns[i].slot != plan->delay_slot)
            return "a marker has no other fields; make them a record of their own";
    }
    *ret = slice_equal(word, SLICE("window")) ? ITEM_WINDOW : ITEM_FINAL;
    return *ret == ITEM_WINDOW || slice_equal(word, SLICE("final")) ? NULL : "it is not window or final; correct it";
}

bool item_of_row(struct rows *rows, struct row *row, struct item *ret)
{
    const struct plan *plan = rows->plan;
    const struct value *cells = row_cells(rows, row);
    struct value delay = plan->delay_slot != NO_SLOT ? cells[plan->delay_slot] : (struct value){0};
    const char *problem = type_delay(&delay, rows);

    *ret = (struct item){ITEM_TUPLE, 0};
    if (problem)
        row_reject(row, problem, &plan->slot_names[plan->delay_slot]);
    else if (plan->mark_slot != NO_SLOT && !value_is_absent(cells[plan->mark_slot]) &&
             (problem = read_mark(plan, cells, &ret->kind)))
        row_reject(row, problem, &plan->slot_names[plan->mark_slot]);
    else if (!value_is_absent(delay))
        ret->delay = float_of_text(value_bytes(delay), 8);

    /* The footer is then the one final marker. */
    return !problem &&
           !(ret->kind == ITEM_FINAL && plan->selection->format_options->settings->punctuation == PUNCTUATION_ADD);
}

const char *item_key_of_name(const struct type *key, struct value *name, struct arena *scratch)
{
    struct slice text;
    const char *problem = value_text(*name, scratch, &text);

    if (!problem)
        *name = key->kind >= TYPE_COMPLEX ? value_from_json(text) : value_of(VALUE_TEXT, text);
    return problem;
}

const struct item_keys *item_keys_for(const struct format_options *options, struct rows *rows)
{
    const struct type *schema = options->schema;
    const char *delay = options->settings->input_delay;
    struct decoder_memory *memory = &rows->memory;

    if (memory->owner == schema)
        return memory->state;
    rows_forget(rows);

    struct item_keys *keys = arena_alloc(&memory->arena, sizeof(*keys) + schema->member_count * sizeof(struct key));
    if (!keys)
        return NULL;
    keys->delay = plan_key(rows->plan, slice_of(delay ? delay : ""), &memory->arena);
    keys->mark = plan_key(rows->plan, SLICE(STREAMS_MARK_FIELD), &memory->arena);
    for (size_t i = 0; i < schema->member_count; i++) {
        keys->attributes[i] = plan_key(rows->plan, schema->members[i].name, &memory->arena);
        memory->arena.failed |= !map_put(&memory->names, keys->attributes[i].name, &keys->attributes[i]);
    }
    memory->owner = schema;
    memory->state = keys;
    return keys;
}

void item_put_delay(struct rows *rows, struct row *row, const struct item_keys *keys, struct value delay)
{
    if (type_delay(&delay, rows))
        row_reject(row, "it does not begin with a delay; remove --input-delay, or mend it", NULL);
    else
        row_put(rows, row_cells(rows, row), &keys->delay, delay);
}

void item_put_mark(struct rows *rows, struct row *row, const struct item_keys *keys, enum item_kind kind)
{
    const struct slice word = arena_copy(&rows->scratch, kind == ITEM_WINDOW ? SLICE("window") : SLICE("final"));

    row_put(rows, row_cells(rows, row), &keys->mark, value_of(VALUE_TEXT, word));
}
