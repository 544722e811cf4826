#include "engine/flow.h"

#include "base/clock.h"
#include "base/thread.h"
#include "engine/landing.h"

#define SLOTS_PER_THREAD 2
/* A block this large is one long record, and only one of those is held at a time. */
#define LARGE_BLOCK (2 * MIB)
#define BLOCK_SIZE_MIN (4 * KIB)
/* Blocks shrink so that each encodes to about this much. */
#define OUTPUT_WANTED (512 * KIB)

enum slot_state {
    SLOT_FREE,
    SLOT_BUSY,
    SLOT_READY
};

struct slot {
    struct batch batch;
    enum slot_state state;
    uint64_t order;
    unsigned last_thread;
};

struct worker {
    struct flow *flow;
    unsigned index;
    pthread_t thread;
    struct workspace workspace;
    struct error error;
};

/* The crew's lock guards all from `reading` on. */
struct flow {
    struct attempt *attempt;
    struct crew *crew;
    struct feed feed;
    struct landing landing;
    struct field_watch watch;
    enum late_key late_key;
    struct worker *workers;
    struct slot *slots;
    size_t slot_count;

    bool reading;
    bool is_landing;
    bool dry; /* The feed had nothing when it was last asked. */
    bool input_over;
    bool interrupted;
    bool large_block;
    bool over;
    uint64_t read_count;
    uint64_t landed_count;
    uint64_t bytes_read;
    size_t block_size;
    unsigned started;
    const struct error *failure;
};

static void *work(void *context);

static void lock(struct flow *f)
{
    pthread_mutex_lock(&f->crew->lock);
}

static void unlock(struct flow *f)
{
    pthread_mutex_unlock(&f->crew->lock);
}

/* Ends a step, with the lock taken again. */
static void finish_step(struct worker *w, int result)
{
    struct flow *f = w->flow;

    if (result < 0 && !f->failure)
        f->failure = &w->error;
    f->over |= result < 0;
    pthread_cond_broadcast(&f->crew->changed);
}

static struct slot *next_to_land(const struct flow *f)
{
    for (struct slot *slot = f->slots; !f->is_landing && slot < f->slots + f->slot_count; slot++) {
        if (slot->state == SLOT_READY && slot->order == f->landed_count)
            return slot;
    }
    return NULL;
}

static struct slot *slot_to_fill(const struct flow *f, unsigned thread)
{
    struct slot *found = NULL;

    if (f->reading || f->dry || f->input_over || f->large_block)
        return NULL;
    for (struct slot *slot = f->slots; slot < f->slots + f->slot_count; slot++) {
        if (slot->state == SLOT_FREE && slot->last_thread == thread)
            return slot;
        if (slot->state == SLOT_FREE && !found)
            found = slot;
    }
    return found;
}

static void adapt_block_size(struct flow *f, const struct batch *batch)
{
    const size_t usual = f->attempt->job->block_size;
    const size_t taken = batch->load.block.data.len - batch->rest.len;
    const size_t made = batch->encoded.len + batch->rejects.len;

    if (made > BLOCK_SIZE_MIN)
        f->block_size = MIN(usual, MAX(taken * OUTPUT_WANTED / made, BLOCK_SIZE_MIN));
}

static void land(struct worker *w, struct slot *slot)
{
    struct flow *f = w->flow;
    const bool large = slot->batch.load.block.data.len > LARGE_BLOCK;

    f->is_landing = true;
    adapt_block_size(f, &slot->batch);
    unlock(f);

    const int r = landing_land(&f->landing, &slot->batch, &w->workspace, w->index, &w->error);
    batch_recycle(&slot->batch);
    lock(f);
    f->is_landing = f->dry = false;
    f->large_block &= !large;
    f->landed_count++;
    slot->state = SLOT_FREE;
    finish_step(w, r);
}

static void start_workers(struct flow *f)
{
    const struct job *job = f->attempt->job;

    while (f->started < job->threads && f->bytes_read > f->started * job->block_size * 2 && !f->over &&
           thread_start(&f->workers[f->started].thread, work, &f->workers[f->started]))
        f->started++;
}

/* Returns 0 for a stop that leaves the input unfinished. */
static int next_load(struct flow *f, size_t block_size, struct load *load, struct error *err)
{
    struct source *source = f->attempt->source;

    if (f->attempt->control->stop && !source->winding_down) {
        if (!source->is_stream)
            return 0;
        source->winding_down = true;
        if (source->ops->wind_down)
            source->ops->wind_down(source);
    }
    return feed_next(&f->feed, block_size, load, err);
}

static void read_and_transform(struct worker *w, struct slot *slot)
{
    struct flow *f = w->flow;
    struct batch *batch = &slot->batch;
    const size_t block_size = f->block_size;

    f->reading = true;
    slot->state = SLOT_BUSY;
    slot->last_thread = w->index;
    unlock(f);

    int r = next_load(f, block_size, &batch->load, &w->error);
    lock(f);
    f->reading = false;
    if (r != SOURCE_BLOCK) {
        slot->state = SLOT_FREE;
        f->dry = r == SOURCE_IDLE;
        f->input_over = r != SOURCE_IDLE;
        f->interrupted = r == 0;
        finish_step(w, r);
        return;
    }
    slot->order = f->read_count++;
    f->bytes_read += batch->load.block.data.len;
    f->large_block = batch->load.block.data.len > LARGE_BLOCK;
    start_workers(f);
    finish_step(w, 0);
    unlock(f);

    batch_start(batch);
    r = transform(&f->landing.transformer, &w->workspace, batch, f->late_key, &w->error);
    lock(f);
    slot->state = SLOT_READY;
    if (r < 0)
        finish_step(w, r);
}

/* Nothing is under way, so this thread has both the feed and the sink. */
static void rest(struct worker *w)
{
    struct flow *f = w->flow;
    int64_t wake_at = f->feed.wake_at;

    f->reading = f->is_landing = true;
    unlock(f);

    const int r = landing_rest(&f->landing, w->index, &wake_at, &w->error);
    if (r == 0 && !f->attempt->control->stop)
        control_wait(f->attempt->control, f->feed.wait_fd, wake_at);
    lock(f);
    f->reading = f->is_landing = f->dry = false;
    if (r < 0)
        finish_step(w, r);
}

static void *work(void *context)
{
    struct worker *w = context;
    struct flow *f = w->flow;

    lock(f);
    while (!f->over) {
        const bool drained = f->landed_count == f->read_count && !f->reading && !f->is_landing;
        struct slot *slot = next_to_land(f);

        if (slot) {
            land(w, slot);
        } else if (crew_run_one(f->crew, w->index)) {
            continue;
        } else if ((slot = slot_to_fill(f, w->index))) {
            read_and_transform(w, slot);
        } else if (drained && f->input_over) {
            f->over = true;
            finish_step(w, 0);
        } else if (drained && f->dry) {
            rest(w);
        } else {
            pthread_cond_wait(&f->crew->changed, &f->crew->lock);
        }
    }
    unlock(f);
    return NULL;
}

static int run_workers(struct flow *f, struct error *err)
{
    for (unsigned i = 0; i < f->attempt->job->threads; i++) {
        f->workers[i].flow = f;
        f->workers[i].index = i;
    }
    (void)work(&f->workers[0]);
    for (unsigned i = 1; i < f->started; i++)
        pthread_join(f->workers[i].thread, NULL);
    if (f->failure) {
        *err = *f->failure;
        return error_code(err);
    }
    field_watch_report(&f->watch, 1, &f->attempt->control->reporter);
    return f->landing.in_oversize ? FLOW_TORN : f->interrupted ? FLOW_INTERRUPTED : FLOW_ENDED;
}

int flow_run(struct attempt *attempt, struct error *err)
{
    const struct job *job = attempt->job;
    struct flow f = {
        .attempt = attempt,
        .crew = &attempt->crew,
        .landing = {.attempt = attempt,
                    .transformer = {job, &attempt->shapes, &f.watch},
                    .commit_at = steady_ms() + (int64_t)job->settings->commit_interval},
        .workers = calloc(job->threads, sizeof(struct worker)),
        .slots = calloc((size_t)job->threads * SLOTS_PER_THREAD, sizeof(struct slot)),
        .slot_count = (size_t)job->threads * SLOTS_PER_THREAD,
        .block_size = job->block_size,
        .started = 1,
    };

    f.late_key = landing_late_key(&f.landing);
    feed_init(&f.feed, job, attempt->source, &attempt->shapes, &attempt->pace);
    field_watch_init(&f.watch);

    const int r = f.workers && f.slots ? run_workers(&f, err) : error_memory(err);
    for (size_t i = 0; f.slots && i < f.slot_count; i++)
        batch_done(&f.slots[i].batch);
    for (unsigned i = 0; f.workers && i < job->threads; i++)
        workspace_done(&f.workers[i].workspace);
    free(f.slots);
    free(f.workers);
    field_watch_done(&f.watch);
    feed_done(&f.feed);
    return r;
}
