#include "engine/pace.h"

#include "base/clock.h"

/* Under --rate a block is this much of a second. */
#define BLOCKS_PER_SECOND 100
#define CATCH_UP_MS 20.0

#define SLOW_COMMIT_MARGIN_MS 20
#define ANSWER_PERIOD_MIN_MS 200
#define SLOW_DOWN 0.7
#define SPEED_UP 1.1
/* How far the adaptive rate may move from --rate, as a factor. */
#define ADAPTIVE_RANGE 100.0

void pace_init(struct pace *p, const struct settings *settings)
{
    *p = (struct pace){.settings = settings, .rate = (double)settings->rate, .usual_commit_ms = NEVER};
}

static size_t room_in_flight(const struct pace *p)
{
    const uint64_t limit = p->settings->max_in_flight;

    return limit == 0 ? SIZE_MAX : limit - MIN(limit, p->fed - p->committed);
}

size_t pace_block_limit(const struct pace *p)
{
    const size_t by_rate = p->rate > 0 ? (size_t)(p->rate / BLOCKS_PER_SECOND) : SIZE_MAX;
    const size_t room = room_in_flight(p);

    return MAX(MIN(by_rate, room), 1);
}

/* The quickest commit so far shows what the disk can do. It drifts up, so that a lasting change becomes usual. */
static void adapt(struct pace *p)
{
    const double asked = (double)p->settings->rate;
    const int64_t took = p->last_commit_ms;

    p->commits_heeded = p->commits;
    p->usual_commit_ms = took < p->usual_commit_ms ? took : p->usual_commit_ms + (took - p->usual_commit_ms) / 64;
    p->rate *= took > p->usual_commit_ms * 2 + SLOW_COMMIT_MARGIN_MS ? SLOW_DOWN : SPEED_UP;
    p->rate = MIN(MAX(p->rate, MAX(asked / ADAPTIVE_RANGE, 1)), asked * ADAPTIVE_RANGE);
}

bool pace_is_due(struct pace *p, int64_t *ret_wake_at)
{
    if (p->settings->adaptive && p->commits != p->commits_heeded)
        adapt(p);
    *ret_wake_at = (int64_t)p->due_ms + 1;
    return p->rate == 0 || (double)steady_ms() >= p->due_ms;
}

bool pace_allows(struct pace *p, size_t records, int64_t *ret_wake_at)
{
    *ret_wake_at = NEVER;
    p->room_needed = MAX(records, 1);
    return !pace_needs_commit(p) && pace_is_due(p, ret_wake_at);
}

void pace_note_block(struct pace *p, size_t records)
{
    p->fed += records;
    if (p->rate == 0)
        return;

    const double now = (double)steady_ms();
    p->due_ms = (p->due_ms < now - CATCH_UP_MS ? now : p->due_ms) + (double)records * 1000 / p->rate;
}

static void note_delay(struct pace *p, int64_t took_ms)
{
    p->last_commit_ms = took_ms;
    p->commits++;
}

void pace_note_commit(struct pace *p, uint64_t records, int64_t took_ms)
{
    if (atomic_exchange(&p->committed, records) != records)
        note_delay(p, took_ms);
}

void pace_note_answer(struct pace *p, int64_t asked_ms, int64_t now_ms)
{
    p->answers_since = p->answers_since > 0 ? p->answers_since : now_ms;
    p->answers_took_ms += now_ms - asked_ms;
    p->answers++;

    /* The rate must not change again before the last change can have shown. */
    const int64_t mean = p->answers_took_ms / p->answers;
    if (now_ms - p->answers_since < MAX(ANSWER_PERIOD_MIN_MS, mean))
        return;
    note_delay(p, mean);
    p->answers_since = now_ms;
    p->answers_took_ms = p->answers = 0;
}

bool pace_needs_commit(const struct pace *p)
{
    return room_in_flight(p) < p->room_needed && p->fed != p->committed;
}
