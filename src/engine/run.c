#include "engine/run.h"

#include <limits.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "engine/feed.h"
#include "engine/flow.h"
#include "engine/membership.h"
#include "engine/metrics.h"
#include "engine/setback.h"
#include "record/path_text.h"

/* Beside the outcomes: the job is not done, and needs another attempt. */
#define AGAIN 100

void control_wake(const struct control *control)
{
    const int saved = errno;

    (void)eventfd_write(control->wake_fd, 1);
    errno = saved;
}

void control_wait(const struct control *control, int fd, int64_t until)
{
    struct pollfd pollers[] = {{.fd = control->wake_fd, .events = POLLIN}, {.fd = fd, .events = POLLIN}};
    const int64_t left = until - steady_ms();
    eventfd_t wakes;

    if (poll(pollers, COUNT_OF(pollers), (int)MAX(MIN(left, INT_MAX), 0)) > 0 && pollers[0].revents)
        (void)eventfd_read(control->wake_fd, &wakes);
}

/* What a stop leaves owed is no failure, unless the state would go with the run. */
static int finish_owed(struct attempt *a, bool is_complete, struct error *err)
{
    const int r = publisher_finish(a->publisher, is_complete, err);

    if (r != -ECANCELED)
        return r;
    report(&a->control->reporter, "%s", err->message);
    return is_complete || a->job->is_conversion ? OUTCOME_INTERRUPTED : 0;
}

static int conclude(struct attempt *a, struct error *err)
{
    const uint64_t failed = a->source->winding_down ? 0 : a->source->failed_inputs;

    if (attempt_finish(a, err) < 0)
        return error_code(err);

    const int owed = finish_owed(a, !a->source->winding_down && a->source->failed_inputs == 0, err);
    if (owed != 0)
        return owed;
    a->run->has_concluded = true;
    a->run->remove_state = a->run->has_converted = a->job->is_conversion;
    if (a->source->failed_inputs > 0 && a->job->is_conversion)
        return error_set(err, -EIO,
                         "the input could not be read to the end, so what came of it is in %s" REJECTS_FOLDER "/",
                         a->job->root);
    if (failed > 0)
        return error_set(err, -EIO, "%ju %s could not be read to the end; all else has landed", failed,
                         failed == 1 ? "input" : "inputs");
    if (a->source->failed_chores > 0 && !a->source->winding_down)
        return error_set(err, -EIO, "all has landed, but some inputs are still in their place");
    /* A program knows of the groups that it has abandoned. */
    const uint64_t dropped = a->control->intake ? 0 : a->control->dropped;
    return a->progress.rejected + dropped > 0 && !a->source->winding_down ? OUTCOME_REJECTED_SOME : OUTCOME_DONE;
}

static int carry_on(struct attempt *a, struct error *err)
{
    struct run *run = a->run;

    if (a->publisher && publisher_start(a->publisher, err) < 0)
        return error_code(err);
    /* A pipe's file was complete, so whatever the pipe brings now is for another. */
    if (a->job->is_conversion && run->is_stream && a->progress.phase == PHASE_FINISHED) {
        const int owed = finish_owed(a, true, err);

        if (owed != 0)
            return owed;
        run->remove_state = run->has_converted = true;
        return AGAIN;
    }
    run->survey |= (a->job->to_stdout || a->job->settings->shards) && !run->is_stream && job_learns_columns(a->job);
    if (run->survey && feed_survey(a->job, &a->shapes, &a->control->stop, err) < 0)
        return error_code(err);

    const int end = flow_run(a, err);
    if (end == -EILSEQ && a->job->to_stdout) {
        struct error unused;

        (void)attempt_finish(a, &unused);
    }
    if (end < 0)
        return end;
    if (end == FLOW_ENDED && a->source->goes_on)
        return membership_hand_over(a, err) < 0 ? error_code(err) : AGAIN;
    if (end == FLOW_ENDED)
        return conclude(a, err);
    if (end == FLOW_TORN)
        return OUTCOME_INTERRUPTED;
    if ((a->job->to_stdout ? attempt_finish(a, err) : commit_now(&a->commit, 0, err)) < 0 ||
        finish_owed(a, false, err) < 0)
        return error_code(err);
    return OUTCOME_INTERRUPTED;
}

static int try_once(struct run *run, struct error *err)
{
    struct attempt attempt;
    int r = attempt_open(&attempt, run, err);

    if (r == 0 && !run->was_ready && run->control->on_ready)
        run->control->on_ready(run->control->ready_context);
    run->was_ready |= r == 0;
    if (r == 0)
        r = carry_on(&attempt, err);

    const bool had_ledger = attempt.ledger != NULL;
    commit_settle(&attempt.commit);
    setback_note(&attempt, r);
    attempt_close(&attempt);
    if (run->is_member)
        return membership_close(run, r, err);
    /* A conversion of files that failed before it had landed anything has nothing to resume. */
    if (r < 0 && r != -ERESTART && r != -EBADMSG && had_ledger && run->job.is_conversion && !run->is_stream &&
        attempt.progress.commit == 0)
        run->remove_state = true;
    if (r == -EBADMSG && run->state.stage.fd >= 0)
        return state_explain_damage(&run->state, err);
    if (!run->remove_state)
        return r;

    struct error removal;
    run->remove_state = false;
    run->has_baseline = false;
    if (state_remove(&run->state, &removal) < 0 && r >= 0) {
        *err = removal;
        return error_code(err);
    }
    return r;
}

static bool should_try_again(struct run *run, int result, const struct error *err)
{
    struct control *control = run->control;

    if (membership_goes_on(run, result)) {
        control_wait(control, -1, steady_ms() + PAUSE_MS);
        return true;
    }
    if (result == -ERESTART) {
        if (!run->survey)
            report(&control->reporter, "%s, so the interrupted conversion starts over", err->message);
        run->start_over = true;
        return true;
    }
    if (result == AGAIN || (result == -EAGAIN && run->job.in_place && !control->intake))
        return true;
    return setback_wait(run, result, err);
}

int run_pipeline(const struct settings *settings, struct control *control, struct error *err)
{
    struct run run = {.control = control, .pipe.fd = -1};
    int r = job_open(&run.job, settings, &control->reporter, control->intake, err);

    run.job.source.pipe = &run.pipe;
    state_init(&run.state, &run.job);
    if (r == 0)
        r = metrics_start(settings->metrics, control, &run.metrics, err);
    if (r == 0) {
        do
            r = try_once(&run, err);
        while (should_try_again(&run, r, err));
    }
    metrics_stop(run.metrics);
    state_done(&run.state);
    kept_pipe_done(&run.pipe);
    buf_done(&run.problems_told);
    job_done(&run.job);
    return r;
}
