#include "sink/publisher.h"

#include "base/hash.h"
#include "format/format.h"

#define HINTS 1024

struct name_count {
    uint64_t hash;
    uint64_t count;
};

struct publisher {
    struct publisher_config config;
    struct buf listed; /* struct sealed_part */
    struct arena names;
    struct map chosen; /* The names of new files that grow. */
    bool published;    /* All that is listed. */
    bool recovering;

    struct map claimed; /* struct name_count: how often this run has used each name that it may replace. */
    struct arena claims;
    struct name_count hints[HINTS]; /* The next number to try for names that were taken lately. */
};

int name_taken(const char *root, const char *name, struct error *err)
{
    return error_set(err, -EEXIST,
                     "%s%s already exists; move it away, or choose --if-exists number, overwrite or append", root,
                     name);
}

int publisher_check_name(const struct publisher *p, const char *name, struct error *err)
{
    struct store *store = p->config.store;
    const int r = p->config.if_exists == IF_EXISTS_FAIL ? store->ops->exists(store, name, err) : 0;

    return r > 0 ? name_taken(p->config.root, name, err) : r;
}

static struct name_count *claim_of(struct publisher *p, uint64_t hash)
{
    struct name_count *claim = map_get(&p->claimed, map_number_key(&hash));

    if (claim || !(claim = arena_alloc(&p->claims, sizeof(*claim))))
        return claim;
    *claim = (struct name_count){.hash = hash};
    return map_put(&p->claimed, map_number_key(&claim->hash), claim) ? claim : NULL;
}

static void use_claim(struct name_count *claim, struct transaction *t)
{
    pack_number(&t->value, ++claim->count);
    transaction_put(t, ENTRY_REPLACED_NAME, claim->hash);
}

static struct name_count *claim_of_name(struct publisher *p, const char *name)
{
    return claim_of(p, hash_bytes(slice_of(name)) >> 1);
}

/* Gives the part the first numbering of its name that no file of this run has. */
static int claim_name(struct publisher *p, struct sealed_part *part, struct transaction *t, struct error *err)
{
    struct name_count *base = claim_of_name(p, part->name);
    struct name_count *claim = base;
    AUTO_BUF name = {0};

    while (claim && claim->count > 0) {
        name.len = 0;
        format_number_name(part->name, base->count, &name);
        use_claim(base, t);
        claim = *buf_text(&name) ? claim_of_name(p, name.ptr) : NULL;
    }
    if (!claim)
        return error_memory(err);
    use_claim(claim, t);
    if (name.len > 0)
        part->name = arena_copy(&p->names, buf_slice(&name)).ptr;
    return 0;
}

static int list_part(struct publisher *p, struct sealed_part *part, struct transaction *t, struct error *err)
{
    if (p->config.if_exists == IF_EXISTS_OVERWRITE && !part->is_rejects && !part->replaces && !part->is_gone &&
        !part->appends) {
        if (p->config.names_recur && claim_name(p, part, t, err) < 0)
            return error_code(err);
        part->replaces = true;
    }
    pack_bytes(&t->value, slice_of(part->name));
    pack_number(&t->value, part->size);
    pack_number(&t->value, part->proof);
    pack_number(&t->value, part->records);
    pack_number(&t->value, part->is_rejects);
    pack_number(&t->value, part->replaces);
    pack_number(&t->value, part->appends);
    target_pack(&part->target, &t->value);
    transaction_put(t, ENTRY_SEALED_PART, part->number);
    return p->names.failed ? error_memory(err) : 0;
}

static struct name_count *hint_for(struct publisher *p, const char *name)
{
    const uint64_t hash = hash_bytes(slice_of(name));
    struct name_count *hint = &p->hints[hash % HINTS];

    if (hint->hash != hash)
        *hint = (struct name_count){.hash = hash};
    return hint;
}

/* Finds a name that neither a file nor another part of this commit has. All earlier commits have been published. */
static int choose_name(struct publisher *p, struct sealed_part *part, struct error *err)
{
    struct store *store = p->config.store;
    const bool may_number = p->config.if_exists == IF_EXISTS_NUMBER || map_get(&p->chosen, slice_of(part->name));
    struct name_count *hint = hint_for(p, part->name);
    AUTO_BUF name = {0};
    int taken = 1;

    for (uint64_t number = 0; taken > 0; number = MAX(number + 1, hint->count)) {
        name.len = 0;
        format_number_name(part->name, number, &name);
        taken = map_get(&p->chosen, buf_slice(&name)) ? 1 : store->ops->exists(store, buf_text(&name), err);
        if (taken > 0 && !may_number)
            return p->config.if_exists == IF_EXISTS_APPEND ? error_set(err, -EAGAIN, "%s has appeared", part->name)
                                                           : name_taken(p->config.root, part->name, err);
        hint->count = MAX(hint->count, number);
    }
    if (taken < 0)
        return taken;
    part->name = arena_copy(&p->names, buf_slice(&name)).ptr;
    return !name.failed && map_put(&p->chosen, slice_of(part->name), p) ? 0 : error_memory(err);
}

int publisher_add(struct publisher *p, struct sealed_part *part, struct transaction *t, struct error *err)
{
    part->name = arena_copy(&p->names, slice_of(part->name)).ptr;
    if ((part->grows && p->config.if_exists != IF_EXISTS_OVERWRITE && choose_name(p, part, err) < 0) ||
        list_part(p, part, t, err) < 0)
        return error_code(err);
    BUF_PUSH(&p->listed, *part);
    return p->listed.failed ? error_memory(err) : 0;
}

int publisher_save(struct publisher *p, struct transaction *t, struct error *err)
{
    struct sealed_part *parts = BUF_ITEMS(&p->listed, struct sealed_part);
    int r = 0;

    for (size_t i = 0; r == 0 && i < BUF_COUNT(&p->listed, struct sealed_part); i++) {
        if (p->published)
            transaction_remove(t, ENTRY_SEALED_PART, parts[i].number);
        else
            r = list_part(p, &parts[i], t, err);
    }
    if (p->published) {
        p->listed.len = 0;
        map_clear(&p->chosen);
        arena_reset(&p->names);
    }
    p->published = false;
    return r;
}

void publisher_end_run(struct publisher *p, struct transaction *t)
{
    if (p->claimed.count > 0)
        transaction_remove_all(t, ENTRY_REPLACED_NAME);
    map_clear(&p->claimed);
    arena_reset(&p->claims);
}

static int publish_numbered(struct publisher *p, const struct sealed_part *part, struct error *err)
{
    struct store *store = p->config.store;
    struct name_count *hint = hint_for(p, part->name);
    AUTO_BUF name = {0};
    int r = -EEXIST;

    while (r == -EEXIST) {
        name.len = 0;
        format_number_name(part->name, hint->count++, &name);
        r = *buf_text(&name) ? store->ops->publish(store, part->number, name.ptr, false, err) : error_memory(err);
    }
    return r;
}

static int append_part(struct publisher *p, const struct sealed_part *part, struct error *err)
{
    struct store *store = p->config.store;
    const int r = store->ops->append(store, part->number, part->name, &part->target, err);
    char staged[STAGED_NAME_MAX];

    if (r != -ESTALE)
        return r;
    /* Only this process can know that none of it has been shown. */
    if (!p->recovering) {
        report(p->config.reporter, "%s%s was changed just as it was to grow, so its next records are in a new file",
               p->config.root, part->name);
        return publish_numbered(p, part, err);
    }
    staged_name(part->number, staged);
    return error_set(
        err, r,
        "%s%s is not as it was left at %ju bytes; put it back, or take its next records out of %s/%s and remove that",
        p->config.root, part->name, part->target.size, stage_path(p->config.stage), staged);
}

static int publish_one(struct publisher *p, const struct sealed_part *part, struct error *err)
{
    struct store *store = p->config.store;
    /* An earlier process may have made the folders, and not synced them. */
    int r = p->recovering ? store->ops->adopt(store, part->name, err) : 0;

    if (r < 0 || part->is_gone)
        return r;
    if (part->appends)
        return append_part(p, part, err);
    if (!part->replaces && !part->grows && (part->is_rejects || p->config.if_exists == IF_EXISTS_NUMBER))
        return publish_numbered(p, part, err);
    r = store->ops->publish(store, part->number, part->name, part->replaces, err);
    if (r == -EEXIST && part->grows && p->config.if_exists == IF_EXISTS_NUMBER)
        return publish_numbered(p, part, err);
    return r == -EEXIST ? name_taken(p->config.root, part->name, err) : r;
}

int publisher_publish(struct publisher *p, uint64_t *count, struct error *err)
{
    const struct sealed_part *parts = BUF_ITEMS(&p->listed, struct sealed_part);

    for (size_t i = 0; i < BUF_COUNT(&p->listed, struct sealed_part); i++) {
        const int r = publish_one(p, &parts[i], err);

        if (r < 0)
            return r;
        *count += !parts[i].is_gone && !parts[i].is_rejects && !parts[i].appends;
    }
    p->recovering = false;
    p->published = true;
    return p->config.store->ops->settle(p->config.store, err);
}

static int load_part(void *context, uint64_t number, struct unpacker *value, struct error *err)
{
    struct publisher *p = context;
    struct sealed_part part = {.number = number, .name = arena_copy(&p->names, unpack_bytes(value)).ptr};

    part.size = unpack_number(value);
    part.proof = unpack_number(value);
    part.records = unpack_number(value);
    part.is_rejects = unpack_number(value) != 0;
    part.replaces = unpack_number(value) != 0;
    part.appends = unpack_number(value) != 0;
    part.target = target_unpack(value);

    const int there = stage_recover_sealed(p->config.stage, number, part.size, part.proof, err);
    if (there < 0)
        return there;
    part.is_gone = !there;
    p->recovering = true;
    BUF_PUSH(&p->listed, part);
    return p->listed.failed || p->names.failed ? error_memory(err) : 0;
}

static int load_claim(void *context, uint64_t hash, struct unpacker *value, struct error *err)
{
    struct name_count *claim = claim_of(context, hash);

    if (!claim)
        return error_memory(err);
    claim->count = unpack_number(value);
    return 0;
}

int publisher_open(const struct publisher_config *config, struct ledger *ledger, struct publisher **ret,
                   struct error *err)
{
    struct publisher *p = calloc(1, sizeof(*p));

    if (!p)
        return error_memory(err);
    p->config = *config;

    int r = ledger_load(ledger, ENTRY_SEALED_PART, load_part, p, err);
    if (r == 0)
        r = ledger_load(ledger, ENTRY_REPLACED_NAME, load_claim, p, err);
    if (r < 0)
        publisher_free(p);
    else
        *ret = p;
    return r;
}

void publisher_free(struct publisher *p)
{
    if (!p)
        return;
    buf_done(&p->listed);
    arena_done(&p->names);
    map_done(&p->claimed);
    map_done(&p->chosen);
    arena_done(&p->claims);
    free(p);
}
