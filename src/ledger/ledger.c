#include "ledger/ledger.h"

static void add_change(struct transaction *t, struct change change)
{
    pack_number(&t->changes, change.action);
    pack_number(&t->changes, change.kind);
    pack_number(&t->changes, change.id);
    pack_bytes(&t->changes, change.value);
}

void transaction_put(struct transaction *t, enum entry_kind kind, uint64_t id)
{
    add_change(t, (struct change){CHANGE_PUT, kind, id, buf_slice(&t->value)});
    t->value.len = 0;
}

void transaction_remove(struct transaction *t, enum entry_kind kind, uint64_t id)
{
    add_change(t, (struct change){CHANGE_REMOVE, kind, id, SLICE("")});
}

void transaction_remove_all(struct transaction *t, enum entry_kind kind)
{
    add_change(t, (struct change){CHANGE_REMOVE_ALL, kind, 0, SLICE("")});
}

void transaction_done(struct transaction *t)
{
    buf_done(&t->changes);
    buf_done(&t->value);
}

bool transaction_next(struct unpacker *cursor, struct change *ret)
{
    ret->action = (enum change_action)unpack_number(cursor);
    ret->kind = (enum entry_kind)unpack_number(cursor);
    ret->id = unpack_number(cursor);
    ret->value = unpack_bytes(cursor);
    return !cursor->bad;
}

static int take_turn(struct ledger *ledger, struct error *err)
{
    pthread_mutex_lock(&ledger->lock);
    if (ledger->failure.code < 0)
        *err = ledger->failure;
    return ledger->failure.code;
}

int ledger_load_from(struct ledger *ledger, enum entry_kind kind, uint64_t first, entry_visitor *visit, void *context,
                     struct error *err)
{
    if (!ledger)
        return 0;

    int r = take_turn(ledger, err);
    if (r == 0)
        r = first > 0 && ledger->ops->load_from ? ledger->ops->load_from(ledger, kind, first, visit, context, err)
                                                : ledger->ops->load(ledger, kind, visit, context, err);
    pthread_mutex_unlock(&ledger->lock);
    return r;
}

int ledger_load(struct ledger *ledger, enum entry_kind kind, entry_visitor *visit, void *context, struct error *err)
{
    return ledger_load_from(ledger, kind, 0, visit, context, err);
}

int ledger_commit(struct ledger *ledger, const struct transaction *t, struct error *err)
{
    if (t->changes.failed || t->value.failed)
        return error_memory(err);
    if (!ledger)
        return 0;

    int r = take_turn(ledger, err);
    if (r == 0 && (r = ledger->ops->commit(ledger, t, err)) < 0)
        ledger->failure = *err;
    pthread_mutex_unlock(&ledger->lock);
    return r;
}

void ledger_close(struct ledger *ledger)
{
    if (ledger)
        ledger->ops->close(ledger);
}
