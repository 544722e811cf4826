#include "engine/landing.h"

#include "base/clock.h"
#include "engine/empty_files.h"
#include "engine/framing.h"
#include "record/path_text.h"
#include "sink/lanes.h"
#include "sink/outlook.h"

/* Sealed parts wait in memory for their commit. */
#define SEALED_MAX 8192
#define SEALED_PART_MEMORY 512
#define QUIET_COMMIT_GAP_MS 5
#define ROWS_BEFORE_FIELD_REPORT 100

const char oversize_problem[] = "the record is longer than --max-record; raise that, or look for a missing line end or "
                                "an unclosed quote";
static const char unreadable_problem[] = "the input could not be read from here on; mend it and send it again";

enum late_key landing_late_key(const struct landing *l)
{
    const struct run *run = l->attempt->run;
    const bool can_start_over = run->job.is_conversion && !run->is_stream && !run->survey;

    return run->job.can_roll || can_start_over ? LATE_KEY_WIDENS : LATE_KEY_REJECTS;
}

/* Says so once for each kind of problem, or fails the run if that is what the user chose. */
static int tell_reject(struct landing *l, const struct input *input, const char *problem, uint64_t line,
                       const char *reason, struct error *err)
{
    struct run *run = l->attempt->run;

    if (run->job.settings->on_error == ON_ERROR_FAIL)
        return error_set(err, -EILSEQ, "%s:%ju: %s (or set it aside with --on-error reject)", input->names.shown, line,
                         reason);
    if (input->id == l->flawed_input)
        return 0;
    for (size_t i = 0; i < BUF_COUNT(&run->problems_told, const char *); i++) {
        if (BUF_ITEMS(&run->problems_told, const char *)[i] == problem)
            return 0;
    }
    BUF_PUSH(&run->problems_told, problem);
    if (!run->job.to_stdout)
        report(&run->control->reporter, "%s:%ju: %s (such records go to %s" REJECTS_FOLDER "/)", input->names.shown,
               line, reason, run->job.root);
    return 0;
}

/* `note` is NULL if the batch has no bad record. */
static void note_trial(struct landing *l, const struct batch *batch, const struct reject_note *note)
{
    const struct input *input = batch->load.block.input;
    const uint64_t id = input->id & ~TRIAL_ID;
    const struct run *run = l->attempt->run;

    if (l->tried_input != id)
        l->flawed_input = 0;
    l->tried_input = id;
    if (!note || l->flawed_input == id)
        return;
    l->flawed_input = id;
    report(&run->control->reporter, "%s:%ju: %s (all of this input goes to the rejects)", input->names.shown,
           note->line, note->problem == oversize_problem ? oversize_problem : batch->reasons.ptr + note->reason_start);
}

static int land_marker(struct landing *l, const struct load *load, struct slice marker, unsigned thread,
                       struct error *err)
{
    struct attempt *a = l->attempt;
    const struct job *job = a->job;
    const struct input *input = load->block.input;
    const uint64_t group = job_group_of(job, input);

    if (marker.len > 0 && empty_file_for_marker(a, input, load->shape, err) < 0)
        return error_code(err);

    const int files = marker.len > 0 ? sink_write_between(a->sink, group, marker, err) : 1;
    if (files < 0)
        return files;
    if (files == 0 && !l->told_lone_marker)
        report(&a->control->reporter, "%s: a marker came while no file was open, and such markers are not written",
               input->names.shown);
    l->told_lone_marker |= files == 0;
    if (job->settings->commit_on_mark)
        l->commit_at = 0;
    return job->roll_on == ROLL_ON_GROUP && !job->settings->group_size ? sink_end_group(a->sink, group, thread, err)
                                                                       : 0;
}

static int land_result(struct landing *l, struct batch *batch, unsigned thread, struct error *err)
{
    struct attempt *a = l->attempt;
    if (batch->load.block.is_trial) {
        note_trial(l, batch, batch->note_count > 0 ? batch->notes : NULL);
        return 0;
    }

    if (a->run->to_drop > 0) {
        a->run->to_drop -= MIN(a->run->to_drop, batch->parcel.count);
        a->dropped += batch->parcel.count;
        batch->parcel.count = 0;
    }

    int r = batch->parcel.lane ? sink_write_lane(a->sink, &batch->parcel, buf_slice(&batch->rejects), thread, err)
                               : sink_write(a->sink, &batch->parcel, thread, err);

    if (r == 0 && batch->has_marker && !batch->is_refused)
        r = land_marker(l, &batch->load, batch->marker, thread, err);
    a->progress.written += batch->parcel.count;
    meter_note_output(&a->control->meter, batch->parcel.bytes.len, batch->rejects.len);
    for (const struct reject_note *note = batch->notes; r == 0 && note < batch->notes + batch->note_count; note++)
        r = tell_reject(l, batch->load.block.input, note->problem, note->line, batch->reasons.ptr + note->reason_start,
                        err);
    if (r < 0)
        return r;
    a->progress.rejected += batch->reject_count;
    return batch->parcel.lane ? 0 : sink_reject(a->sink, buf_slice(&batch->rejects), batch->reject_count, thread, err);
}

/* Gives the shape the columns of the next record. Sets *late_key for the transform that follows. */
static int widen(struct landing *l, struct batch *batch, enum late_key *late_key, struct error *err)
{
    struct attempt *a = l->attempt;
    struct sample one = {.records = 1, .bytes = SIZE_MAX};
    const uint64_t revision = batch->plan->revision;
    const int r =
        shape_learn(&a->shapes, batch->load.shape, batch->load.block.input, batch->rest, batch->context, &one, err);

    if (r < 0)
        return r;
    if (shape_revision(&a->shapes, batch->load.shape) == revision) {
        *late_key = LATE_KEY_REJECTS_ONCE;
    } else if (a->job->is_conversion) {
        a->run->survey = true;
        return error_set(err, -ERESTART, "a late record has a new key");
    }
    return 0;
}

static int land_records(struct landing *l, struct batch *batch, struct workspace *w, unsigned thread, struct error *err)
{
    int r = 0;

    const bool refused = batch->load.block.input->id == l->flawed_input;

    if (refused || batch->plan->revision != shape_revision(&l->attempt->shapes, batch->load.shape)) {
        batch_start(batch);
        batch->is_refused = refused;
        r = transform(&l->transformer, w, batch, landing_late_key(l), err);
    }
    while (r == 0 && (r = land_result(l, batch, thread, err)) == 0 && batch->rest.len > 0) {
        enum late_key late_key = landing_late_key(l);

        if (batch->needs_column)
            r = widen(l, batch, &late_key, err);
        if (r == 0)
            r = transform(&l->transformer, w, batch, late_key, err);
    }
    return r;
}

static int commit(struct landing *l, unsigned thread, struct error *err)
{
    struct attempt *a = l->attempt;

    l->uncommitted = false;
    l->committed_at = steady_ms();
    l->commit_at = l->committed_at + (int64_t)a->job->settings->commit_interval;
    if (a->source->is_stream)
        field_watch_report(l->transformer.watch, ROWS_BEFORE_FIELD_REPORT, &a->control->reporter);
    return commit_begin(&a->commit, thread, err);
}

static int begin_long_reject(struct landing *l, struct batch *batch, unsigned thread, struct error *err)
{
    const struct block *block = &batch->load.block;
    const char *problem = block->kind == BLOCK_UNREADABLE ? unreadable_problem : oversize_problem;
    AUTO_FREE char *reason = slice_copy(slice_of(problem));

    /* Should the run stop inside this record, it goes back to this commit. */
    if (l->attempt->ledger && !l->attempt->source->holds_commits && commit(l, thread, err) < 0)
        return error_code(err);
    if (block->kind != BLOCK_UNREADABLE && tell_reject(l, block->input, problem, block->line, problem, err) < 0)
        return error_code(err);
    if (!reason)
        return error_memory(err);
    if (block->kind != BLOCK_UNREADABLE)
        batch_frame_rejects(batch);
    long_reject_begin(&l->oversize, &batch->origin, slice_of(reason), &batch->rejects);
    return 0;
}

static int land_long_reject(struct landing *l, struct batch *batch, unsigned thread, struct error *err)
{
    const struct block *block = &batch->load.block;
    const bool last = block->kind == BLOCK_OVERSIZE_LAST || block->kind == BLOCK_UNREADABLE;
    struct slice bytes = buf_slice(&block->data);

    if (block->is_trial) {
        note_trial(l, batch, &(struct reject_note){.problem = oversize_problem, .line = block->line});
        l->in_oversize = !last;
        return 0;
    }

    int r = l->in_oversize ? 0 : begin_long_reject(l, batch, thread, err);

    l->in_oversize = !last;
    do {
        const size_t step = MIN(bytes.len, 256 * KIB);
        const bool ends = last && step == bytes.len;

        long_reject_more(&l->oversize, (struct slice){bytes.ptr, step}, &batch->rejects);
        if (ends)
            long_reject_end(&l->oversize, &batch->rejects);
        if (r == 0)
            r = batch->rejects.failed ? error_memory(err)
                                      : sink_reject(l->attempt->sink, buf_slice(&batch->rejects), ends, thread, err);
        meter_note_output(&l->attempt->control->meter, 0, batch->rejects.len);
        batch->rejects.len = 0;
        bytes = slice_from(bytes, step);
    } while (r == 0 && bytes.len > 0);
    l->attempt->progress.rejected += last;
    return r;
}

static int tick(struct landing *l, unsigned thread, struct error *err)
{
    struct attempt *a = l->attempt;
    int r = sink_tick(a->sink, thread, err);

    if (r == 0 && atomic_exchange(&a->control->roll, false) && a->job->can_roll) {
        r = sink_end_where(a->sink, END_ALL, thread, err);
        l->commit_at = 0;
    }
    l->uncommitted |= sink_sealed_count(a->sink) > 0 || a->backlog.is_behind;
    return r;
}

/* Returns 1 if a commit is due, but must wait for the one before or for the source. */
static int commit_if_due(struct landing *l, unsigned thread, struct error *err)
{
    struct attempt *a = l->attempt;
    const int full = backlog_check_room(a, thread, err);
    const bool pressing = full > 0 || a->source->wants_commit || sink_sealed_count(a->sink) >= SEALED_MAX;
    const int busy = full < 0 ? full : commit_poll(&a->commit, err);

    if (busy >= 0 && a->source->holds_commits) {
        pace_note_commit(&a->pace, a->paced_records, 0);
        if (sink_sealed_count(a->sink) * SEALED_PART_MEMORY <= a->job->source.memory / 2)
            return 1;
        return error_set(err, -ENOMEM,
                         "%zu finished files await a commit, which is all that --memory allows; commit more often",
                         sink_sealed_count(a->sink));
    }
    if (busy < 0 || (!pressing && (!l->uncommitted || steady_ms() < l->commit_at)))
        return MIN(busy, 0);
    return busy && !pressing ? 1 : commit(l, thread, err);
}

static int land_mark(struct landing *l, const struct load *load, unsigned thread, struct error *err)
{
    const struct block *block = &load->block;
    struct attempt *a = l->attempt;
    AUTO_BUF bytes = {0};

    if (block->kind == BLOCK_NOTE || block->mark == MARK_WINDOW)
        framing_add_between(a->job, buf_slice(&block->data), &bytes);
    if (bytes.failed)
        return error_memory(err);
    if (block->kind == BLOCK_NOTE)
        return sink_write_between(a->sink, job_group_of(a->job, block->input), buf_slice(&bytes), err) < 0
                   ? error_code(err)
                   : 0;
    if (block->mark == MARK_WINDOW)
        return land_marker(l, load, buf_slice(&bytes), thread, err);
    if (block->mark == MARK_ROLL && a->job->can_roll)
        return sink_end_where(a->sink, END_ALL, thread, err);
    if (block->mark != MARK_GROUP_END || !job_has_file_per_input(a->job) || block->is_trial)
        return 0;
    if (block->receipt.exhausted && block->input->id != l->flawed_input &&
        empty_file_for_input(a, block->input, load->shape, err) < 0)
        return error_code(err);
    return sink_end_group(a->sink, block->input->id, thread, err);
}

static int commit_for_source(struct landing *l, unsigned thread, struct error *err)
{
    struct attempt *a = l->attempt;

    l->uncommitted = false;
    if (commit_now(&a->commit, thread, err) < 0)
        return error_code(err);
    a->source->ops->committed(a->source);
    return 0;
}

static void note_yield(struct attempt *a, const struct progress *before, struct block *block)
{
    block->yield.written = a->progress.written - before->written;
    block->yield.rejected = a->progress.rejected - before->rejected;
    block->yield.parts = sink_take_written_parts(a->sink, &block->yield.part_count);
    meter_note_landed(&a->control->meter, block);
}

int landing_land(struct landing *l, struct batch *batch, struct workspace *w, unsigned thread, struct error *err)
{
    struct attempt *a = l->attempt;
    const struct block *block = &batch->load.block;
    const struct progress before = a->progress;
    int r = l->in_oversize ? 0 : tick(l, thread, err);

    if (block->data.len > 0)
        a->progress.phase = PHASE_RUNNING;
    if (r == 0 && block->kind != BLOCK_NOTE)
        r = block->kind == BLOCK_RECORDS ? land_records(l, batch, w, thread, err)
                                         : land_long_reject(l, batch, thread, err);
    note_yield(a, &before, &batch->load.block);
    if (r < 0 || l->in_oversize)
        return r;
    if (!block->is_trial)
        l->tried_input = 0;
    r = land_mark(l, &batch->load, thread, err);
    shapes_note_landed(&a->shapes, batch->load.shape, block->mark);
    a->source->ops->landed(a->source, block);
    a->paced_records += block->record_count;
    l->uncommitted = true;
    if (r == 0)
        r = (block->mark == MARK_COMMIT ? commit_for_source : commit_if_due)(l, thread, err);
    return MIN(r, 0);
}

int landing_rest(struct landing *l, unsigned thread, int64_t *wake_at, struct error *err)
{
    struct attempt *a = l->attempt;

    if (l->in_oversize) {
        const int r = commit_poll(&a->commit, err);

        return MIN(r, 0);
    }
    l->uncommitted |= a->source->has_news && a->ledger;
    a->source->has_news = false;
    /* Someone may be looking at the output. Compressed pieces would become too small. */
    if ((a->job->to_stdout || a->job->in_place) && !a->job->codec)
        l->commit_at = MIN(l->commit_at, l->committed_at + (a->job->in_place ? QUIET_COMMIT_GAP_MS : 0));

    const bool paused = pace_needs_commit(&a->pace);
    if (paused)
        l->commit_at = 0;

    const int waiting = tick(l, thread, err) < 0 ? error_code(err) : commit_if_due(l, thread, err);
    const int64_t due = sink_due(a->sink);
    const int64_t steady_due = due == NEVER ? NEVER : due - wall_ms() + steady_ms();
    if (l->uncommitted && !waiting)
        *wake_at = MIN(*wake_at, l->commit_at);
    *wake_at = paused && !pace_needs_commit(&a->pace) ? 0 : MIN(*wake_at, steady_due);
    return MIN(waiting, 0);
}
