/* Writes streams-line and streams-block: the bytes of one field, whatever they are. */
#include "base/mask.h"
#include "format/streams/item.h"
#include "record/base64.h"

ALWAYS_INLINE void encode(struct rows *rows, bool is_block, struct slice ending, struct buf *out)
{
    const struct key *key = &rows->plan->columns[0];

    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        const struct value value = row_cells(rows, row)[key->slot];
        struct slice text = value_bytes(value);

        if (row->problem)
            continue;

        const char *problem = value_is_absent(value)        ? "it is null or missing; give every record a value"
                              : value.kind == VALUE_ESCAPED ? value_text(value, &rows->scratch, &text)
                                                            : NULL;
        char *to = problem ? NULL : buf_reserve(out, text.len + ending.len);
        if (problem)
            row_reject(row, problem, &key->name);
        if (to && (to = is_block ? base64_decode(to, text) : copy_chunks(to, text))) {
            for (size_t i = 0; i < ending.len; i++)
                *to++ = ending.ptr[i];
            out->len = (size_t)(to - out->ptr);
        }
        row->end = (uint32_t)out->len;
    }
}

static void encode_line(struct rows *rows, struct buf *out)
{
    const char *line_end = rows->plan->selection->format_options->settings->line_end;

    encode(rows, false, slice_of(line_end ? line_end : "\n"), out);
}

static void encode_block(struct rows *rows, struct buf *out)
{
    encode(rows, true, SLICE(""), out);
}

const struct encoder SIMD_NAME(streams_line_encoder) = {.encode = encode_line};
const struct encoder SIMD_NAME(streams_block_encoder) = {.encode = encode_block};
