#include "source/message_block.h"

enum message_field message_field_named(struct slice name)
{
    static const char *const names[MESSAGE_FIELDS] = {"@topic", "@partition",  "@offset",  "@time",
                                                      "@key",   "@key_base64", "@headers", "@tombstone"};

    for (unsigned field = 0; field < MESSAGE_FIELDS && slice_starts_with(name, SLICE("@")); field++) {
        if (slice_equal(name, slice_of(names[field])))
            return field;
    }
    return MESSAGE_FIELDS;
}

bool is_message_field(struct slice name)
{
    return message_field_named(name) != MESSAGE_FIELDS || slice_starts_with(name, SLICE("@headers."));
}

/* Messages have no file name to show their format. Most are JSON, but text that is only copied need not be. */
static const struct format *format_of_values(const struct source_config *config)
{
    const struct format *output = config->output_format;

    if (config->format)
        return config->format;
    return !output || output == format_default() ? format_default() : format_by_word(SLICE("jsonl"));
}

/* No message is a header, so the table is begun with a row that only has the right width. */
static int begin_table(struct message_format *f, const struct settings *s, struct error *err)
{
    const char *usual = format_is_among(f->values, "tsv") ? "\t" : ",";
    AUTO_BUF row = {0};

    if (s->columns.count == 0)
        return error_usage(err, "messages have no header row; name their columns with --columns");
    for (size_t i = 0; i < s->columns.count; i++)
        buf_printf(&row, "%sx", i == 0 ? "" : s->input_separator ? s->input_separator : usual);
    buf_add_char(&row, '\n');
    if (row.failed)
        return error_memory(err);
    return format_decoder(f->values)->begin(&(struct beginning){.data = buf_slice(&row), .complete = true},
                                            &f->preamble, err);
}

int message_format_open(struct message_format *f, const struct source_config *config, struct error *err)
{
    const struct format *values = format_of_values(config);

    *f = (struct message_format){*values, values, {.options = config->format_options, .line_end = '\n'}, 0};
    f->blocks.is_plain_lines = false;
    for (size_t i = 0; i < SIMD_WIDTHS; i++)
        f->blocks.decoders[i] = &message_decoder;
    for (size_t slot = 0; slot < config->asking->slot_count; slot++)
        f->wanted |= 1U << message_field_named(config->asking->slot_names[slot]);
    f->wanted &= ~(1U << MESSAGE_FIELDS);
    if (format_is_among(values, "csv tsv excel-csv"))
        return begin_table(f, config->settings, err);
    if (!format_is_among(values, "lines raw jsonl json logfmt pattern"))
        return error_usage(err,
                           "a message cannot be read as %s; choose json, lines, raw, logfmt, csv or tsv with "
                           "--input-format",
                           values->name);
    return 0;
}

void message_format_done(struct message_format *f)
{
    buf_done(&f->preamble.state);
}

void message_input_init(struct message_input *input, const struct message_format *f)
{
    *input = (struct message_input){.input = {.format = &f->blocks, .preamble = f->preamble}, .format = f};
}

/* Takes off a line end that is the value's last, as a file's reader does. */
static enum message_shape shape_of(const struct message_format *f, struct slice *value)
{
    if (!value->ptr)
        return SHAPE_TOMBSTONE;
    if (value->len > f->preamble.options->max_record)
        return SHAPE_OVERSIZE;
    if (f->values->is_raw)
        return SHAPE_LINES;
    if (value->len > 0 && value->ptr[value->len - 1] == '\n')
        value->len -= value->len > 1 && value->ptr[value->len - 2] == '\r' ? 2 : 1;
    return f->values->only_field || memchr(value->ptr, '\n', value->len) ? SHAPE_LINES : SHAPE_LINE;
}

void message_add(struct message_tables *t, const struct message_format *f, const struct message *m, struct block *block)
{
    struct slice value = m->value;
    struct message_note note = {m->time_ms, (uint32_t)t->bytes.len, NO_KEY, 0, shape_of(f, &value)};
    const struct message_place place = {m->offset, (uint32_t)block->data.len, (uint32_t)value.len};

    if (m->key.ptr && (message_format_wants(f, MESSAGE_KEY) || message_format_wants(f, MESSAGE_KEY_BASE64))) {
        note.key_len = (uint32_t)m->key.len;
        buf_add(&t->bytes, m->key);
    }
    if (message_format_wants(f, MESSAGE_HEADERS)) {
        note.headers_len = (uint32_t)m->headers.len;
        buf_add(&t->bytes, m->headers);
    }
    buf_add(&block->data, value);
    buf_add_char(&block->data, '\n');
    BUF_PUSH(&t->places, place);
    BUF_PUSH(&t->notes, note);
    block->record_count++;
}

void message_end_block(struct message_tables *t, struct block *block)
{
    static const char padding[sizeof(uint64_t)];
    struct buf *data = &block->data;
    const struct message_place after_all = {.start = (uint32_t)data->len};

    if (block->record_count == 0)
        return;
    buf_add(data, buf_slice(&t->bytes));
    buf_append(data, padding, sizeof(padding) - data->len % sizeof(padding));
    buf_add(data, buf_slice(&t->places));
    BUF_PUSH(data, after_all);
    buf_add(data, buf_slice(&t->notes));

    const struct message_trailer trailer = {(uint32_t)block->record_count, (uint32_t)(data->len + sizeof(trailer))};
    BUF_PUSH(data, trailer);
    data->failed |= t->bytes.failed || t->places.failed || t->notes.failed;
    t->places.len = t->notes.len = 0;
    buf_recycle(&t->bytes, MIB);
}

void message_tables_done(struct message_tables *t)
{
    buf_done(&t->places);
    buf_done(&t->notes);
    buf_done(&t->bytes);
}

const struct message_place *message_places(struct slice data)
{
    return message_block_of(data).places;
}
