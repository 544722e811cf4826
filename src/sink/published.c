#include "sink/published.h"

#include <stdio.h>

#include "sink/sealed_part.h"

void published_add_path(const struct published_file *file, const char *root, struct buf *out)
{
    buf_add_text(out, *file->at.folder ? file->at.folder : root);
    buf_add_text(out, file->at.name);
}

void published_spell_id(const struct published_file *file, char ret[FILE_ID_TEXT_MAX])
{
    (void)snprintf(ret, FILE_ID_TEXT_MAX, "%016jx", file->id);
}

void published_spell_checksum(const struct published_file *file, char ret[CHECKSUM_TEXT_MAX])
{
    *ret = '\0';
    if (file->has_checksum)
        checksum_spell(file->checksum, ret);
}

const char *roll_reason_name(enum roll_reason reason)
{
    static const char *const names[] = {
        [ROLL_END] = "end",     [ROLL_SIZE] = "size",     [ROLL_COUNT] = "count",   [ROLL_TIME] = "time",
        [ROLL_IDLE] = "idle",   [ROLL_CLOCK] = "clock",   [ROLL_NAME] = "name",     [ROLL_GROUP] = "group",
        [ROLL_SHAPE] = "shape", [ROLL_ASKED] = "request", [ROLL_MEMORY] = "memory", [ROLL_TAKEN_AWAY] = "taken",
    };

    return (size_t)reason < COUNT_OF(names) ? names[reason] : "unknown";
}

int published_tell(const struct published_file *file, const char *root, const struct file_listener *listener,
                   struct error *err)
{
    AUTO_BUF path = {0};

    if (!listener->deliver || file->is_rejects)
        return 0;
    published_add_path(file, root, &path);
    if (!*buf_text(&path))
        return error_memory(err);
    listener->deliver(listener->context, file, path.ptr);
    return 0;
}

void published_pack(const struct published_file *file, struct buf *out)
{
    pack_number(out, file->sequence);
    pack_number(out, file->id);
    pack_bytes(out, slice_of(file->at.folder));
    pack_bytes(out, slice_of(file->at.name));
    pack_number(out, file->at.staged);
    pack_number(out, file->at.size);
    pack_number(out, file->at.stamp);
    pack_number(out, file->numbering.hash);
    pack_number(out, file->numbering.count);
    pack_number(out, file->records);
    pack_number(out, file->checksum);
    pack_number(out, (uint64_t)file->time_ms);
    pack_number(out, file->reason);
    pack_number(out, file->is_rejects);
    pack_number(out, file->grew_in_place);
    pack_number(out, file->is_shared);
    pack_number(out, file->has_checksum);
    pack_number(out, file->has_checksum_file);
    pack_bytes(out, (struct slice){(const char *)file->digest, file->has_digest ? SHA256_SIZE : 0});
    pack_bytes(out, file->progress);
}

struct published_file published_unpack(struct unpacker *u, struct arena *texts)
{
    struct published_file file = {.sequence = unpack_number(u)};

    file.id = unpack_number(u);
    file.at.folder = arena_copy(texts, unpack_bytes(u)).ptr;
    file.at.name = arena_copy(texts, unpack_bytes(u)).ptr;
    file.at.staged = unpack_number(u);
    file.at.size = unpack_number(u);
    file.at.stamp = unpack_number(u);
    file.numbering.hash = unpack_number(u);
    file.numbering.count = unpack_number(u);
    file.records = unpack_number(u);
    file.checksum = (uint32_t)unpack_number(u);
    file.time_ms = (int64_t)unpack_number(u);
    file.reason = (enum roll_reason)unpack_number(u);
    file.is_rejects = unpack_number(u) != 0;
    file.grew_in_place = unpack_number(u) != 0;
    file.is_shared = unpack_number(u) != 0;
    file.has_checksum = unpack_number(u) != 0;
    file.has_checksum_file = unpack_number(u) != 0;

    const struct slice digest = unpack_bytes(u);
    file.has_digest = digest.len == SHA256_SIZE;
    if (file.has_digest)
        memcpy(file.digest, digest.ptr, SHA256_SIZE);
    file.progress = arena_copy(texts, unpack_bytes(u));
    return file;
}

void published_put(struct published_file *file, enum entry_kind kind, struct transaction *t)
{
    if (file->kind != kind)
        transaction_remove(t, file->kind, file->kind == ENTRY_SEALED_PART ? file->at.staged : file->sequence);
    file->kind = kind;
    published_pack(file, &t->value);
    transaction_put(t, kind, file->sequence);
}

struct filling {
    struct file_window *window;
    enum entry_kind kind;
    uint64_t first;
    size_t max;
};

static int fill(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    const struct filling *f = context;
    struct file_window *w = f->window;

    if (id < f->first)
        return 0;

    struct published_file file = published_unpack(value, &w->texts);
    file.kind = f->kind;
    BUF_PUSH(&w->storage, file);
    if (w->storage.failed || w->texts.failed)
        return error_memory(err);
    return ++w->count < f->max ? 0 : -ECANCELED;
}

int file_window_load(struct file_window *w, struct ledger *ledger, enum entry_kind kind, uint64_t first, size_t max,
                     struct error *err)
{
    w->count = w->storage.len = 0;
    arena_reset(&w->texts);

    const int r = ledger_load_from(ledger, kind, first, fill, &(struct filling){w, kind, first, max}, err);
    w->files = BUF_ITEMS(&w->storage, struct published_file);
    return r == -ECANCELED && w->count == max ? 0 : r;
}

void file_window_done(struct file_window *w)
{
    buf_done(&w->storage);
    arena_done(&w->texts);
}

/* The files that still have work owed are few, and are merged by sequence among the many that have none. */
struct visit {
    published_visitor *visit;
    void *context;
    struct file_window owing;
    size_t next;
    struct arena texts;
};

static int gather_sealed(void *context, uint64_t number, struct unpacker *value, struct error *err)
{
    struct file_window *w = context;
    const struct sealed_part part = sealed_part_unpack(value, &w->texts);

    (void)number;
    if (sealed_part_ends_file(&part)) {
        BUF_PUSH(&w->storage, part.file);
        w->count++;
    }
    return w->storage.failed || w->texts.failed ? error_memory(err) : 0;
}

static int visit_owing_before(struct visit *v, uint64_t sequence, struct error *err)
{
    int r = 0;

    while (r == 0 && v->next < v->owing.count && v->owing.files[v->next].sequence < sequence)
        r = v->visit(v->context, &v->owing.files[v->next++], err);
    return r;
}

static int visit_settled(void *context, uint64_t sequence, struct unpacker *value, struct error *err)
{
    struct visit *v = context;

    arena_reset(&v->texts);

    struct published_file file = published_unpack(value, &v->texts);
    file.kind = ENTRY_PUBLISHED_FILE;
    if (v->texts.failed)
        return error_memory(err);

    const int r = visit_owing_before(v, sequence, err);
    return r < 0 || value->bad ? r : v->visit(v->context, &file, err);
}

int published_visit(struct ledger *ledger, published_visitor *visit, void *context, struct error *err)
{
    struct visit v = {.visit = visit, .context = context};
    int r = ledger_load(ledger, ENTRY_SEALED_PART, gather_sealed, &v.owing, err);

    for (enum entry_kind kind = ENTRY_OWED_DELIVERY; r == 0 && kind <= ENTRY_OWED_COMMAND; kind++)
        r = ledger_load(ledger, kind, fill, &(struct filling){&v.owing, kind, 0, SIZE_MAX}, err);
    v.owing.files = BUF_ITEMS(&v.owing.storage, struct published_file);
    if (r == 0 && v.owing.count > 0)
        qsort(v.owing.files, v.owing.count, sizeof(*v.owing.files), published_compare);
    if (r == 0)
        r = ledger_load(ledger, ENTRY_PUBLISHED_FILE, visit_settled, &v, err);
    if (r == 0)
        r = visit_owing_before(&v, UINT64_MAX, err);
    file_window_done(&v.owing);
    arena_done(&v.texts);
    return r;
}

int published_compare(const void *a, const void *b)
{
    const uint64_t first = ((const struct published_file *)a)->sequence;
    const uint64_t second = ((const struct published_file *)b)->sequence;

    return (first > second) - (first < second);
}
