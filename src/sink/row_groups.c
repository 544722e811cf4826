#include "sink/row_groups.h"

#include "sink/backlog.h"

#define GROUP_ROWS (1 << 20)
/* Of a row group's stripes, which are in memory twice while it is written. */
#define GROUP_SIZE (16 * MIB)
#define GROUPS_IN_MEMORY 16
#define HEAD_KEPT (256 * KIB)
#define BUFFER_KEPT MIB

struct column_task {
    struct task task;
    struct row_groups *owner;
    const struct parquet_layout *layout;
    size_t column;
    struct parquet_chunk chunk;
    bool sound;
};

struct row_groups {
    struct row_group_config config;
    struct parquet_bench **benches; /* One for each thread, made when it first needs one. */
    struct buf stripes;
    struct buf unread;      /* struct slice: what is left of each stripe. */
    struct backlog backlog; /* It refers to `stripes`. */
    struct buf metadata;
    size_t task_count;
    struct column_task tasks[];
};

struct row_groups *row_groups_new(const struct row_group_config *config)
{
    const size_t task_count = (size_t)config->threads * 4;
    struct row_groups *g = calloc(1, sizeof(*g) + task_count * sizeof(g->tasks[0]));

    if (!g)
        return NULL;
    g->config = *config;
    g->task_count = task_count;
    g->backlog = (struct backlog){.store = config->store, .context = config->context};
    g->benches = (struct parquet_bench **)calloc(config->threads, sizeof(void *));
    if (g->benches)
        return g;
    free(g);
    return NULL;
}

void row_groups_free(struct row_groups *g)
{
    if (!g)
        return;
    for (size_t i = 0; i < g->task_count; i++)
        parquet_chunk_done(&g->tasks[i].chunk);
    for (unsigned i = 0; i < g->config.threads; i++)
        parquet_bench_free(g->benches[i]);
    free((void *)g->benches);
    buf_done(&g->stripes);
    buf_done(&g->unread);
    backlog_done(&g->backlog);
    buf_done(&g->metadata);
    free(g);
}

static struct parquet_bench *bench_of(struct row_groups *g, unsigned thread)
{
    if (!g->benches[thread])
        g->benches[thread] = parquet_bench_new(g->config.codec, g->config.level);
    return g->benches[thread];
}

bool row_groups_make_stripe(struct row_groups *g, const struct parquet_layout *layout, struct slice rows,
                            struct buf *out, struct stripe_size *ret, unsigned thread)
{
    struct parquet_bench *bench = bench_of(g, thread);

    return bench && parquet_stripe(bench, layout, rows, out, ret);
}

static void begin_file(struct row_groups *g, const struct part *part)
{
    if (backlog_end_of(&g->backlog, part) == 0)
        backlog_refer(&g->backlog, PARQUET_MAGIC);
}

static void make_chunk(struct task *task, unsigned thread)
{
    struct column_task *t = (struct column_task *)task;
    struct parquet_bench *bench = bench_of(t->owner, thread);

    t->sound = bench && !t->chunk.shares.failed && parquet_chunk(bench, t->layout, t->column, &t->chunk);
}

/* Call for the columns in order. */
static void start_column(struct row_groups *g, const struct parquet_layout *layout, size_t column)
{
    struct column_task *t = &g->tasks[column % g->task_count];

    t->chunk.shares.len = 0;
    for (size_t i = 0; i < BUF_COUNT(&g->unread, struct slice); i++) {
        const struct slice share = parquet_take(&BUF_ITEMS(&g->unread, struct slice)[i]);

        BUF_PUSH(&t->chunk.shares, share);
    }
    t->task.run = make_chunk;
    t->owner = g;
    t->layout = layout;
    t->column = column;
    crew_submit(g->config.crew, &t->task);
}

/* Call for the columns in order. Later ones are made meanwhile. Returns NULL when memory has run out. */
static struct column_task *await_column(struct row_groups *g, const struct parquet_layout *layout, size_t column,
                                        unsigned thread)
{
    struct column_task *t = &g->tasks[column % g->task_count];
    const size_t end = MIN(column + g->task_count, parquet_column_count(layout));

    for (size_t next = column == 0 ? 0 : column + g->task_count - 1; next < end; next++)
        start_column(g, layout, next);
    crew_await(g->config.crew, &t->task, thread);
    return t->sound ? t : NULL;
}

static size_t group_size(const struct row_groups *g)
{
    return MIN(GROUP_SIZE, g->config.memory / GROUPS_IN_MEMORY);
}

static int write_chunk(struct row_groups *g, struct part *part, struct column_task *t, struct error *err)
{
    struct backlog *backlog = &g->backlog;
    const bool may_wait = !part->sealed && backlog->copies.len + t->chunk.head.len < group_size(g) / 4;

    parquet_add_chunk(t->layout, t->column, &t->chunk, g->config.codec, backlog_end_of(backlog, part), &g->metadata);
    (may_wait ? backlog_copy : backlog_refer)(backlog, buf_slice(&t->chunk.head));
    for (size_t i = 0; i < BUF_COUNT(&t->chunk.pages, struct slice); i++)
        backlog_refer(backlog, BUF_ITEMS(&t->chunk.pages, struct slice)[i]);

    const int r = may_wait ? 0 : backlog_write(backlog, backlog->len, err);
    buf_recycle(&t->chunk.head, HEAD_KEPT);
    return r;
}

static int take_stripes(struct row_groups *g, struct part *part, struct error *err)
{
    struct tails *tails = g->config.tails;

    if (backlog_begin(&g->backlog, part, err) < 0)
        return error_code(err);
    buf_recycle(&g->stripes, group_size(g) * 5 / 4);
    g->unread.len = 0;
    /* Room for a whole row group at once, since growing by steps would overshoot. What is not used takes no memory. */
    (void)buf_reserve(&g->stripes, group_size(g) * 9 / 8);
    if (tail_take(tails, &tails->spill, &part->draft.stripes, &g->stripes, err) < 0)
        return error_code(err);
    for (struct slice rest = buf_slice(&g->stripes); rest.len > 0;) {
        const struct slice stripe = parquet_take(&rest);

        BUF_PUSH(&g->unread, stripe);
    }
    return g->unread.failed ? error_memory(err) : 0;
}

static int write_group(struct row_groups *g, struct part *part, unsigned thread, struct error *err)
{
    struct draft *draft = &part->draft;
    const struct parquet_layout *layout = draft->layout->columns;
    uint64_t plain_len = 0;

    if (take_stripes(g, part, err) < 0)
        return error_code(err);
    begin_file(g, part);
    buf_recycle(&g->metadata, BUFFER_KEPT);
    parquet_add_group_start(layout, &g->metadata);
    for (size_t column = 0; column < parquet_column_count(layout); column++) {
        struct column_task *t = await_column(g, layout, column, thread);

        if (!t)
            return error_memory(err);
        if (write_chunk(g, part, t, err) < 0)
            return error_code(err);
        plain_len += t->chunk.plain_len;
    }
    parquet_add_group_end(draft->stripe_rows, plain_len, &g->metadata);
    draft->stripe_rows = draft->guess = draft->measured_guess = draft->measured = 0;
    draft->group_count++;
    if (tail_length(&draft->footer) + g->metadata.len > INT32_MAX / 2)
        return error_set(err, -EFBIG, "a Parquet file's footer would pass 1G; put {id} in the output's name");
    return !g->metadata.failed && tail_append(g->config.tails, &draft->footer, buf_slice(&g->metadata))
               ? 0
               : error_memory(err);
}

/* Makes the row group as it stands only to learn its size, since a dictionary and its compression are hard to guess. */
static int measure_group(struct row_groups *g, struct part *part, unsigned thread, struct error *err)
{
    struct draft *draft = &part->draft;
    const struct parquet_layout *layout = draft->layout->columns;

    if (take_stripes(g, part, err) < 0)
        return error_code(err);
    draft->measured_guess = draft->guess;
    draft->measured = 0;
    for (size_t column = 0; column < parquet_column_count(layout); column++) {
        const struct column_task *t = await_column(g, layout, column, thread);

        if (!t)
            return error_memory(err);
        draft->measured += t->chunk.stored_len;
    }
    return tail_append(g->config.tails, &draft->stripes, buf_slice(&g->stripes)) ? 0 : error_memory(err);
}

static uint64_t expected_size(const struct draft *draft)
{
    return draft->measured_guess > 0 ? draft->guess * draft->measured / draft->measured_guess : draft->guess;
}

/* A row group that may fill the file is measured, but only when it has grown by a share, which bounds the cost. */
static int update_file_size(struct row_groups *g, struct part *part, uint64_t rows_len, unsigned thread,
                            struct error *err)
{
    struct draft *draft = &part->draft;
    const uint64_t settled = backlog_end_of(&g->backlog, part) + tail_length(&draft->footer);
    const uint64_t room = g->config.roll_size - MIN(settled, g->config.roll_size);
    const uint64_t step = draft->measured_guess / (expected_size(draft) >= room ? 16 : 8);
    const uint64_t growth = draft->guess - draft->measured_guess;

    if (room > 0 && draft->measured + growth >= room && growth > step && measure_group(g, part, thread, err) < 0)
        return error_code(err);
    draft->file_size = MIN(settled + expected_size(draft), draft->file_size + rows_len * DRAFT_GROWTH_MAX);
    return 0;
}

int row_groups_add(struct row_groups *g, struct part *part, struct slice stripe, struct stripe_size size,
                   unsigned thread, struct error *err)
{
    struct draft *draft = &part->draft;

    if (!tail_append(g->config.tails, &draft->stripes, stripe))
        return error_memory(err);
    if (backlog_write(&g->backlog, 2 * stripe.len, err) < 0)
        return error_code(err);
    draft->stripe_rows += size.rows;
    draft->guess += size.guess;
    if ((draft->stripe_rows >= GROUP_ROWS || tail_length(&draft->stripes) >= group_size(g)) &&
        write_group(g, part, thread, err) < 0)
        return error_code(err);
    return part->sealed ? 0 : update_file_size(g, part, size.rows_len, thread, err);
}

int row_groups_end_file(struct row_groups *g, struct part *part, unsigned thread, struct error *err)
{
    struct draft *draft = &part->draft;
    struct tails *tails = g->config.tails;

    if ((draft->stripe_rows > 0 ? write_group(g, part, thread, err) : backlog_begin(&g->backlog, part, err)) < 0)
        return error_code(err);
    begin_file(g, part);
    g->metadata.len = 0;
    parquet_add_footer_start(draft->layout->columns, part->records, draft->group_count, &g->metadata);
    if (tail_take(tails, &tails->spill, &draft->footer, &g->metadata, err) < 0)
        return error_code(err);
    parquet_add_footer_end(draft->layout->columns, &g->metadata);
    if (g->metadata.failed)
        return error_memory(err);
    backlog_refer(&g->backlog, buf_slice(&g->metadata));
    return row_groups_settle(g, err);
}

int row_groups_settle(struct row_groups *g, struct error *err)
{
    const int r = backlog_finish(&g->backlog, err);

    buf_recycle(&g->stripes, group_size(g) * 5 / 4);
    return r;
}
