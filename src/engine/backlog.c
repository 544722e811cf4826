#include <poll.h>

#include "base/clock.h"
#include "engine/attempt.h"
#include "sink/room.h"

#define CAP_DEFAULT ((uint64_t)4 << 30)
/* Each is held in memory, and listed again at every commit. */
#define LISTED_PARTS_MAX 16384
#define PARTS_MEASURED_PER_BLOCK 256
#define FIRST_PAUSE_MS 250
#define LONGEST_PAUSE_MS 15000
#define FINITE_PATIENCE_MS ((int64_t)5 * 60 * 1000)
#define STOP_CHECK_MS 50

static bool is_remote(const struct attempt *a)
{
    return a->job->location.kind->is_remote;
}

static uint64_t cap_of(const struct job *job)
{
    return job->settings->s3_stage_size ? job->settings->s3_stage_size : MAX(CAP_DEFAULT, 2 * job->rolling.size);
}

/* Records that are staged are never dropped, so that choice waits too. */
static int64_t patience_of(const struct attempt *a)
{
    const struct settings *s = a->job->settings;

    if (SETTING_GIVEN(s, on_write_error))
        return s->on_write_error == ON_WRITE_ERROR_FAIL ? 0 : NEVER;
    return a->run->is_stream ? NEVER : FINITE_PATIENCE_MS;
}

static int give_up(struct error *err)
{
    const struct error cause = *err;

    return error_set(err, cause.code,
                     "%s; check the endpoint and the network, and run the same command again: nothing is lost",
                     cause.message);
}

static void note_away(struct attempt *a, const struct error *err)
{
    struct backlog *b = &a->backlog;
    const int64_t now = steady_ms();

    if (!b->away_since_ms) {
        report(&a->control->reporter, "%s; trying again, while files wait in %s", err->message,
               a->run->state.stage.path.ptr);
        b->away_since_ms = now;
        b->pause_ms = 0;
    }
    a->control->write_errors++;
    b->pause_ms = MIN(MAX(2 * b->pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
    b->retry_at_ms = now + b->pause_ms;
}

int backlog_open_store(struct attempt *a, struct error *err)
{
    const struct location *where = &a->job->location;
    const struct state *state = &a->run->state;

    if (store_open(where, state->root_fd, state->stage.fd, state->stage.path.ptr, &a->store, err) < 0)
        return error_code(err);

    const int r = where->kind->probe ? where->kind->probe(a->store, err) : 0;
    if (r != STORE_AWAY)
        return r;
    if (patience_of(a) != NEVER)
        return give_up(err);
    note_away(a, err);
    return 0;
}

static bool is_full(const struct attempt *a, const struct sink_room *room)
{
    const uint64_t waiting = room->sealed_bytes + a->backlog.listed_bytes;

    return (waiting > 0 && waiting + room->open_bytes >= cap_of(a->job)) || a->backlog.listed_parts >= LISTED_PARTS_MAX;
}

int backlog_check_room(struct attempt *a, unsigned thread, struct error *err)
{
    struct backlog *b = &a->backlog;

    if (!is_remote(a) || b->blocks_until_measure-- > 0)
        return 0;

    const struct sink_room room = sink_measure(a->sink);
    b->blocks_until_measure = room.parts / PARTS_MEASURED_PER_BLOCK;
    /* A file that may not end by its size has to be staged whole, whatever the cap. */
    if (room.open_bytes < cap_of(a->job) || a->job->rolling.size == 0)
        return is_full(a, &room);
    if (!b->said_too_small)
        report(&a->control->reporter,
               "the open files fill all of --s3-stage-size, so the largest end early; raise it for fewer files");
    b->said_too_small = true;
    return sink_end_largest(a->sink, thread, err) < 0 ? error_code(err) : 1;
}

void backlog_note_commit(struct attempt *a, bool may_wait)
{
    struct backlog *b = &a->backlog;

    if (!is_remote(a))
        return;

    const struct sink_room room = sink_measure(a->sink);
    b->must_publish = !may_wait || is_full(a, &room);
    b->listed_bytes += room.sealed_bytes;
    b->listed_parts += sink_sealed_count(a->sink);
}

static void wait_for_retry(struct attempt *a)
{
    struct backlog *b = &a->backlog;

    if (!b->said_full && b->listed_bytes > 0)
        report(&a->control->reporter, "%juM waits for %s, and no more is read until that is published",
               (b->listed_bytes + MIB - 1) / MIB, a->job->root);
    b->said_full |= b->listed_bytes > 0;
    while (!a->control->stop && steady_ms() < b->retry_at_ms)
        (void)poll(NULL, 0, STOP_CHECK_MS);
}

static void note_published(struct attempt *a)
{
    struct backlog *b = &a->backlog;

    /* With nothing to publish, the store was not asked. */
    if (b->away_since_ms && (b->listed_parts > 0 || b->is_behind)) {
        report(&a->control->reporter, "%s answers again, and all that waited is published", a->job->root);
        b->away_since_ms = 0;
        b->said_full = false;
    }
    b->listed_bytes = b->listed_parts = 0;
    b->is_behind = false;
}

int backlog_publish(struct attempt *a, uint64_t *count, struct error *err)
{
    struct backlog *b = &a->backlog;

    while (b->must_publish || !b->is_behind || steady_ms() >= b->retry_at_ms) {
        const uint64_t before = *count;
        const int r = publisher_publish(a->publisher, count, err);

        if (r == 0)
            note_published(a);
        if (r != STORE_AWAY || !is_remote(a))
            return r;
        if (*count > before && b->away_since_ms)
            b->away_since_ms = steady_ms();
        if (steady_ms() - (b->away_since_ms ?: steady_ms()) >= patience_of(a) || (b->must_publish && a->control->stop))
            return give_up(err);
        note_away(a, err);
        b->is_behind = true;
        if (!b->must_publish)
            break;
        wait_for_retry(a);
    }
    return 1;
}
