#include "engine/meter.h"

#include "base/clock.h"
#include "source/source.h"

#define STUCK_MS 60000

void meter_init(struct meter *m)
{
    pthread_mutex_init(&m->lock, NULL);
    meter_reset(m);
}

void meter_reset(struct meter *m)
{
    m->records_read = m->bytes_read = m->bytes_written = m->bytes_rejected = m->commits = m->commit_ms = 0;
    m->landed = m->gathered = m->committed = (struct throughput){0};
    m->committing_since = m->oldest_gathered = m->oldest_since = m->oldest_staying = NEVER;
    m->is_paused = m->is_behind = false;
    pthread_mutex_lock(&m->lock);
    m->left = (struct lag){0};
    pthread_mutex_unlock(&m->lock);
}

void meter_done(struct meter *m)
{
    pthread_mutex_destroy(&m->lock);
}

static struct lag lag_locked(const struct meter *m)
{
    struct lag lag = m->left;

    if (m->source && m->source->ops->measure) {
        m->source->ops->measure(m->source, &lag);
        lag.lost += m->left.lost;
    }
    return lag;
}

struct lag meter_lag(struct meter *m)
{
    pthread_mutex_lock(&m->lock);
    const struct lag lag = lag_locked(m);
    pthread_mutex_unlock(&m->lock);
    return lag;
}

void meter_attach(struct meter *m, struct source *source)
{
    pthread_mutex_lock(&m->lock);
    m->left = lag_locked(m);
    m->left.pinned = 0;
    m->source = source;
    pthread_mutex_unlock(&m->lock);
    m->landed = m->gathered = m->committed;
}

static void count(atomic_uint_fast64_t *shown, uint64_t *landed, uint64_t more)
{
    *landed += more;
    if (*landed > *shown)
        *shown = *landed;
}

void meter_note_output(struct meter *m, size_t written_bytes, size_t rejected_bytes)
{
    count(&m->bytes_written, &m->landed.bytes_written, written_bytes);
    count(&m->bytes_rejected, &m->landed.bytes_rejected, rejected_bytes);
}

void meter_note_landed(struct meter *m, const struct block *block)
{
    const uint64_t records = block->yield.written + block->yield.rejected;

    if (block->is_trial)
        return;
    count(&m->records_read, &m->landed.records_read, records);
    count(&m->bytes_read, &m->landed.bytes_read, (uint64_t)((int64_t)block->data.len - block->yield.inflation));
    if (records > 0 && m->oldest_since == NEVER)
        m->oldest_since = wall_ms();
}

void meter_note_gathered(struct meter *m, int64_t oldest_staying)
{
    const int64_t oldest = MIN(m->oldest_since, oldest_staying);

    m->gathered = m->landed;
    m->oldest_staying = oldest_staying;
    m->oldest_gathered = MIN(m->oldest_gathered, oldest);
    m->oldest_since = NEVER;
}

void meter_note_durable(struct meter *m)
{
    m->committed = m->gathered;
}

void meter_note_committed(struct meter *m, int64_t took_ms, bool is_behind)
{
    m->commits++;
    m->committing_since = NEVER;
    m->commit_ms += (uint64_t)took_ms;
    m->is_behind = is_behind;
    if (!is_behind)
        m->oldest_gathered = m->oldest_staying;
}

int64_t meter_unpublished_ms(const struct meter *m)
{
    /* In this order, since a time moves from the first to the second. */
    const int64_t since = m->oldest_since;
    const int64_t gathered = m->oldest_gathered;
    const int64_t now = wall_ms();

    return now - MIN(MIN(since, gathered), now);
}

const char *meter_trouble(const struct meter *m)
{
    if (m->is_paused)
        return "paused, since the output cannot be written";
    if (m->is_behind)
        return "the store does not answer, so files wait on the local disk";
    return m->committing_since < steady_ms() - STUCK_MS ? "a commit has been under way for over a minute" : NULL;
}
