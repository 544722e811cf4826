/* Shows the listed parts in the store, in their order. */
#include "sink/publisher_state.h"

static int send_ahead(struct publisher *p, struct error *err)
{
    struct store *store = p->config.store;
    AUTO_BUF files = {0};

    if (!store->ops->send_ahead)
        return 0;
    FOR_EACH_LISTED (part, p) {
        const struct outgoing file = {part->file.at.staged, part->file.at.name, part->replaces};

        if (!part->is_shown && !part->needs_name)
            BUF_PUSH(&files, file);
    }
    if (files.len > 0)
        store->ops->send_ahead(store, BUF_ITEMS(&files, struct outgoing), BUF_COUNT(&files, struct outgoing));
    return files.failed ? error_memory(err) : 0;
}

/* Another file has come to have its name, or the store was away when it was to get one. */
static int list_again(struct publisher *p, struct sealed_part *part, struct error *err)
{
    CLEANUP(transaction_done) struct transaction t = {0};

    return publisher_complete(p, part, &t, err) < 0 ? error_code(err) : ledger_commit(p->ledger, &t, err);
}

static int show_file(struct publisher *p, struct sealed_part *part, struct error *err)
{
    struct store *store = p->config.store;
    const struct placed_file *at = &part->file.at;
    const bool may_number = part->needs_name || part->file.is_rejects || p->config.if_exists == IF_EXISTS_NUMBER;

    for (;; part->needs_name = true) {
        if (part->needs_name && list_again(p, part, err) < 0)
            return error_code(err);

        const int r = store->ops->publish(store, at->staged, at->name, part->replaces, err);
        if (r != -EEXIST || !may_number)
            return r == -EEXIST ? name_taken(p->config.root, at->name, err) : r;
    }
}

static int show_more(struct publisher *p, struct sealed_part *part, struct error *err)
{
    struct store *store = p->config.store;
    const struct placed_file *at = &part->file.at;
    const int r = store->ops->append(store, at->staged, at->name, &part->target, err);
    char staged[STAGED_NAME_MAX];

    if (r != -ESTALE)
        return r;
    /* Only this process can know that none of it has been shown. */
    if (!part->is_inherited) {
        report(p->config.reporter, "%s%s was changed just as it was to grow, so its next records are in a new file",
               p->config.root, at->name);
        part->step = SEALED_START;
        part->needs_name = true;
        return show_file(p, part, err);
    }
    staged_name(at->staged, staged);
    return error_set(
        err, r,
        "%s%s is not as it was left at %ju bytes; put it back, or take its next records out of %s/%s and remove that",
        p->config.root, at->name, part->target.size, stage_path(p->config.stage), staged);
}

static int note_closed(struct publisher *p, struct sealed_part *part, struct error *err)
{
    struct store *store = p->config.store;
    struct published_file *file = &part->file;
    struct target found = {0};
    const int r = store->ops->examine(store, file->at.name, 0, &found, err);

    part->is_lost = r == 0 || !target_is_intact(&part->target, &found);
    file->is_shared |= found.size != file->at.size;
    file->at.size = found.size;
    file->at.stamp = found.stamp;
    return MIN(r, 0);
}

static int show(struct publisher *p, struct sealed_part *part, uint64_t *count, struct error *err)
{
    struct store *store = p->config.store;
    const bool makes_file = part->step == SEALED_WHOLE || part->step == SEALED_START;
    /* An earlier process may have made the folders, and not synced them. */
    int r = part->is_inherited ? store->ops->adopt(store, part->file.at.name, err) : 0;

    if (r < 0 || part->is_shown)
        return r;
    r = makes_file                  ? show_file(p, part, err)
        : part->step == SEALED_MORE ? show_more(p, part, err)
                                    : note_closed(p, part, err);
    part->is_shown = r == 0;
    *count += r == 0 && makes_file && !part->file.is_rejects;
    return r;
}

int publisher_publish(struct publisher *p, uint64_t *count, struct error *err)
{
    struct store *store = p->config.store;

    if (send_ahead(p, err) < 0)
        return error_code(err);
    FOR_EACH_LISTED (part, p) {
        if (!part->is_done && show(p, part, count, err) < 0)
            return error_code(err);
    }
    if (store->ops->settle(store, err) < 0)
        return error_code(err);
    FOR_EACH_LISTED (part, p) {
        if (!part->is_done && sealed_part_ends_file(part) &&
            published_tell(&part->file, p->config.absolute_root, p->config.listener, err) < 0)
            return error_code(err);
        part->is_done = true;
    }
    return 0;
}
