#include "engine/setback.h"

#include "base/clock.h"

static bool is_write_error(const struct run *run, int result)
{
    return !run->has_concluded && (is_disk_full(result) || result == -EIO || result == -EROFS || result == -EFBIG ||
                                   result == -EACCES || result == -EPERM);
}

static bool drops(const struct run *run)
{
    return run->job.settings->on_write_error == ON_WRITE_ERROR_DROP;
}

void setback_note(const struct attempt *a, int result)
{
    struct run *run = a->run;
    const uint64_t committed = run->baseline.written + a->control->written;

    if (!is_write_error(run, result))
        return;
    a->control->write_errors++;
    /* What a pipe has brought is safe in its spool. It is the lines that find no room there that are dropped. */
    if (drops(run) && run->has_baseline && a->source && !a->source->is_pipe)
        run->to_drop +=
            a->dropped - a->commit.dropped_before + a->progress.written - MIN(committed, a->progress.written);
}

static bool should_wait(const struct run *run, int result)
{
    const struct settings *s = run->job.settings;

    if (!is_write_error(run, result) || run->job.to_stdout || run->control->intake || run->control->stop)
        return false;
    return SETTING_GIVEN(s, on_write_error) ? s->on_write_error != ON_WRITE_ERROR_FAIL
                                            : is_disk_full(result) && run->is_stream;
}

bool setback_wait(struct run *run, int result, const struct error *err)
{
    struct control *control = run->control;
    const char *remedy = strrchr(err->message, ';');
    const int64_t until = steady_ms() + PAUSE_MS;

    if (!should_wait(run, result))
        return false;
    if (!run->paused)
        report(&control->reporter, "%.*s; %s", remedy ? (int)(remedy - err->message) : MESSAGE_MAX, err->message,
               drops(run)             ? "dropping records until it can be written"
               : is_disk_full(result) ? "pausing until there is room"
                                      : "pausing until it can be written");
    run->paused = true;
    control->meter.is_paused = true;
    while (drops(run) && !control->stop && steady_ms() < until) {
        const int64_t lines = kept_pipe_drop_lines(&run->pipe, run->job.source.max_record);

        control->dropped += (uint64_t)MAX(lines, 0);
        control_wait(control, lines < 0 ? -1 : run->pipe.fd, until);
    }
    control_wait(control, -1, until);
    return true;
}
