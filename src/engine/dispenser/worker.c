#include "base/clock.h"
#include "engine/dispenser/inside.h"
#include "source/files/partial.h"

#define ROWS_BEFORE_FIELD_REPORT 100

/* What the caller's side asks for, as of one moment. */
struct orders {
    struct buf rejects;
    uint64_t acknowledged;
    uint64_t rejected;
    uint64_t commits_asked;
    bool commits;
    bool reads;
    bool is_stalled;
    bool closes;
    bool finishes;
    int64_t wake_at;
};

static void land_whole_trays(struct dispenser *d)
{
    for (struct tray *tray; (tray = shelf_next_to_land(&d->shelf));) {
        d->rejected += tray_pass_all(tray, &d->rejects);
        d->source->ops->landed(d->source, &tray->block);
        d->uncommitted = true;
        tray_free(tray);
    }
}

/* Takes each input up to its first record that is not settled. */
static void land_parts_of_trays(struct dispenser *d)
{
    for (struct tray *tray = d->shelf.newest; tray; tray = tray->older) {
        const uint64_t lowest = tray->ahead == 0 && tray->block.before ? tray_lowest_offset(tray) : 0;

        if (lowest <= tray->landed_offset)
            continue;

        const struct position position = reader_position_within(&tray->block, lowest);
        if (position.offset <= tray->landed_offset)
            continue;
        d->rejected += tray_pass_to(tray, position.offset, &d->rejects);
        file_source_land_part(d->source, &tray->block, &position);
    }
}

static void take_orders(struct dispenser *d, struct orders *o)
{
    const int64_t commit_at = d->committed_at + (int64_t)d->settings.commit_interval;

    pthread_mutex_lock(&d->lock);
    land_whole_trays(d);
    d->uncommitted |= d->source->has_news;
    d->source->has_news = false;
    o->closes = d->closing;
    o->finishes = d->input_over && !d->shelf.newest && !d->finished && d->failure.code == 0;
    o->commits_asked = d->commits_asked;
    o->commits =
        o->closes || o->finishes || d->commits_asked > d->commits_done || (d->uncommitted && steady_ms() >= commit_at);
    if (o->commits) {
        land_parts_of_trays(d);
        d->uncommitted = false;
    }
    o->wake_at = d->uncommitted ? commit_at : NEVER;

    const bool is_full = d->shelf.cost >= d->job.source.memory / 4;
    o->reads = !d->input_over && !d->control->stop && !is_full && d->shelf.waiting_cost < READ_AHEAD;
    o->is_stalled = is_full && d->shelf.waiting_cost == 0 && !d->input_over;
    o->acknowledged = d->acknowledged;
    o->rejected = d->rejected;
    buf_swap(&o->rejects, &d->rejects);
    if (d->control->stop)
        pthread_cond_broadcast(&d->changed);
    pthread_mutex_unlock(&d->lock);
}

static int commit(struct dispenser *d, const struct orders *o, struct error *err)
{
    d->committed_at = steady_ms();
    d->keeping.progress.rejected = d->keeping.rejected_before + o->rejected;
    if (keeping_commit(d, err) < 0)
        return error_code(err);
    field_watch_report(&d->refill.watch, d->input_over ? 1 : ROWS_BEFORE_FIELD_REPORT, &d->control->reporter);
    d->control->written = o->acknowledged;
    d->control->rejected = o->rejected;
    pthread_mutex_lock(&d->lock);
    d->commits_done = o->commits_asked;
    d->finished |= o->finishes;
    pthread_cond_broadcast(&d->changed);
    pthread_mutex_unlock(&d->lock);
    return 0;
}

static int read_or_wait(struct dispenser *d, const struct orders *o, struct error *err)
{
    struct source *source = d->source;
    const bool attends = !o->reads && !d->input_over && source->is_stream;
    int r = o->reads ? refill_once(d, err) : attends ? source->ops->attend(source, err) : 0;

    /* The file of rejects takes one record at a time. */
    while (r == SOURCE_BLOCK && d->refill.in_oversize)
        r = refill_once(d, err);
    d->input_over |= r == SOURCE_ENDED;
    if (r < 0 || r == SOURCE_BLOCK || r == SOURCE_ENDED || (source->has_news && o->wake_at == NEVER))
        return MIN(r, 0);
    if (o->reads || attends)
        control_wait(d->control, source->wait_fd, MIN(o->wake_at, source->wake_at));
    else
        control_wait(d->control, -1, o->wake_at);
    return 0;
}

/* Returns 1 when the dispenser is closing. */
static int step(struct dispenser *d, struct error *err)
{
    struct orders o = {0};

    take_orders(d, &o);

    const int r = o.rejects.failed ? error_memory(err) : keeping_add_rejects(d, buf_slice(&o.rejects), err);
    buf_done(&o.rejects);
    if (r < 0 || (o.commits && commit(d, &o, err) < 0))
        return error_code(err);
    if (o.is_stalled && !d->told_of_stall)
        report(&d->control->reporter, "records that wait for their acknowledgement fill a quarter of --memory, so "
                                      "reading waits too; answer for them, or raise it");
    d->told_of_stall |= o.is_stalled;
    return o.closes ? 1 : read_or_wait(d, &o, err);
}

void *dispenser_work(void *context)
{
    struct dispenser *d = context;
    struct error err;
    int r = 0;

    d->committed_at = steady_ms();
    while (r == 0)
        r = step(d, &err);
    if (r > 0)
        return NULL;
    pthread_mutex_lock(&d->lock);
    d->failure = err;
    d->is_broken = true;
    pthread_cond_broadcast(&d->changed);
    pthread_mutex_unlock(&d->lock);
    return NULL;
}
