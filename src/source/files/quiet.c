#include "base/clock.h"
#include "source/files/file_source.h"

/* A writer that closes a file and opens it again at once has not finished. */
#define CLOSED_QUIET_MS 100
#define CLOSED_MID_RECORD_QUIET_MS 2000
#define ABANDONED_QUIET_MS 1000

static int64_t settle_time(const struct file_source *s)
{
    return (int64_t)s->settings->settle;
}

bool is_quiet_for(struct file_source *s, struct file *file, int64_t ms)
{
    if (s->now >= file->quiet_since + ms)
        return true;
    wake_file_at(s, file, file->quiet_since + ms);
    return false;
}

void note_growth(struct file_source *s, struct file *file, struct stamp before)
{
    const int64_t age = wall_ms() - (int64_t)(file->facts.changed_ns / 1000000);

    if (!file->has_had_turn)
        file->quiet_since = s->settings->watch || file->packed ? s->now - MAX(age, 0) : s->now;
    else if (file->facts.size != file->seen_size || !same_content_stamp(before, stamp_of(&file->facts)))
        file->quiet_since = s->now;
    file->seen_size = file->facts.size;
    file->has_had_turn = true;
}

static bool may_end_mid_record(const struct file *file)
{
    char last;

    return !format_split_name(slice_of(basename(file->path))).codec && !has_archive_name(file->path) &&
           fs_read_at(file->fd, &last, 1, file->facts.size - 1) == 1 && !strchr("\n\r]}>", last);
}

bool has_arrived(struct file_source *s, struct file *file)
{
    if (file->closed_at > 0 && file->facts.size > 0 && !fs_has_writer(file->fd)) {
        const int64_t due = file->closed_at + (may_end_mid_record(file) ? CLOSED_MID_RECORD_QUIET_MS : CLOSED_QUIET_MS);

        if (s->now >= due)
            return true;
        wake_file_at(s, file, due);
    }
    return is_quiet_for(s, file, settle_time(s));
}

bool is_finished(struct file_source *s, struct file *file)
{
    const struct byte_stream *stream = &file->cursor->reader.stream;
    const bool holds_back = reader_holds_back(&file->cursor->reader);

    if (s->base.is_stream && stream->codec && !stream->between_members)
        return is_quiet_for(s, file, settle_time(s)) && !fs_has_writer(file->fd);
    if (!s->settings->follow)
        return !holds_back || !s->has_later_runs || !fs_has_writer(file->fd);
    if (!file->rotated && !stream->codec)
        return false;
    /* The next generation may go on with the record. */
    if (holds_back && file_joins_lines(s, file) && file->rotated && !file->awaited &&
        !is_quiet_for(s, file, (int64_t)s->settings->multiline_timeout))
        return false;
    if (!fs_has_writer(file->fd) &&
        (file->awaited || stream->codec || is_quiet_for(s, file, MIN(ABANDONED_QUIET_MS, settle_time(s)))))
        return true;
    return is_quiet_for(s, file, settle_time(s));
}
