/* A format of the caller's: an encoder that hands each record to a function. */
#include "api/handles.h"
#include "format/format.h"
#include "record/base64.h"
#include "record/floats.h"
#include "record/hint.h"
#include "record/stamp.h"

#define NANOS 1000000000
#define ROOM_AT_FIRST (4 * KIB)
/* The ends of a block's records are counted in 32 bits. */
#define RECORD_MAX (32 * MIB)

struct own_format {
    struct format format; /* First, so that the settings' pointer finds the rest. */
    struct encoder encoder;
    tailrace_format given;
};

static const tailrace_format *given_in(const struct format_options *options)
{
    return &((const struct own_format *)options->settings->own_format)->given;
}

/* Both are rare, so they are asked twice: how long, and then what. */
static void add_header(const struct plan *plan, struct buf *out)
{
    const tailrace_format *given = given_in(plan->selection->format_options);
    const size_t len = given->header(given->context, (char[1]){0}, 1);
    char *to = len <= RECORD_MAX ? buf_reserve(out, len + 1) : NULL;

    out->failed |= !to || given->header(given->context, to, len + 1) != len;
    out->len += out->failed ? 0 : len;
}

static void add_footer(const struct format_options *options, uint64_t records, struct buf *out)
{
    const tailrace_format *given = given_in(options);
    const size_t len = given->footer(given->context, records, (char[1]){0}, 1);
    char *to = len <= RECORD_MAX ? buf_reserve(out, len + 1) : NULL;

    out->failed |= !to || given->footer(given->context, records, to, len + 1) != len;
    out->len += out->failed ? 0 : len;
}

static tailrace_field field_of_bytes(tailrace_type type, struct slice bytes)
{
    return (tailrace_field){.type = type, .as.bytes = {bytes.ptr, bytes.len}};
}

static tailrace_field field_of_number(struct slice text, const struct type *type)
{
    const bool is_float = type && type->kind == TYPE_FLOAT;
    struct plain_number plain;
    struct digits digits;

    if (!is_float && plain_read(text, &plain) && plain.scale == 0 &&
        plain.mantissa <= (uint64_t)INT64_MAX + plain.negative)
        return (tailrace_field){.type = TAILRACE_INTEGER,
                                .as.integer = (int64_t)(plain.negative ? -plain.mantissa : plain.mantissa)};
    if (is_float)
        return (tailrace_field){.type = TAILRACE_FLOAT, .as.number = float_of_text(text, type->size)};
    if (!type && digits_read(text, &digits) && float_keeps(&digits, sizeof(double)))
        return (tailrace_field){.type = TAILRACE_FLOAT, .as.number = float_of_digits(&digits, sizeof(double))};
    return field_of_bytes(TAILRACE_JSON, text);
}

static tailrace_field field_of_text(struct slice text, const struct type *type, struct arena *scratch)
{
    if (type && type->kind == TYPE_FLOAT)
        return field_of_number(text, type);
    if (type && type->kind == TYPE_BYTES) {
        char *start = arena_alloc(scratch, text.len);
        const char *end = start ? base64_decode(start, text) : NULL;

        if (end)
            return field_of_bytes(TAILRACE_BINARY, slice_between(start, end));
    }
    if (type && type->kind == TYPE_TIME) {
        const struct stamp stamp = stamp_of_text(text);

        if (stamp.machine == 0 && llabs(stamp.seconds) < INT64_MAX / NANOS)
            return (tailrace_field){.type = TAILRACE_TIME, .as.integer = stamp.seconds * NANOS + stamp.nanos};
    }
    return field_of_bytes(TAILRACE_TEXT, text);
}

static const struct type *type_of_hint(enum hint hint)
{
    static const struct type types[] = {[HINT_TIME] = {.kind = TYPE_TIME},
                                        [HINT_BINARY] = {.kind = TYPE_BYTES},
                                        [HINT_FLOAT] = {.kind = TYPE_FLOAT, .size = sizeof(double)}};

    return hint == HINT_TEXT || hint == HINT_NONE ? NULL : &types[hint];
}

static void add_field(struct rows *rows, struct row *row, const struct key *key, struct value value, struct buf *fields)
{
    struct slice text = value_bytes(value);
    const char *problem = value.kind == VALUE_ESCAPED ? value_text(value, &rows->scratch, &text) : NULL;
    tailrace_field field = {.type = TAILRACE_NULL};

    if (problem)
        row_reject(row, problem, &key->name);
    else if (value.kind == VALUE_BOOLEAN)
        field = (tailrace_field){.type = TAILRACE_BOOLEAN, .as.integer = text.ptr[0] == 't'};
    else if (value.kind == VALUE_NUMBER)
        field = field_of_number(text, key->type);
    else if (value.kind == VALUE_TEXT || value.kind == VALUE_ESCAPED)
        field = field_of_text(text, key->type ? key->type : type_of_hint(hint_of(rows, row, value)), &rows->scratch);
    else if (!value_is_absent(value))
        field = field_of_bytes(value.kind == VALUE_BYTES ? TAILRACE_BINARY : TAILRACE_JSON, text);
    field.name = arena_copy(&rows->scratch, key->name).ptr;
    BUF_PUSH(fields, field);
}

static void list_fields(struct rows *rows, struct row *row, struct buf *fields)
{
    const struct plan *plan = rows->plan;

    fields->len = 0;
    for (size_t i = 0; plan->open && i < row->field_count; i++)
        add_field(rows, row, row_fields(rows, row)[i].key, row_fields(rows, row)[i].value, fields);
    for (size_t i = 0; !plan->open && i < plan->column_count; i++)
        add_field(rows, row, &plan->columns[i], row_cells(rows, row)[plan->columns[i].slot], fields);
}

static void add_record(const tailrace_format *given, struct row *row, const struct buf *fields, struct buf *out)
{
    for (size_t len = ROOM_AT_FIRST; buf_reserve(out, len + 1);) {
        const size_t room = out->cap - out->len;

        len = given->record(given->context, BUF_ITEMS(fields, tailrace_field), BUF_COUNT(fields, tailrace_field),
                            out->ptr + out->len, room);
        if (len == TAILRACE_REJECT) {
            row_reject(row, "the program's own format has refused it", NULL);
            return;
        }
        if (len > RECORD_MAX) {
            row_reject(row, "in the program's own format it is over the limit of 32M; split it", NULL);
            return;
        }
        if (len < room) {
            out->len += len;
            return;
        }
    }
}

static void encode(struct rows *rows, struct buf *out)
{
    AUTO_BUF fields = {0};

    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        if (!row->problem)
            list_fields(rows, row, &fields);
        out->failed |= fields.failed || rows->scratch.failed;
        if (!row->problem && !out->failed)
            add_record(given_in(rows->plan->selection->format_options), row, &fields, out);
        row->end = (uint32_t)out->len;
    }
}

static int adopt(struct settings *s, const tailrace_format *given, struct error *err)
{
    const char *mime_type = given->mime_type ? given->mime_type : "text/plain";
    struct own_format *own = arena_alloc(&s->texts, sizeof(*own));

    if (!given->record)
        return error_usage(err, "a format needs a function for its records; set `record`");
    for (const char *p = mime_type; *p; p++) {
        if (*p < ' ' || *p > '~')
            return error_usage(err, "a MIME type is one line of ASCII, such as text/csv; retype it");
    }
    if (!own)
        return error_memory(err);
    *own = (struct own_format){
        .format = {.name = "own", .mime_type = arena_copy(&s->texts, slice_of(mime_type)).ptr},
        .encoder = {.add_header = given->header ? add_header : NULL,
                    .add_footer = given->footer ? add_footer : NULL,
                    .encode = encode},
        .given = *given,
    };
    for (size_t i = 0; i < SIMD_WIDTHS; i++)
        own->format.encoders[i] = &own->encoder;
    s->own_format = &own->format;
    return s->texts.failed ? error_memory(err) : 0;
}

tailrace_status tailrace_config_set_format(tailrace_config *config, const tailrace_format *format)
{
    return status_of_result(adopt(&config->settings, format, &config->error), &config->error);
}
