#include "base/clock.h"
#include "source/files/proof.h"

#define LANDING_WAIT_MS 2

/* Says what is wrong once, and leaves the file alone until it changes. */
static int give_up_on(struct file_source *s, struct file *file, int code, struct block *block, struct error *err)
{
    const bool has_blocks = file->cursor && file->cursor->reading && file->cursor->has_blocks;
    const bool may_pass = s->base.is_stream && (code == -EMFILE || code == -ENFILE);
    int r = 0;

    if (code == -ENOMEM || (code == -EIO && (s->replaces_output || s->in_oversize || file->newer || file->loan)) ||
        (s->config->own.is_one_file && code != -ESTALE))
        return code;
    if (code == -ESTALE && s->config->own.is_one_file)
        return error_set(err, s->reread == REREAD_REFUSE ? -ERESTART : code, "%s has changed", file_shown(file));
    if (code != -ESTALE && !(may_pass && file->failed)) {
        report(s->config->reporter, "%s", err->message);
        s->base.failed_inputs++;
        condition_note_failure(&s->condition, file, err->message);
        file->failed = true;
    }
    if (has_blocks && (code != -ESTALE || s->in_oversize || file->cursor->reading != file->whole))
        r = hand_out_end(s, file, false, block, err);
    file->looked = code == -ESTALE || may_pass ? (struct stamp){0} : stamp_of(&file->facts);
    if (code == -ESTALE && file->fd >= 0 && file->facts.size > 0 && !file->packed && !file->doubted) {
        /* A network file system can give one wrong answer, so prove it again first. */
        file->doubted = true;
        if (file->cursor)
            cursor_close(file->cursor);
        queue_back(s, file);
    } else if (code == -ESTALE) {
        displace(s, file);
    } else {
        file_release(s, file);
        return_loan(s, file);
        let_pass(s, file);
    }
    return r;
}

/* The file has no more for now, and may get more. */
static int pause_reading(struct file_source *s, struct file *file, struct block *block, struct error *err)
{
    struct cursor *cursor = file->cursor;
    const bool holds_back = reader_holds_back(&cursor->reader);

    if (!s->base.is_stream) {
        report(s->config->reporter, "%s is still being written, so its unfinished end waits for the next run",
               file_shown(file));
        return hand_out_end(s, file, false, block, err);
    }
    /* The rejects take one record at a time, so no other file could go on meanwhile. */
    if (s->in_oversize) {
        reader_pause_oversize(&cursor->reader, block);
        return hand_out_records(s, file, block, err);
    }
    if (holds_back && s->config->format_options->multiline &&
        is_quiet_for(s, file, (int64_t)s->settings->multiline_timeout) && reader_release_lines(&cursor->reader, block))
        return hand_out_records(s, file, block, err);
    if (cursor->bytes.doubted_end > 0)
        wake_file_at(s, file, cursor->bytes.doubted_until);
    if (file->missing || (file->awaited && holds_back) || (holds_back && !s->settings->follow))
        wake_file_at(s, file, s->now + POLL_MS);
    file->looked = stamp_of(&file->facts);
    file->doubted = false;
    if (!holds_back)
        let_pass(s, file);
    if (cursor->is_trial)
        return hand_out_end(s, file, true, block, err);
    file_set_aside(s, file);
    return 0;
}

static int read_block(struct file_source *s, struct file *file, struct demand demand, struct block *block,
                      struct error *err)
{
    struct cursor *cursor = file->cursor;
    int r = cursor_next(cursor, demand, block, err);

    cursor->last_used = ++s->turns;
    if (cursor->bytes.anchor_end > file->seen_size)
        file->quiet_since = s->now;
    if (r == SOURCE_IDLE && lend(s, file, err))
        return 0;
    if (r == SOURCE_IDLE && is_finished(s, file)) {
        cursor_complete(cursor);
        r = cursor_next(cursor, demand, block, err);
    }
    cursor->bytes.doubts_zeros =
        s->settings->follow && cursor->reader.begun && !cursor_is_packed(cursor) && !cursor->reader.stream.complete;
    if (r < 0)
        return give_up_on(s, file, r, block, err);
    if (r == SOURCE_BLOCK) {
        file->doubted = false;
        return hand_out_records(s, file, block, err);
    }
    return r == SOURCE_ENDED ? hand_out_end(s, file, true, block, err) : pause_reading(s, file, block, err);
}

/* It is then another arrival, even if its bytes are the same. One that has only been added to is not, nor is a
 * compressed one that was damaged and has been mended. */
static bool is_written_anew(const struct file *file)
{
    if (file->exhausted && file->facts.size <= file->done.size)
        return file->facts.modified_ns != file->done.modified_ns;
    if (!file_is_begun(file) || (file->packed && !file->exhausted) || file->content_hash == 0 ||
        same_content_stamp(file->hashed, stamp_of(&file->facts)))
        return false;

    const uint64_t hash = hash_of_start(file->fd, file->hashed.size);
    return file->facts.size < file->hashed.size || (hash != 0 && hash != file->content_hash);
}

static void note_content(struct file *file)
{
    if (same_content_stamp(file->hashed, stamp_of(&file->facts)))
        return;
    file->hashed = stamp_of(&file->facts);
    file->content_hash = hash_of_start(file->fd, file->hashed.size);
}

/* Returns 1 if the file is to be read now. */
static int open_cursor(struct file_source *s, struct file *file, struct error *err)
{
    const bool is_trial = s->settings->on_error == ON_ERROR_REJECT_INPUT && !file->tried;

    if ((s->settings->watch || (s->base.is_stream && has_archive_name(file->path))) && !file->tried &&
        !has_arrived(s, file)) {
        file_set_aside(s, file);
        return 0;
    }
    if (s->takes_arrivals && is_written_anew(file)) {
        displace(s, file);
        return 0;
    }
    if (s->takes_arrivals)
        note_content(file);

    /* One decompressor at a time keeps memory bounded. */
    struct cursor *packed = other_packed_cursor(s, file);
    if (packed && packed->file->queued &&
        (file->packed || format_split_name(slice_of(basename(file->path))).codec || has_archive_name(file->path))) {
        file_set_aside(s, file);
        queue_back(s, file);
        return 0;
    }
    if (packed && !packed->file->queued && !packed->archive)
        cursor_close(packed);

    struct cursor *cursor = cursor_to_use(s);
    const int r = cursor ? cursor_open(cursor, file, is_trial, err) : error_memory(err);
    if (r < 0)
        return r;
    file->failed = file->tried = false;
    if (file->loan && !cursor->archive)
        reader_borrow(&cursor->reader, buf_slice(&file->loan->block.data));
    else
        return_loan(s, file);
    cursor->bytes.doubts_zeros = s->settings->follow && cursor->reader.begun && !cursor_is_packed(cursor);
    return 1;
}

/* Once its first bytes have been read, a cut cannot go unnoticed. An earlier one has left a copy, which comes first.
 * Returns 1 if the turn goes on. */
static int take_start(struct file_source *s, struct file *file, struct error *err)
{
    const int r = cursor_take_start(file->cursor, err);

    if (r == 0 && s->settings->follow) {
        file->looked = stamp_of(&file->facts);
        file_set_aside(s, file);
        return 0;
    }
    scan_listen(s);
    return r < 0 ? r : 1;
}

/* Returns 1 if the file is open and has something new. */
static int look(struct file_source *s, struct file *file, struct error *err)
{
    const struct stamp before = stamp_of(&file->facts);
    const bool was_open = file->fd >= 0;
    int r = file_open(s, file);

    if (r == -ESTALE && !s->config->own.is_one_file) {
        scan_soon(s);
        return 0;
    }
    if (r == 0 && was_open && s->base.is_stream)
        r = fs_stat(file->fd, "", 0, &file->facts);
    if (r < 0)
        return file->failed && !file_has_news(file) ? 0 : error_system(err, r, "cannot read %s", file_shown(file));
    if (s->base.is_stream)
        note_growth(s, file, before);
    if (!file->cursor && !file_has_news(file) &&
        (file->failed || (file->exhausted && !file->tried && (file->packed || s->settings->follow)))) {
        let_pass(s, file);
        if (file->missing && fs_has_writer(file->fd))
            wake_file_at(s, file, s->now + POLL_MS);
        else if (file->missing || file->failed || file->packed)
            file_release(s, file);
        else
            file_set_aside(s, file);
        return 0;
    }
    return 1;
}

int take_turn(struct file_source *s, struct file *file, struct demand demand, struct block *block, struct error *err)
{
    if (s->in_oversize)
        return read_block(s, file, demand, block, err);
    file->held_up = false;
    if (!file->cursor && file->in_flight > 0 && !file->tried) {
        /* A caller's acknowledgement may take any time. */
        file->landing_wait_ms = MIN(MAX(file->landing_wait_ms * 2, LANDING_WAIT_MS), POLL_MS);
        wake_file_at(s, file, s->now + file->landing_wait_ms);
        return 0;
    }
    file->landing_wait_ms = 0;
    if ((file->covered || file->closing) && !file->exhausted)
        return hand_out_bare_end(s, file, block, err);
    if (file->covered)
        let_pass(s, file);
    if (file->covered || (file->missing && file->fd < 0) || (file->unsettled && !file->missing && !file_is_begun(file)))
        return 0;

    int r = look(s, file, err);
    if (r > 0 && waits_for_older(s, file))
        return 0;
    if (r > 0 && !file->cursor)
        r = open_cursor(s, file, err);
    if (r > 0 && !file->rotated && !file->cursor->has_start && !file_is_begun(file) && !s->takes_arrivals) {
        r = take_start(s, file, err);
        if (r > 0 && file->cursor->has_start && file->has_copy) {
            queue_front(s, file);
            return scan_now(s, err);
        }
    }
    if (r < 0)
        return give_up_on(s, file, r, block, err);
    return r > 0 ? read_block(s, file, demand, block, err) : 0;
}
