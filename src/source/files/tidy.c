#include "source/files/tidy.h"

#include <stdio.h>

#include "record/path_text.h"
#include "source/files/discover.h"

#define HIDDEN_NAME_MAX 48

void chores_gather(struct chores *chores, struct catalog *c, const struct source_commit *commit)
{
    FOR_EACH_FILE (file, c) {
        if (!file->exhausted || file->tidied || file->flawed || file->ignored || file->missing || file->dormant)
            continue;
        if (file->awaits_parts_below == 0)
            file->awaits_parts_below = commit->next_part;
        if (commit->oldest_open_part < file->awaits_parts_below)
            continue;

        struct chore chore = {arena_copy(&chores->texts, slice_of(file->path)).ptr,
                              arena_copy(&chores->texts, slice_of(file_shown(file))).ptr,
                              arena_copy(&chores->texts, file->whole->input.names.path).ptr, file->facts};
        chore.facts.size = file->done.size;
        chore.facts.modified_ns = file->done.modified_ns;
        /* Of a link, only the link is ours to remove. */
        if (strcmp(file->home, file->origin) != 0 && strcmp(file->path, file->origin) == 0)
            chore.path = arena_copy(&chores->texts, slice_of(file->home)).ptr;
        if (!chores->texts.failed)
            BUF_PUSH(&chores->list, chore);
        file->tidied = true;
        catalog_touch(c, file);
    }
}

static bool is_as_landed(int folder, const char *name, const struct chore *chore)
{
    AUTO_CLOSE int fd = fs_open(folder, name, O_RDONLY | O_NONBLOCK);
    struct file_facts facts;

    return fd >= 0 && fs_stat(fd, "", 0, &facts) == 0 && same_file(&facts, &chore->facts) &&
           same_content_stamp(stamp_of(&facts), stamp_of(&chore->facts)) && !fs_has_writer(fd);
}

static int rename_numbered(int from_folder, const char *from, int to_folder, const char *name)
{
    AUTO_BUF numbered = {0};
    int r = -EEXIST;

    for (uint64_t number = 0; r == -EEXIST; number++) {
        numbered.len = 0;
        format_number_name(name, number, &numbered);
        r = *buf_text(&numbered) ? fs_rename_new(from_folder, from, to_folder, numbered.ptr) : -ENOMEM;
    }
    return r;
}

/* An input on its way out. Its hidden name says how far it has come. */
struct departure {
    const struct chore *chore;
    int folder;
    char landed[HIDDEN_NAME_MAX]; /* Also the name of its copy, until that is shown. */
    char copied[HIDDEN_NAME_MAX];
    bool is_copied;
};

/* Once the input is marked as copied, a hidden copy that is gone has been shown. */
static int move_by_copy(struct departure *d, int target, const char *name)
{
    int r = 0;

    if (!d->is_copied) {
        r = fs_copy_file(d->folder, d->landed, target, d->landed);
        r = r < 0 ? r : fs_sync(target);
        r = r < 0 ? r : fs_rename(d->folder, d->landed, d->folder, d->copied);
        if (r < 0) {
            (void)fs_remove(target, d->landed);
            return r;
        }
        d->is_copied = true;
    }
    r = fs_sync(d->folder);
    r = r < 0 ? r : rename_numbered(target, d->landed, target, name);
    r = r < 0 && r != -ENOENT ? r : fs_sync(target);
    return r < 0 ? r : fs_remove(d->folder, d->copied);
}

static int move_away(struct departure *d, const char *destination, struct sync_set *unsynced)
{
    const char *relative = d->chore->relative;
    const char *name = basename(relative);
    AUTO_BUF path = {0};
    struct error err;

    buf_printf(&path, "%s/%.*s", destination, (int)(name - relative), relative);

    AUTO_CLOSE int target = *buf_text(&path) ? fs_make_path(AT_FDCWD, path.ptr) : -ENOMEM;
    if (target < 0)
        return target;

    const int r = d->is_copied ? -EXDEV : rename_numbered(d->folder, d->landed, target, name);
    if (r == -EXDEV)
        return move_by_copy(d, target, name);
    return r < 0 ? r : sync_set_add(unsynced, target, &err);
}

static int do_chore(const struct chore *chore, const char *destination, struct sync_set *unsynced)
{
    AUTO_FREE char *folder_path = folder_of(chore->path);
    AUTO_CLOSE int folder = folder_path ? fs_open_folder(AT_FDCWD, folder_path) : -ENOMEM;
    const char *name = basename(chore->path);
    struct departure d = {.chore = chore, .folder = folder};

    (void)snprintf(d.landed, sizeof(d.landed), STATE_FOLDER "-landed-%ju", chore->facts.inode);
    (void)snprintf(d.copied, sizeof(d.copied), STATE_FOLDER "-copied-%ju", chore->facts.inode);
    if (folder < 0 || !is_as_landed(folder, name, chore))
        return folder == -ENOENT ? 0 : MIN(folder, 0);
    d.is_copied = strcmp(name, d.copied) == 0;

    const char *hidden = d.is_copied ? d.copied : d.landed;
    int r = strcmp(name, hidden) == 0 ? 0 : fs_rename_new(folder, name, folder, hidden);
    if (r < 0)
        return r == -ENOENT ? 0 : r;
    if (is_as_landed(folder, hidden, chore)) {
        r = destination ? move_away(&d, destination, unsynced) : fs_remove(folder, hidden);
        /* Under its own name, the next run would copy it again. */
        if (r == 0 || d.is_copied)
            return r;
    }

    const int restored = rename_numbered(folder, hidden, folder, basename(chore->relative));
    return r < 0 ? r : restored;
}

uint64_t chores_do(struct chores *chores, const struct source_config *config)
{
    const char *destination = config->settings->move_input_to;
    const struct chore *list = BUF_ITEMS(&chores->list, struct chore);
    CLEANUP(sync_set_done) struct sync_set unsynced;
    uint64_t failures = 0;
    struct error err;

    sync_set_init(&unsynced, -1);
    for (size_t i = 0; i < BUF_COUNT(&chores->list, struct chore); i++) {
        const int r = do_chore(&list[i], destination, &unsynced);

        if (r < 0) {
            (void)error_system(&err, r, "%s has landed, but cannot be %s%s", list[i].shown,
                               destination ? "moved to " : "deleted", destination ? destination : "");
            report(config->reporter, "%s", err.message);
            failures++;
        }
    }
    if (sync_set_flush(&unsynced, &err) < 0) {
        report(config->reporter, "inputs have landed, but cannot be kept safe in %s: %s", destination, err.message);
        failures++;
    }
    chores->list.len = 0;
    arena_reset(&chores->texts);
    return failures;
}

void chores_done(struct chores *chores)
{
    buf_done(&chores->list);
    arena_done(&chores->texts);
}
