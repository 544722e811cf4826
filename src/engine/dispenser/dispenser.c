#include "base/clock.h"
#include "base/thread.h"
#include "engine/dispenser/inside.h"

static void dispenser_free(struct dispenser *d)
{
    shelf_done(&d->shelf);
    refill_done(&d->refill);
    source_close(d->source);
    keeping_done(&d->keeping);
    job_done(&d->job);
    buf_done(&d->rejects);
    pthread_cond_destroy(&d->changed);
    pthread_mutex_destroy(&d->lock);
    free(d);
}

static int start(struct dispenser *d, const struct settings *settings, struct share share, struct error *err)
{
    struct job *job = &d->job;

    if (dispenser_open_job(d, settings, share, err) < 0 || file_source_open(&job->source, &d->source, err) < 0 ||
        job_meet_source(job, d->source, !job->root || !state_exists(job), err) < 0 || keeping_open(d, err) < 0)
        return error_code(err);
    pace_init(&d->pace, &d->settings);
    if (!thread_start(&d->thread, dispenser_work, d))
        return error_set(err, -EAGAIN, "cannot start a thread; raise the limit on processes");
    return 0;
}

int dispenser_open(const struct settings *settings, struct share share, struct control *control, struct dispenser **ret,
                   struct error *err)
{
    struct dispenser *d = calloc(1, sizeof(*d));

    if (!d)
        return error_memory(err);
    d->control = control;
    pthread_mutex_init(&d->lock, NULL);
    pthread_cond_init(&d->changed, NULL);
    keeping_init(&d->keeping, &d->job);
    refill_init(&d->refill, &d->job);
    if (start(d, settings, share, err) < 0) {
        dispenser_free(d);
        return error_code(err);
    }
    *ret = d;
    return 0;
}

static int pass_on_failure(const struct dispenser *d, struct error *err)
{
    *err = d->failure;
    return error_code(err);
}

static void hand_out(struct dispenser *d, bool may_be_new, struct dispensed *ret)
{
    const size_t waiting = d->shelf.waiting_cost;
    struct spot spot;

    if (!shelf_take(&d->shelf, may_be_new, &spot))
        return;
    pace_note_block(&d->pace, 1);
    spot.serving->taken_ms = d->settings.adaptive ? steady_ms() : 0;
    *ret = (struct dispensed){.id = spot.id,
                              .text = {spot.tray->text.ptr + spot.serving->text_start, spot.serving->text_len},
                              .path = spot.tray->block.input->names.shown,
                              .line = spot.serving->place.line,
                              .offset = spot.serving->place.offset,
                              .modified_ms = spot.tray->block.written_ms,
                              .attempt = spot.serving->attempts};
    if (d->shelf.waiting_cost < waiting && d->shelf.waiting_cost <= READ_AHEAD / 2)
        control_wake(d->control);
}

/* If there is nothing now, may set when to look again. */
static int take_now(struct dispenser *d, struct dispensed *ret, int64_t *wake_at, struct error *err)
{
    const uint64_t limit = d->settings.max_in_flight;
    const bool may_be_new = limit == 0 || d->shelf.taken - d->shelf.settled < limit;

    if (d->is_broken || (d->failure.code < 0 && !shelf_has(&d->shelf, true)))
        return pass_on_failure(d, err);
    if (d->finished || d->control->stop)
        return TAKEN_ALL;
    if (!shelf_has(&d->shelf, may_be_new) || !pace_is_due(&d->pace, wake_at))
        return TAKEN_NOTHING;
    hand_out(d, may_be_new, ret);
    return TAKEN_RECORD;
}

static void wait_until(struct dispenser *d, int64_t when)
{
    const struct timespec deadline = {when / 1000, when % 1000 * 1000000};

    (void)pthread_cond_clockwait(&d->changed, &d->lock, CLOCK_MONOTONIC, &deadline);
}

int dispenser_take(struct dispenser *d, int64_t wait_ms, struct dispensed *ret, struct error *err)
{
    int64_t wake_at = NEVER;

    pthread_mutex_lock(&d->lock);

    int r = take_now(d, ret, &wake_at, err);
    const int64_t until = r == TAKEN_NOTHING ? steady_ms() + wait_ms : 0;
    while (r == TAKEN_NOTHING && steady_ms() < until) {
        wait_until(d, MIN(until, wake_at));
        wake_at = NEVER;
        r = take_now(d, ret, &wake_at, err);
    }
    pthread_mutex_unlock(&d->lock);
    return r;
}

static int find_unsettled(struct dispenser *d, uint64_t id, struct spot *ret, struct error *err)
{
    if (!shelf_find(&d->shelf, id, ret))
        return error_usage(err, "no record with the id %ju waits for an answer; answer once for each that was taken",
                           id);
    if (d->settings.adaptive && ret->serving->state == SERVING_OUT)
        pace_note_answer(&d->pace, ret->serving->taken_ms, steady_ms());
    return 0;
}

static void settle(struct dispenser *d, struct spot spot)
{
    shelf_settle(&d->shelf, spot);
    if (spot.tray->unanswered == 0 || !d->uncommitted)
        control_wake(d->control);
    d->uncommitted = true;
    if (d->settings.max_in_flight > 0)
        pthread_cond_broadcast(&d->changed);
}

static int fail(struct dispenser *d, struct spot spot, struct error *err)
{
    pthread_cond_broadcast(&d->changed);
    return shelf_fail(&d->shelf, spot) ? 0 : error_memory(err);
}

int dispenser_answer(struct dispenser *d, uint64_t id, enum answer answer, struct error *err)
{
    struct spot spot;

    pthread_mutex_lock(&d->lock);

    int r = find_unsettled(d, id, &spot, err);
    if (r == 0 && answer == ANSWER_FAIL) {
        r = fail(d, spot, err);
    } else if (r == 0) {
        d->acknowledged++;
        settle(d, spot);
    }
    pthread_mutex_unlock(&d->lock);
    return r;
}

static int set_aside(struct dispenser *d, struct spot spot, const char *reason, struct error *err)
{
    const struct serving *serving = spot.serving;
    const struct origin origin = {
        .names = &spot.tray->block.input->names, .offset = serving->place.offset, .line = serving->place.line};
    AUTO_FREE char *padded = slice_copy(slice_of(reason));

    if (d->settings.on_error == ON_ERROR_FAIL)
        return error_bad_record(err, origin.names->shown, origin.line, reason);
    if (!padded)
        return error_memory(err);
    reject_add(&origin, slice_of(padded), (struct slice){spot.tray->text.ptr + serving->text_start, serving->text_len},
               &d->rejects);
    spot.serving->is_rejected = true;
    spot.tray->unlanded.written--;
    spot.tray->unlanded.rejected++;
    d->rejected++;
    settle(d, spot);
    control_wake(d->control);
    return 0;
}

int dispenser_reject(struct dispenser *d, uint64_t id, const char *reason, struct error *err)
{
    struct spot spot;

    pthread_mutex_lock(&d->lock);

    const int r = find_unsettled(d, id, &spot, err) < 0 ? error_code(err) : set_aside(d, spot, reason, err);
    pthread_mutex_unlock(&d->lock);
    return r;
}

int dispenser_commit(struct dispenser *d, struct error *err)
{
    pthread_mutex_lock(&d->lock);

    const uint64_t ticket = ++d->commits_asked;
    control_wake(d->control);
    while (d->commits_done < ticket && !d->is_broken)
        pthread_cond_wait(&d->changed, &d->lock);

    const int r = d->commits_done < ticket ? pass_on_failure(d, err) : 0;
    pthread_mutex_unlock(&d->lock);
    return r;
}

static int conclude(const struct dispenser *d, struct error *err)
{
    const uint64_t failed = d->finished ? d->source->failed_inputs : 0;

    if (d->failure.code < 0)
        return pass_on_failure(d, err);
    if (failed > 0)
        return error_set(err, -EIO, "%ju %s could not be read to the end; all else is acknowledged", failed,
                         failed == 1 ? "input" : "inputs");
    if (d->finished && d->source->failed_chores > 0)
        return error_set(err, -EIO, "all is acknowledged, but some inputs are still in their place");
    return d->finished && d->rejected > 0 ? OUTCOME_REJECTED_SOME : OUTCOME_DONE;
}

int dispenser_close(struct dispenser *d, struct error *err)
{
    pthread_mutex_lock(&d->lock);
    d->closing = true;
    pthread_mutex_unlock(&d->lock);
    control_wake(d->control);
    pthread_join(d->thread, NULL);

    const int r = conclude(d, err);
    dispenser_free(d);
    return r;
}
