#include "source/reader_inside.h"

/* Returns the length of the whole records in the first `limit` bytes. */
static size_t cut_at_or_below(const struct block *block, size_t limit, uint32_t *context)
{
    const struct decoder *decoder = format_decoder(block->input->format);
    size_t len = 0;

    for (;;) {
        struct cut cut = {.context = *context};
        const size_t step = decoder->cut(&block->input->preamble, slice_from(buf_slice(&block->data), len), 1, &cut);

        if (step == 0 || step > limit - len)
            return len;
        len += step;
        *context = cut.context;
    }
}

struct position reader_position_within(const struct block *block, uint64_t offset)
{
    const uint64_t head_len = block->offset < PROOF_SIZE ? block->offset : 0;
    struct reader r = {.position = block->end, .pending = block->data};

    r.position.context = block->context;

    const struct slice passed = {block->data.ptr, cut_at_or_below(block, offset - block->offset, &r.position.context)};
    memcpy(r.tail, block->before, PROOF_SIZE);
    memcpy(r.head, block->before + PROOF_SIZE - head_len, head_len);
    r.position.offset = block->offset;
    r.position.lines = block->line - 1 + scanner()->count(passed, block->input->preamble.line_end);
    r.position.unended = UNENDED_NOTHING;
    r.position.cut_state = 0;
    reader_pass(&r, passed.len);
    return r.position;
}
