#include "source/files/explain.h"

#include <unistd.h>

#include "base/clock.h"
#include "record/path_text.h"
#include "source/files/file_source.h"

/* So many ends of files are read, at most, and so much of each. */
#define ENDS_READ_MAX 1000
#define END_SIZE_MAX (64 * KIB)

struct examination {
    struct file_source *source;
    const struct onlooker *onlooker;
    size_t ends_read;
    struct error problem;
};

bool is_file_source(const struct source *source)
{
    return source->ops->measure == condition_measure;
}

void explain_skipped(const struct source_config *config, const char *shown, const char *path, const char *why)
{
    const struct onlooker *onlooker = config->onlooker;

    if (onlooker)
        onlooker->see(onlooker->context,
                      &(struct input_report){.shown = shown, .path = path, .state = INPUT_SKIPPED, .why = why});
}

static const char *join(const char *folder, const char *name, struct buf *out)
{
    out->len = 0;
    buf_printf(out, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
    return buf_text(out);
}

void explain_hidden(const struct source_config *config, const char *shown, const char *path, const struct buf *names)
{
    AUTO_BUF child_shown = {0};
    AUTO_BUF child_path = {0};

    if (!config->onlooker)
        return;
    FOR_EACH_NAME (name, names) {
        const bool is_ours = strcmp(name, REJECTS_FOLDER) == 0 || strcmp(name, STATE_FOLDER) == 0;

        if (name[0] == '.' || is_ours)
            explain_skipped(config, join(shown, name, &child_shown), join(path, name, &child_path),
                            is_ours ? "it holds a pipeline's rejects or state"
                                    : "its name is hidden; to read it, name it as an INPUT");
    }
}

const char *explain_filter(struct name_filter *filter, const char *path)
{
    if (!name_filter_takes_folder(filter, path))
        return "it matches --exclude";
    if (filter->matcher && matcher_run(filter->matcher, slice_of(basename(path))) != MATCH_YES)
        return "its whole name does not match --match";
    if (filter->settings->include.count > 0)
        return "it matches no --include";
    return "its name is that of an unfinished upload; rename it, or take it with --include";
}

static const char *stored_failure(struct examination *x, const struct file *file)
{
    for (struct unpacker u = condition_unpack(&x->source->condition).failures; u.rest.len > 0 && !u.bad;) {
        const bool is_this = slice_equal(unpack_bytes(&u), slice_of(file->path));
        const struct slice message = unpack_bytes(&u);

        if (is_this) {
            error_format(&x->problem, 0, false, "%.*s", SLICE_ARG(message));
            return x->problem.message;
        }
    }
    return NULL;
}

static const char *foreseen_failure(struct examination *x, const struct file *file)
{
    const struct source_config *config = x->source->config;

    if (faccessat(AT_FDCWD, file->path, R_OK, AT_EACCESS) < 0)
        (void)error_system(&x->problem, -errno, "cannot read it");
    else if (has_archive_name(file->path) ||
             config->admit(config->admit_context, &file->whole->input, &x->problem) == 0)
        return NULL;
    return x->problem.message;
}

static bool rest_has_no_line_end(struct examination *x, const struct file *file, uint64_t unread)
{
    AUTO_BUF rest = {0};

    if (file->packed || x->source->config->encoding || unread > END_SIZE_MAX || x->ends_read++ >= ENDS_READ_MAX)
        return false;

    AUTO_CLOSE int fd = fs_open(AT_FDCWD, file->path, O_RDONLY | O_NONBLOCK);
    char *to = fd < 0 ? NULL : buf_reserve(&rest, unread);
    const ssize_t count = to ? fs_read_at(fd, to, unread, file->position.offset) : 0;
    return count > 0 && !memchr(to, '\n', (size_t)count);
}

/* Returns NULL if nothing holds it up. */
static const char *reason_to_wait(struct examination *x, const struct file *file, uint64_t unread)
{
    const struct settings *settings = x->source->settings;
    const int64_t quiet_for = wall_ms() - (int64_t)(file->facts.changed_ns / 1000000);
    const bool is_followed = settings->follow && x->onlooker->is_running;

    if (settings->watch && !file_is_begun(file) && quiet_for < (int64_t)settings->settle)
        return "its writer has neither closed it nor been quiet for --settle";
    for (const struct file *older = file->older; older; older = older->older) {
        if (!older->missing && file_unread(older, older->facts.size) > 0)
            return "an older generation of this log comes first";
    }
    if ((is_followed || (file->stored && !file->exhausted)) && rest_has_no_line_end(x, file, unread))
        return "its last line has no line end yet";
    if (is_followed && (settings->multiline_start || settings->multiline_continue || settings->multiline_prefix) &&
        quiet_for < (int64_t)settings->multiline_timeout)
        return "its last record may go on until --multiline-timeout";
    return NULL;
}

static const char *fate_of_missing(const struct examination *x, const struct file *file, uint64_t unread)
{
    if (x->onlooker->is_running && condition_unpack(&x->source->condition).pinned > 0)
        return "it has been deleted, and the run holds it open until it has been read and its writer has gone";
    if (unread > 0 && !file->exhausted)
        return "it was deleted or rewritten before all of it had landed";
    return "it has been moved, deleted or rewritten";
}

static void judge(struct examination *x, const struct file *file, struct input_report *r)
{
    if (file->ignored) {
        r->state = INPUT_SKIPPED;
        r->why = file->rotated ? "it had been rotated before the first start; to read it, forget it"
                               : "it was there at the first start, and --start passes over it; to read it, forget it";
    } else if (file->missing) {
        r->state = INPUT_GONE;
        r->why = fate_of_missing(x, file, r->unread);
    } else if (file->dormant) {
        r->state = file->exhausted ? INPUT_DONE : INPUT_SKIPPED;
        r->why = "the INPUTs and filters no longer lead to it";
    } else if (r->unread == 0) {
        r->why = file->flawed ? "some of its members were passed over" : r->size == 0 ? "it is empty" : NULL;
    } else if ((r->why = x->onlooker->looks_back ? stored_failure(x, file) : foreseen_failure(x, file))) {
        r->state = INPUT_FAILED;
    } else {
        r->why = reason_to_wait(x, file, r->unread);
        r->state = r->why ? INPUT_WAITING : INPUT_UNREAD;
    }
}

static const char *why_not_taken(const struct sighting *s)
{
    if (s->waits)
        return "it may be a copy of the log that it is named after, so it waits until that has shrunk or gone";
    if (s->found.like_output)
        return "it has a name that the output could have; if it is input, write to a folder of its own";
    return "it is being rotated";
}

void explain_inputs(struct file_source *s)
{
    struct onlooker *onlooker = s->config->onlooker;
    struct examination x = {.source = s, .onlooker = onlooker};

    if (!onlooker)
        return;
    onlooker->lag.lost = s->condition.lost_before;
    onlooker->lag.pinned = onlooker->is_running ? condition_unpack(&s->condition).pinned : 0;
    FOR_EACH_FILE (file, &s->catalog) {
        struct input_report report = {
            .shown = file_shown(file),
            .path = file->path,
            .format = onlooker->looks_back           ? NULL
                      : has_archive_name(file->path) ? "archive"
                                                     : file->whole->input.format->name,
            .tally = &file->tally,
            .size = file->facts.size,
            .unread = file_unread(file, file->facts.size),
            .lines = file->position.lines,
        };

        judge(&x, file, &report);
        onlooker->lag.unread += !file->missing || onlooker->lag.pinned > 0 ? report.unread : 0;
        onlooker->see(onlooker->context, &report);
    }
    FOR_EACH_SIGHTING (each, &s->first_listing) {
        if (!each->file)
            explain_skipped(s->config, each->found.shown, each->found.path, why_not_taken(each));
    }
}
