#include "engine/dispenser/inside.h"

#define BLOCK_BYTES (64 * KIB)
/* Fields can make a short record long, so the limit follows what the last block became. */
#define FIRST_RECORD_LIMIT 16
#define TRAY_COST_WANTED (256 * KIB)

void refill_init(struct refill *r, const struct job *job)
{
    r->batch.notes_places = true;
    r->batch.load.block.before = r->before;
    r->record_limit = FIRST_RECORD_LIMIT;
    shapes_init(&r->shapes, job);
    field_watch_init(&r->watch);
}

void refill_done(struct refill *r)
{
    batch_done(&r->batch);
    workspace_done(&r->workspace);
    shapes_done(&r->shapes);
    field_watch_done(&r->watch);
    buf_done(&r->problems_told);
}

int error_bad_record(struct error *err, const char *path, uint64_t line, const char *reason)
{
    return error_set(err, -EILSEQ, "%s:%ju: %s (or set it aside with --on-error reject)", path, line, reason);
}

/* The records before it still go out, and their acknowledgements are stored. */
static void stop_at_bad_record(struct dispenser *d, const char *path, uint64_t line, const char *reason)
{
    d->input_over = true;
    pthread_mutex_lock(&d->lock);
    (void)error_bad_record(&d->failure, path, line, reason);
    pthread_cond_broadcast(&d->changed);
    pthread_mutex_unlock(&d->lock);
}

static bool is_first_of_its_kind(struct refill *r, const char *problem)
{
    FOR_EACH_POINTER (const char, told, &r->problems_told) {
        if (told == problem)
            return false;
    }
    BUF_PUSH(&r->problems_told, problem);
    return true;
}

static void tell_reject(struct dispenser *d, const char *problem, uint64_t line, const char *reason)
{
    struct refill *r = &d->refill;
    const struct block *block = &r->batch.load.block;
    const uint64_t id = block->input->id & ~TRIAL_ID;
    const char *path = block->input->names.shown;

    if (id == r->flawed_input)
        return;
    if (block->is_trial) {
        r->flawed_input = id;
        report(&d->control->reporter, "%s:%ju: %s (all of this input goes to the rejects)", path, line, reason);
    } else if (d->keeping.ledger && is_first_of_its_kind(r, problem)) {
        report(&d->control->reporter, "%s:%ju: %s (such records go to %s)", path, line, reason,
               d->keeping.rejects_path.ptr);
    } else if (!d->keeping.ledger && problem == oversize_problem) {
        report(&d->control->reporter, "%s:%ju: %s (it is passed over)", path, line, reason);
    }
}

static int shelve(struct dispenser *d, struct tray *tray, struct error *err)
{
    if (!tray || !tray_finish(tray, &d->refill.batch.load.block)) {
        tray_free(tray);
        return error_memory(err);
    }
    if (tray_count(tray) > 0)
        d->refill.record_limit =
            MAX(TRAY_COST_WANTED / (tray->text.len / tray_count(tray) + sizeof(struct serving)), 1);
    pthread_mutex_lock(&d->lock);

    const bool added = shelf_add(&d->shelf, tray);
    d->uncommitted |= tray->barrier != UINT64_MAX;
    pthread_cond_broadcast(&d->changed);
    pthread_mutex_unlock(&d->lock);
    return added ? 0 : error_memory(err);
}

static int fill_tray(struct dispenser *d, struct tray *tray, struct error *err)
{
    struct refill *r = &d->refill;
    struct batch *batch = &r->batch;
    const struct transformer transformer = {.job = &d->job, .shapes = &r->shapes, .watch = &r->watch};
    const bool stops = d->settings.on_error == ON_ERROR_FAIL;

    d->job.format = format_for_caller(&d->settings, batch->load.block.input);
    batch->is_refused = batch->load.block.input->id == r->flawed_input;
    while (batch->rest.len > 0 && tray->barrier == UINT64_MAX) {
        if (transform(&transformer, &r->workspace, batch, LATE_KEY_REJECTS, err) < 0)
            return error_code(err);
        if (!batch->load.block.is_trial)
            tray_add(tray, batch, stops);
        for (const struct reject_note *note = batch->notes; !stops && note < batch->notes + batch->note_count; note++)
            tell_reject(d, note->problem, note->line, batch->reasons.ptr + note->reason_start);
    }
    return 0;
}

static int take_records(struct dispenser *d, struct error *err)
{
    const struct batch *batch = &d->refill.batch;
    struct tray *tray = tray_new(&batch->load.block);

    if (tray && fill_tray(d, tray, err) < 0) {
        tray_free(tray);
        return error_code(err);
    }

    const bool stops = tray && tray->barrier != UINT64_MAX;
    if (shelve(d, tray, err) < 0)
        return error_code(err);
    if (stops)
        stop_at_bad_record(d, batch->origin.names->shown, batch->notes->line,
                           batch->reasons.ptr + batch->notes->reason_start);
    return 0;
}

/* It is too long to hold until the position passes it, so it is written now. */
static int take_long_record(struct dispenser *d, struct error *err)
{
    struct refill *r = &d->refill;
    struct batch *batch = &r->batch;
    const struct block *block = &batch->load.block;
    const bool is_first = !r->in_oversize;
    const bool is_last = block->kind == BLOCK_OVERSIZE_LAST;

    if (d->settings.on_error == ON_ERROR_FAIL) {
        stop_at_bad_record(d, block->input->names.shown, block->line, oversize_problem);
        return 0;
    }
    r->in_oversize = !is_last;
    if (is_first)
        tell_reject(d, oversize_problem, block->line, oversize_problem);
    if (d->keeping.ledger && !block->is_trial) {
        AUTO_BUF reason = {0};

        batch->rejects.len = 0;
        buf_add_text(&reason, oversize_problem);
        if (is_first)
            batch_frame_rejects(batch);
        if (is_first && !reason.failed)
            long_reject_begin(&r->oversize, &batch->origin, buf_slice(&reason), &batch->rejects);
        long_reject_more(&r->oversize, buf_slice(&block->data), &batch->rejects);
        if (is_last)
            long_reject_end(&r->oversize, &batch->rejects);
        if (reason.failed || batch->rejects.failed)
            return error_memory(err);
        if (keeping_add_rejects(d, buf_slice(&batch->rejects), err) < 0)
            return error_code(err);
    }
    pthread_mutex_lock(&d->lock);
    d->rejected += is_last && !block->is_trial;
    pthread_mutex_unlock(&d->lock);
    return is_last ? shelve(d, tray_new(block), err) : 0;
}

int refill_once(struct dispenser *d, struct error *err)
{
    struct refill *r = &d->refill;
    struct load *load = &r->batch.load;
    const struct demand demand = {MIN(d->job.block_size, BLOCK_BYTES), r->record_limit};
    int result = d->source->ops->next(d->source, demand, &load->block, err);

    if (result != SOURCE_BLOCK)
        return result;
    load->shape = shape_for(&r->shapes, load->block.input);
    if (!load->shape)
        return error_memory(err);
    if (load->block.is_trial && r->tried_input != load->block.input->id)
        r->flawed_input = 0;
    r->tried_input = load->block.is_trial ? load->block.input->id : 0;
    batch_start(&r->batch);
    result = load->block.kind == BLOCK_RECORDS ? take_records(d, err) : take_long_record(d, err);
    batch_recycle(&r->batch);
    return result < 0 ? result : SOURCE_BLOCK;
}
