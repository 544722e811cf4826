#include "engine/bundles/finalise.h"

#include "base/hash.h"
#include "base/map.h"
#include "engine/bundles/decide.h"

#define SUCCESS_NAME "_SUCCESS"

/* Returns 1 if there is one, which then takes the place of `decision`. */
static int find_decision(struct area *area, struct inventory *decision, struct error *err)
{
    inventory_done(decision);

    const int r = inventory_get(decision, area->store, area->location.root, area_name(area, "moves"), err);
    if (area->arena.failed)
        return error_memory(err);
    return r == -ENOENT ? 0 : r < 0 ? r : 1;
}

/* A failure may be the work of another finaliser, who has decided meanwhile. */
static int find_after_failure(struct area *area, struct inventory *decision, struct error *err)
{
    struct error unused;

    return find_decision(area, decision, &unused) > 0 ? 1 : error_code(err);
}

/* Repeating this makes durable what a finaliser did just before it died. */
static int store_decision(struct area *area, const struct inventory *decision, struct error *err)
{
    struct shared_store *store = area->store;
    const int r = store->ops->move(store, decision->draft, area_name(area, "moves"), false, err);

    return r < 0 && r != -ENOENT ? r : store->ops->settle(store, err);
}

static int propose(struct area *area, const struct finalising *request, uint64_t fingerprint, struct error *err)
{
    CLEANUP(inventory_done) struct inventory proposal = {.fingerprint = fingerprint};
    char token[TOKEN_LEN + 1];

    if (token_new(token, err) < 0 || decide(area, request, &proposal, err) < 0)
        return error_code(err);
    proposal.draft = area_name(area, "drafts/%s", token);
    if (area->arena.failed)
        return error_memory(err);
    if (inventory_put(&proposal, area->store, proposal.draft, err) < 0 || store_decision(area, &proposal, err) < 0)
        return error_code(err);
    return 0;
}

struct moving {
    const struct area *area;
    const struct inventory *decision;
};

static int move_file(void *context, struct shared_store *store, size_t index, struct error *err)
{
    const struct moving *m = context;
    const struct bundle_file *file = inventory_file(m->decision, index);
    const int r = store->ops->move(store, file->from, file->to.ptr, m->decision->replaces && !file->is_rejects, err);

    if (r == -EEXIST)
        return error_set(err, r,
                         "%s%s has appeared while the job was being finalised; move it away, and finalise again",
                         m->area->location.root, file->to.ptr);
    return r == -ENOENT ? 0 : r;
}

static int mark_success(struct area *area, struct error *err)
{
    struct shared_store *store = area->store;
    const char *draft = area_name(area, "drafts/success");
    int r = store->ops->put(store, draft, SLICE(""), true, err);

    if (r == 0)
        r = store->ops->move(store, draft, SUCCESS_NAME, true, err);
    /* Only a finaliser that has made its own takes the draft away. */
    return r == -ENOENT ? 0 : r;
}

static int carry_out(struct area *area, const struct inventory *decision, struct error *err)
{
    struct shared_store *store = area->store;

    if (store_decision(area, decision, err) < 0 ||
        area_each(area, inventory_count(decision), move_file, &(struct moving){area, decision}, err) < 0)
        return error_code(err);
    if (area->settings->success_file && mark_success(area, err) < 0)
        return error_code(err);
    if (store->ops->clear(store, area_name(area, "drafts/"), err) < 0 ||
        (!decision->keeps_temporary && store->ops->clear(store, area_name(area, "bundles/"), err) < 0))
        return error_code(err);
    if (area->location.kind->is_remote && area_clear_local(area, area->folder, err) < 0)
        return error_code(err);
    return store->ops->settle(store, err);
}

/* A root that cannot be written shows now, and not after the work. The file lies beside the job's folder, so that a job
 * that goes no further leaves nothing. Another process that is doing the same may take it away. */
static int try_writing(struct area *area, struct error *err)
{
    struct shared_store *store = area->store;
    AUTO_BUF text = {0};

    buf_printf(&text, "%.*s~trial", (int)strlen(area->folder) - 1, area->folder);

    const char *name = area_keep(area, &text);
    const int r = store->ops->put(store, name, SLICE(""), true, err);
    return r < 0 && r != -ENOENT ? r : store->ops->clear(store, name, err);
}

int job_initialise(struct area *area, struct inventory *ret, struct error *err)
{
    int decided = find_decision(area, ret, err);

    if (decided == 0 && decide_early(area, err) < 0)
        decided = find_after_failure(area, ret, err);
    if (decided != 0)
        return decided < 0 || carry_out(area, ret, err) < 0 ? error_code(err) : 1;
    return try_writing(area, err);
}

static int list_once(const struct finalising *request, struct buf *distinct, uint64_t *fingerprint, struct error *err)
{
    AUTO_MAP seen = {0};

    for (size_t i = 0; i < request->count; i++) {
        const char *receipt = request->receipts[i].text;

        if (strnlen(receipt, TOKEN_LEN + 1) != TOKEN_LEN || strspn(receipt, "0123456789abcdef") != TOKEN_LEN)
            return error_usage(err, "\"%.*s\" is no receipt; give those that opening the bundles yielded",
                               TOKEN_LEN + 1, receipt);
        if (map_get(&seen, slice_of(receipt)))
            continue;
        BUF_PUSH(distinct, request->receipts[i]);
        if (distinct->failed || !map_put(&seen, slice_of(receipt), &seen))
            return error_memory(err);
        *fingerprint += hash_bytes(slice_of(receipt));
    }
    return 0;
}

int job_finalise(struct area *area, const struct finalising *request, struct inventory *ret, struct error *err)
{
    struct finalising distinct = *request;
    AUTO_BUF receipts = {0};
    uint64_t fingerprint = 0;

    if (list_once(request, &receipts, &fingerprint, err) < 0)
        return error_code(err);
    distinct.receipts = BUF_ITEMS(&receipts, struct receipt);
    distinct.count = BUF_COUNT(&receipts, struct receipt);

    int decided = find_decision(area, ret, err);
    if (decided == 0)
        decided = propose(area, &distinct, fingerprint, err) < 0 ? find_after_failure(area, ret, err)
                                                                 : find_decision(area, ret, err);
    if (decided == 0)
        return error_set(err, -EBADMSG, "%s%s was removed while the job was being finalised; write its bundles again",
                         area->location.root, area->folder);
    if (decided < 0 || carry_out(area, ret, err) < 0)
        return error_code(err);
    if (ret->fingerprint != fingerprint)
        return error_set(err, -EALREADY,
                         "the job %s had been finalised with other bundles, and only those are published; write these "
                         "again under a new job's name if they hold other records",
                         area->job);
    return 0;
}
