#include "kafka/group.h"

enum step {
    STEP_PROPOSE,
    STEP_WITNESS,
    STEP_FULFIL
};

/* Takes one step for each proposal that has a manifest, and makes them durable together. */
static int take_step(const struct group *g, enum step step, const struct buf *proposals, struct error *err)
{
    uint64_t published = 0;
    int r = 0;

    for (size_t i = 0; r == 0 && i < BUF_COUNT(proposals, struct proposal); i++) {
        struct proposal *each = BUF_ITEMS(proposals, struct proposal) + i;
        const struct shelf shelf = group_shelf(g, each->partition);

        if (each->manifest.edition.number == 0)
            continue;
        r = step == STEP_PROPOSE   ? manifest_propose(&shelf, g->stage_fd, &each->manifest, err)
            : step == STEP_WITNESS ? manifest_witness(&shelf, &each->manifest, err)
                                   : manifest_fulfil(&shelf, &each->manifest, &published, err);
    }
    return r < 0 ? r : g->shared->ops->settle(g->shared, err);
}

static int commit_offsets(const struct group *g, const struct buf *proposals, struct error *err)
{
    const size_t count = BUF_COUNT(proposals, struct proposal);
    AUTO_BUF bookmarks = {0};

    for (size_t i = 0; i < count; i++) {
        const struct proposal *each = BUF_ITEMS(proposals, struct proposal) + i;
        struct kafka_partition *p = each->partition;

        if (each->manifest.edition.number > 0)
            p->edition = each->manifest.edition;
        p->committed.offset = (int64_t)each->manifest.offset;
        edition_spell(&p->edition, p->committed.note, sizeof(p->committed.note));
        BUF_PUSH(&bookmarks, p->committed);
    }
    return bookmarks.failed ? error_memory(err)
                            : consumer_commit(g->consumer, BUF_ITEMS(&bookmarks, struct bookmark), count, err);
}

int group_commit(struct group *g, struct buf *proposals, struct error *err)
{
    if (proposals->len == 0 || proposals->failed)
        return proposals->failed ? error_memory(err) : 0;
    if (take_step(g, STEP_PROPOSE, proposals, err) < 0 || commit_offsets(g, proposals, err) < 0 ||
        take_step(g, STEP_WITNESS, proposals, err) < 0)
        return error_code(err);
    return take_step(g, STEP_FULFIL, proposals, err);
}

int group_save(struct group *g, struct transaction *t, struct error *err)
{
    FOR_EACH_PARTITION(p, g->partitions)
    {
        const uint64_t offset = MIN(p->lane.open_from, (uint64_t)p->landed_to);

        if (p->lane.sealed.failed)
            return error_memory(err);
        if (offset == p->saved_to && p->lane.sealed.len == 0)
            continue;
        pack_number(&t->value, offset);
        pack_number(&t->value, p->lane.next_id);
        pack_bytes(&t->value, buf_slice(&p->lane.sealed));
        transaction_put(t, ENTRY_PARTITION, (uint64_t)(p - g->partitions->items));
        p->saved_to = offset;
        p->lane.sealed.len = 0;
    }
    return 0;
}

static struct proposal proposal_of(const struct group *g, const struct change *change)
{
    struct proposal proposal = {.partition = &g->partitions->items[change->id]};
    struct unpacker u = {.rest = change->value};

    proposal.manifest.offset = unpack_number(&u);
    proposal.manifest.next_id = unpack_number(&u);
    proposal.manifest.files = unpack_bytes(&u);
    proposal.manifest.edition.number = proposal.manifest.files.len > 0 ? proposal.partition->edition.number + 1 : 0;
    return proposal;
}

static struct buf *memory_for(const struct group *g, enum entry_kind kind, uint64_t id)
{
    return kind == ENTRY_RUN ? &g->memory->run : kind == ENTRY_SHAPE && id == 0 ? &g->memory->shape : NULL;
}

static int commit(struct ledger *ledger, const struct transaction *t, struct error *err)
{
    struct group *g = (struct group *)ledger;
    AUTO_BUF proposals = {0};
    struct change change;

    for (struct unpacker u = {.rest = buf_slice(&t->changes)}; transaction_next(&u, &change);) {
        if (change.kind == ENTRY_PARTITION && change.action == CHANGE_PUT) {
            const struct proposal proposal = proposal_of(g, &change);

            BUF_PUSH(&proposals, proposal);
        }
    }
    g->has_failed = group_doubt(group_commit(g, &proposals, err), err) < 0;
    for (struct unpacker u = {.rest = buf_slice(&t->changes)}; !g->has_failed && transaction_next(&u, &change);) {
        struct buf *kept = memory_for(g, change.kind, change.id);

        if (kept) {
            kept->len = 0;
            buf_add(kept, change.value);
        }
    }
    return g->has_failed ? error_code(err) : 0;
}

static int load(struct ledger *ledger, enum entry_kind kind, entry_visitor *visit, void *context, struct error *err)
{
    const struct buf *kept = memory_for((struct group *)ledger, kind, 0);

    if (!kept || kept->len == 0)
        return kept && kept->failed ? error_memory(err) : 0;
    return visit(context, 0, &(struct unpacker){.rest = buf_slice(kept)}, err);
}

static void close_ledger(struct ledger *ledger)
{
    shared_store_close(((struct group *)ledger)->shared);
}

void group_memory_done(struct group_memory *memory)
{
    buf_done(&memory->run);
    buf_done(&memory->shape);
}

static int agree_to_name(struct store *store, const char *name, struct error *err)
{
    (void)store, (void)name, (void)err;
    return 0;
}

static int agree_to_publish(struct store *store, uint64_t staged, const char *name, bool replace, struct error *err)
{
    (void)staged, (void)replace;
    return agree_to_name(store, name, err);
}

static int agree_to_settle(struct store *store, struct error *err)
{
    return agree_to_name(store, NULL, err);
}

static void close_store(struct store *store)
{
    (void)store;
}

int group_open(struct group *g, const struct location *where, int stage_fd, struct error *err)
{
    static const struct ledger_ops ledger_ops = {.load = load, .commit = commit, .close = close_ledger};
    static const struct store_ops store_ops = {.exists = agree_to_name,
                                               .publish = agree_to_publish,
                                               .adopt = agree_to_name,
                                               .settle = agree_to_settle,
                                               .close = close_store};

    g->ledger.ops = &ledger_ops;
    g->store.ops = &store_ops;
    g->root = where->root;
    g->stage_fd = stage_fd;
    if (shared_store_open(where, &g->shared, err) < 0)
        return error_code(err);

    /* A member that cannot reach the store would only unsettle the group by joining it. */
    const int r = g->shared->ops->examine(g->shared, ".tailrace/probe", NULL, err);
    if (r < 0)
        shared_store_close(g->shared);
    return MIN(r, 0);
}
