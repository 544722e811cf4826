#include "engine/inspect/trial_run.h"

#include <poll.h>

#include "base/clock.h"
#include "engine/inspect/output_list.h"
#include "record/table.h"

#define RECORDS_TRIED 4096
#define RECORDS_SHOWN 5
#define RECORD_SIZE_SHOWN 400
#define PATIENCE_MS 3000

/* A job, with what it takes to transform a block by it. */
struct bench {
    struct job job;
    struct shapes shapes;
    struct field_watch watch;
    struct workspace workspace;
    struct batch batch;
};

static void bench_init(struct bench *b, const struct job *job)
{
    *b = (struct bench){.job = *job};
    shapes_init(&b->shapes, &b->job);
    field_watch_init(&b->watch);
}

static void bench_done(struct bench *b)
{
    batch_done(&b->batch);
    workspace_done(&b->workspace);
    field_watch_done(&b->watch);
    shapes_done(&b->shapes);
}

static int bench_transform(struct bench *b, struct error *err)
{
    return transform(&(struct transformer){&b->job, &b->shapes, &b->watch}, &b->workspace, &b->batch, LATE_KEY_WIDENS,
                     err);
}

static struct slice without_line_end(struct slice text)
{
    while (text.len > 0 && (text.ptr[text.len - 1] == '\n' || text.ptr[text.len - 1] == '\r'))
        text.len--;
    return text;
}

static const struct partition *partition_of(const struct parcel *parcel, size_t record)
{
    const uint32_t index = parcel->routes.len > 0 ? BUF_ITEMS(&parcel->routes, uint32_t)[record] : 0;

    return BUF_ITEMS(&parcel->partitions, struct partition *)[index];
}

static void keep_records(struct trial_run *t, const struct bench *b, size_t wanted)
{
    const struct parcel *parcel = &b->batch.parcel;
    const size_t separator = format_encoder(b->job.format)->separator_len;
    const bool is_named_by_first = b->job.settings->name_from == NAME_FROM_FIRST;
    AUTO_BUF name = {0};
    size_t start = 0;

    for (size_t i = 0; i < MIN(parcel->count, wanted); i++) {
        const size_t end = parcel->ends.len > 0
                               ? BUF_ITEMS(&parcel->ends, uint32_t)[i]
                               : start + scanner()->through_nth(slice_from(parcel->bytes, start), '\n', 1);
        const struct slice record = {parcel->bytes.ptr + start + separator, end - start - separator};

        name.len = 0;
        buf_add_text(&name, b->job.root);
        add_unfinished_name(&b->job.name, is_named_by_first ? buf_slice(&t->first_key) : partition_of(parcel, i)->key,
                            wall_ms(), &name);
        pack_bytes(&t->records, buf_slice(&name));
        pack_bytes(&t->records, without_line_end(record));
        start = end;
    }
}

/* Records that are not written as UTF-8 text are shown as JSON. */
static int keep_as_json(struct trial_run *t, const struct bench *real, size_t wanted, struct error *err)
{
    CLEANUP(bench_done) struct bench b;

    bench_init(&b, &real->job);
    b.job.format = format_by_word(SLICE("jsonl"));
    b.job.encoding = NULL;
    b.batch.load.block = real->batch.load.block;
    b.batch.load.shape = shape_for(&b.shapes, b.batch.load.block.input);
    batch_start(&b.batch);

    const int r = b.batch.load.shape ? bench_transform(&b, err) : error_memory(err);
    if (r == 0)
        keep_records(t, &b, wanted);
    b.batch.load.block.data = (struct buf){0};
    return r;
}

static void keep_reject(struct trial_run *t, const struct input *input, const struct reject_note *note,
                        const char *reason)
{
    AUTO_BUF place = {0};

    FOR_EACH_POINTER (const char, problem, &t->problems) {
        if (problem == note->problem)
            return;
    }
    BUF_PUSH(&t->problems, note->problem);
    buf_printf(&place, "%s:%ju", input->names.shown, note->line);
    pack_bytes(&t->rejects, buf_slice(&place));
    pack_bytes(&t->rejects, slice_of(reason));
}

static void keep_columns(struct trial_run *t, const struct plan *plan)
{
    for (size_t i = 0; plan->learns && i < plan->learnt_count && i < plan->column_count; i++) {
        const struct slice name = plan->columns[i].name;

        buf_add_text(&t->columns, i > 0 ? "," : "");
        for (size_t at = 0; at < name.len; at++)
            buf_printf(&t->columns, "%s%c", name.ptr[at] == ',' ? "\\" : "", name.ptr[at]);
    }
}

static int keep_result(struct trial_run *t, const struct bench *b, bool is_first_of_block, struct error *err)
{
    const struct batch *batch = &b->batch;
    const size_t wanted = MIN(RECORDS_SHOWN - MIN(t->written, RECORDS_SHOWN), batch->parcel.count);
    const bool is_text = !b->job.format->is_binary && !b->job.encoding;

    if (t->written == 0 && wanted > 0) {
        buf_add(&t->first_key, partition_of(&batch->parcel, 0)->key);
        buf_add(&t->header, is_text ? without_line_end(batch->parcel.header) : SLICE(""));
        keep_columns(t, batch->plan);
        if (batch->plan->table)
            table_spell(batch->plan->table, &t->schema);
    }
    t->written += batch->parcel.count;
    t->rejected += batch->reject_count;
    for (const struct reject_note *note = batch->notes; note < batch->notes + batch->note_count; note++)
        keep_reject(t, batch->load.block.input, note, batch->reasons.ptr + note->reason_start);
    if (is_text)
        keep_records(t, b, wanted);
    return !is_text && wanted > 0 && is_first_of_block ? keep_as_json(t, b, wanted, err) : 0;
}

static int try_block(struct trial_run *t, struct bench *b, struct error *err)
{
    static const char too_long[] = "the record is longer than --max-record";
    const struct block *block = &b->batch.load.block;
    int r = 0;

    if (block->kind == BLOCK_OVERSIZE_FIRST)
        keep_reject(t, block->input, &(struct reject_note){.problem = too_long, .line = block->line}, too_long);
    t->rejected += block->kind == BLOCK_OVERSIZE_LAST;
    batch_start(&b->batch);
    b->batch.needs_column = false;
    for (bool is_first = true; r == 0 && b->batch.rest.len > 0 && !b->batch.needs_column; is_first = false)
        r = bench_transform(b, err) < 0 ? error_code(err) : keep_result(t, b, is_first, err);
    return r;
}

static void await_more(const struct feed *feed, int64_t deadline)
{
    struct source *source = feed->source;
    const int64_t left = MIN(feed->wake_at, deadline) - steady_ms();

    (void)poll(&(struct pollfd){.fd = feed->wait_fd, .events = POLLIN}, 1, (int)MAX(left, 0));
    if (steady_ms() < deadline || source->winding_down)
        return;
    source->winding_down = true;
    if (source->ops->wind_down)
        source->ops->wind_down(source);
}

int trial_run_take(struct trial_run *t, const struct job *job, struct source *source, struct error *err)
{
    const int64_t deadline = steady_ms() + PATIENCE_MS;
    CLEANUP(bench_done) struct bench b;
    CLEANUP(feed_done) struct feed feed;
    const struct block *block = &b.batch.load.block;
    struct pace pace;
    int r = 0;

    bench_init(&b, job);
    pace_init(&pace, job->settings);
    feed_init(&feed, &b.job, source, &b.shapes, &pace);
    while (r >= 0 && r != SOURCE_ENDED && t->written + t->rejected < RECORDS_TRIED) {
        r = feed_next(&feed, job->block_size, &b.batch.load, err);
        if (r == SOURCE_IDLE)
            await_more(&feed, deadline);
        if (r != SOURCE_BLOCK)
            continue;
        r = try_block(t, &b, err);
        if (block->kind == BLOCK_OVERSIZE_FIRST || block->kind == BLOCK_OVERSIZE_MORE)
            continue;
        shapes_note_landed(&b.shapes, b.batch.load.shape, block->mark);
        source->ops->landed(source, block);
    }
    field_watch_report(&b.watch, 1, job->source.reporter);
    return t->records.failed || t->rejects.failed || t->columns.failed ? error_memory(err) : MIN(r, 0);
}

static void show_pairs(const struct buf *pairs, const char *first_key, const char *second_key, struct sheet *sheet)
{
    AUTO_BUF cut = {0};

    for (struct unpacker u = {.rest = buf_slice(pairs)}; u.rest.len > 0 && !u.bad;) {
        sheet_row(sheet);
        sheet_slice(sheet, first_key, unpack_bytes(&u));

        const struct slice text = unpack_bytes(&u);
        const bool is_long = !sheet->as_json && text.len > RECORD_SIZE_SHOWN;
        cut.len = 0;
        buf_append(&cut, text.ptr, is_long ? RECORD_SIZE_SHOWN : text.len);
        buf_add_text(&cut, is_long ? "..." : "");
        sheet_slice(sheet, second_key, buf_slice(&cut));
    }
    sheet_end_table(sheet, 0);
}

void trial_run_show(const struct trial_run *t, struct sheet *sheet)
{
    sheet_gap(sheet);
    sheet_number(sheet, "records_tried", t->written + t->rejected);
    sheet_number(sheet, "records_rejected", t->rejected);
    sheet_slice(sheet, "header", buf_slice(&t->header));
    sheet_slice(sheet, "fields", buf_slice(&t->columns));
    sheet_slice(sheet, "schema", buf_slice(&t->schema));
    sheet_table(sheet, "records", "The first records");
    show_pairs(&t->records, "lands_in", "record", sheet);
    sheet_table(sheet, "rejects", "The first reject of each kind");
    show_pairs(&t->rejects, "place", "reason", sheet);
}

void trial_run_done(struct trial_run *t)
{
    struct buf *const bufs[] = {&t->records, &t->rejects, &t->problems, &t->first_key,
                                &t->header,  &t->columns, &t->schema};

    for (size_t i = 0; i < COUNT_OF(bufs); i++)
        buf_done(bufs[i]);
}
