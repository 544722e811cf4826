#include "sink/after/after.h"

#include "base/clock.h"
#include "base/map.h"
#include "sink/after/cleaner.h"
#include "sink/after/command.h"
#include "sink/after/delivery.h"
#include "sink/after/outlet.h"

struct after {
    struct after_config config;
    struct delivery delivery;
    struct command_runner runner;
    struct cleaner cleaner;
    struct chore *first; /* Of those that the plan asks for. */
    bool has_news;
    bool knows_debts;
    struct map debts; /* The names for which earlier runs owe steps. */
    struct arena debt_texts;
};

static void put_first(struct after *a, struct chore *chore, bool is_wanted)
{
    if (!is_wanted)
        return;
    chore->next = a->first;
    a->first = chore;
}

struct after *after_new(const struct after_config *config)
{
    struct after *a = calloc(1, sizeof(*a));

    if (!a)
        return NULL;
    a->config = *config;
    delivery_init(&a->delivery, &a->config);
    command_runner_init(&a->runner, &a->config);
    cleaner_init(&a->cleaner, &a->config);
    put_first(a, &a->cleaner.chore, after_deletes(config->plan));
    put_first(a, &a->runner.chore, config->plan->command.count > 0);
    put_first(a, &a->delivery.chore, after_delivers(config->plan));
    return a;
}

static void stop_chores(struct after *a)
{
    for (struct chore *chore = a->first; chore; chore = chore->next)
        chore_stop(chore);
}

void after_free(struct after *a)
{
    if (!a)
        return;
    stop_chores(a);
    delivery_done(&a->delivery);
    chore_done(&a->runner.chore);
    chore_done(&a->cleaner.chore);
    map_done(&a->debts);
    arena_done(&a->debt_texts);
    free(a);
}

static int start_chores(struct after *a, struct error *err)
{
    for (struct chore *chore = a->first; chore; chore = chore->next) {
        if (!chore->is_running && chore_start(chore, err) < 0)
            return error_code(err);
    }
    return 0;
}

int after_start(struct after *a, bool frees_names, struct error *err)
{
    int64_t deadline = NEVER;
    struct error told;

    if (start_chores(a, err) < 0)
        return error_code(err);
    if (frees_names && after_relocates(a->config.plan))
        (void)chore_await(&a->delivery.chore, a->config.stop, &deadline, &told);
    return 0;
}

enum entry_kind after_first_kind(const struct after_plan *plan, const struct published_file *file)
{
    if (file->is_rejects)
        return ENTRY_PUBLISHED_FILE;
    return after_delivers(plan) ? ENTRY_OWED_DELIVERY : delivery_next_kind(plan);
}

void after_wake(struct after *a)
{
    if (a->first)
        chore_wake(a->first);
}

/* A destination that is in trouble must not fail the run, so what cannot be seen there counts as free. */
int after_is_taken(const struct after *a, const char *name, struct error *err)
{
    const struct after_plan *plan = a->config.plan;
    struct store *store = a->config.store;
    AUTO_BUF path = {0};

    if (!after_relocates(plan))
        return shipment_name_is_taken(plan, store, name, err);
    buf_printf(&path, "%s%s%s%s", plan->destination ? plan->destination : "", name, plan->codec ? "." : "",
               plan->codec ? plan->codec->extension : "");

    const int taken = store->ops->exists(store, name, err);
    return taken != 0 ? taken : shipment_name_is_taken(plan, store, buf_text(&path), err) > 0;
}

static struct placed_file marker_of(const struct after_plan *plan)
{
    return (struct placed_file){.folder = plan->destination ? plan->destination : "", .name = SUCCESS_FILE_NAME};
}

int after_note_news(struct after *a, struct error *err)
{
    const struct placed_file marker = marker_of(a->config.plan);
    struct store *store = a->config.store;

    if (a->config.plan->success_file && !a->has_news && store->ops->remove(store, &marker, err) < 0)
        return error_code(err);
    a->has_news = true;
    return 0;
}

static int write_marker(struct after *a, struct error *err)
{
    const struct placed_file marker = marker_of(a->config.plan);
    AUTO_OUTLET outlet = OUTLET_CLOSED;

    if (outlet_open(&outlet, &a->config, marker.folder, err) < 0)
        return error_code(err);

    struct store *store = outlet.store;
    const int is_there = store->ops->exists(store, marker.name, err);
    if (is_there < 0 || (is_there && store->ops->adopt(store, marker.name, err) < 0))
        return error_code(err);
    if (!is_there && (outlet_stage_bytes(&outlet, STAGE_FIRST_SIDE_NUMBER, SLICE(""), err) < 0 ||
                      outlet_sync_stage(&outlet, err) < 0 ||
                      store->ops->publish(store, STAGE_FIRST_SIDE_NUMBER, marker.name, true, err) < 0))
        return error_code(err);
    return store->ops->settle(store, err);
}

/* One chore's failure does not keep the next from the files that have got through. */
static int await_chores(struct after *a, struct error *err)
{
    int64_t deadline = NEVER;
    struct error later;
    int r = 0;

    for (struct chore *chore = a->first; chore; chore = chore->next) {
        const int awaited = chore_await(chore, a->config.stop, &deadline, r < 0 ? &later : err);

        r = r < 0 ? r : awaited;
    }
    return r;
}

/* A new attempt would not help, so the cause's own code must not ask for one. */
static int give_up(const struct after *a, int code, struct error *err)
{
    const struct error cause = *err;

    return error_set(err, *a->config.stop ? -ECANCELED : code,
                     "%s (the records are safe, and the next run does the rest)", cause.message);
}

static int load_debt(void *context, uint64_t sequence, struct unpacker *value, struct error *err)
{
    struct after *a = context;
    const struct published_file file = published_unpack(value, &a->debt_texts);

    (void)sequence;
    return !a->debt_texts.failed && map_put(&a->debts, slice_of(file.at.name), a) ? 0 : error_memory(err);
}

int after_make_way(struct after *a, const char *name, struct error *err)
{
    for (enum entry_kind kind = ENTRY_OWED_DELIVERY; !a->knows_debts && kind <= ENTRY_OWED_COMMAND; kind++) {
        if (ledger_load(a->config.ledger, kind, load_debt, a, err) < 0)
            return error_code(err);
    }
    a->knows_debts = true;
    if (!map_get(&a->debts, slice_of(name)))
        return 0;
    if (start_chores(a, err) < 0 || await_chores(a, err) < 0)
        return give_up(a, -EEXIST, err);
    map_clear(&a->debts);
    return 0;
}

int after_finish(struct after *a, bool is_complete, struct error *err)
{
    const struct after_plan *plan = a->config.plan;
    int r = await_chores(a, err);

    stop_chores(a);
    if (r == 0 && is_complete && plan->success_file)
        r = write_marker(a, err);
    if (r < 0)
        return give_up(a, -EIO, err);
    outlet_tidy(plan);
    return 0;
}
