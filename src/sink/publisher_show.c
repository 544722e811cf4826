/* Shows the listed parts in the store, in their order. */
#include "sink/after/link.h"
#include "sink/publisher_state.h"

static int send_ahead(struct publisher *p, struct error *err)
{
    struct store *store = p->store;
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
    struct store *store = p->store;
    const struct placed_file *at = &part->file.at;
    const bool may_number = part->needs_name || part->file.is_rejects || p->config.if_exists == IF_EXISTS_NUMBER;

    for (;; part->needs_name = true) {
        if (part->needs_name && list_again(p, part, err) < 0)
            return error_code(err);

        const int r = store->ops->publish(store, at->staged, at->name, part->replaces, err);
        if (r != -EEXIST || !may_number)
            return r == -EEXIST ? name_taken(p->root, at->name, err) : r;
    }
}

static int show_more(struct publisher *p, struct sealed_part *part, struct error *err)
{
    struct store *store = p->store;
    const struct placed_file *at = &part->file.at;
    const int r = store->ops->append(store, at->staged, at->name, &part->target, err);
    char staged[STAGED_NAME_MAX];

    if (r != -ESTALE)
        return r;
    /* Only this process can know that none of it has been shown. */
    if (!part->is_inherited) {
        report(p->config.after.reporter,
               "%s%s was changed just as it was to grow, so its next records are in a new file", p->root, at->name);
        part->step = SEALED_START;
        part->needs_name = true;
        return show_file(p, part, err);
    }
    staged_name(at->staged, staged);
    return error_set(
        err, r,
        "%s%s is not as it was left at %ju bytes; put it back, or take its next records out of %s/%s and remove that",
        p->root, at->name, part->target.size, stage_path(p->config.stage), staged);
}

static int note_closed(struct publisher *p, struct sealed_part *part, struct error *err)
{
    struct store *store = p->store;
    struct published_file *file = &part->file;
    struct target found = {0};
    const int r = store->ops->examine(store, file->at.name, 0, &found, err);

    part->is_lost = r == 0 || !target_is_intact(&part->target, &found);
    file->is_shared |= found.size != file->at.size;
    file->has_checksum = !file->is_shared;
    file->at.size = found.size;
    file->at.stamp = found.stamp;
    return MIN(r, 0);
}

static int show(struct publisher *p, struct sealed_part *part, uint64_t *count, struct error *err)
{
    struct store *store = p->store;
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

/* It leads to the file that began last. A file that only goes on gets it if it leads nowhere. */
static int follow_growth(struct publisher *p, struct error *err)
{
    const struct sealed_part *current = NULL;
    struct file_facts facts;
    AUTO_BUF path = {0};

    if (!p->plan->link || !p->plan->link_follows_growth)
        return 0;
    FOR_EACH_LISTED (part, p) {
        if (!part->is_done && (part->step == SEALED_START || (part->step == SEALED_MORE && !p->has_linked && !current)))
            current = part;
    }
    if (!current)
        return 0;
    p->has_linked = true;
    if (current->step == SEALED_MORE && fs_stat(AT_FDCWD, p->plan->link, 0, &facts) == 0)
        return 0;
    published_add_path(&current->file, p->plan->root, &path);
    return *buf_text(&path) ? link_point(p->plan->link, path.ptr, p->plan->modes.folder, err) : error_memory(err);
}

static bool has_news(const struct publisher *p)
{
    FOR_EACH_LISTED (part, p) {
        if (!part->is_shown && !part->file.is_rejects)
            return true;
    }
    return false;
}

static int make_way(struct publisher *p, struct error *err)
{
    FOR_EACH_LISTED (part, p) {
        if (part->replaces && !part->is_shown && after_make_way(p->after, part->file.at.name, err) < 0)
            return error_code(err);
    }
    return 0;
}

/* Returns 1 if work is owed for any of them. */
static int finish_shown(struct publisher *p, struct error *err)
{
    bool ends_files = false;

    FOR_EACH_LISTED (part, p) {
        const bool ends_file = !part->is_done && sealed_part_ends_file(part);

        if (ends_file && !after_delivers(p->plan) &&
            published_tell(&part->file, p->plan->root, p->config.after.listener, err) < 0)
            return error_code(err);
        ends_files |= ends_file;
        part->is_done = true;
    }
    return ends_files && after_has_chores(p->plan);
}

int publisher_publish(struct publisher *p, uint64_t *count, struct error *err)
{
    struct store *store = p->store;

    if ((has_news(p) && after_note_news(p->after, err) < 0) || make_way(p, err) < 0 || send_ahead(p, err) < 0)
        return error_code(err);
    FOR_EACH_LISTED (part, p) {
        if (!part->is_done && show(p, part, count, err) < 0)
            return error_code(err);
    }
    if (store->ops->settle(store, err) < 0 || follow_growth(p, err) < 0)
        return error_code(err);

    const int is_owed = finish_shown(p, err);
    return is_owed > 0 ? publisher_record_now(p, err) : is_owed;
}
