#include "engine/dispenser/inside.h"
#include "record/path_text.h"

void keeping_init(struct keeping *k, const struct job *job)
{
    *k = (struct keeping){.rejects_fd = -1};
    state_init(&k->state, job);
}

void keeping_done(struct keeping *k)
{
    ledger_close(k->ledger);
    state_done(&k->state);
    description_writer_done(&k->description);
    fs_close(&k->rejects_fd);
    buf_done(&k->rejects_path);
}

static int open_ledger(struct dispenser *d, struct error *err)
{
    struct keeping *k = &d->keeping;
    struct state *state = &k->state;
    const struct share share = d->job.source.share;
    const int r = state_lock(state, err);

    if (r == -EBUSY)
        return error_set(err, r, "another source holds %s; stop it, or give this one a --state of its own",
                         state->stage.path.ptr);
    if (r < 0 || state_find_witness(state, err) < 0 ||
        sqlite_ledger_open(state->stage.fd, state->stage.path.ptr, &k->ledger, err) < 0 ||
        progress_load(&k->progress, k->ledger, err) < 0 ||
        description_prepare(&k->description, &d->job, d->source, k->ledger, err) < 0)
        return error_code(err);
    k->rejected_before = k->progress.rejected;
    if (k->progress.commit < state->witnessed)
        return error_set(err, -EBADMSG, "its ledger ends at commit %ju of %ju", k->progress.commit, state->witnessed);
    if (k->progress.commit == 0 && share.count > 1)
        report(&d->control->reporter, "%s holds no position for share %u of %u, so this is its first start",
               d->job.root, share.index, share.count);
    else if (k->progress.commit == 0 && state_has_neighbours(state))
        report(&d->control->reporter, "%s holds the positions of others; this source starts afresh", d->job.root);
    buf_printf(&k->rejects_path, "%s" REJECTS_FOLDER "/%s.jsonl", d->job.root, d->job.tag);
    return *buf_text(&k->rejects_path) ? state_witness(state, k->progress.commit, err) : error_memory(err);
}

int keeping_open(struct dispenser *d, struct error *err)
{
    struct keeping *k = &d->keeping;
    int r = d->job.root ? open_ledger(d, err) : 0;

    if (r == 0)
        r = d->source->ops->resume(
            d->source, &(struct resumption){.ledger = k->ledger, .is_first_run = k->progress.commit == 0}, err);
    if (r == -EBADMSG && k->state.stage.fd >= 0)
        return state_explain_damage(&k->state, err);
    /* What --start passes over is settled now, however soon the process dies. */
    return r < 0 ? r : keeping_commit(d, err);
}

/* A crash can leave half a line. The position had not passed its record, which will be rejected again. */
static int cut_to_whole_lines(int fd)
{
    char piece[4 * KIB];
    struct file_facts facts;
    const int r = fs_stat(fd, "", 0, &facts);

    if (r < 0)
        return r;

    uint64_t end = facts.size;
    for (const char *lf = NULL; !lf && end > 0;) {
        const size_t len = MIN(end, sizeof(piece));
        const ssize_t count = fs_read_at(fd, piece, len, end - len);

        if (count < 0)
            return (int)count;
        lf = memrchr(piece, '\n', (size_t)count);
        end -= lf ? len - (size_t)(lf + 1 - piece) : len;
    }
    return end < facts.size ? fs_truncate(fd, end) : 0;
}

static int open_rejects(struct keeping *k)
{
    AUTO_CLOSE int folder = fs_make_path(k->state.root_fd, REJECTS_FOLDER);
    AUTO_CLOSE int fd =
        folder < 0 ? folder : fs_open(folder, basename(k->rejects_path.ptr), O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW);
    int r = fd < 0 ? fd : cut_to_whole_lines(fd);

    if (r == 0)
        r = fs_sync(folder);
    if (r == 0)
        k->rejects_fd = take_fd(&fd);
    return r;
}

int keeping_add_rejects(struct dispenser *d, struct slice rejects, struct error *err)
{
    struct keeping *k = &d->keeping;

    for (const char *lf; !k->ledger && (lf = memchr(rejects.ptr, '\n', rejects.len));) {
        report(&d->control->reporter, "rejected: %.*s", SLICE_ARG(slice_between(rejects.ptr, lf)));
        rejects = slice_between(lf + 1, rejects.ptr + rejects.len);
    }
    if (!k->ledger || rejects.len == 0)
        return 0;

    int r = k->rejects_fd < 0 ? open_rejects(k) : 0;
    if (r == 0)
        r = fs_write(k->rejects_fd, rejects);
    return r < 0 ? error_system(err, r, "cannot write %s", k->rejects_path.ptr) : 0;
}

/* The file is closed at each commit, so that its owner may take it away. */
static int sync_rejects(struct dispenser *d, struct error *err)
{
    struct keeping *k = &d->keeping;
    const int r = k->rejects_fd < 0 ? 0 : fs_sync(k->rejects_fd);

    fs_close(&k->rejects_fd);
    return r < 0 ? error_system(err, r, "cannot write %s", k->rejects_path.ptr) : 0;
}

int keeping_commit(struct dispenser *d, struct error *err)
{
    struct keeping *k = &d->keeping;
    CLEANUP(transaction_done) struct transaction t = {0};
    CLEANUP(sync_set_done) struct sync_set unsynced;
    /* No part stands between an acknowledged input and its removal. */
    const struct source_commit commit = {
        .transaction = &t, .next_part = 1, .oldest_open_part = 1, .unsynced = &unsynced};

    sync_set_init(&unsynced, k->state.stage.fd);
    if (sync_rejects(d, err) < 0 || d->source->ops->save(d->source, &commit, err) < 0)
        return error_code(err);
    description_save(&k->description, true, &t);
    if (!k->ledger || (t.changes.len == 0 && !t.changes.failed))
        return 0;
    k->progress.commit++;
    progress_save(&k->progress, &t);
    if (sync_set_flush(&unsynced, err) < 0 || ledger_commit(k->ledger, &t, err) < 0 ||
        state_witness(&k->state, k->progress.commit, err) < 0)
        return error_code(err);
    d->source->ops->published(d->source);
    return 0;
}
