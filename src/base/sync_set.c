#include "base/sync_set.h"

void sync_set_init(struct sync_set *set, int anchor_fd)
{
    struct file_facts facts;

    *set = (struct sync_set){.anchor_fd = -1};
    if (anchor_fd >= 0 && fs_stat(anchor_fd, "", 0, &facts) == 0) {
        set->anchor_fd = anchor_fd;
        set->anchor_device = facts.device;
    }
}

/* Returns whether the set now covers the file without an entry for it. */
static bool covers(struct sync_set *set, const struct sync_entry *file)
{
    struct sync_entry *entries = BUF_ITEMS(&set->entries, struct sync_entry);
    const size_t count = BUF_COUNT(&set->entries, struct sync_entry);
    struct sync_entry *first = NULL;
    size_t neighbours = 0;

    for (size_t i = 0; i < count; i++) {
        if (entries[i].device != file->device)
            continue;
        if (entries[i].whole_file_system || (entries[i].inode == file->inode && !file->whole_file_system))
            return true;
        first = first ? first : &entries[i];
        neighbours++;
    }
    if (!first || (neighbours < SYNC_SET_SINGLES && !file->whole_file_system))
        return false;

    size_t kept = 0;
    first->whole_file_system = true;
    for (size_t i = 0; i < count; i++) {
        if (entries[i].device == file->device && !entries[i].whole_file_system)
            fs_close(&entries[i].fd);
        else
            entries[kept++] = entries[i];
    }
    set->entries.len = kept * sizeof(*entries);
    return true;
}

int sync_set_add(struct sync_set *set, int fd, struct error *err)
{
    struct file_facts facts;
    const int r = fs_stat(fd, "", 0, &facts);

    if (r < 0)
        return error_system(err, r, "cannot examine a file that must be synced");

    struct sync_entry entry = {.device = facts.device, .inode = facts.inode};
    if (covers(set, &entry))
        return 0;
    if (!buf_reserve(&set->entries, sizeof(entry)))
        return error_memory(err);
    entry.fd = fs_duplicate(fd);
    if (entry.fd < 0)
        return error_system(err, entry.fd, "cannot keep a file open until it is synced");
    BUF_PUSH(&set->entries, entry);
    return 0;
}

int sync_set_add_near(struct sync_set *set, int fd, struct error *err)
{
    const struct sync_entry *entries = BUF_ITEMS(&set->entries, struct sync_entry);

    for (size_t i = 0; set->anchor_fd >= 0 && i < BUF_COUNT(&set->entries, struct sync_entry); i++) {
        if (entries[i].whole_file_system && entries[i].device == set->anchor_device)
            return 0;
    }
    return sync_set_add(set, fd, err);
}

void sync_set_take(struct sync_set *set, struct sync_set *from)
{
    struct sync_entry *entries = BUF_ITEMS(&from->entries, struct sync_entry);

    for (size_t i = 0; i < BUF_COUNT(&from->entries, struct sync_entry); i++) {
        if (covers(set, &entries[i]) || !buf_reserve(&set->entries, sizeof(*entries)))
            fs_close(&entries[i].fd);
        else
            BUF_PUSH(&set->entries, entries[i]);
    }
    from->entries.len = 0;
}

static void clear(struct sync_set *set)
{
    for (size_t i = 0; i < BUF_COUNT(&set->entries, struct sync_entry); i++)
        fs_close(&BUF_ITEMS(&set->entries, struct sync_entry)[i].fd);
    set->entries.len = 0;
}

static int flush_entry(const struct sync_set *set, const struct sync_entry *entry)
{
    const bool ours = set->anchor_fd >= 0 && entry->device == set->anchor_device;
    const int r = entry->whole_file_system ? fs_sync_everything(ours ? set->anchor_fd : entry->fd) : fs_sync(entry->fd);

    /* An input may lie on a file system that has nothing to sync. */
    return !ours && (r == -EINVAL || r == -EROFS) ? 0 : r;
}

int sync_set_flush(struct sync_set *set, struct error *err)
{
    int r = set->entries.failed ? -ENOMEM : 0;

    for (size_t i = 0; r == 0 && i < BUF_COUNT(&set->entries, struct sync_entry); i++)
        r = flush_entry(set, &BUF_ITEMS(&set->entries, struct sync_entry)[i]);
    clear(set);
    return r < 0 ? error_system(err, r, "cannot sync to disk") : 0;
}

void sync_set_done(struct sync_set *set)
{
    clear(set);
    buf_done(&set->entries);
}
