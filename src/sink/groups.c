#include "sink/groups.h"

static struct group *find(const struct groups *groups, uint64_t key)
{
    struct group *open = BUF_ITEMS(&groups->open, struct group);

    for (size_t i = BUF_COUNT(&groups->open, struct group); i > 0; i--) {
        if (open[i - 1].key == key)
            return &open[i - 1];
    }
    return NULL;
}

struct group *groups_enter(struct groups *groups, uint64_t key)
{
    struct group *group = find(groups, key);

    groups->dirty = true;
    if (group)
        return group;

    const struct group begun = {.key = key, .number = groups->next_number++};
    BUF_PUSH(&groups->open, begun);
    return find(groups, key);
}

void groups_end(struct groups *groups, uint64_t key)
{
    struct group *group = groups_enter(groups, key);

    if (!group)
        return;
    groups->open.len -= sizeof(*group);
    *group = BUF_ITEMS(&groups->open, struct group)[BUF_COUNT(&groups->open, struct group)];
}

void groups_end_all(struct groups *groups, bool keeps_inputs)
{
    if (find(groups, 0))
        groups_end(groups, 0);
    if (keeps_inputs)
        return;
    groups->dirty |= groups->open.len > 0 || groups->dealt > 0;
    groups->open.len = 0;
    groups->dealt = 0;
}

static int load_table(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    struct groups *groups = context;

    (void)id;
    groups->next_number = unpack_number(value);
    groups->dealt = unpack_number(value);
    while (value->rest.len > 0 && !value->bad) {
        struct group group = {.key = unpack_number(value)};

        group.number = unpack_number(value);
        group.records = unpack_number(value);
        BUF_PUSH(&groups->open, group);
    }
    return groups->open.failed ? error_memory(err) : 0;
}

int groups_load(struct groups *groups, struct ledger *ledger, struct error *err)
{
    return ledger_load(ledger, ENTRY_GROUP, load_table, groups, err);
}

void groups_save(struct groups *groups, struct transaction *t)
{
    const struct group *open = BUF_ITEMS(&groups->open, struct group);

    if (!groups->dirty)
        return;
    pack_number(&t->value, groups->next_number);
    pack_number(&t->value, groups->dealt);
    for (size_t i = 0; i < BUF_COUNT(&groups->open, struct group); i++) {
        pack_number(&t->value, open[i].key);
        pack_number(&t->value, open[i].number);
        pack_number(&t->value, open[i].records);
    }
    t->value.failed |= groups->open.failed;
    transaction_put(t, ENTRY_GROUP, 0);
    groups->dirty = false;
}

void groups_done(struct groups *groups)
{
    buf_done(&groups->open);
}
