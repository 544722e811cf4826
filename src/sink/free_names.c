#include "sink/free_names.h"

#include "base/hash.h"
#include "format/format.h"

/* How many hints a name can choose from. */
#define HINT_WAYS 16
/* The entries of ENTRY_HISTORY from this id on are the hints. */
#define FIRST_NAME_HINT_ID 16

void free_names_done(struct free_names *n)
{
    map_done(&n->held);
    arena_done(&n->held_texts);
    map_done(&n->claimed);
    arena_done(&n->claims);
}

static const char *numbered(const char *wanted, uint64_t number, struct buf *out)
{
    out->len = 0;
    format_number_name(wanted, number, out);
    return buf_text(out);
}

static struct name_hint *hint_for(struct free_names *n, uint64_t hash)
{
    struct name_hint *first = &n->hints[hash % (NAME_HINTS / HINT_WAYS) * HINT_WAYS];
    struct name_hint *hint = first;

    for (struct name_hint *other = first; other < first + HINT_WAYS && hint->next.hash != hash; other++) {
        if (other->next.hash == hash || other->last_use < hint->last_use)
            hint = other;
    }
    if (hint->next.hash != hash)
        hint->next = (struct name_count){.hash = hash};
    hint->last_use = ++n->uses;
    return hint;
}

static struct name_count *hint_at(struct free_names *n, uint64_t hash)
{
    return &hint_for(n, hash)->next;
}

void free_names_remember(struct free_names *n, const char *wanted, struct transaction *t)
{
    const struct name_hint *hint = hint_for(n, hash_bytes(slice_of(wanted)));

    pack_number(&t->value, hint->next.hash);
    pack_number(&t->value, hint->next.count);
    pack_number(&t->value, hint->last_use);
    transaction_put(t, ENTRY_HISTORY, FIRST_NAME_HINT_ID + (uint64_t)(hint - n->hints));
}

void free_names_forget(struct transaction *t)
{
    for (uint64_t i = 0; i < NAME_HINTS; i++)
        transaction_remove(t, ENTRY_HISTORY, FIRST_NAME_HINT_ID + i);
}

static int load_hint(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    struct free_names *n = context;

    (void)err;
    if (id < FIRST_NAME_HINT_ID)
        return 0;

    struct name_hint *hint = &n->hints[(id - FIRST_NAME_HINT_ID) % NAME_HINTS];
    hint->next.hash = unpack_number(value);
    hint->next.count = unpack_number(value);
    hint->last_use = unpack_number(value);
    n->uses = MAX(n->uses, hint->last_use);
    return 0;
}

struct name_count free_names_progress(struct free_names *n, const char *wanted)
{
    return *hint_at(n, hash_bytes(slice_of(wanted)));
}

void free_names_resume(struct free_names *n, struct name_count progress)
{
    struct name_count *hint = hint_at(n, progress.hash);

    hint->count = MAX(hint->count, progress.count);
}

int free_names_hold(struct free_names *n, const char *name, struct error *err)
{
    return map_put(&n->held, arena_copy(&n->held_texts, slice_of(name)), n) && !n->held_texts.failed
               ? 0
               : error_memory(err);
}

void free_names_release(struct free_names *n)
{
    map_clear(&n->held);
    arena_reset(&n->held_texts);
}

int free_names_find(struct free_names *n, const char *wanted, enum numbering numbering, name_probe *probe,
                    void *context, struct buf *out, struct error *err)
{
    const bool may_number = numbering != NUMBER_IF_HELD || map_get(&n->held, slice_of(wanted));
    struct name_count *hint = hint_at(n, hash_bytes(slice_of(wanted)));

    for (uint64_t number = numbering == NUMBER_IF_USED ? hint->count : 0;; number = MAX(number + 1, hint->count)) {
        if (!*numbered(wanted, number, out))
            return error_memory(err);

        const int taken = map_get(&n->held, buf_slice(out)) ? 1 : probe(context, out->ptr, err);
        if (taken < 0 || (taken > 0 && !may_number))
            return taken < 0 ? taken : -EEXIST;
        if (taken == 0) {
            hint->count = MAX(hint->count, number + 1);
            return free_names_hold(n, out->ptr, err);
        }
    }
}

static struct name_count *claim_of(struct free_names *n, uint64_t hash)
{
    struct name_count *claim = map_get(&n->claimed, map_number_key(&hash));

    if (claim || !(claim = arena_alloc(&n->claims, sizeof(*claim))))
        return claim;
    *claim = (struct name_count){.hash = hash};
    return map_put(&n->claimed, map_number_key(&claim->hash), claim) ? claim : NULL;
}

static struct name_count *claim_of_name(struct free_names *n, const char *name)
{
    return *name ? claim_of(n, hash_bytes(slice_of(name)) >> 1) : NULL;
}

static void use_claim(struct name_count *claim, struct transaction *t)
{
    pack_number(&t->value, ++claim->count);
    transaction_put(t, ENTRY_REPLACED_NAME, claim->hash);
}

int free_names_claim(struct free_names *n, const char *wanted, struct transaction *t, struct buf *out,
                     struct error *err)
{
    struct name_count *base = claim_of_name(n, numbered(wanted, 0, out));
    struct name_count *claim = base;

    while (claim && claim->count > 0) {
        claim = claim_of_name(n, numbered(wanted, base->count, out));
        use_claim(base, t);
    }
    if (!claim)
        return error_memory(err);
    use_claim(claim, t);
    return 0;
}

static int load_claim(void *context, uint64_t hash, struct unpacker *value, struct error *err)
{
    struct name_count *claim = claim_of(context, hash);

    if (!claim)
        return error_memory(err);
    claim->count = unpack_number(value);
    return 0;
}

int free_names_load(struct free_names *n, struct ledger *ledger, struct error *err)
{
    const int r = ledger_load(ledger, ENTRY_HISTORY, load_hint, n, err);

    return r < 0 ? r : ledger_load(ledger, ENTRY_REPLACED_NAME, load_claim, n, err);
}

void free_names_drop_claims(struct free_names *n, struct transaction *t)
{
    if (n->claimed.count > 0)
        transaction_remove_all(t, ENTRY_REPLACED_NAME);
    map_clear(&n->claimed);
    arena_reset(&n->claims);
}
