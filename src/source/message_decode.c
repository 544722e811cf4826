/* Makes exactly one row of each message. Messages of one line go to their format's decoder together, and others alone,
 * so that a bad one cannot take its neighbours with it. */
#include "format/json/json.h"
#include "format/keys.h"
#include "source/message_block.h"

#define SECOND_TEXT_LEN 19

static const char no_record[] = "the message holds no record; send one in each";
static const char several_records[] =
    "the message holds several records; send one in each, or use --input-format lines";
static const char oversize[] = "the message is longer than --max-record; raise that";
static const char tombstone[] = "the message is a tombstone; choose --tombstones keep or skip";
static const char binary_key[] = "the message's key is not UTF-8 text; ask for @key_base64 in place of @key";

struct decoding {
    const struct message_input *input;
    const struct format *format;
    struct message_block block;
    struct rows *rows;
    size_t first; /* The message of the first row. */
    int64_t second;
    char second_text[SECOND_TEXT_LEN + 1];
};

static struct slice value_at(const struct decoding *d, size_t index)
{
    return (struct slice){d->block.start + d->block.places[index].start, d->block.places[index].len};
}

/* With their newlines. */
static struct slice values_between(const struct decoding *d, size_t first, size_t end)
{
    return slice_between(value_at(d, first).ptr, value_at(d, end).ptr);
}

static void add_bare_row(const struct decoding *d, size_t index, const struct key *key, const char *problem)
{
    const struct slice bytes = value_at(d, index);
    struct rows *rows = d->rows;
    struct row *row = row_begin(rows);

    if (key && !problem) {
        const bool is_text = !rows->plan->selection->format_options->copies_bytes && scanner()->is_utf8(bytes);
        const bool is_null = d->block.notes[index].shape == SHAPE_TOMBSTONE;

        row_put(rows, row_cells(rows, row), key,
                value_of(is_null   ? VALUE_NULL
                         : is_text ? VALUE_TEXT
                                   : VALUE_BYTES,
                         bytes));
    }
    row_end(rows, row, bytes);
    row->problem = problem;
}

/* Takes the messages that need no decoder. */
static void take_whole(const struct decoding *d)
{
    const char *only_field = d->format->only_field;
    const struct key *key = only_field ? keys_named(d->rows, &message_decoder, &only_field, 1) : NULL;
    const bool rejects_tombstones = d->input->input.preamble.options->settings->tombstones == TOMBSTONES_REJECT;

    for (size_t i = d->first; i < d->block.count && rows_have_room(d->rows); i++) {
        const enum message_shape shape = d->block.notes[i].shape;

        if (shape < SHAPE_TOMBSTONE && !only_field)
            return;
        add_bare_row(d, i, key,
                     shape == SHAPE_OVERSIZE                          ? oversize
                     : shape == SHAPE_TOMBSTONE && rejects_tombstones ? tombstone
                                                                      : NULL);
    }
}

static void run_decoder(const struct decoding *d, const char *for_json, uint32_t context, struct slice *data)
{
    const struct format *format = d->format->copies_json ? format_by_word(slice_of(for_json)) : d->format;

    d->rows->context = d->format->copies_json ? context : 0;
    format_decoder(format)->decode(&d->input->input.preamble, data, d->rows);
}

/* How many rows, from the first on, each lie within the message of their own number. */
static size_t count_in_step(const struct decoding *d, size_t end)
{
    size_t count = 0;

    for (; count < MIN(d->rows->count, end - d->first); count++) {
        const struct slice raw = d->rows->row[count].raw;
        const struct slice value = value_at(d, d->first + count);

        if (raw.ptr < value.ptr || raw.ptr + raw.len > value.ptr + value.len)
            break;
    }
    return count;
}

/* A line may give no row, or several, or leave a quote open. Then only those before it are taken. */
static void take_lines(const struct decoding *d)
{
    size_t end = d->first;

    while (end < MIN(d->block.count, d->first + d->rows->capacity) && d->block.notes[end].shape == SHAPE_LINE &&
           d->block.places[end].len > 0)
        end++;
    while (end > d->first) {
        struct slice data = values_between(d, d->first, end);

        run_decoder(d, "jsonl", 0, &data);

        const size_t count = count_in_step(d, end);
        if (count == d->rows->count && data.ptr == value_at(d, d->first + count).ptr)
            return;
        rows_clear(d->rows);
        end = MIN(d->first + count, end - 1);
    }
}

static void take_one(const struct decoding *d)
{
    struct rows *rows = d->rows;
    struct slice data = values_between(d, d->first, d->first + 1);

    if (d->block.notes[d->first].shape == SHAPE_LINE)
        run_decoder(d, "jsonl", 0, &data);
    else
        run_decoder(d, "json", JSON_SEQUENCE, &data);
    while (data.len > 0 && json_is_space(data.ptr[0]))
        data = slice_from(data, 1);
    if (rows->count == 1 && data.len == 0) {
        if (rows->row->problem)
            rows->row->raw = value_at(d, d->first);
        return;
    }

    const char *problem = rows->count == 0 ? no_record : rows->row->problem ? rows->row->problem : several_records;
    rows_clear(rows);
    add_bare_row(d, d->first, NULL, problem);
}

static struct value keep_text(struct rows *rows, enum value_kind kind)
{
    rows->scratch.failed |= rows->text.failed;
    return value_of(kind, arena_copy(&rows->scratch, buf_slice(&rows->text)));
}

static struct value time_value(struct decoding *d, int64_t ms)
{
    struct buf *text = &d->rows->text;

    if (ms >= 0 && ms / 1000 != d->second) {
        d->second = ms / 1000;
        if (timestamp_format(NULL, "%Y-%m-%dT%H:%M:%S", d->second, d->second_text, sizeof(d->second_text)) == 0)
            d->second_text[0] = '\0';
    }
    /* A producer that counts finer than milliseconds sends years that no format can hold. */
    if (ms < 0 || !d->second_text[0])
        return value_of(VALUE_NULL, SLICE(""));
    buf_append(text, d->second_text, SECOND_TEXT_LEN);
    buf_add_char(text, '.');
    buf_add_number(text, (uint64_t)(ms % 1000), 3);
    buf_add_char(text, 'Z');
    return keep_text(d->rows, VALUE_TEXT);
}

static struct value field_value(struct decoding *d, enum message_field field, struct row *row)
{
    const struct source_names *names = &d->input->input.names;
    const struct message_note *note = &d->block.notes[row->context];
    const struct slice key = {value_at(d, d->block.count).ptr + note->key_start,
                              note->key_len == NO_KEY ? 0 : note->key_len};
    struct rows *rows = d->rows;

    rows->text.len = 0;
    switch (field) {
    case MESSAGE_TOPIC:
        return value_of(VALUE_TEXT, names->topic);
    case MESSAGE_PARTITION:
    case MESSAGE_OFFSET:
        buf_add_number(&rows->text, field == MESSAGE_OFFSET ? d->block.places[row->context].offset : names->partition,
                       1);
        return keep_text(rows, VALUE_NUMBER);
    case MESSAGE_TIME:
        return time_value(d, note->time_ms);
    case MESSAGE_HEADERS:
        row->is_looked_up = false;
        return value_of(VALUE_MAP, (struct slice){key.ptr + key.len, note->headers_len});
    case MESSAGE_TOMBSTONE:
        return value_of_boolean(note->shape == SHAPE_TOMBSTONE);
    default:
        if (note->key_len == NO_KEY)
            return value_of(VALUE_NULL, SLICE(""));
        if (field == MESSAGE_KEY_BASE64)
            return value_of_base64(key, &rows->text, &rows->scratch);
        if (!scanner()->is_utf8(key))
            row_reject(row, binary_key, NULL);
        return value_of(VALUE_TEXT, key);
    }
}

/* A field of the record's own with such a name is kept. */
static void add_fields(struct decoding *d)
{
    struct rows *rows = d->rows;

    for (size_t slot = 0; slot < rows->plan->slot_count; slot++) {
        const enum message_field field = message_field_named(rows->plan->slot_names[slot]);

        for (struct row *row = rows->row;
             message_format_wants(d->input->format, field) && row < rows->row + rows->count; row++) {
            if (!row->problem && row_cells(rows, row)[slot].kind == VALUE_MISSING)
                row_cells(rows, row)[slot] = field_value(d, field, row);
        }
    }
}

static void decode(const struct preamble *preamble, struct slice *data, struct rows *rows)
{
    const struct message_input *input =
        (const void *)((const char *)preamble - offsetof(struct message_input, input.preamble));
    struct decoding d = {input, input->format->values, message_block_of(*data), rows, rows->context, -1, ""};

    take_whole(&d);
    if (rows->count == 0)
        take_lines(&d);
    if (rows->count == 0)
        take_one(&d);
    for (size_t i = 0; i < rows->count; i++)
        rows->row[i].context = (uint32_t)(d.first + i);
    if (input->format->wanted && !rows_failed(rows))
        add_fields(&d);
    rows->context = (uint32_t)(d.first + rows->count);

    const char *end = data->ptr + data->len;
    *data = slice_between(rows->context < d.block.count ? value_at(&d, rows->context).ptr : end, end);
}

const struct decoder message_decoder = {.decode = decode};
