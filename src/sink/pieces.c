#include "sink/pieces.h"

#include <unistd.h>

#include "sink/row_groups.h"

#define BUFFER_KEPT (2 * MIB)

struct piece {
    struct task task;
    struct pieces *owner;
    struct part *part;
    bool first;
    bool last;
    struct buf plain;
    struct buf compressed;
    struct codec_sum sum;
    const struct parquet_layout *layout; /* If it becomes a stripe. */
    struct stripe_size stripe_size;
    int result;
};

struct pieces {
    struct piece_config config;
    void **compressors;            /* One for each thread, made when it first needs one. */
    struct row_groups *row_groups; /* Or NULL. */
    struct buf gathered;
    size_t oldest;
    size_t count;
    size_t capacity;
    struct piece ring[];
};

static int store(void *context, struct part *part, struct slice bytes, struct error *err)
{
    const struct pieces *p = context;
    const uint64_t offset = part->stored;

    if (bytes.len == 0)
        return 0;
    part_note_stored(part, bytes);
    if (p->config.stage)
        return stage_write(p->config.stage, part->number, offset, bytes, err);

    const int r = fs_write(part->is_rejects ? STDERR_FILENO : STDOUT_FILENO, bytes);
    return r < 0 ? error_system(err, r, "cannot write to standard %s", part->is_rejects ? "error" : "output") : 0;
}

struct pieces *pieces_new(const struct piece_config *config)
{
    const size_t capacity = config->threads == 1 ? 1 : (size_t)config->threads * (config->layouts ? 1 : 2) + 1;
    struct pieces *p = calloc(1, sizeof(*p) + capacity * sizeof(p->ring[0]));

    if (!p)
        return NULL;
    p->config = *config;
    p->capacity = capacity;
    p->compressors = (void **)calloc(config->threads, sizeof(void *));
    if (p->compressors && config->layouts)
        p->row_groups = row_groups_new(&(struct row_group_config){config->codec, config->level, config->layouts->memory,
                                                                  config->layouts->roll_size, config->threads,
                                                                  config->crew, config->tails, store, p});
    if (p->compressors && (p->row_groups || !config->layouts))
        return p;
    free((void *)p->compressors);
    free(p);
    return NULL;
}

void pieces_free(struct pieces *p)
{
    if (!p)
        return;
    for (size_t i = 0; i < p->capacity; i++) {
        buf_done(&p->ring[i].plain);
        buf_done(&p->ring[i].compressed);
    }
    for (unsigned i = 0; i < p->config.threads; i++) {
        if (p->compressors[i])
            p->config.codec->compressor_free(p->compressors[i]);
    }
    free((void *)p->compressors);
    row_groups_free(p->row_groups);
    buf_done(&p->gathered);
    free(p);
}

static int close_part(struct pieces *p, struct part *part, struct error *err)
{
    if (p->config.stage && part->stored == 0 && stage_write(p->config.stage, part->number, 0, SLICE(""), err) < 0)
        return error_code(err);
    return p->config.stage ? stage_seal(p->config.stage, part->number, part->stored, &part->stamp, err) : 0;
}

static void compress_piece(struct task *task, unsigned thread)
{
    struct piece *piece = (struct piece *)task;
    const struct piece_config *config = &piece->owner->config;
    void **compressor = &piece->owner->compressors[thread];

    piece->sum = (struct codec_sum){0};
    piece->result = 0;
    if (piece->plain.len == 0 && !piece->first)
        return;
    if (!*compressor)
        *compressor = config->codec->compressor_new(config->level);
    piece->result =
        *compressor ? config->codec->compress(*compressor, buf_slice(&piece->plain), &piece->compressed, &piece->sum)
                    : -ENOMEM;
}

static int write_compressed(struct pieces *p, struct piece *piece, struct error *err)
{
    const struct codec *codec = p->config.codec;
    struct part *part = piece->part;

    if (piece->result < 0)
        return error_system(err, piece->result, "cannot compress with %s", codec->name);
    if (codec->combine)
        codec->combine(&part->sum, &piece->sum);
    if (piece->last && codec->add_closing)
        codec->add_closing(&part->sum, &piece->compressed);
    return piece->compressed.failed ? error_memory(err) : store(p, part, buf_slice(&piece->compressed), err);
}

static void make_stripe(struct task *task, unsigned thread)
{
    struct piece *piece = (struct piece *)task;

    piece->result = row_groups_make_stripe(piece->owner->row_groups, piece->layout, buf_slice(&piece->plain),
                                           &piece->compressed, &piece->stripe_size, thread)
                        ? 0
                        : -ENOMEM;
}

static int write_stripe(struct pieces *p, struct piece *piece, unsigned thread, struct error *err)
{
    struct part *part = piece->part;

    if (piece->result < 0)
        return error_memory(err);
    if (row_groups_add(p->row_groups, part, buf_slice(&piece->compressed), piece->stripe_size, thread, err) < 0 ||
        (piece->last && row_groups_end_file(p->row_groups, part, thread, err) < 0))
        return error_code(err);
    if (piece->last)
        layouts_end_part(p->config.layouts, &part->draft);
    return 0;
}

static int write_oldest(struct pieces *p, unsigned thread, struct error *err)
{
    struct piece *piece = &p->ring[p->oldest];
    const size_t kept = piece->layout ? 2 * MAX(piece->part->draft.piece_size, 64 * KIB) : BUFFER_KEPT;

    p->oldest = (p->oldest + 1) % p->capacity;
    p->count--;
    piece->part->in_flight -= piece->plain.len;

    const int r = piece->layout ? write_stripe(p, piece, thread, err) : write_compressed(p, piece, err);
    buf_recycle(&piece->plain, kept);
    buf_recycle(&piece->compressed, kept);
    return r == 0 && piece->last ? close_part(p, piece->part, err) : r;
}

static int await_oldest(struct pieces *p, unsigned thread, struct error *err)
{
    crew_await(p->config.crew, &p->ring[p->oldest].task, thread);
    return write_oldest(p, thread, err);
}

static int cut_plain(struct pieces *p, struct part *part, struct slice more, bool last, struct error *err)
{
    struct tails *tails = p->config.tails;
    int r = 0;

    if (tail_length(&part->tail) > 0) {
        p->gathered.len = 0;
        r = tail_take(tails, &tails->spill, &part->tail, &p->gathered, err);
        if (r == 0 && more.len < p->gathered.len) {
            buf_add(&p->gathered, more);
            more.len = 0;
        }
        if (r == 0)
            r = p->gathered.failed ? error_memory(err) : store(p, part, buf_slice(&p->gathered), err);
    }
    if (r == 0)
        r = store(p, part, more, err);
    return r == 0 && last ? close_part(p, part, err) : r;
}

static int cut_compressed(struct pieces *p, struct part *part, struct slice more, bool last, unsigned thread,
                          struct error *err)
{
    int r = p->count == p->capacity ? await_oldest(p, thread, err) : 0;
    struct piece *piece = &p->ring[(p->oldest + p->count) % p->capacity];
    if (r == 0 && !buf_reserve(&piece->plain, tail_length(&part->tail) + more.len))
        r = error_memory(err);
    if (r == 0)
        r = tail_take(p->config.tails, &p->config.tails->spill, &part->tail, &piece->plain, err);
    if (r < 0)
        return r;
    buf_add(&piece->plain, more);
    piece->first = part->stored == 0 && part->in_flight == 0;
    piece->layout = p->row_groups ? part->draft.layout->columns : NULL;
    if (piece->first && !piece->layout)
        buf_add(&piece->compressed, p->config.codec->opening);
    piece->task.run = piece->layout ? make_stripe : compress_piece;
    piece->owner = p;
    piece->part = part;
    piece->last = last;
    part->in_flight += piece->plain.len;
    p->count++;

    crew_submit(p->config.crew, &piece->task);
    return 0;
}

/* A row cannot be split, so a long one is finished before another is read. */
static int cut_rows(struct pieces *p, struct part *part, struct slice more, bool last, unsigned thread,
                    struct error *err)
{
    const bool is_long = more.len > 2 * MAX(part->draft.piece_size, MIB);

    if (more.len == 0 && !last)
        return 0;
    if (cut_compressed(p, part, more, last, thread, err) < 0)
        return error_code(err);
    return is_long ? pieces_settle(p, part, thread, err) : 0;
}

int pieces_cut(struct pieces *p, struct part *part, struct slice more, bool last, unsigned thread, struct error *err)
{
    if (p->row_groups && !part->is_rejects)
        return cut_rows(p, part, more, last, thread, err);
    if (!p->config.codec || part->is_rejects)
        return cut_plain(p, part, more, last, err);

    /* A long record makes several pieces, so that it is not held twice more. */
    const size_t step = p->config.codec->piece_size;
    while (tail_length(&part->tail) + more.len > 2 * step) {
        const size_t len = step - MIN(step, tail_length(&part->tail));

        if (cut_compressed(p, part, (struct slice){more.ptr, len}, false, thread, err) < 0)
            return error_code(err);
        more = slice_from(more, len);
    }
    return cut_compressed(p, part, more, last, thread, err);
}

int pieces_collect(struct pieces *p, unsigned thread, struct error *err)
{
    int r = 0;

    while (r == 0 && p->count > 0 && crew_finished(p->config.crew, &p->ring[p->oldest].task))
        r = write_oldest(p, thread, err);
    return r;
}

int pieces_settle(struct pieces *p, const struct part *part, unsigned thread, struct error *err)
{
    int r = 0;

    while (r == 0 && p->count > 0 && (!part || part->in_flight > 0))
        r = await_oldest(p, thread, err);
    return r == 0 && p->row_groups ? row_groups_settle(p->row_groups, err) : r;
}
