/* Writes streams-bin. Every column has a type. The usual values are written here, and the others in bin_write.c. */
#include "base/mask.h"
#include "format/streams/bin.h"

/* What an item's head can take, and a usual value beside its bytes. */
#define OVERHEAD 16

static void add_head(const struct settings *settings, struct item item, struct buf *out)
{
    char *to = buf_reserve(out, OVERHEAD);

    if (to && settings->delay)
        to = bin_store_float(to, item.delay, BIN_DELAY_SIZE);
    if (to && settings->punctuation)
        *to++ = (char)item.kind;
    out->len = to ? (size_t)(to - out->ptr) : out->len;
}

/* Returns the end, or NULL if the value is not a usual one. */
ALWAYS_INLINE char *put_usual(char *to, const struct type *type, struct value value)
{
    struct plain_number n;

    *to = 1;
    to += type->is_optional;
    if (value.kind == VALUE_TEXT && type->kind == TYPE_TEXT && type->bound == 0 && !type->is_utf16)
        return copy_chunks(bin_store_length(to, value.len), value_bytes(value));
    if (value.kind == VALUE_BOOLEAN)
        return bin_store(to, value.ptr[0] == 't', 1);
    if (value.kind != VALUE_NUMBER || type->kind > TYPE_FLOAT || !plain_read(value_bytes(value), &n))
        return NULL;
    if (type->kind == TYPE_INTEGER)
        return bin_store(to, n.negative ? -n.mantissa : n.mantissa, type->size);
    return n.whole_len + n.scale <= float_safe_digits(type->size) ? bin_store_float(to, float_of_plain(n), type->size)
                                                                  : NULL;
}

ALWAYS_INLINE void add_tuple(struct rows *rows, struct row *row, struct buf *out)
{
    const struct value *cells = row_cells(rows, row);
    const struct key *const keys_end = rows->plan->columns + rows->plan->column_count;
    size_t room = rows->plan->column_count * OVERHEAD;

    for (const struct key *key = rows->plan->columns; key < keys_end; key++)
        room += cells[key->slot].len;

    char *to = buf_reserve(out, room);
    for (const struct key *key = rows->plan->columns; to && key < keys_end; key++) {
        char *end = put_usual(to, key->type, cells[key->slot]);

        if (UNLIKELY(!end)) {
            out->len = (size_t)(to - out->ptr);

            const char *problem = bin_add_value(out, key->type, cells[key->slot], &rows->scratch);
            if (problem)
                row_reject(row, problem, &key->name);
            end = problem ? NULL : buf_reserve(out, room);
        }
        to = end;
    }
    if (to)
        out->len = (size_t)(to - out->ptr);
}

static void encode(struct rows *rows, struct buf *out)
{
    const struct plan *plan = rows->plan;

    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        const size_t start = out->len;
        struct item item = {ITEM_TUPLE, 0};

        if (!row->problem && (!item_needs_look(plan) || item_of_row(rows, row, &item))) {
            if (item_needs_look(plan))
                add_head(plan->selection->format_options->settings, item, out);
            if (item.kind == ITEM_TUPLE)
                add_tuple(rows, row, out);
        }
        out->len = row->problem ? start : out->len;
        row->end = (uint32_t)out->len;
    }
}

static void add_mark(const struct format_options *options, struct buf *out)
{
    if (options->settings->punctuation == PUNCTUATION_ADD)
        add_head(options->settings, (struct item){ITEM_WINDOW, 0}, out);
}

static void add_footer(const struct format_options *options, uint64_t records, struct buf *out)
{
    (void)records;
    if (options->settings->punctuation == PUNCTUATION_ADD)
        add_head(options->settings, (struct item){ITEM_FINAL, 0}, out);
}

const struct encoder SIMD_NAME(streams_bin_encoder) = {
    .add_footer = add_footer, .add_mark = add_mark, .encode = encode};
