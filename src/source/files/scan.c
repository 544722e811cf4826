#include "base/clock.h"
#include "source/files/file_source.h"
#include "source/files/rotation.h"

#define SCAN_PERIOD_MIN_MS 2000
#define PRESSING_PERIOD_MS 100
/* However many files there are, scans take at most this share of an idle core, and of a busy one. */
#define IDLE_SHARE 250
#define BUSY_SHARE 3
/* A file that is being renamed can slip past a scan, so one scan does not make it gone. */
#define SCANS_UNTIL_GONE 3
#define MS_UNTIL_GONE 200
#define LOSSES_NAMED 20
#define FINISHED_PATHS_MAX 65536

void queue_back(struct file_source *s, struct file *file)
{
    if (file->queued)
        return;
    file->queued = true;
    file->next_queued = NULL;
    *(s->first_queued ? &s->last_queued->next_queued : &s->first_queued) = file;
    s->last_queued = file;
}

static void leave_queue(struct file_source *s, struct file *file)
{
    struct file **link = &s->first_queued;
    struct file *before = NULL;

    for (; *link != file; link = &before->next_queued)
        before = *link;
    *link = file->next_queued;
    if (s->last_queued == file)
        s->last_queued = before;
    file->queued = false;
}

void queue_front(struct file_source *s, struct file *file)
{
    if (file->queued)
        leave_queue(s, file);
    if (!s->first_queued)
        s->last_queued = file;
    file->queued = true;
    file->next_queued = s->first_queued;
    s->first_queued = file;
}

struct file *queue_take(struct file_source *s)
{
    struct file *file = s->first_queued;

    if (file)
        leave_queue(s, file);
    return file;
}

void wake_file_at(struct file_source *s, struct file *file, int64_t when)
{
    file->due = MIN(file->due, when);
    s->next_due = MIN(s->next_due, when);
}

void scan_soon(struct file_source *s)
{
    s->scan_at = MIN(s->scan_at, s->scan_not_before);
}

static void depend_on(void *context, const char *folder)
{
    notify_watch(&((struct file_source *)context)->notify, folder);
}

int scan_list(struct file_source *s, struct listing *listing, struct error *err)
{
    listing->discovery =
        (struct discovery){.config = s->config,
                           .filter = &s->filter,
                           .context = s,
                           .quiet = s->scans > 0 || (s->config->onlooker && s->config->onlooker->looks_back),
                           .depend_on = s->base.is_stream ? depend_on : NULL};
    return listing_take(listing, s->arguments, s->argument_count, err);
}

/* A file that is out of sight because its file system is not mounted must not be forgotten. */
static bool is_unmounted(const struct file *file)
{
    AUTO_FREE char *path = strdup(file->path);
    struct file_facts facts;
    char *slash;

    if (!path || fs_stat(AT_FDCWD, path, 0, &facts) == 0)
        return false;
    while ((slash = strrchr(path, '/'))) {
        *slash = '\0';

        const int r = fs_stat(AT_FDCWD, *path ? path : "/", 0, &facts);
        if (r != -ENOENT)
            return r < 0 || facts.device != file->facts.device;
    }
    return false;
}

static void report_loss(struct file_source *s, const struct file *file)
{
    const struct reporter *reporter = s->config->reporter;
    const char *what = file->facts.inode == 0 ? "was cut or rewritten, with no copy beside it" : "is gone";
    const uint64_t size = MAX(file->facts.size, file->seen_size);
    const bool had_more = !file->packed && size > file->position.offset;
    /* It was the live log when the last run ended, and its writer may have gone on. */
    const bool was_live = file->newer && !file_is_begun(file->newer) && !file->was_open && !file->packed &&
                          strcmp(file->path, file->origin) == 0;

    if (file->ignored || (file->exhausted && file->facts.inode != 0 && !was_live) ||
        (!had_more && !file_is_begun(file) && !file->packed) || ++s->losses > LOSSES_NAMED)
        return;
    if (had_more && !file->exhausted && file->facts.inode != 0)
        report(reporter, "%s %s; at least %ju bytes after its line %ju are lost", file_shown(file), what,
               size - file->position.offset, file->position.lines);
    else if (!file->exhausted)
        report(reporter, "%s %s; anything written after its line %ju is lost", file_shown(file), what,
               file->position.lines);
    else if (file->facts.inode != 0)
        report(reporter, "%s has been replaced, and the old file is not beside it; anything after its line %ju is lost",
               file_shown(file), file->position.lines);
    else if (!s->takes_arrivals)
        report(reporter, "%s is not the file that was read before, so it is read from its start", file_shown(file));
}

static bool may_return(const struct file_source *s, const struct file *file)
{
    if (s->takes_arrivals && file->facts.inode == 0)
        return false;
    if (!s->base.is_stream)
        return file->scans_missed < 2;
    return file->scans_missed < SCANS_UNTIL_GONE || s->now < file->missing_since + MS_UNTIL_GONE;
}

static bool is_done_with(void *context, struct file *file)
{
    struct file_source *s = context;

    if (!file->missing || file->fd >= 0)
        return false;
    if (file->scans_missed++ == 0)
        file->missing_since = s->now;

    const bool has_gone = !may_return(s, file) && !file->closing && file->in_flight == 0;
    if (has_gone && is_unmounted(file)) {
        file->dormant = true;
        return false;
    }
    if (has_gone) {
        report_loss(s, file);
        condition_note_gone(&s->condition, file);
        file->closing = true;
        if (file->stored)
            catalog_touch(&s->catalog, file);
    }
    if (file->closing && file->in_flight == 0 && s->base.is_stream && file_is_begun(file) && !file->exhausted)
        queue_back(s, file);

    const bool stays = !file->closing || file->in_flight > 0 || file->queued;
    s->scan_is_pressing |= stays;
    if (stays)
        return false;
    return_loan(s, file);
    if (file->older)
        file->older->newer = file->newer;
    if (file->newer)
        file->newer->older = file->older;
    return true;
}

static void note_waiting_copy(struct file_source *s, const struct sighting *copy)
{
    /* A copy that stays for good must not keep the scans going. */
    const bool is_fresh =
        s->base.is_stream && (int64_t)(copy->found.facts.changed_ns / 1000000) > wall_ms() - SCAN_PERIOD_MIN_MS;

    if (!s->base.is_stream && s->scans == 0 && copy->is_direct && copy->found.facts.size > 0)
        report(s->config->reporter,
               "%s is a copy of the file that it is named after, so it is not read while that is there",
               copy->found.shown);
    s->scan_is_pressing |= is_fresh;
    for (const struct sighting *newer = copy->next; newer; newer = newer->next) {
        if (newer->file)
            newer->file->has_copy = true;
    }
}

static int compare_by_age(const void *a, const void *b)
{
    const struct file *first = *(const struct file *const *)a;
    const struct file *second = *(const struct file *const *)b;

    if (first->facts.modified_ns != second->facts.modified_ns)
        return first->facts.modified_ns < second->facts.modified_ns ? -1 : 1;
    return (first->rank > second->rank) - (first->rank < second->rank);
}

static void offer(struct file_source *s, struct file *file, struct buf *ready)
{
    const bool counts_empty =
        !s->settings->follow && (s->settings->roll_on == ROLL_ON_INPUT || s->settings->write_empty);
    const bool is_empty = file->facts.size == 0 && !file_is_begun(file) && !s->takes_arrivals && !counts_empty;
    const bool may_grow = !file->rotated && !file->packed && !file->failed;

    if (file->ignored || file->dormant || file->missing)
        return;
    if (map_get(&s->finished_paths, slice_of(file->path)))
        file->closed_at = s->now;
    /* Once it is open, it can be read even if it is deleted before its turn. */
    if (s->settings->follow && s->catalog.open_count < s->open_max && (file_has_news(file) || may_grow))
        (void)file_open(s, file);
    if (file_has_news(file) && !is_empty && !file->queued)
        BUF_PUSH(ready, file);
}

static int queue_news(struct file_source *s, const struct listing *listing, struct error *err)
{
    AUTO_BUF ready = {0};

    FOR_EACH_FILE (file, &s->catalog) {
        if (file->seen && !map_get(&listing->by_inode, inode_key(&file->facts)))
            offer(s, file, &ready);
        if (file->held_up)
            BUF_PUSH(&ready, file);
        if (s->base.is_stream && !file->missing && !map_put(&s->by_path, slice_of(file->path), file))
            return error_memory(err);
    }
    FOR_EACH_SIGHTING (each, listing) {
        if (each->file)
            offer(s, each->file, &ready);
    }
    if (s->settings->order == ORDER_OLDEST && ready.len > 0)
        qsort(ready.ptr, BUF_COUNT(&ready, struct file *), sizeof(struct file *), compare_by_age);
    FOR_EACH_POINTER (struct file, file, &ready)
        queue_back(s, file);
    map_clear(&s->finished_paths);
    arena_reset(&s->finished_texts);
    return ready.failed ? error_memory(err) : 0;
}

static int forget_the_gone(struct file_source *s, struct listing *listing, struct error *err)
{
    FOR_EACH_SIGHTING (each, listing) {
        if (each->waits)
            note_waiting_copy(s, each);
    }
    s->losses = 0;
    s->last_read = NULL;

    const int r = catalog_forget_where(&s->catalog, is_done_with, s, err);
    if (s->losses > LOSSES_NAMED)
        report(s->config->reporter, "%ju more files are gone, and what had not been read of them is lost",
               s->losses - LOSSES_NAMED);
    return r;
}

int scan_apply(struct file_source *s, struct listing *listing, struct error *err)
{
    /* One who only asks need not list whole folders again, for a file that was being renamed. */
    const bool seeks = (s->has_later_runs || s->settings->follow) && !s->takes_arrivals &&
                       (!s->config->onlooker || listing->discovery.is_selective);

    s->scan_at = NEVER;
    s->scan_is_pressing = false;
    map_clear(&s->by_path);
    if (listing_add_generations(listing, &s->catalog, &s->by_argument, seeks, err) < 0 ||
        identify(s, listing, err) < 0 || (s->scans == 0 && source_check_changes(s, err) < 0) ||
        forget_the_gone(s, listing, err) < 0)
        return error_code(err);
    s->scans++;
    return queue_news(s, listing, err);
}

void scan_plan_next(struct file_source *s, int64_t began)
{
    s->now = steady_ms();

    const int64_t took = s->now - began;
    s->scan_not_before = s->now + took * BUSY_SHARE;
    s->scan_at = s->base.is_stream ? s->now + MAX(SCAN_PERIOD_MIN_MS, took * IDLE_SHARE) : NEVER;
    if (s->scan_is_pressing)
        s->scan_at = s->base.is_stream ? MAX(s->scan_not_before, s->now + PRESSING_PERIOD_MS) : s->now;
}

int scan_now(struct file_source *s, struct error *err)
{
    CLEANUP(listing_done) struct listing listing = {0};
    const int64_t began = s->now = steady_ms();
    const int r = scan_list(s, &listing, err) < 0 ? error_code(err) : scan_apply(s, &listing, err);

    scan_plan_next(s, began);
    return r;
}

static void hear(void *context, enum folder_event event, const char *path)
{
    struct file_source *s = context;
    struct file *file = map_get(&s->by_path, slice_of(path));

    if (event == EVENT_NAMES) {
        if (basename(path)[0] != '.' || file)
            scan_soon(s);
        AUTO_BUF log = {0};

        if (!rotation_add_unstamped(path, &log))
            buf_add(&log, (struct slice){path, rotation_split(path).base_len});
        file = map_get(&s->by_path, buf_slice(&log));
        if (file && strcmp(path, file->path) != 0)
            file->has_copy = true;
        return;
    }
    if (event == EVENT_WRITTEN)
        map_remove(&s->finished_paths, slice_of(path));
    else if (s->scan_at <= s->scan_not_before && s->finished_paths.count < FINISHED_PATHS_MAX)
        (void)map_put(&s->finished_paths, arena_copy(&s->finished_texts, slice_of(path)), s);
    if (!file || file->dormant || file->ignored || (file->missing && file->fd < 0))
        return;
    file->closed_at = event == EVENT_FINISHED ? s->now : 0;
    /* It was left in its place if its writer still had it. */
    if (event == EVENT_FINISHED && file->tidied) {
        file->tidied = false;
        catalog_touch(&s->catalog, file);
    }
    queue_back(s, file);
}

void scan_listen(struct file_source *s)
{
    notify_drain(&s->notify, hear, s);
}

int scan_attend(struct file_source *s, struct error *err)
{
    s->now = steady_ms();
    scan_listen(s);
    if (s->now >= s->scan_at && scan_now(s, err) < 0)
        return error_code(err);
    if (s->now < s->next_due)
        return 0;
    s->next_due = NEVER;
    FOR_EACH_FILE (file, &s->catalog) {
        if (file->due <= s->now) {
            file->due = NEVER;
            queue_back(s, file);
        }
        s->next_due = MIN(s->next_due, file->due);
    }
    return 0;
}
