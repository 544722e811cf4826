/* The list of sealed parts, and their names. */
#include "sink/after/rewrite.h"
#include "sink/publisher_state.h"

int name_taken(const char *root, const char *name, struct error *err)
{
    return error_set(err, -EEXIST,
                     "%s%s already exists; move it away, or choose --if-exists number, overwrite or append", root,
                     name);
}

int publisher_check_name(const struct publisher *p, const char *name, struct error *err)
{
    struct store *store = p->store;
    const int r = p->config.if_exists == IF_EXISTS_FAIL ? store->ops->exists(store, name, err) : 0;

    return r > 0 ? name_taken(p->root, name, err) : r == STORE_AWAY ? 0 : r;
}

static int is_taken(void *context, const char *name, struct error *err)
{
    const struct publisher *p = context;

    /* So that a file keeps its number when it is moved or compressed. */
    if (p->config.if_exists == IF_EXISTS_NUMBER)
        return after_is_taken(p->after, name, err);
    return p->store->ops->exists(p->store, name, err);
}

static int take_name(struct publisher *p, struct sealed_part *part, const struct buf *name, struct error *err)
{
    part->file.at.name = arena_copy(&p->texts, buf_slice(name)).ptr;
    part->needs_name = false;
    return p->texts.failed ? error_memory(err) : 0;
}

static int find_name(struct publisher *p, struct sealed_part *part, enum numbering numbering, struct error *err)
{
    AUTO_BUF name = {0};
    const int r = free_names_find(&p->names, part->wanted, numbering, is_taken, p, &name, err);

    if (r == -EEXIST)
        return p->config.if_exists == IF_EXISTS_APPEND ? error_set(err, -EAGAIN, "%s has appeared", part->wanted)
                                                       : name_taken(p->root, part->wanted, err);
    part->file.numbering = free_names_progress(&p->names, part->wanted);
    return r < 0 ? r : take_name(p, part, &name, err);
}

/* The policy is that of this process, also for the parts of an earlier one. */
static int list_part(struct publisher *p, struct sealed_part *part, struct transaction *t, struct error *err)
{
    const bool makes_file = part->step == SEALED_WHOLE || part->step == SEALED_START;
    AUTO_BUF name = {0};

    if (p->config.if_exists == IF_EXISTS_OVERWRITE && makes_file && !part->file.is_rejects && !part->replaces &&
        !part->is_shown) {
        if (p->config.names_recur &&
            (free_names_claim(&p->names, part->file.at.name, t, &name, err) < 0 || take_name(p, part, &name, err) < 0))
            return error_code(err);
        part->replaces = true;
        part->needs_name = false;
    }
    sealed_part_put(part, t);
    return 0;
}

int publisher_add(struct publisher *p, struct sealed_part *part, struct transaction *t, struct error *err)
{
    const enum if_exists policy = p->config.if_exists;

    part->wanted = part->file.at.name = arena_copy(&p->texts, slice_of(part->file.at.name)).ptr;
    part->needs_name = part->step == SEALED_WHOLE && policy == IF_EXISTS_NUMBER && !part->file.is_rejects;
    history_enter(&p->history, &part->file);
    if (part->step == SEALED_START && policy != IF_EXISTS_OVERWRITE &&
        find_name(p, part, policy == IF_EXISTS_NUMBER ? NUMBER_IF_TAKEN : NUMBER_IF_HELD, err) < 0)
        return error_code(err);
    if (list_part(p, part, t, err) < 0)
        return error_code(err);
    BUF_PUSH(&p->listed, *part);
    return p->listed.failed || p->texts.failed ? error_memory(err) : 0;
}

static void record(struct publisher *p, struct sealed_part *part, struct transaction *t)
{
    if (!sealed_part_ends_file(part)) {
        transaction_remove(t, ENTRY_SEALED_PART, part->file.at.staged);
        return;
    }
    published_put(&part->file, after_first_kind(p->plan, &part->file), t);
    p->history.entered++;
}

int publisher_save(struct publisher *p, struct transaction *t, struct error *err)
{
    size_t kept = 0;

    FOR_EACH_LISTED (part, p) {
        if (part->is_done)
            record(p, part, t);
        else if (list_part(p, part, t, err) < 0)
            return error_code(err);
        else
            BUF_ITEMS(&p->listed, struct sealed_part)[kept++] = *part;
    }
    p->listed.len = kept * sizeof(struct sealed_part);
    if (kept == 0) {
        free_names_release(&p->names);
        arena_reset(&p->texts);
    }
    return 0;
}

int publisher_record_now(struct publisher *p, struct error *err)
{
    CLEANUP(transaction_done) struct transaction t = {0};

    if (p->listed.len == 0)
        return 0;
    if (publisher_save(p, &t, err) < 0 || ledger_commit(p->ledger, &t, err) < 0)
        return error_code(err);
    after_wake(p->after);
    return 0;
}

/* Before it shows, since a consumer may then take it at once. */
static int take_digest(struct publisher *p, struct sealed_part *part, struct error *err)
{
    AUTO_CLOSE int fd = stage_open(p->config.stage, part->file.at.staged, err);
    const uint32_t written = part->file.checksum;

    if (fd < 0 ||
        rewrite_file(&(struct rewrite){.digests = true}, fd, stage_path(p->config.stage), &part->file, err) < 0)
        return error_code(err);
    return part->file.checksum == written ? 0 : stage_damaged(p->config.stage, part->file.at.staged, err);
}

int publisher_complete(struct publisher *p, struct sealed_part *part, struct transaction *t, struct error *err)
{
    const bool needs_digest =
        p->plan->checksum_file && part->step == SEALED_WHOLE && !part->file.is_rejects && !part->file.has_digest;

    if (part->is_shown || (!part->needs_name && !needs_digest))
        return 0;

    const bool takes_name = part->needs_name;
    if ((needs_digest && take_digest(p, part, err) < 0) || (takes_name && find_name(p, part, NUMBER_IF_USED, err) < 0))
        return error_code(err);
    if (takes_name && p->config.names_recur && !part->file.is_rejects)
        free_names_remember(&p->names, part->wanted, t);
    sealed_part_put(part, t);
    return 0;
}

int publisher_prepare(struct publisher *p, struct transaction *t, struct error *err)
{
    int r = 0;

    FOR_EACH_LISTED (part, p)
        r = r < 0 ? r : publisher_complete(p, part, t, err);
    if (r == 0)
        r = history_patrol(&p->history, p->ledger, p->store, p->config.after.location->kind->is_remote, err);
    history_save(&p->history, t);
    return r == STORE_AWAY ? 0 : r;
}

void publisher_end_run(struct publisher *p, struct transaction *t)
{
    free_names_drop_claims(&p->names, t);
}

static int load_part(void *context, uint64_t number, struct unpacker *value, struct error *err)
{
    struct publisher *p = context;
    struct sealed_part part = sealed_part_unpack(value, &p->texts);
    struct placed_file *at = &part.file.at;
    const struct staged_bytes bytes = {at->size, part.proof, part.file.checksum};
    const int there = part.step == SEALED_CLOSE || value->bad
                          ? 1
                          : stage_recover_sealed(p->config.stage, number, &bytes, &at->stamp, err);

    if (there < 0 || (there && !part.needs_name && free_names_hold(&p->names, at->name, err) < 0))
        return error_code(err);
    free_names_resume(&p->names, part.file.numbering);
    part.is_inherited = true;
    part.is_shown = !there;
    BUF_PUSH(&p->listed, part);
    return p->listed.failed || p->texts.failed ? error_memory(err) : 0;
}

/* A new file must not get a lower number than one that has yet to show. */
static int load_numbering(void *context, uint64_t sequence, struct unpacker *value, struct error *err)
{
    struct publisher *p = context;
    CLEANUP(arena_done) struct arena texts = {0};

    (void)sequence, (void)err;
    free_names_resume(&p->names, published_unpack(value, &texts).numbering);
    return 0;
}

int publisher_open(const struct publisher_config *config, struct publisher **ret, struct error *err)
{
    struct ledger *ledger = config->after.ledger;
    struct publisher *p = calloc(1, sizeof(*p));

    if (!p)
        return error_memory(err);
    p->config = *config;
    p->ledger = ledger;
    p->store = config->after.store;
    p->plan = config->after.plan;
    p->root = config->after.location->root;
    p->after = after_new(&config->after);
    if ((!p->after && error_memory(err) < 0) || free_names_load(&p->names, ledger, err) < 0 ||
        ledger_load(ledger, ENTRY_SEALED_PART, load_part, p, err) < 0 ||
        ledger_load(ledger, ENTRY_OWED_DELIVERY, load_numbering, p, err) < 0 ||
        history_load(&p->history, ledger, p->plan, err) < 0) {
        publisher_free(p);
        return error_code(err);
    }
    if (p->listed.len > 0)
        qsort(p->listed.ptr, BUF_COUNT(&p->listed, struct sealed_part), sizeof(struct sealed_part), published_compare);
    *ret = p;
    return 0;
}

int publisher_start(struct publisher *p, struct error *err)
{
    return after_start(p->after, p->config.if_exists != IF_EXISTS_NUMBER && p->config.reuses_names, err);
}

int publisher_finish(struct publisher *p, bool is_complete, struct error *err)
{
    if (!p)
        return 0;
    /* The next run would tell of the last files again. */
    if (p->config.after.listener->deliver && publisher_record_now(p, err) < 0)
        return error_code(err);
    return after_finish(p->after, is_complete, err);
}

void publisher_free(struct publisher *p)
{
    if (!p)
        return;
    after_free(p->after);
    buf_done(&p->listed);
    arena_done(&p->texts);
    free_names_done(&p->names);
    history_done(&p->history);
    free(p);
}
