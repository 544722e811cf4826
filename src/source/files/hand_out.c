#include "source/files/file_source.h"

static int hand_out(struct file_source *s, struct file *file, struct block *block, struct error *err)
{
    s->in_oversize = block->kind == BLOCK_OVERSIZE_FIRST || block->kind == BLOCK_OVERSIZE_MORE;
    file->in_flight += !s->in_oversize;
    block->written_ms = (int64_t)(file->facts.modified_ns / 1000000);
    block->is_trial = file->cursor && file->cursor->is_trial;
    /* Bytes that were read before a commit began are synced by it, whenever they land. */
    if (s->keeps_state && s->last_read != file && file->fd >= 0 &&
        sync_set_add(&s->catalog.unsynced, file->fd, err) < 0)
        return error_code(err);
    s->last_read = file;
    return SOURCE_BLOCK;
}

int hand_out_records(struct file_source *s, struct file *file, struct block *block, struct error *err)
{
    if (!file->cursor->is_trial)
        file->reached = block->end;
    condition_note_block(file, block);
    if (file->loan)
        repay_loan(s, file, block);

    const int r = hand_out(s, file, block, err);
    file->packed = cursor_is_packed(file->cursor);
    if (s->in_oversize)
        s->torn = file;
    else
        (s->one_at_a_time ? queue_front : queue_back)(s, file);
    return r;
}

/* Ends the file's group where the cursor stands, and closes the cursor. */
int hand_out_end(struct file_source *s, struct file *file, bool exhausted, struct block *block, struct error *err)
{
    struct cursor *cursor = file->cursor;
    const bool was_trial = cursor->is_trial;

    s->base.failed_inputs += cursor->failed_members > 0;
    file->packed = cursor_is_packed(cursor);
    exhausted &= !was_trial || cursor->failed_members == 0;
    cursor_mark_end(cursor, block);
    block->receipt.exhausted = exhausted;
    block->receipt.stamp = file->looked = stamp_of(&file->facts);

    if (file->loan && block->kind == BLOCK_OVERSIZE_LAST)
        repay_loan(s, file, block);
    return_loan(s, file);

    const int r = hand_out(s, file, block, err);
    cursor_close(cursor);
    file->tried = was_trial && exhausted;
    file->failed |= was_trial && !exhausted;
    if (file->tried)
        queue_front(s, file);
    else if (!s->settings->follow || file->packed || (file->missing && !fs_has_writer(file->fd)))
        file_release(s, file);
    else
        file_set_aside(s, file);
    if (!file->tried)
        let_pass(s, file);
    if (file->missing && file->fd >= 0)
        wake_file_at(s, file, s->now + POLL_MS);
    else if (file->missing)
        scan_soon(s);
    return r;
}

/* For a file that is gone, or whose copy ends before the position. */
int hand_out_bare_end(struct file_source *s, struct file *file, struct block *block, struct error *err)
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

int end_torn_record(struct file_source *s, struct block *block, struct error *err)
{
    reader_pause_oversize(&s->torn->cursor->reader, block);
    block->receipt.member = s->torn->cursor->archive ? s->torn->cursor->reading->member : 0;
    block->receipt.members_hash = s->torn->cursor->archive ? s->torn->cursor->reading->members_hash : 0;
    return hand_out_records(s, s->torn, block, err);
}
