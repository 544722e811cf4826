#include "sink/missing_files.h"

#define NAMED_MAX 16

static int load_entry(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    struct missing_files *m = context;

    if (id != MISSING_FILES_ID)
        return 0;
    m->count = unpack_number(value);
    m->records = unpack_number(value);
    buf_add(&m->first_few, unpack_bytes(value));
    return m->first_few.failed ? error_memory(err) : 0;
}

int missing_files_load(struct missing_files *m, struct ledger *ledger, struct error *err)
{
    return ledger_load(ledger, ENTRY_HISTORY, load_entry, m, err);
}

void missing_files_add(struct missing_files *m, const struct published_file *file)
{
    if (m->count++ < NAMED_MAX)
        published_pack(file, &m->first_few);
    m->records += file->records;
}

void missing_files_save(const struct missing_files *m, struct transaction *t)
{
    if (m->count == 0)
        return;
    pack_number(&t->value, m->count);
    pack_number(&t->value, m->records);
    pack_bytes(&t->value, buf_slice(&m->first_few));
    t->value.failed |= m->first_few.failed;
    transaction_put(t, ENTRY_HISTORY, MISSING_FILES_ID);
}

void missing_files_done(struct missing_files *m)
{
    buf_done(&m->first_few);
}
