#include "base/clock.h"
#include "kafka/source_state.h"

/* A member that does not poll is taken for stuck. */
#define POLL_GAP_MS 1000
/* Past this, reading waits for the commit before, so that a slow store does not fill the disk. */
#define UNSAVED_MAX (1024 * MIB)
#define LABEL_TOPIC_MAX 160
#define PATIENCE_TIMEOUTS 5

static struct kafka_source *source_of(struct source *source)
{
    return (struct kafka_source *)source;
}

static const char *keep_text(struct arena *arena, struct buf *text)
{
    const char *kept = arena_copy(arena, buf_slice(text)).ptr;

    arena->failed |= text->failed;
    text->len = 0;
    return kept;
}

static void init_partition(struct kafka_source *s, struct kafka_partition *p, const struct bookmark *which)
{
    struct arena *arena = &s->partitions.arena;
    struct input *input = &p->input.input;
    const struct slice topic = arena_copy(arena, slice_of(which->topic));
    AUTO_BUF text = {0};

    *p = (struct kafka_partition){.lane.open_from = NO_OFFSET, .committed = *which, .end = NO_OFFSET};
    message_input_init(&p->input, &s->format);
    input->id = (uint64_t)(p - s->partitions.items) + 1;
    input->lane = s->has_group ? &p->lane : NULL;
    input->has_messages = true;
    buf_printf(&text, KAFKA_SCHEME "%s/%s/%d", s->member->address.brokers, which->topic, which->partition);
    input->names =
        (struct source_names){keep_text(arena, &text), topic, topic, topic, topic, (uint64_t)which->partition};
    buf_printf(&text, "%.*s-%d-", LABEL_TOPIC_MAX, which->topic, which->partition);
    p->lane.label = keep_text(arena, &text);
}

static int set_range(struct kafka_source *s, struct kafka_partition *p, struct error *err)
{
    const struct settings *settings = s->config->settings;
    int64_t low = 0;
    int64_t high = 0;

    if ((settings->stop_at_end || !s->has_group) &&
        consumer_bounds(s->member->consumer, &p->committed, &low, &high, err) < 0)
        return error_code(err);
    if (!s->has_group)
        p->committed.offset = settings->start == START_BEGINNING ? low : high;
    p->landed_to = p->read_to = p->saved_to = (uint64_t)p->committed.offset;
    /* An offset past the end is read, so that the broker can say if it is out of range. */
    if (settings->stop_at_end)
        p->end = p->committed.offset <= high ? (uint64_t)high : p->read_to + 1;
    s->unfinished += p->read_to < p->end;
    return 0;
}

static int start(struct kafka_source *s, const struct buf *assignment, struct error *err)
{
    const size_t count = BUF_COUNT(assignment, struct bookmark);
    struct partitions *partitions = &s->partitions;
    AUTO_BUF starts = {0};

    partitions->items = arena_alloc(&partitions->arena, count * sizeof(*partitions->items));
    partitions->count = partitions->items ? count : 0;
    FOR_EACH_PARTITION(p, partitions)
    {
        init_partition(s, p, BUF_ITEMS(assignment, struct bookmark) + (p - partitions->items));
    }
    if (assignment->failed || partitions->arena.failed)
        return error_memory(err);
    if (s->has_group && group_take_over(&s->group, &s->member->all, err) < 0)
        return error_code(err);
    FOR_EACH_PARTITION(p, partitions)
    {
        if (set_range(s, p, err) < 0)
            return error_code(err);
        BUF_PUSH(&starts, p->committed);
    }
    s->has_started = true;
    return starts.failed ? error_memory(err) : consumer_start(s->member->consumer, &starts, err);
}

/* Takes one step toward having partitions. */
static int get_started(struct kafka_source *s, struct error *err)
{
    struct kafka_member *m = s->member;
    rd_kafka_message_t *message = NULL;

    if (!m->has_joined) {
        const int connected = consumer_connect(m->consumer, m->has_ever_connected, &m->all, err);

        s->base.wake_at = 0;
        if (connected <= 0)
            return connected;
        m->has_ever_connected = m->has_joined = true;
        return s->has_group ? consumer_join(m->consumer, err) : start(s, &m->all, err);
    }

    const int r = consumer_poll(m->consumer, &message, err);
    if (message) {
        rd.rd_kafka_message_destroy(message);
        s->base.wake_at = 0;
    }
    return r == DELIVERY_ASSIGNED ? start(s, consumer_assignment(m->consumer), err) : MIN(r, 0);
}

/* A failure is raised by the next source, once this one's records are published. */
static int end(struct kafka_source *s, struct error *err)
{
    struct error *failure = &s->member->failure;
    const bool stops = s->config->settings->stop_at_end;
    const bool is_complete = stops && s->has_started && s->unfinished == 0;

    if (stops && !is_complete && s->base.winding_down && failure->code == 0)
        error_format(failure, -EINTR, false, "interrupted before the topic's end; run the same command again to go on");
    if (failure->code < 0 && !s->has_group) {
        *err = *failure;
        return error_code(err);
    }
    s->has_ended = true;
    s->base.goes_on = failure->code < 0 || (s->is_revoked && !is_complete && !s->base.winding_down);
    return SOURCE_ENDED;
}

/* A run with an end does not wait for ever. Only for its partitions it does, as long as the cluster answers. */
static int note_idle(struct kafka_source *s, struct error *err)
{
    struct kafka_member *m = s->member;
    const int64_t now = steady_ms();
    const int64_t patience = (int64_t)PATIENCE_TIMEOUTS * consumer_timeout_ms(m->consumer);

    m->waited_ms += s->idle_at ? now - s->idle_at : 0;
    s->idle_at = now;
    if (m->waited_ms < patience)
        return SOURCE_IDLE;
    m->waited_ms = 0;
    if (m->has_joined && !s->has_started && consumer_connect(m->consumer, true, &m->all, err) > 0)
        return SOURCE_IDLE;
    error_format(&m->failure, -ETIMEDOUT, false,
                 KAFKA_SCHEME
                 "%s has given nothing for %jd seconds, short of the topic's end; when it is back, run the "
                 "same command again to go on",
                 m->address.brokers, patience / 1000);
    return SOURCE_ENDED;
}

static int next(struct source *source, struct demand demand, struct block *block, struct error *err)
{
    struct kafka_source *s = source_of(source);

    if (s->has_ended || source->winding_down)
        return end(s, err);
    source->wake_at = steady_ms() + POLL_GAP_MS;
    if (!s->has_started && get_started(s, err) < 0)
        return error_code(err);

    int r = s->has_started ? kafka_read_block(s, demand, block, err) : SOURCE_IDLE;
    if (r == SOURCE_BLOCK)
        s->member->waited_ms = s->idle_at = 0;
    else if (r == SOURCE_IDLE && s->config->settings->stop_at_end)
        r = note_idle(s, err);
    return r == SOURCE_ENDED ? end(s, err) : r;
}

static void landed(struct source *source, const struct block *block)
{
    struct kafka_source *s = source_of(source);

    s->partitions.items[block->input->id - 1].landed_to = block->end.offset;
    s->unsaved_bytes += block->data.len;
    source->wants_commit = s->unsaved_bytes > UNSAVED_MAX;
}

static int save(struct source *source, const struct source_commit *commit, struct error *err)
{
    struct kafka_source *s = source_of(source);

    s->unsaved_bytes = 0;
    source->wants_commit = false;
    return s->has_group ? group_save(&s->group, commit->transaction, err) : 0;
}

static void measure(struct source *source, struct lag *ret)
{
    const struct kafka_source *s = source_of(source);

    *ret = (struct lag){0};
    if (!s->has_started)
        return;
    FOR_EACH_PARTITION(p, &s->partitions)
    {
        const struct source_names *names = &p->input.input.names;
        const uint64_t landed_to = p->landed_to;
        const uint64_t end = consumer_known_end(s->member->consumer, names->topic.ptr, (int32_t)names->partition);

        ret->unread_messages += end - MIN(end, landed_to);
    }
}

static int preview(struct source *source, input_visitor *visit, void *context, struct error *err)
{
    const struct kafka_source *s = source_of(source);
    const struct input input = {
        .names = {.shown = s->config->settings->inputs.items[0], .name = SLICE("")},
        .format = s->format.values,
        .has_messages = true,
    };

    return visit(context, &input, err);
}

static int open_ledger(struct source *source, const struct location *where, int stage_fd, struct ledger **ret_ledger,
                       struct store **ret_store, struct error *err)
{
    struct kafka_source *s = source_of(source);

    s->group = (struct group){.config = s->config,
                              .memory = &s->member->memory,
                              .consumer = s->member->consumer,
                              .partitions = &s->partitions};
    if (group_open(&s->group, where, stage_fd, err) < 0)
        return error_code(err);
    s->has_group = true;
    *ret_ledger = &s->group.ledger;
    *ret_store = &s->group.store;
    return 0;
}

static int resume(struct source *source, const struct resumption *from, struct error *err)
{
    const struct kafka_member *m = source_of(source)->member;

    (void)from;
    return m->has_joined ? consumer_release(m->consumer, err) : 0;
}

static void leave(struct kafka_member *m)
{
    consumer_close(m->consumer);
    m->consumer = NULL;
    m->has_joined = false;
}

static void close_source(struct source *source)
{
    struct kafka_source *s = source_of(source);

    if (s->held)
        rd.rd_kafka_message_destroy(s->held);
    if (!source->goes_on || s->group.has_failed)
        leave(s->member);
    FOR_EACH_PARTITION(p, &s->partitions)
    {
        buf_done(&p->lane.sealed);
    }
    arena_done(&s->partitions.arena);
    message_format_done(&s->format);
    message_tables_done(&s->tables);
    buf_done(&s->headers);
    buf_done(&s->work);
    free(s);
}

static void free_member(void *member)
{
    struct kafka_member *m = member;

    leave(m);
    kafka_address_done(&m->address);
    group_memory_done(&m->memory);
    buf_done(&m->all);
    free(m);
}

/* Takes the address. */
static struct kafka_member *member_for(struct keepsake *keepsake, struct kafka_address *address)
{
    struct kafka_member *m = keepsake->it ? NULL : calloc(1, sizeof(*m));

    if (m) {
        m->address = *address;
        *keepsake = (struct keepsake){m, free_member};
    } else {
        kafka_address_done(address);
    }
    return keepsake->it;
}

int kafka_topics_open(const struct source_config *config, struct kafka_address *address, struct source **ret,
                      struct error *err)
{
    static const struct source_ops ops = {.preview = preview,
                                          .open_ledger = open_ledger,
                                          .resume = resume,
                                          .next = next,
                                          .landed = landed,
                                          .save = save,
                                          .measure = measure,
                                          .close = close_source};
    struct kafka_member *m = member_for(config->keepsake, address);

    if (m && m->failure.code < 0) {
        *err = m->failure;
        return error_code(err);
    }

    struct kafka_source *s = m ? calloc(1, sizeof(*s)) : NULL;
    if (!s)
        return error_memory(err);
    s->base = (struct source){.ops = &ops, .is_stream = true};
    s->config = config;
    s->member = m;
    if (message_format_open(&s->format, config, err) < 0 ||
        (!m->consumer && consumer_open(config, &m->address, &m->consumer, err) < 0)) {
        close_source(&s->base);
        return error_code(err);
    }
    s->base.wait_fd = consumer_wait_fd(m->consumer);
    *ret = &s->base;
    return 0;
}
