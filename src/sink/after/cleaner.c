#include "sink/after/cleaner.h"

#include "base/clock.h"

/* A round looks at every file, so it is followed by a rest this many times as long. */
#define REST_FACTOR 20
/* The wall clock may jump. */
#define LONGEST_SLEEP_MS 600000
#define CHANGES_MAX (64 * KIB)

struct deletion {
    const struct after_config *config;
    struct sync_set unsynced;
    struct transaction forgotten;
};

static int forget(struct deletion *d, struct error *err)
{
    int r = sync_set_flush(&d->unsynced, err);

    if (r == 0 && d->forgotten.changes.len > 0)
        r = ledger_commit(d->config->ledger, &d->forgotten, err);
    d->forgotten.changes.len = 0;
    return r;
}

static int delete_file(void *context, const struct published_file *file, struct error *err)
{
    struct deletion *d = context;
    struct store *store = d->config->store;

    if (file->has_checksum_file) {
        struct placed_file beside = file->at;
        AUTO_BUF name = {0};

        buf_printf(&name, "%s" CHECKSUM_FILE_SUFFIX, file->at.name);
        beside.name = buf_text(&name);
        if (name.failed || store_remove(store, &beside, &d->unsynced, err) < 0)
            return name.failed ? error_memory(err) : error_code(err);
    }
    if (store_remove(store, &file->at, &d->unsynced, err) < 0)
        return error_code(err);
    transaction_remove(&d->forgotten, ENTRY_PUBLISHED_FILE, file->sequence);
    return d->forgotten.changes.len < CHANGES_MAX ? 0 : forget(d, err);
}

static int clean(struct chore *chore, struct error *err)
{
    struct cleaner *c = (struct cleaner *)chore;
    struct deletion d = {.config = c->config};
    const int64_t began = steady_ms();

    if (began < c->rested_at_ms && !chore->is_awaited) {
        chore->due_ms = c->rested_at_ms;
        return 0;
    }

    sync_set_init(&d.unsynced, -1);

    int r = retention_visit(&c->retention, delete_file, &d, err);
    r = r < 0 ? r : forget(&d, err);
    sync_set_done(&d.unsynced);
    transaction_done(&d.forgotten);

    const int64_t now = steady_ms();
    const int64_t expiry = c->retention.next_expiry_ms;
    c->rested_at_ms = r < 0 ? 0 : now + MIN((now - began) * REST_FACTOR, LONGEST_SLEEP_MS);
    if (expiry != NEVER)
        chore->due_ms = now + MIN(expiry - wall_ms() + 1, LONGEST_SLEEP_MS);
    return r;
}

void cleaner_init(struct cleaner *c, const struct after_config *config)
{
    chore_init(&c->chore, clean, config->reporter);
    c->config = config;
    c->retention = (struct retention){.age_ms = config->plan->keep_ms,
                                      .size = config->plan->keep_size,
                                      .ledger = config->ledger,
                                      .store = config->store,
                                      .stop = &c->chore.is_stopping};
}
