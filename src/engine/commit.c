#include "engine/attempt.h"

#include "base/clock.h"
#include "base/thread.h"
#include "sink/lanes.h"
#include "sink/outlook.h"

void commit_init(struct commit *c, struct attempt *attempt)
{
    c->attempt = attempt;
    sync_set_init(&c->unsynced, -1);
}

static int await(struct commit *c, struct error *err)
{
    if (c->in_background)
        pthread_join(c->thread, NULL);
    c->in_background = false;
    if (c->result < 0)
        *err = c->error;
    return c->result;
}

void commit_settle(struct commit *c)
{
    struct error unused;

    (void)await(c, &unused);
}

void commit_done(struct commit *c)
{
    commit_settle(c);
    transaction_done(&c->transaction);
    sync_set_done(&c->unsynced);
    buf_done(&c->retired);
}

int commit_poll(struct commit *c, struct error *err)
{
    return c->in_background && !c->finished ? 1 : await(c, err);
}

static void note_counts(struct commit *c)
{
    const struct attempt *a = c->attempt;

    if (a->progress.phase == PHASE_IDLE)
        return;
    c->written = a->progress.written - a->run->baseline.written;
    c->rejected = a->progress.rejected - a->run->baseline.rejected;
}

/* Returns 1 if there is something to commit. */
static int gather(struct commit *c, unsigned thread, struct error *err)
{
    struct attempt *a = c->attempt;
    struct transaction *t = &c->transaction;

    sync_set_done(&c->unsynced);
    sync_set_init(&c->unsynced, a->run->state.stage.fd);
    c->began_ms = steady_ms();
    c->paced_records = a->paced_records;
    c->dropped = a->dropped;
    if ((a->publisher && publisher_save(a->publisher, t, err) < 0) || sink_save(a->sink, t, thread, err) < 0)
        return error_code(err);

    struct source_commit for_source = {.transaction = t, .unsynced = &c->unsynced, .retired = &c->retired};
    sink_part_numbers(a->sink, &for_source.oldest_open_part, &for_source.next_part);
    if (a->source->ops->save(a->source, &for_source, err) < 0)
        return error_code(err);
    shapes_save(&a->shapes, t);
    description_save(&a->description, a->progress.commit > 0 && !a->job->is_conversion, t);
    if (a->stage && stage_hand_over(a->stage, &c->unsynced, &c->retired, err) < 0)
        return error_code(err);
    if (c->retired.failed)
        return error_memory(err);
    note_counts(c);
    meter_note_gathered(&a->control->meter, sink_oldest_hidden(a->sink));
    if (t->changes.len == 0 && !t->changes.failed && c->saved_phase == a->progress.phase && a->ledger)
        return 0;
    terms_save(&a->terms, t);
    c->number = ++a->progress.commit;
    c->saved_phase = a->progress.phase;

    struct progress kept = a->progress;
    if (a->run->is_member)
        sink_discount_open(a->sink, &kept.written, &kept.rejected);
    progress_save(&kept, t);
    return 1;
}

static int act(struct commit *c, struct error *err)
{
    struct attempt *a = c->attempt;
    struct state *state = &a->run->state;
    uint64_t published = 0;
    int r = state_witness(state, c->number, err);

    if (r == 0)
        r = backlog_publish(a, &published, err);
    a->control->published += published;
    FOR_EACH_NAME (name, &c->retired) {
        const int removed = r < 0 ? 0 : fs_remove(state->stage.fd, name);

        if (removed < 0)
            r = error_system(err, removed, "cannot remove %s/%s", state->stage.path.ptr, name);
    }
    c->retired.len = 0;
    if (r == 0 && a->source->ops->published)
        a->source->ops->published(a->source);
    return MIN(r, 0);
}

static int carry_out(struct commit *c, struct error *err)
{
    struct attempt *a = c->attempt;

    if (a->ledger && sync_set_flush(&c->unsynced, err) < 0)
        return error_prefix(err, "%s", a->run->state.stage.path.ptr);
    if ((a->publisher && publisher_prepare(a->publisher, &c->transaction, err) < 0) ||
        ledger_commit(a->ledger, &c->transaction, err) < 0)
        return error_code(err);
    buf_recycle(&c->transaction.changes, MIB);

    const bool went_on = a->control->written != c->written || a->control->rejected != c->rejected;
    a->control->dropped += c->dropped - c->dropped_before;
    c->dropped_before = c->dropped;
    a->control->written = c->written;
    a->control->rejected = c->rejected;
    meter_note_durable(&a->control->meter);
    if (a->run->paused && went_on) {
        a->run->paused = false;
        a->control->meter.is_paused = false;
        report(&a->control->reporter, "there is room again, so the run goes on");
    }
    const int r = a->ledger ? act(c, err) : 0;
    pace_note_commit(&a->pace, c->paced_records, steady_ms() - c->began_ms);
    if (r == 0)
        meter_note_committed(&a->control->meter, steady_ms() - c->began_ms, a->backlog.is_behind);
    return r;
}

static void *carry_out_in_background(void *context)
{
    struct commit *c = context;

    c->result = carry_out(c, &c->error);
    c->finished = true;
    control_wake(c->attempt->control);
    return NULL;
}

static int start(struct commit *c, unsigned thread, bool may_overlap, bool may_leave_listed, struct error *err)
{
    if (await(c, err) < 0)
        return error_code(err);
    backlog_note_commit(c->attempt, may_leave_listed);

    const int r = gather(c, thread, err);
    if (r == 0)
        pace_note_commit(&c->attempt->pace, c->paced_records, 0);
    if (r <= 0)
        return r;
    c->finished = false;
    c->attempt->control->meter.committing_since = c->began_ms;
    c->in_background = may_overlap && thread_start(&c->thread, carry_out_in_background, c);
    return c->in_background ? 0 : carry_out(c, err);
}

int commit_begin(struct commit *c, unsigned thread, struct error *err)
{
    return start(c, thread, c->attempt->job->threads > 1 && c->attempt->ledger, true, err);
}

int commit_now(struct commit *c, unsigned thread, struct error *err)
{
    return start(c, thread, false, false, err);
}

int commit_recovered(struct commit *c, struct error *err)
{
    return start(c, 0, false, c->attempt->run->is_stream && !c->attempt->job->is_conversion, err);
}

int commit_end_of_run(struct commit *c, struct error *err)
{
    struct attempt *a = c->attempt;
    const struct progress finished = a->progress;

    if (!a->ledger)
        return 0;
    publisher_end_run(a->publisher, &c->transaction);
    if (job_has_file_per_input(a->job) && !sink_has_open_parts(a->sink))
        transaction_remove_all(&c->transaction, ENTRY_SHAPE);
    a->progress = (struct progress){.commit = finished.commit};

    const int r = commit_now(c, 0, err);
    a->progress.rejected = finished.rejected;
    return r;
}
