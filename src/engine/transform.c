#include "engine/transform.h"

#include "base/hash.h"
#include "engine/framing.h"
#include "engine/markers.h"
#include "record/edit.h"
#include "sink/rejects.h"
#include "sink/route.h"
#include "source/messages.h"

#define OUTPUT_MAX MIB
#define PARTITIONS_MAX 8192
#define BUFFER_KEPT (2 * MIB)

static const char no_column[] =
    "the table has no such column, and its file cannot be made wider; name the columns with "
    "--fields, or put {id} in the output's name";
static const char too_many_columns[] =
    "the table has no such column, and is at its limit of 10000 columns or 1M of names, or its encoding lacks the "
    "name; name the columns with --fields, or write jsonl";
static const char input_refused[] = "another record of this input is bad; mend that and send all of it again";
static const char no_marker[] = "a marker is window or final, and has no other fields; correct it";
/* Marks the rows that a transform leaves for the next. */
static const char left_for_later[] = "";

void batch_start(struct batch *batch)
{
    const struct block *block = &batch->load.block;
    /* The preamble of an archive changes as its members land, and its end may be on its way by then. */
    const bool has_bytes = block->data.len > 0 && block->kind != BLOCK_NOTE;

    batch->rest = block->kind == BLOCK_RECORDS ? buf_slice(&block->data) : SLICE("");
    batch->context = block->context;
    batch->is_refused = false;
    batch->origin = (struct origin){.names = &block->input->names,
                                    .at = buf_slice(&block->data).ptr,
                                    .offset = block->offset,
                                    .line = block->line,
                                    .line_end = (char)(has_bytes ? block->input->preamble.line_end : '\n'),
                                    .written_ms = block->written_ms};
    if (has_bytes && block->input->has_messages)
        batch->origin.message = message_places(batch->rest);
}

void batch_recycle(struct batch *batch)
{
    buf_recycle(&batch->load.block.data, BUFFER_KEPT);
    buf_recycle(&batch->encoded, BUFFER_KEPT);
    buf_recycle(&batch->rejects, BUFFER_KEPT);
}

void batch_done(struct batch *batch)
{
    buf_done(&batch->load.block.data);
    plan_release(batch->plan);
    parcel_done(&batch->parcel);
    buf_done(&batch->encoded);
    buf_done(&batch->header);
    buf_done(&batch->rejects);
    buf_done(&batch->reasons);
    buf_done(&batch->frame);
    buf_done(&batch->places);
}

void workspace_done(struct workspace *w)
{
    rows_done(&w->rows);
    converter_done(&w->converter);
    buf_done(&w->text);
    buf_done(&w->captures);
}

void batch_frame_rejects(struct batch *batch)
{
    const struct input *input = batch->load.block.input;

    batch->frame.len = 0;
    reject_add_frame(input->format, &input->preamble, &batch->frame);
    batch->origin.frame = buf_slice(&batch->frame);
    batch->rejects.failed |= batch->frame.failed;
}

static void add_reject(struct batch *batch, const struct row *row, struct buf *reason)
{
    size_t kind = 0;

    reason->len = 0;
    reject_add_reason(row, reason);
    if (reason->failed)
        return;
    if (batch->reject_count == 0)
        batch_frame_rejects(batch);
    origin_move(&batch->origin, row->raw.ptr);
    reject_add(&batch->origin, buf_slice(reason), row->raw, &batch->rejects);
    batch->reject_count++;

    while (kind < batch->note_count && batch->notes[kind].problem != row->problem)
        kind++;
    if (kind == batch->note_count && kind < NOTES_MAX) {
        batch->notes[batch->note_count++] = (struct reject_note){row->problem, batch->origin.line, batch->reasons.len};
        buf_add(&batch->reasons, buf_slice(reason));
        buf_add_char(&batch->reasons, '\0');
    }
}

static bool is_within_limits(const struct rows *rows, const struct row *row)
{
    size_t bytes = rows->plan->learnt_bytes;

    for (size_t i = 0; i < row->field_count; i++)
        bytes += row_fields(rows, row)[i].key->name.len;
    return rows->plan->learnt_count + row->field_count <= COLUMNS_MAX && bytes <= COLUMN_NAMES_MAX;
}

static void stop_before(struct batch *batch, const struct row *row)
{
    batch->rest = slice_between(row->raw.ptr, batch->rest.ptr + batch->rest.len);
    batch->context = row->context;
    batch->needs_column = true;
}

/* A value that needs a wider type is like a late key, but only the encoder finds it. */
static void handle_misfits(struct batch *batch, struct rows *rows, enum late_key late_key)
{
    struct row *const end = rows->row + rows->count;
    struct row *row = rows->row + (late_key == LATE_KEY_REJECTS_ONCE);

    while (row < end && (row->problem != table_misfit || late_key == LATE_KEY_REJECTS))
        row++;
    if (row >= end)
        return;
    stop_before(batch, row);
    batch->has_marker = false;
    for (; row < end; row++)
        row->problem = left_for_later;
}

/* A listed field is one without a column. */
static void handle_late_keys(struct batch *batch, struct rows *rows, enum late_key *late_key)
{
    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        if (batch->needs_column) {
            row->problem = left_for_later;
        } else if (row->problem || row->field_count == 0) {
            continue;
        } else if (*late_key == LATE_KEY_WIDENS && is_within_limits(rows, row)) {
            stop_before(batch, row);
            row->problem = left_for_later;
        } else {
            row_reject(row, *late_key == LATE_KEY_REJECTS ? no_column : too_many_columns,
                       &row_fields(rows, row)->key->name);
            *late_key = *late_key == LATE_KEY_REJECTS ? LATE_KEY_REJECTS : LATE_KEY_WIDENS;
        }
    }
}

/* Returns the marker that the batch stops at, if there is one. Markers are taken out of the later steps. */
static struct row *find_marker(struct batch *batch, struct rows *rows, enum marker_use use)
{
    for (struct row *row = rows->row, *end = row + rows->count; row < end; row++) {
        if (!row_is_marker(rows, row)) {
            if (!row->problem && !value_is_absent(row_cells(rows, row)[rows->plan->mark_slot]))
                row_reject(row, no_marker, &rows->plan->slot_names[rows->plan->mark_slot]);
            continue;
        }
        row->problem = left_for_later;
        if (use == MARKER_IS_DROPPED)
            continue;
        if (row + 1 < end) {
            batch->rest = slice_between(row[1].raw.ptr, batch->rest.ptr + batch->rest.len);
            batch->context = row[1].context;
        }
        for (struct row *later = row + 1; later < end; later++)
            later->problem = left_for_later;
        return row;
    }
    return NULL;
}

static void note_places(struct batch *batch, const struct rows *rows)
{
    for (const struct row *row = rows->row; row < rows->row + rows->count; row++) {
        if (row->problem == left_for_later)
            continue;
        origin_move(&batch->origin, row->raw.ptr);

        const struct place place = {batch->origin.offset, batch->origin.line, row->problem != NULL};
        BUF_PUSH(&batch->places, place);
    }
}

/* Returns false when the first reject must be the last thing that is done. */
static bool collect(const struct job *job, struct batch *batch, struct workspace *w)
{
    struct parcel *parcel = &batch->parcel;
    const struct rows *rows = &w->rows;
    const bool routed = job->name.uses & USES_FIELDS;
    uint32_t *ends = (uint32_t *)(void *)buf_reserve(&parcel->ends, ROWS_MAX * sizeof(*ends));
    uint32_t *routes = (uint32_t *)(void *)buf_reserve(&parcel->routes, ROWS_MAX * sizeof(*routes));
    bool go_on = ends && routes;
    size_t count = 0;

    for (const struct row *row = rows->row; go_on && row < rows->row + rows->count; row++) {
        if (UNLIKELY(parcel->lane) && row->problem != left_for_later) {
            origin_move(&batch->origin, row->raw.ptr);
            BUF_PUSH(row->problem ? &parcel->reject_offsets : &parcel->offsets, batch->origin.offset);
        }
        if (LIKELY(!row->problem)) {
            ends[count] = row->end;
            routes[count++] = row->partition;
        } else if (row->problem != left_for_later) {
            add_reject(batch, row, &w->text);
            go_on = job->settings->on_error != ON_ERROR_FAIL;
        }
    }
    parcel->count += count;
    parcel->ends.len += count * sizeof(*ends);
    parcel->routes.len += routed ? count * sizeof(*routes) : 0;
    return go_on;
}

static bool is_large(const struct batch *batch)
{
    return batch->encoded.len + batch->rejects.len > OUTPUT_MAX ||
           parcel_partition_count(&batch->parcel) > PARTITIONS_MAX || batch->parcel.arena.used > OUTPUT_MAX;
}

static void transform_records(const struct transformer *t, struct workspace *w, struct batch *batch,
                              enum late_key late_key, const char *name_problem)
{
    const struct input *input = batch->load.block.input;
    const struct decoder *decoder = format_decoder(input->format);
    const struct encoder *encoder = format_encoder(t->job->format);
    struct rows *rows = &w->rows;
    const enum marker_use marker_use = marker_use_of(t->job, rows->plan);
    size_t marker_end = 0;
    bool go_on = true;

    while (go_on && batch->rest.len > 0 && !batch->needs_column && !batch->has_marker && !is_large(batch)) {
        rows_clear(rows);
        rows->context = batch->context;
        rows->has_hints = input->has_hints;
        decoder->decode(&input->preamble, &batch->rest, rows);
        batch->context = rows->context;
        struct row *marker = marker_use == MARKER_IS_RECORD ? NULL : find_marker(batch, rows, marker_use);
        if (t->job->settings->infer)
            rows_infer(rows);
        rows_edit(rows, &w->expander, &batch->origin, &w->text);
        if (rows_failed(rows))
            return;
        field_watch_look(t->watch, rows);
        if (t->job->name.uses & USES_FIELDS)
            route_rows(rows, &w->expander, &batch->origin, &w->text, &batch->parcel);
        for (size_t i = 0; name_problem && i < rows->count; i++) {
            if (rows->row[i].problem != left_for_later)
                row_reject(&rows->row[i], name_problem, NULL);
        }

        const enum late_key for_misfits = late_key;
        if (late_key == LATE_KEY_REJECTS_ONCE && rows->count > 0 && rows->row[0].field_count == 0)
            late_key = LATE_KEY_WIDENS;
        if (rows->plan->learns)
            handle_late_keys(batch, rows, &late_key);

        batch->has_marker = marker && !batch->needs_column;
        if (batch->has_marker)
            marker->problem = t->job->settings->punctuation ? NULL : left_for_later;

        const size_t start = batch->encoded.len;
        encoder->encode(rows, &batch->encoded);
        if (rows->plan->table)
            handle_misfits(batch, rows, for_misfits);
        batch->has_marker &= !batch->needs_column;
        if (t->job->encoding && !batch->encoded.failed)
            framing_convert(t->job, &w->converter, rows, start, &batch->encoded, &w->text);
        for (size_t i = 0; batch->is_refused && i < rows->count; i++)
            rows->row[i].problem = rows->row[i].problem ? rows->row[i].problem : input_refused;
        if (batch->has_marker && !marker->problem) {
            marker_end = marker->end;
            marker->problem = left_for_later;
        }
        if (batch->notes_places)
            note_places(batch, rows);
        go_on = collect(t->job, batch, w);
    }
    batch->parcel.bytes = buf_slice(&batch->encoded);
    batch->parcel.bytes.len =
        batch->parcel.count > 0 ? BUF_ITEMS(&batch->parcel.ends, uint32_t)[batch->parcel.count - 1] : 0;
    if (marker_end > 0)
        batch->marker = slice_from((struct slice){batch->encoded.ptr, marker_end}, batch->parcel.bytes.len);
}

static void copy_lines(struct batch *batch)
{
    const struct block *block = &batch->load.block;
    char *to = block->has_crlf ? buf_reserve(&batch->encoded, batch->rest.len) : NULL;

    batch->parcel.bytes = to ? (struct slice){to, scanner()->copy_as_lf(to, batch->rest)} : batch->rest;
    batch->parcel.count = block->line_count;
    batch->rest.len = 0;
}

static int clear_result(const struct job *job, struct batch *batch, struct error *err)
{
    parcel_clear(&batch->parcel);
    batch->encoded.len = batch->header.len = batch->rejects.len = batch->reasons.len = 0;
    batch->reject_count = batch->note_count = batch->places.len = 0;
    batch->needs_column = batch->has_marker = false;
    batch->marker = SLICE("");

    const int r = batch->rest.len > 0 ? framing_add_header(job, batch->plan, &batch->header, err) : 0;
    batch->parcel.header = buf_slice(&batch->header);
    batch->parcel.layout = hash_bytes(batch->parcel.header) + batch->plan->learnt_count;
    batch->parcel.lane = batch->load.block.input->lane;
    batch->parcel.group = job_group_of(job, batch->load.block.input);
    return r;
}

static bool only_copies_lines(const struct job *job, const struct batch *batch)
{
    return job->format->is_plain_lines && job->format == batch->load.block.input->format && batch->plan->unchanged &&
           !job->format_options.multiline && !job->encoding && !job->source.encoding && !job->settings->line_end &&
           !batch->is_refused;
}

int transform(const struct transformer *t, struct workspace *w, struct batch *batch, enum late_key late_key,
              struct error *err)
{
    const struct job *job = t->job;
    const bool routed = job->name.uses & USES_FIELDS;

    plan_release(batch->plan);
    batch->plan = shape_plan(t->shapes, batch->load.shape);
    if (!batch->plan || !rows_use_plan(&w->rows, batch->plan))
        return error_memory(err);
    if (clear_result(job, batch, err) < 0)
        return error_code(err);
    if (batch->rest.len == 0)
        return 0;
    w->captures.len = 0;
    if (job->path_pattern && !job_capture(job, batch->load.block.input, &w->captures) && w->captures.failed)
        return error_memory(err);
    batch->origin.captures = BUF_ITEMS(&w->captures, struct slice);

    const char *name_problem =
        routed ? NULL : route_all(&w->rows, &w->expander, &batch->origin, &w->text, &batch->parcel);
    if (only_copies_lines(job, batch) && !routed && !name_problem)
        copy_lines(batch);
    else
        transform_records(t, w, batch, late_key, name_problem);

    const bool failed = rows_failed(&w->rows) || w->text.failed || parcel_failed(&batch->parcel) ||
                        batch->encoded.failed || batch->header.failed || batch->rejects.failed || batch->reasons.failed;
    rows_clear(&w->rows);
    buf_recycle(&w->text, BUFFER_KEPT);
    return failed ? error_memory(err) : 0;
}
