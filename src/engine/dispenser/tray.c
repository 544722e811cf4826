#include "engine/dispenser/tray.h"

#include "source/reader.h"

struct tray *tray_new(const struct block *block)
{
    struct tray *tray = calloc(1, sizeof(*tray));

    if (!tray)
        return NULL;
    tray->block = *block;
    tray->block.data = (struct buf){0};
    tray->block.before = NULL;
    tray->barrier = UINT64_MAX;
    tray->landed_offset = block->offset;
    tray->inputs[0] = block->input->id;
    tray->inputs[1] = block->receipt.also ? block->receipt.also->id : 0;
    return tray;
}

static void add_serving(struct tray *tray, struct place place, struct slice text)
{
    const struct serving serving = {.place = place, .text_start = tray->text.len, .text_len = text.len};

    BUF_PUSH(&tray->servings, serving);
    buf_add(&tray->text, text);
    buf_add_char(&tray->text, '\0');
}

void tray_add(struct tray *tray, const struct batch *batch, bool stops_at_reject)
{
    const struct place *places = BUF_ITEMS(&batch->places, struct place);
    const uint32_t *ends = BUF_ITEMS(&batch->parcel.ends, uint32_t);
    const char *bytes = batch->parcel.bytes.ptr;
    uint32_t start = 0;

    tray->text.failed |= batch->places.failed;
    for (size_t i = 0; i < BUF_COUNT(&batch->places, struct place); i++) {
        if (!places[i].is_reject) {
            add_serving(tray, places[i], slice_between(bytes + start, bytes + *ends));
            start = *ends++;
        } else if (stops_at_reject) {
            tray->barrier = places[i].offset;
            return;
        } else {
            BUF_PUSH(&tray->reject_offsets, places[i].offset);
        }
    }
    buf_add(&tray->rejects, buf_slice(&batch->rejects));
}

static void count_cost(struct tray *tray)
{
    tray->cost = sizeof(*tray) + tray->block.data.cap + (tray->block.before ? PROOF_SIZE : 0) + tray->text.cap +
                 tray->servings.cap + tray->rejects.cap + tray->reject_offsets.cap;
}

bool tray_finish(struct tray *tray, const struct block *block)
{
    const size_t others = BUF_COUNT(&tray->reject_offsets, uint64_t) + (tray->barrier != UINT64_MAX);

    tray->unanswered = tray_count(tray);
    tray->unlanded.written = tray->unanswered;
    tray->unlanded.rejected = BUF_COUNT(&tray->reject_offsets, uint64_t) + (block->kind != BLOCK_RECORDS);
    if (tray->unanswered + others > 1 && !tray_is_done(tray) && !block->receipt.also) {
        buf_add(&tray->block.data, buf_slice(&block->data));
        tray->block.before = slice_copy((struct slice){block->before, PROOF_SIZE});
        tray->block.data.failed |= !tray->block.before;
    }
    count_cost(tray);
    return !tray->block.data.failed && !tray->text.failed && !tray->servings.failed && !tray->rejects.failed &&
           !tray->reject_offsets.failed;
}

void tray_clear(struct tray *tray)
{
    free(tray->block.before);
    tray->block.before = NULL;
    buf_done(&tray->block.data);
    buf_done(&tray->text);
    buf_done(&tray->servings);
    count_cost(tray);
}

void tray_free(struct tray *tray)
{
    if (!tray)
        return;
    tray_clear(tray);
    buf_done(&tray->rejects);
    buf_done(&tray->reject_offsets);
    free(tray);
}

uint64_t tray_lowest_offset(const struct tray *tray)
{
    const struct serving *servings = BUF_ITEMS(&tray->servings, struct serving);
    uint64_t lowest = tray->barrier;

    /* Records that are joined from interleaved pieces need not begin in their order. */
    for (size_t i = 0; i < tray_count(tray); i++) {
        if (servings[i].state != SERVING_DONE)
            lowest = MIN(lowest, servings[i].place.offset);
    }
    return lowest;
}

static size_t pass_rejects(struct tray *tray, uint64_t offset, struct buf *out)
{
    const uint64_t *offsets = BUF_ITEMS(&tray->reject_offsets, uint64_t);
    const size_t before = tray->rejects_passed;

    for (; tray->rejects_passed < BUF_COUNT(&tray->reject_offsets, uint64_t) && offsets[tray->rejects_passed] < offset;
         tray->rejects_passed++) {
        const char *start = tray->rejects.ptr + tray->reject_bytes_passed;
        const struct slice line = slice_between(start, (const char *)rawmemchr(start, '\n') + 1);

        buf_add(out, line);
        tray->reject_bytes_passed += line.len;
    }
    return tray->rejects_passed - before;
}

size_t tray_pass_to(struct tray *tray, uint64_t offset, struct buf *rejects)
{
    const struct serving *servings = BUF_ITEMS(&tray->servings, struct serving);
    const size_t count = pass_rejects(tray, offset, rejects);
    struct yield *yield = &tray->block.yield;

    yield->written = 0;
    yield->rejected = count;
    for (size_t i = 0; i < tray_count(tray); i++) {
        if (servings[i].place.offset >= tray->landed_offset && servings[i].place.offset < offset)
            ++*(servings[i].is_rejected ? &yield->rejected : &yield->written);
    }
    tray->unlanded.written -= yield->written;
    tray->unlanded.rejected -= yield->rejected;
    tray->landed_offset = offset;
    return count;
}

size_t tray_pass_all(struct tray *tray, struct buf *rejects)
{
    tray->block.yield.written = tray->unlanded.written;
    tray->block.yield.rejected = tray->unlanded.rejected;
    return pass_rejects(tray, UINT64_MAX, rejects);
}
