#include "source/files/file_source.h"
#include "source/tally.h"

#define FAILURES_STORED 100

/* Whether its position counts other bytes than those on the disk. */
static bool is_transformed(const struct file *file)
{
    return file->packed || file->position.encoding != 0;
}

uint64_t file_unread(const struct file *file, uint64_t size)
{
    const uint64_t read = is_transformed(file) ? file->stored_landed : file->position.offset;

    if (file->ignored || file->dormant || file->covered)
        return 0;
    if (file->exhausted && (size == file->done.size || (is_transformed(file) && size > file->done.size)))
        return size - file->done.size;
    /* A decompressor reads ahead. */
    return size - MIN(size - (file->packed && !file->exhausted && size > 0), read);
}

void condition_note_block(struct file *file, struct block *block)
{
    const struct cursor *cursor = file->cursor;

    if (cursor->is_trial)
        return;

    const uint64_t fetched = cursor->archive ? archive_offset(cursor->archive) : cursor->bytes.anchor_end;
    const uint64_t ahead = cursor_is_packed(cursor) ? 0 : cursor->reader.pending.len - cursor->reader.start;
    const uint64_t read = fetched - MIN(fetched, ahead);
    if (cursor_is_packed(cursor) || cursor->reader.stream.encoding)
        block->yield.inflation = (int64_t)block->data.len - (int64_t)(read - MIN(read, file->stored_read));
    file->stored_read = MAX(file->stored_read, read);
}

void condition_note_landed(struct file *file, const struct block *block)
{
    if (block->is_trial)
        return;
    file->stored_landed += (uint64_t)((int64_t)block->data.len - block->yield.inflation);
    tally_add(&file->tally, &block->yield);
    file->owes_receipt |= block->yield.written + block->yield.rejected > 0 || !file->stored;
}

void condition_note_failure(struct condition *c, struct file *file, const char *message)
{
    free(file->failure);
    file->failure = strdup(message);
    c->has_failures = c->has_news = true;
}

void condition_note_gone(struct condition *c, const struct file *file)
{
    /* How much of a packed file has landed is not known. */
    if (!file->packed)
        c->lost += file_unread(file, MAX(file->facts.size, file->seen_size));
    c->has_news = true;
}

static struct lag measure(const struct file_source *s)
{
    struct lag lag = {.lost = s->condition.lost};

    FOR_EACH_FILE (file, &s->catalog) {
        struct file_facts facts = file->facts;

        if (file->missing && file->fd < 0)
            continue;
        if (file->fd >= 0 && (file->queued || file->missing) && fs_stat(file->fd, "", 0, &facts) == 0 &&
            facts.links == 0)
            lag.pinned += facts.size;
        lag.unread += file_unread(file, facts.size);
    }
    return lag;
}

void condition_measure(struct source *source, struct lag *ret)
{
    struct file_source *s = (struct file_source *)source;

    pthread_mutex_lock(&s->lock);
    *ret = measure(s);
    pthread_mutex_unlock(&s->lock);
}

struct stored_condition condition_unpack(const struct condition *c)
{
    struct unpacker u = {.rest = buf_slice(&c->stored)};
    struct stored_condition stored = {.lost = unpack_number(&u)};

    stored.pinned = unpack_number(&u);
    stored.failures = (struct unpacker){.rest = u.rest};
    return stored;
}

static int load_entry(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    struct condition *c = context;

    (void)id;
    buf_add(&c->stored, value->rest);
    c->lost_before = condition_unpack(c).lost;
    return c->stored.failed ? error_memory(err) : 0;
}

int condition_load(struct condition *c, struct ledger *ledger, struct error *err)
{
    return ledger_load(ledger, ENTRY_CONDITION, load_entry, c, err);
}

static void pack_failures(const struct file_source *s, struct buf *out)
{
    size_t count = 0;

    FOR_EACH_FILE (file, &s->catalog) {
        if (file->failed && file->failure && count++ < FAILURES_STORED) {
            pack_bytes(out, slice_of(file->path));
            pack_bytes(out, slice_of(file->failure));
        }
    }
}

static void gather_receipts(struct file_source *s)
{
    for (struct file *file = s->catalog.first_dirty; file; file = file->next_dirty) {
        const struct input_tally *tally = &file->tally;

        if (!file->exhausted || !file->owes_receipt)
            continue;
        buf_printf(&s->condition.receipts, "finished %s: %ju read = %ju written + %ju rejected%c", file_shown(file),
                   tally->written + tally->rejected, tally->written, tally->rejected, '\0');
        file->owes_receipt = false;
    }
}

void condition_save(struct file_source *s, struct transaction *t)
{
    /* What an entry that is not there stands for. */
    const struct slice untroubled = SLICE("\0\0");
    struct condition *c = &s->condition;
    AUTO_BUF now = {0};

    c->has_news = false;
    if (s->keeps_state && s->settings->verbose)
        gather_receipts(s);
    if (!s->has_later_runs)
        return;
    pack_number(&now, c->lost_before + c->lost);
    pack_number(&now, s->base.is_stream ? measure(s).pinned : 0);
    if (c->has_failures)
        pack_failures(s, &now);
    if (now.failed || slice_equal(buf_slice(&now), c->stored.len > 0 ? buf_slice(&c->stored) : untroubled))
        return;
    buf_add(&t->value, buf_slice(&now));
    transaction_put(t, ENTRY_CONDITION, 0);
    buf_swap(&c->stored, &now);
}

void condition_give_receipts(struct file_source *s)
{
    FOR_EACH_NAME (receipt, &s->condition.receipts)
        report(s->config->reporter, "%s", receipt);
    s->condition.receipts.len = 0;
}

void condition_done(struct condition *c)
{
    buf_done(&c->stored);
    buf_done(&c->receipts);
}
