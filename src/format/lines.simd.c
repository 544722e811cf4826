/* Plain lines. A line is a record with the one field `message`. A record with more fields is written as JSON. */
#include "base/scan.h"
#include "format/json_write.h"
#include "format/line_read.h"

static const struct key *message_key(struct rows *rows)
{
    struct decoder_memory *memory = &rows->memory;

    if (memory->owner != &SIMD_NAME(lines_decoder)) {
        rows_forget(rows);

        struct key *key = arena_alloc(&memory->arena, sizeof(*key));
        if (!key)
            return NULL;
        *key = plan_key(rows->plan, SLICE("message"), &memory->arena);
        memory->owner = &SIMD_NAME(lines_decoder);
        memory->state = key;
    }
    return memory->state;
}

static void decode(const struct preamble *preamble, struct slice *data, struct rows *rows)
{
    const struct key *key = message_key(rows);
    const char *start = data->ptr;
    struct text_record records[ROWS_MAX];
    const size_t count = key ? take_text_records(preamble, data, rows, records) : 0;
    const bool all_text = scanner()->is_utf8(slice_between(start, data->ptr));

    for (size_t i = 0; i < count; i++) {
        struct row *row = row_begin(rows);
        const bool is_text = all_text || scanner()->is_utf8(records[i].text);

        row_put(rows, row_cells(rows, row), key, value_of(is_text ? VALUE_TEXT : VALUE_BYTES, records[i].text));
        row_end(rows, row, records[i].raw);
        row->problem = records[i].problem;
    }
}

/* Returns the field that makes the whole line, if there is one. */
static const struct key *only_field(const struct rows *rows, const struct row *row, struct value *ret)
{
    const struct plan *plan = rows->plan;

    if (!plan->open) {
        if (plan->column_count != 1)
            return NULL;
        *ret = row_cells(rows, row)[plan->columns[0].slot];
        return &plan->columns[0];
    }

    const struct field *field = row_fields(rows, row);
    if (row->field_count != 1 || (row->is_json && !slice_equal(field->key->name, SLICE("message"))))
        return NULL;
    *ret = field->value;
    return field->key;
}

static void add_line(struct rows *rows, struct row *row, const struct key *key, struct value value, struct buf *out)
{
    struct slice text = value_bytes(value);
    const char *problem = value.kind == VALUE_BYTES ? NULL : value_text(value, &rows->scratch, &text);

    if (!problem && !rows->plan->selection->format_options->multiline && memchr(text.ptr, '\n', text.len))
        problem = "it holds a line break, so it would become several lines; write jsonl or csv";
    if (problem) {
        row_reject(row, problem, &key->name);
        return;
    }
    buf_add(out, text);
    buf_add_char(out, '\n');
}

static void encode(struct rows *rows, struct buf *out)
{
    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        struct value value = {0};

        if (row->problem)
            continue;

        const struct key *key = only_field(rows, row, &value);
        if (key)
            add_line(rows, row, key, value, out);
        else
            json_add_row(rows, row, out);
        row->end = (uint32_t)out->len;
    }
}

const struct decoder SIMD_NAME(lines_decoder) = {.cut = cut_text, .decode = decode};
const struct encoder SIMD_NAME(lines_encoder) = {.encode = encode};
