#include "engine/bundles/inventory.h"

#include "base/hash.h"

#define LAYOUT_VERSION 1

void inventory_add(struct inventory *m, struct bundle_file file)
{
    file.from = arena_copy(&m->texts, slice_of(file.from)).ptr;
    file.to = arena_copy(&m->texts, file.to);
    file.checksum = arena_copy(&m->texts, slice_of(file.checksum ? file.checksum : "")).ptr;
    BUF_PUSH(&m->files, file);
}

int inventory_put(const struct inventory *m, struct shared_store *store, const char *name, struct error *err)
{
    AUTO_BUF body = {0};
    AUTO_BUF whole = {0};

    pack_number(&body, m->rejected);
    pack_bytes(&body, buf_slice(&m->columns));
    pack_bytes(&body, slice_of(m->draft ? m->draft : ""));
    pack_number(&body, m->fingerprint);
    pack_number(&body, m->replaces);
    pack_number(&body, m->keeps_temporary);
    for (size_t i = 0; i < inventory_count(m); i++) {
        const struct bundle_file *file = inventory_file(m, i);

        pack_bytes(&body, slice_of(file->from));
        pack_bytes(&body, file->to);
        pack_bytes(&body, slice_of(file->checksum));
        pack_number(&body, file->records);
        pack_number(&body, file->bytes);
        pack_number(&body, file->is_rejects);
    }
    pack_number(&whole, LAYOUT_VERSION);
    pack_number(&whole, hash_bytes(buf_slice(&body)));
    buf_add(&whole, buf_slice(&body));
    if (m->files.failed || m->columns.failed || m->texts.failed || body.failed || whole.failed)
        return error_memory(err);
    return store->ops->put(store, name, buf_slice(&whole), true, err);
}

static const char *unpack_text(struct inventory *m, struct unpacker *u)
{
    return arena_copy(&m->texts, unpack_bytes(u)).ptr;
}

int inventory_get(struct inventory *m, struct shared_store *store, const char *root, const char *name,
                  struct error *err)
{
    AUTO_BUF whole = {0};

    if (store->ops->get(store, name, &whole, err) < 0)
        return error_code(err);

    struct unpacker u = {.rest = buf_slice(&whole)};
    const uint64_t version = unpack_number(&u);
    const uint64_t hash = unpack_number(&u);
    u.bad |= version != LAYOUT_VERSION || hash != hash_bytes(u.rest);
    m->rejected = unpack_number(&u);
    buf_add(&m->columns, unpack_bytes(&u));
    m->draft = unpack_text(m, &u);
    m->fingerprint = unpack_number(&u);
    m->replaces = unpack_number(&u) != 0;
    m->keeps_temporary = unpack_number(&u) != 0;
    while (u.rest.len > 0 && !u.bad) {
        struct bundle_file file = {.from = unpack_text(m, &u)};

        file.to = arena_copy(&m->texts, unpack_bytes(&u));
        file.checksum = unpack_text(m, &u);
        file.records = unpack_number(&u);
        file.bytes = unpack_number(&u);
        file.is_rejects = unpack_number(&u) != 0;
        BUF_PUSH(&m->files, file);
    }
    if (u.bad)
        return error_set(
            err, -EBADMSG,
            "%s%s is damaged; restore it, or remove what the job has published and run it under a new name", root,
            name);
    return m->files.failed || m->columns.failed || m->texts.failed ? error_memory(err) : 0;
}

void inventory_done(struct inventory *m)
{
    buf_done(&m->files);
    buf_done(&m->columns);
    arena_done(&m->texts);
    *m = (struct inventory){0};
}
