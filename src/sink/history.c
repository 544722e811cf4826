#include "sink/history.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"

#define COUNTERS_ID 0
#define WINDOW 256
/* How many more a patrol looks at, for as long as it finds them gone. */
#define EXTRA_LOOKS 16384
/* This process's own files are not worth a look before they are this old. */
#define YOUNG_MS 30000
/* A commit waits for the patrol, and a remote store is slow to answer. */
#define PATROL_MS 100

static int load_counters(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    struct history *h = context;

    (void)err;
    if (id != COUNTERS_ID)
        return 0;
    h->next_sequence = h->first_of_process = unpack_number(value);
    h->cursor = unpack_number(value);
    return 0;
}

int history_load(struct history *h, struct ledger *ledger, const struct after_plan *plan, struct error *err)
{
    h->plan = plan;
    return ledger_load(ledger, ENTRY_HISTORY, load_counters, h, err) < 0 ? error_code(err)
                                                                         : missing_files_load(&h->missing, ledger, err);
}

void history_done(struct history *h)
{
    buf_done(&h->forgotten);
    missing_files_done(&h->missing);
}

void history_enter(struct history *h, struct published_file *file)
{
    const uint64_t traits[] = {h->next_sequence, hash_bytes(slice_of(file->at.name)), file->at.stamp,
                               (uint64_t)file->time_ms, file->checksum};

    file->sequence = h->next_sequence++;
    file->id = hash_bytes((struct slice){(const char *)traits, sizeof(traits)});
    h->changed = true;
}

void history_save(struct history *h, struct transaction *t)
{
    if (!h->changed || t->changes.len == 0)
        return;
    for (size_t i = 0; i < BUF_COUNT(&h->forgotten, uint64_t); i++)
        transaction_remove(t, ENTRY_PUBLISHED_FILE, BUF_ITEMS(&h->forgotten, uint64_t)[i]);
    if (h->forgotten.len > 0)
        missing_files_save(&h->missing, t);
    h->forgotten.len = 0;
    h->changed = false;
    pack_number(&t->value, h->next_sequence);
    pack_number(&t->value, h->cursor);
    transaction_put(t, ENTRY_HISTORY, COUNTERS_ID);
}

struct suspect {
    uint64_t path_hash;
    uint64_t sequence;
};

struct patrol {
    struct history *history;
    struct store *store;
    bool is_remote;
    size_t looks_left;   /* At files that are there. */
    struct map suspects; /* Another file is at their path. That is damage for verify to find, unless it is ours too. */
    struct arena arena;
};

static uint64_t hash_of_path(const struct published_file *file)
{
    return hash_bytes(slice_of(file->at.name)) + hash_bytes(slice_of(file->at.folder)) * 3;
}

static void forget_if_replaced_by(struct patrol *p, const struct published_file *file)
{
    const uint64_t hash = hash_of_path(file);
    const struct suspect *older = map_get(&p->suspects, map_number_key(&hash));

    if (older && older->sequence < file->sequence) {
        BUF_PUSH(&p->history->forgotten, older->sequence);
        map_remove(&p->suspects, map_number_key(&hash));
        p->looks_left++;
    }
}

/* Retention deletes a file before its entry. */
static bool is_missed(const struct after_plan *plan, const struct published_file *file)
{
    return !file->is_rejects && plan->keep_size == 0 &&
           (plan->keep_ms == 0 || file->time_ms + (int64_t)plan->keep_ms > wall_ms());
}

static int look_at(struct patrol *p, const struct published_file *file, struct error *err)
{
    struct error ignored;
    const int found = p->store->ops->recognise(p->store, &file->at, &ignored);

    forget_if_replaced_by(p, file);
    if (found == FOUND_NOTHING && is_missed(p->history->plan, file))
        missing_files_add(&p->history->missing, file);
    if (found == FOUND_NOTHING)
        BUF_PUSH(&p->history->forgotten, file->sequence);
    else
        p->looks_left = found < 0 ? 0 : p->looks_left - 1;
    if (found != FOUND_ANOTHER)
        return 0;

    struct suspect *suspect = arena_alloc(&p->arena, sizeof(*suspect));
    if (suspect)
        *suspect = (struct suspect){hash_of_path(file), file->sequence};
    return suspect && map_put(&p->suspects, map_number_key(&suspect->path_hash), suspect) ? 0 : error_memory(err);
}

static int try_suspects(struct patrol *p, struct ledger *ledger, uint64_t first, struct error *err)
{
    AUTO_WINDOW w = {.count = WINDOW};

    while (p->suspects.count > 0 && w.count == WINDOW) {
        if (file_window_load(&w, ledger, ENTRY_PUBLISHED_FILE, first, WINDOW, err) < 0)
            return error_code(err);
        for (size_t i = 0; i < w.count; i++) {
            forget_if_replaced_by(p, &w.files[i]);
            first = w.files[i].sequence + 1;
        }
    }
    return 0;
}

/* Returns 1 if it has come to the end. */
static int go_on(struct patrol *p, struct ledger *ledger, struct error *err)
{
    struct history *h = p->history;
    const int64_t born_by = wall_ms() - YOUNG_MS;
    const int64_t deadline = steady_ms() + PATROL_MS;
    AUTO_WINDOW w = {0};

    for (size_t left = p->looks_left + EXTRA_LOOKS; left >= WINDOW; left -= WINDOW) {
        if (file_window_load(&w, ledger, ENTRY_PUBLISHED_FILE, h->cursor, WINDOW, err) < 0)
            return error_code(err);
        for (size_t i = 0; i < w.count; i++) {
            const struct published_file *file = &w.files[i];

            if (file->sequence >= h->first_of_process && file->time_ms > born_by)
                return 1;
            if (p->looks_left == 0 || (p->is_remote && steady_ms() > deadline))
                return 0;
            if (look_at(p, file, err) < 0)
                return error_code(err);
            h->cursor = file->sequence + 1;
        }
        if (w.count < WINDOW)
            return 1;
    }
    return 0;
}

int history_patrol(struct history *h, struct ledger *ledger, struct store *store, bool is_remote, struct error *err)
{
    struct patrol p = {
        .history = h, .store = store, .is_remote = is_remote, .looks_left = h->entered * 2 + !h->has_patrolled};

    if (p.looks_left == 0 || h->forgotten.len > 0 || !store->ops->recognise)
        return 0;
    h->entered = 0;
    h->has_patrolled = true;

    const int ended = go_on(&p, ledger, err);
    const int r = ended < 0 ? ended : try_suspects(&p, ledger, h->cursor, err);
    h->cursor = ended > 0 ? 0 : h->cursor;
    h->changed |= h->forgotten.len > 0;
    map_done(&p.suspects);
    arena_done(&p.arena);
    return h->forgotten.failed ? error_memory(err) : r;
}
