#include "engine/feed.h"

#include "base/clock.h"

#define SAMPLE_RECORDS 4096
#define SAMPLE_BYTES (4 * MIB)
#define SAMPLE_WAIT_MS 1000

struct held_load {
    struct load load;
    struct held_load *next;
};

void feed_init(struct feed *feed, const struct job *job, struct source *source, struct shapes *shapes,
               struct pace *pace)
{
    *feed = (struct feed){.job = job, .source = source, .shapes = shapes, .pace = pace};
}

static void release_held(struct feed *feed, struct load *into)
{
    struct held_load *held = feed->first_held;

    feed->first_held = held->next;
    buf_done(&into->block.data);
    *into = held->load;
    free(held);
}

void feed_done(struct feed *feed)
{
    while (feed->first_held)
        release_held(feed, &feed->incoming);
    buf_done(&feed->incoming.block.data);
}

static int read_load(struct feed *feed, size_t block_size, struct load *load, struct error *err)
{
    const struct demand demand = {block_size, pace_block_limit(feed->pace)};
    const int r = feed->source->ops->next(feed->source, demand, &load->block, err);

    feed->wait_fd = feed->source->wait_fd;
    feed->wake_at = feed->source->wake_at;
    if (r != SOURCE_BLOCK)
        return r;
    load->shape = shape_for(feed->shapes, load->block.input);
    if (!load->shape || load->block.data.failed)
        return error_memory(err);
    shapes_note_read(feed->shapes, load->shape, load->block.mark);
    return r;
}

static bool needs_sample(const struct feed *feed, const struct load *load)
{
    if (!job_learns_columns(feed->job) || load->shape->sampled || load->block.kind != BLOCK_RECORDS ||
        load->block.data.len == 0)
        return false;
    return feed->job->can_roll || shape_width(feed->shapes, load->shape) == 0;
}

/* Keeps a copy that is no larger than it must be, since the blocks may be thousands of small files. */
static int hold_incoming(struct feed *feed, struct error *err)
{
    const struct block *block = &feed->incoming.block;
    struct held_load *held = malloc(sizeof(*held));

    if (!held)
        return error_memory(err);
    *held = (struct held_load){.load = feed->incoming};
    held->load.block.data = (struct buf){0};
    buf_add(&held->load.block.data, buf_slice(&block->data));
    *(feed->first_held ? &feed->last_held->next : &feed->first_held) = held;
    feed->last_held = held;
    feed->held_bytes += sizeof(*held) + block->data.len;
    feed->has_incoming = false;
    buf_recycle(&feed->incoming.block.data, MIB);
    if (held->load.block.data.failed)
        return error_memory(err);
    return shape_learn(feed->shapes, feed->sampling, block->input, buf_slice(&held->load.block.data), block->context,
                       &feed->sample, err);
}

static bool block_ends_sample(const struct load *load)
{
    return load->block.mark == MARK_COMMIT || (load->block.mark == MARK_GROUP_END && load->shape->group != 0);
}

/* Returns 0 when the sample is complete. */
static int gather_sample(struct feed *feed, size_t block_size, struct error *err)
{
    while (feed->sample.records > 0 && feed->held_bytes < 2 * SAMPLE_BYTES) {
        const int r = feed->has_incoming ? SOURCE_BLOCK : read_load(feed, block_size, &feed->incoming, err);

        feed->wake_at = MIN(feed->wake_at, feed->sample_until);
        if (r < 0 || (r == SOURCE_IDLE && steady_ms() < feed->sample_until))
            return r;
        feed->has_incoming = r == SOURCE_BLOCK;
        if (r != SOURCE_BLOCK || feed->incoming.shape != feed->sampling || feed->incoming.block.kind != BLOCK_RECORDS)
            break;
        if (hold_incoming(feed, err) < 0)
            return error_code(err);
        if (block_ends_sample(&feed->last_held->load))
            break;
    }
    feed->sampling->sampled = shape_width(feed->shapes, feed->sampling) > 0;
    feed->sampling = NULL;
    return 0;
}

static void swap_loads(struct load *a, struct load *b)
{
    const struct load held = *a;

    *a = *b;
    *b = held;
}

static int next_unpaced(struct feed *feed, size_t block_size, struct load *load, struct error *err)
{
    for (;;) {
        int r = feed->sampling ? gather_sample(feed, block_size, err) : 0;

        if (r != 0)
            return r;
        if (feed->first_held) {
            release_held(feed, load);
            return SOURCE_BLOCK;
        }
        if (feed->has_incoming)
            swap_loads(load, &feed->incoming);
        r = feed->has_incoming ? SOURCE_BLOCK : read_load(feed, block_size, load, err);
        feed->has_incoming = r == SOURCE_BLOCK && needs_sample(feed, load);
        if (!feed->has_incoming)
            return r;
        swap_loads(load, &feed->incoming);
        feed->sampling = feed->incoming.shape;
        feed->sample = (struct sample){SAMPLE_RECORDS, SAMPLE_BYTES, true};
        feed->held_bytes = 0;
        /* Columns that an earlier process learnt are enough to go on with. */
        feed->sample_until = steady_ms() + (shape_width(feed->shapes, feed->sampling) == 0 ? SAMPLE_WAIT_MS : 0);
    }
}

static size_t records_read_ahead(const struct feed *feed)
{
    if (feed->first_held)
        return feed->first_held->load.block.record_count;
    return feed->has_incoming ? feed->incoming.block.record_count : 0;
}

int feed_next(struct feed *feed, size_t block_size, struct load *load, struct error *err)
{
    struct source *source = feed->source;

    if (!source->winding_down && !pace_allows(feed->pace, records_read_ahead(feed), &feed->wake_at)) {
        const bool attends = source->is_stream && source->ops->attend;

        if (attends && source->ops->attend(source, err) < 0)
            return error_code(err);
        feed->wait_fd = attends ? source->wait_fd : -1;
        feed->wake_at = attends ? MIN(feed->wake_at, source->wake_at) : feed->wake_at;
        return SOURCE_IDLE;
    }

    const int r = next_unpaced(feed, block_size, load, err);
    if (r != SOURCE_BLOCK)
        return r;

    if (load->block.is_trial || load->block.kind == BLOCK_OVERSIZE_FIRST || load->block.kind == BLOCK_OVERSIZE_MORE)
        load->block.record_count = 0;
    pace_note_block(feed->pace, load->block.record_count);
    return r;
}

int feed_survey(const struct job *job, struct shapes *shapes, const atomic_bool *stop, struct error *err)
{
    static const struct reporter silent = {0};
    struct source_config config = job->source;
    struct sample everything = {SIZE_MAX, SIZE_MAX, true};
    struct source *source = NULL;
    struct block block = {0};

    config.reporter = &silent;

    int r = source_open(&config, &source, err);
    if (r == 0)
        r = source->ops->resume(source, &(struct resumption){.is_first_run = true}, err);
    while (r >= 0 && r != SOURCE_ENDED && !*stop) {
        r = source->ops->next(source, (struct demand){MIB, NO_LIMIT}, &block, err);
        if (r != SOURCE_BLOCK || block.kind == BLOCK_OVERSIZE_FIRST || block.kind == BLOCK_OVERSIZE_MORE)
            continue;

        struct shape *shape = shape_for(shapes, block.input);
        r = shape ? 0 : error_memory(err);
        if (r == 0 && block.kind == BLOCK_RECORDS && block.data.len > 0)
            r = shape_learn(shapes, shape, block.input, buf_slice(&block.data), block.context, &everything, err);
        source->ops->landed(source, &block);
    }
    buf_done(&block.data);
    source_close(source);
    return MIN(r, 0);
}
