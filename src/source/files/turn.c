#include "base/clock.h"
#include "source/files/file_source.h"

#define LANDING_WAIT_MS 2
/* A writer that closes a file and opens it again at once has not finished. */
#define CLOSED_QUIET_MS 100
#define ABANDONED_QUIET_MS 1000
#define POLL_MS 250

static int64_t settle_time(const struct file_source *s)
{
    return (int64_t)s->settings->settle;
}

/* Returns whether the file has been quiet that long, and otherwise has it woken when it will have been. */
static bool is_quiet_for(struct file_source *s, struct file *file, int64_t ms)
{
    if (s->now >= file->quiet_since + ms)
        return true;
    wake_file_at(s, file, file->quiet_since + ms);
    return false;
}

static void note_growth(struct file_source *s, struct file *file, struct stamp before)
{
    const int64_t age = wall_ms() - (int64_t)(file->facts.changed_ns / 1000000);

    if (!file->has_had_turn)
        file->quiet_since = s->settings->watch || file->packed ? s->now - MAX(age, 0) : s->now;
    else if (file->facts.size != file->seen_size || !same_content_stamp(before, stamp_of(&file->facts)))
        file->quiet_since = s->now;
    file->seen_size = file->facts.size;
    file->has_had_turn = true;
}

static bool has_arrived(struct file_source *s, struct file *file)
{
    if (file->closed_at > 0 && file->facts.size > 0 && !fs_has_writer(file->fd)) {
        if (s->now >= file->closed_at + CLOSED_QUIET_MS)
            return true;
        wake_file_at(s, file, file->closed_at + CLOSED_QUIET_MS);
    }
    return is_quiet_for(s, file, settle_time(s));
}

static void let_pass(struct file_source *s, struct file *file)
{
    struct file *newer = file->awaited ? file->newer : NULL;

    file->passed = file->awaited || !s->settings->follow;
    file->awaited = false;
    for (; newer && newer->newer; newer = newer->newer)
        continue;
    for (; newer && newer != file; newer = newer->older) {
        if (file_has_news(newer) && !newer->missing && !newer->ignored)
            queue_front(s, newer);
    }
}

/* The oldest generation that must be read to its end before this one goes on. */
static struct file *first_in_the_way(const struct file *file)
{
    struct file *oldest = NULL;

    for (struct file *older = file->older; older; older = older->older) {
        const bool is_over = older->exhausted && (older->missing ? older->fd < 0 && older->was_open
                                                                 : older->packed && !file_has_news(older));

        if (!older->passed && !older->ignored && !older->dormant && !older->failed && !older->closing && !is_over)
            oldest = older;
    }
    return oldest;
}

static int hand_out(struct file_source *s, struct file *file, struct block *block, struct error *err)
{
    s->in_oversize = block->kind == BLOCK_OVERSIZE_FIRST || block->kind == BLOCK_OVERSIZE_MORE;
    file->in_flight += !s->in_oversize;
    block->written = (int64_t)(file->facts.modified_ns / 1000000000);
    block->is_trial = file->cursor && file->cursor->is_trial;
    /* Bytes that were read before a commit began are synced by it, whenever they land. */
    if (s->keeps_state && s->last_read != file && file->fd >= 0 &&
        sync_set_add(&s->catalog.unsynced, file->fd, err) < 0)
        return error_code(err);
    s->last_read = file;
    return SOURCE_BLOCK;
}

/* The joined record is the last of the generation that lent its start. */
static void repay_loan(struct file *file, struct block *block)
{
    struct loan *loan = file->loan;

    block->input = loan->block.input;
    block->offset = loan->block.offset;
    block->line = loan->block.line;
    if (block->kind == BLOCK_OVERSIZE_FIRST || block->kind == BLOCK_OVERSIZE_MORE)
        return;
    block->receipt = loan->block.receipt;
    block->receipt.also = &file->whole->input;
    block->receipt.also_end = block->end;
    block->end = loan->block.end;
    block->mark = MARK_GROUP_END;
    loan->is_repaid = true;
    return_loan(file);
}

static int hand_out_records(struct file_source *s, struct file *file, struct block *block, struct error *err)
{
    if (file->loan)
        repay_loan(file, block);

    const int r = hand_out(s, file, block, err);
    file->packed = cursor_is_packed(file->cursor);
    if (s->in_oversize)
        s->torn = file;
    else
        (s->one_at_a_time ? queue_front : queue_back)(s, file);
    return r;
}

/* Ends the file's group where the cursor stands, and closes the cursor. */
static int hand_out_end(struct file_source *s, struct file *file, bool exhausted, struct block *block,
                        struct error *err)
{
    struct cursor *cursor = file->cursor;
    const bool was_trial = cursor->is_trial;

    s->base.failed_inputs += cursor->failed_members > 0;
    file->flawed |= cursor->failed_members > 0 && !was_trial;
    file->packed = cursor_is_packed(cursor);
    exhausted &= !was_trial || cursor->failed_members == 0;
    cursor_mark_end(cursor, block);
    block->receipt.exhausted = exhausted;
    block->receipt.stamp = file->looked = stamp_of(&file->facts);
    if (file->loan && block->kind == BLOCK_OVERSIZE_LAST)
        repay_loan(file, block);
    return_loan(file);

    const int r = hand_out(s, file, block, err);
    cursor_close(cursor);
    file->tried = was_trial && exhausted;
    file->failed |= was_trial && !exhausted;
    if (file->tried)
        queue_front(s, file);
    else if (!s->settings->follow || file->packed || (file->missing && !fs_has_writer(file->fd)))
        file_release(s, file);
    if (!file->tried)
        let_pass(s, file);
    if (file->missing && file->fd >= 0)
        wake_file_at(s, file, s->now + POLL_MS);
    else if (file->missing)
        scan_soon(s);
    return r;
}

/* For a file that is gone, or whose copy ends before the position. */
static int hand_out_bare_end(struct file_source *s, struct file *file, struct block *block, struct error *err)
{
    block_clear(block, &file->whole->input);
    block->mark = MARK_GROUP_END;
    block->end = file->position;
    block->receipt = (struct receipt){.exhausted = true,
                                      .stamp = stamp_of(&file->facts),
                                      .member = file->whole->member,
                                      .members_hash = file->whole->members_hash};
    file->looked = block->receipt.stamp;
    let_pass(s, file);
    return hand_out(s, file, block, err);
}

/* Says what is wrong once, and leaves the file alone until it changes. */
static int give_up_on(struct file_source *s, struct file *file, int code, struct block *block, struct error *err)
{
    const bool has_blocks = file->cursor && file->cursor->reading && file->cursor->has_blocks;
    int r = 0;

    if (code == -ENOMEM || (code == -EIO && (s->replaces_output || s->in_oversize)) ||
        (s->config->own.is_one_file && code != -ESTALE))
        return code;
    if (code == -ESTALE && s->config->own.is_one_file)
        return error_set(err, s->reread == REREAD_REFUSE ? -ERESTART : code, "%s has changed", file_shown(file));
    if (code != -ESTALE) {
        report(s->config->reporter, "%s", err->message);
        s->base.failed_inputs++;
        file->failed = true;
    }
    if (has_blocks && (code != -ESTALE || s->in_oversize || file->cursor->reading != file->whole))
        r = hand_out_end(s, file, false, block, err);
    file->looked = code == -ESTALE ? (struct stamp){0} : stamp_of(&file->facts);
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
        return_loan(file);
        let_pass(s, file);
    }
    return r;
}

/* A stack trace that rotation has cut in two goes on in the next generation. */
static bool lend(struct file_source *s, struct file *file, struct error *err)
{
    struct file *newer = file->newer;
    struct cursor *cursor = file->cursor;

    if (!(s->config->format_options->multiline || file->whole->input.format->has_pieces) || !newer ||
        file_is_begun(newer) || newer->in_flight > 0 || newer->loan || file->loan || newer->missing || newer->ignored ||
        newer->failed || newer->facts.size == 0 || cursor->archive || cursor->is_trial || fs_has_writer(file->fd))
        return false;

    struct loan *loan = calloc(1, sizeof(*loan));
    struct reader *reader = &cursor->reader;
    if (!loan || !reader_give_rest(reader, &loan->block) || sync_set_add(&s->catalog.unsynced, file->fd, err) < 0) {
        free(loan);
        return false;
    }
    loan->lender = file;
    loan->block.receipt = (struct receipt){.exhausted = true, .stamp = stamp_of(&file->facts)};
    file->looked = loan->block.receipt.stamp;
    file->packed = cursor_is_packed(cursor);
    file->in_flight++;
    file_release(s, file);
    if (newer->cursor)
        cursor_close(newer->cursor);
    newer->loan = loan;
    file->awaited = true;
    let_pass(s, file);
    return true;
}

static bool is_finished(struct file_source *s, struct file *file)
{
    const struct byte_stream *stream = &file->cursor->reader.stream;
    const bool holds_back = reader_holds_back(&file->cursor->reader);

    if (s->base.is_stream && stream->codec && !stream->between_members)
        return is_quiet_for(s, file, settle_time(s)) && !fs_has_writer(file->fd);
    if (!s->settings->follow)
        return !holds_back || !s->has_later_runs || !fs_has_writer(file->fd);
    if (!file->rotated && !stream->codec)
        return false;
    if (!fs_has_writer(file->fd) &&
        (file->awaited || stream->codec || is_quiet_for(s, file, MIN(ABANDONED_QUIET_MS, settle_time(s)))))
        return true;
    return is_quiet_for(s, file, settle_time(s));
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
    if (r == SOURCE_IDLE && (file->awaited || !s->settings->follow) && lend(s, file, err))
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

/* Returns 1 if the file is to be read now. */
static int open_cursor(struct file_source *s, struct file *file, struct error *err)
{
    const bool is_trial = s->settings->on_error == ON_ERROR_REJECT_INPUT && !file->tried;

    if ((s->settings->watch || (s->base.is_stream && has_archive_name(file->path))) && !file->tried &&
        !has_arrived(s, file)) {
        file_set_aside(s, file);
        return 0;
    }
    /* Written anew in place, it is another arrival even if its bytes are the same. */
    if (s->takes_arrivals && file->exhausted && file->facts.size <= file->done.size &&
        file->facts.modified_ns != file->done.modified_ns) {
        displace(s, file);
        return 0;
    }

    /* One decompressor at a time keeps memory bounded. */
    struct cursor *packed = other_packed_cursor(s, file);
    if (packed && packed->file->queued &&
        (file->packed || format_split_name(slice_of(basename(file->path))).codec || has_archive_name(file->path))) {
        queue_back(s, file);
        return 0;
    }
    if (packed && !packed->file->queued && !packed->archive)
        cursor_close(packed);

    struct cursor *cursor = cursor_to_use(s);
    const int r = cursor ? cursor_open(cursor, file, is_trial, err) : error_memory(err);
    if (r < 0)
        return r;
    file->failed = false;
    if (file->loan && !cursor->archive)
        reader_borrow(&cursor->reader, buf_slice(&file->loan->block.data));
    else
        return_loan(file);
    cursor->bytes.doubts_zeros = s->settings->follow && cursor->reader.begun && !cursor_is_packed(cursor);
    return 1;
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
        return 0;
    }
    return 1;
}

int take_turn(struct file_source *s, struct file *file, struct demand demand, struct block *block, struct error *err)
{
    if (s->in_oversize)
        return read_block(s, file, demand, block, err);
    if (!file->cursor && file->in_flight > 0 && !file->tried) {
        wake_file_at(s, file, s->now + LANDING_WAIT_MS);
        return 0;
    }
    if ((file->covered || file->closing) && !file->exhausted)
        return hand_out_bare_end(s, file, block, err);
    if (file->covered)
        let_pass(s, file);
    if (file->covered || (file->missing && file->fd < 0))
        return 0;

    /* If it has just been cut, its copy comes first. */
    if (file->has_copy && !file_is_begun(file) && file->in_flight == 0 && file->scanned_at != s->scans) {
        queue_front(s, file);
        file->scanned_at = s->scans + 1;
        return scan_now(s, err);
    }

    int r = look(s, file, err);
    struct file *older = r > 0 && file->facts.size > 0 ? first_in_the_way(file) : NULL;
    if (older) {
        older->awaited = true;
        queue_front(s, older);
        return 0;
    }
    if (r > 0 && !file->cursor)
        r = open_cursor(s, file, err);
    if (r < 0)
        return give_up_on(s, file, r, block, err);
    return r > 0 ? read_block(s, file, demand, block, err) : 0;
}

int end_torn_record(struct file_source *s, struct block *block, struct error *err)
{
    reader_pause_oversize(&s->torn->cursor->reader, block);
    block->receipt.member = s->torn->cursor->archive ? s->torn->cursor->reading->member : 0;
    block->receipt.members_hash = s->torn->cursor->archive ? s->torn->cursor->reading->members_hash : 0;
    return hand_out_records(s, s->torn, block, err);
}
