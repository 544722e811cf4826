#include "sink/after/delivery.h"

#include "sink/after/link.h"

/* A batch ends after this many bytes, so that a backlog of large files needs little room, and shows one by one. */
#define BATCH_SIZE_MAX (64 * MIB)

struct batch_of_files {
    struct file_window window;
    struct shipment *shipments;
    size_t count;
    const char *folder; /* Of their outlet. */
    struct transaction transaction;
};

static void batch_done(struct batch_of_files *b)
{
    file_window_done(&b->window);
    free(b->shipments);
    transaction_done(&b->transaction);
}

static int commit(struct delivery *d, struct batch_of_files *b, struct error *err)
{
    const int r = ledger_commit(d->shipping.config->ledger, &b->transaction, err);

    b->transaction.changes.len = 0;
    return r;
}

/* An earlier run may have prepared files for another destination. A batch has one. */
static int gather(struct delivery *d, struct batch_of_files *b, struct error *err)
{
    uint64_t size = 0;

    free_names_release(&d->shipping.names);
    arena_reset(&d->shipping.texts);
    if (file_window_load(&b->window, d->shipping.config->ledger, ENTRY_OWED_DELIVERY, 0, d->batch_max, err) < 0)
        return error_code(err);
    b->shipments = calloc(b->window.count + 1, sizeof(*b->shipments));
    if (!b->shipments)
        return error_memory(err);
    for (b->count = 0; b->count < b->window.count && size < BATCH_SIZE_MAX; b->count++) {
        struct shipment *s = &b->shipments[b->count];

        if (shipment_load(s, &b->window.files[b->count], &d->shipping, err) < 0)
            return error_code(err);
        if (b->count > 0 && strcmp(s->folder, b->folder) != 0)
            break;
        b->folder = s->folder;
        size += s->original->at.size;
    }
    return 0;
}

/* That of the root lasts, and with it any connection. A destination is opened anew, in case it has been mounted anew.
 */
static int open_outlet(struct delivery *d, const char *folder, struct error *err)
{
    struct outlet *outlet = &d->shipping.outlet;

    if (outlet->stage && !*folder)
        return 0;
    outlet_close(outlet);
    return outlet_open(outlet, d->shipping.config, folder, err);
}

static int prepare(struct delivery *d, struct batch_of_files *b, struct error *err)
{
    for (struct shipment *s = b->shipments; s < b->shipments + b->count; s++) {
        if (s->is_prepared)
            continue;
        if (shipment_prepare(s, &d->shipping, err) < 0)
            return error_code(err);
        if (s->carriage != CARRIAGE_NONE || s->result.has_checksum_file)
            shipment_put(s, &b->transaction);
    }
    if (b->transaction.changes.len == 0 && !b->transaction.changes.failed)
        return 0;
    return outlet_sync_stage(&d->shipping.outlet, err) < 0 ? error_code(err) : commit(d, b, err);
}

/* Ends the batch before a file that must be begun again. */
static int place(struct delivery *d, struct batch_of_files *b, struct error *err)
{
    struct store *store = d->shipping.outlet.store;
    int r = 0;

    for (size_t i = 0; r == 0 && i < b->count; i++) {
        r = shipment_place(&b->shipments[i], &d->shipping, err);
        if (r == -EAGAIN) {
            b->shipments[i].is_prepared = false;
            shipment_put(&b->shipments[i], &b->transaction);
            b->count = i;
            r = 0;
        }
    }
    r = r < 0 ? r : store->ops->settle(store, err);
    for (size_t i = 0; r == 0 && i < b->count; i++)
        r = shipment_follow_up(&b->shipments[i], &d->shipping, err);
    r = r < 0 ? r : sync_set_flush(&d->shipping.left, err);
    return r < 0 ? r : store->ops->settle(store, err);
}

static int make_known(struct delivery *d, struct batch_of_files *b, struct error *err)
{
    const struct after_config *config = d->shipping.config;
    const struct after_plan *plan = config->plan;
    AUTO_BUF newest = {0};

    if (b->count > 0 && plan->link && !plan->link_follows_growth) {
        published_add_path(&b->shipments[b->count - 1].result, plan->root, &newest);
        if (link_point(plan->link, buf_text(&newest), plan->modes.folder, err) < 0)
            return error_code(err);
    }
    for (size_t i = 0; plan->announce && i < b->count; i++)
        announcer_add(&d->announcer, &b->shipments[i].result);
    if (announcer_flush(&d->announcer, &d->chore.is_stopping, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < b->count; i++) {
        struct published_file *file = &b->shipments[i].result;

        if (published_tell(file, plan->root, config->listener, err) < 0)
            return error_code(err);
        file->has_digest = false;
        published_put(file, delivery_next_kind(plan), &b->transaction);
    }
    return commit(d, b, err);
}

static int deliver_batch(struct chore *chore, struct error *err)
{
    struct delivery *d = (struct delivery *)chore;
    CLEANUP(batch_done) struct batch_of_files b = {.folder = ""};
    int r = gather(d, &b, err);

    if (r < 0 || b.count == 0)
        return r;
    r = open_outlet(d, b.folder, err);
    r = r < 0 ? r : prepare(d, &b, err);
    r = r < 0 ? r : place(d, &b, err);
    r = r < 0 ? r : make_known(d, &b, err);
    if (r < 0 || *b.folder)
        outlet_close(&d->shipping.outlet);
    if (r < 0)
        announcer_go_back(&d->announcer);
    d->batch_max = ANNOUNCED_MAX;
    return r < 0 ? r : 1;
}

void delivery_init(struct delivery *d, const struct after_config *config)
{
    chore_init(&d->chore, deliver_batch, config->reporter);
    d->shipping.config = config;
    d->shipping.stop = &d->chore.is_stopping;
    d->shipping.outlet = OUTLET_CLOSED;
    sync_set_init(&d->shipping.left, -1);
    announcer_init(&d->announcer, config->plan);
    /* The first file finds out whether a rename reaches the destination. */
    d->batch_max = 1;
}

void delivery_done(struct delivery *d)
{
    chore_done(&d->chore);
    outlet_close(&d->shipping.outlet);
    free_names_done(&d->shipping.names);
    arena_done(&d->shipping.texts);
    sync_set_done(&d->shipping.left);
    announcer_done(&d->announcer);
}
