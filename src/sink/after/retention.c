#include "sink/after/retention.h"

#include "base/clock.h"

#define WINDOW 1024

struct round {
    struct retention *retention;
    int64_t now_ms;
    uint64_t newest; /* It is kept even if it alone is over the size. */
    published_visitor *visit;
    void *context;
};

static int for_each_deletable(struct round *round, published_visitor *visit, struct error *err)
{
    const struct retention *r = round->retention;
    AUTO_WINDOW w = {.count = WINDOW};

    for (uint64_t first = 0; w.count == WINDOW;) {
        if (file_window_load(&w, r->ledger, ENTRY_PUBLISHED_FILE, first, WINDOW, err) < 0)
            return error_code(err);
        for (size_t i = 0; i < w.count; i++) {
            const struct published_file *file = &w.files[i];

            if (r->stop && *r->stop)
                return error_set(err, -ECANCELED, "stopped");
            if (!file->is_rejects && !file->is_shared && visit(round, file, err) < 0)
                return error_code(err);
            first = file->sequence + 1;
        }
    }
    return 0;
}

/* Files that consumers have taken must not count against those that are left. */
static int measure(void *context, const struct published_file *file, struct error *err)
{
    struct round *round = context;
    struct retention *r = round->retention;
    const int found = r->store->ops->recognise(r->store, &file->at, err);

    if (found == FOUND_OURS) {
        r->kept_size += file->at.size;
        round->newest = file->sequence;
    }
    return MIN(found, 0);
}

static int judge(void *context, const struct published_file *file, struct error *err)
{
    const struct round *round = context;
    struct retention *r = round->retention;
    const int64_t expiry = r->age_ms > 0 ? file->time_ms + (int64_t)r->age_ms : NEVER;

    if (expiry > round->now_ms && (r->kept_size <= r->size || file->sequence >= round->newest)) {
        r->next_expiry_ms = MIN(r->next_expiry_ms, expiry);
        return 0;
    }

    const int found = r->store->ops->recognise(r->store, &file->at, err);
    if (found != FOUND_OURS)
        return MIN(found, 0);
    r->kept_size -= MIN(file->at.size, r->kept_size);
    return round->visit(round->context, file, err);
}

int retention_visit(struct retention *r, published_visitor *visit, void *context, struct error *err)
{
    struct round round = {.retention = r, .now_ms = wall_ms(), .visit = visit, .context = context};

    r->kept_size = 0;
    r->next_expiry_ms = NEVER;
    if (r->size > 0 && for_each_deletable(&round, measure, err) < 0)
        return error_code(err);
    return r->age_ms > 0 || r->kept_size > r->size ? for_each_deletable(&round, judge, err) : 0;
}
