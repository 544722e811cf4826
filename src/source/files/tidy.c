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

/* The copy keeps the original's time, by which a repeat after a crash knows it. */
static bool is_copied_already(int folder, const char *name, const struct chore *chore)
{
    AUTO_BUF numbered = {0};
    struct file_facts facts;

    for (uint64_t number = 0;; number++) {
        numbered.len = 0;
        format_number_name(name, number, &numbered);
        if (!*buf_text(&numbered) || fs_stat(folder, numbered.ptr, 0, &facts) < 0)
            return false;
        if (same_content_stamp(stamp_of(&facts), stamp_of(&chore->facts)))
            return true;
    }
}

static int move_away(int folder, const char *hidden, const struct chore *chore, const char *destination, bool resumed)
{
    const char *name = basename(chore->relative);
    AUTO_BUF path = {0};

    buf_printf(&path, "%s/%.*s", destination, (int)(name - chore->relative), chore->relative);

    AUTO_CLOSE int target = *buf_text(&path) ? fs_make_path(AT_FDCWD, path.ptr) : -ENOMEM;
    int r = target < 0 ? target : rename_numbered(folder, hidden, target, name);
    if (r != -EXDEV)
        return r;
    r = 0;
    if (!resumed || !is_copied_already(target, name, chore)) {
        r = fs_copy_file(folder, hidden, target, hidden);
        r = r < 0 ? r : rename_numbered(target, hidden, target, name);
    }
    r = r < 0 ? r : fs_sync(target);
    return r < 0 ? r : fs_remove(folder, hidden);
}

static int do_chore(const struct chore *chore, const char *destination)
{
    AUTO_FREE char *folder_path = folder_of(chore->path);
    AUTO_CLOSE int folder = folder_path ? fs_open_folder(AT_FDCWD, folder_path) : -ENOMEM;
    const char *name = basename(chore->path);
    char hidden[HIDDEN_NAME_MAX];

    (void)snprintf(hidden, sizeof(hidden), STATE_FOLDER "-landed-%ju", chore->facts.inode);
    if (folder < 0 || !is_as_landed(folder, name, chore))
        return folder == -ENOENT ? 0 : MIN(folder, 0);

    const bool resumed = strcmp(name, hidden) == 0;
    int r = resumed ? 0 : fs_rename_new(folder, name, folder, hidden);
    if (r < 0)
        return r == -ENOENT ? 0 : r;
    if (is_as_landed(folder, hidden, chore)) {
        r = destination ? move_away(folder, hidden, chore, destination, resumed) : fs_remove(folder, hidden);
        if (r == 0)
            return 0;
    }

    const int restored = rename_numbered(folder, hidden, folder, basename(chore->relative));
    return r < 0 ? r : restored;
}

uint64_t chores_do(struct chores *chores, const struct source_config *config)
{
    const char *destination = config->settings->move_input_to;
    const struct chore *list = BUF_ITEMS(&chores->list, struct chore);
    uint64_t failures = 0;

    for (size_t i = 0; i < BUF_COUNT(&chores->list, struct chore); i++) {
        const int r = do_chore(&list[i], destination);
        struct error err;

        if (r < 0) {
            (void)error_system(&err, r, "%s has landed, but cannot be %s%s", list[i].shown,
                               destination ? "moved to " : "deleted", destination ? destination : "");
            report(config->reporter, "%s", err.message);
            failures++;
        }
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
