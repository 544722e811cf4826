#include "source/files/file_source.h"

void let_pass(struct file_source *s, struct file *file)
{
    struct file *newer = file;

    file->passed = file->awaited || !s->settings->follow;
    file->awaited = false;
    while (newer->newer)
        newer = newer->newer;
    for (; newer != file; newer = newer->older) {
        if (newer->held_up)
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

bool waits_for_older(struct file_source *s, struct file *file)
{
    struct file *older = first_in_the_way(file);

    if (!older)
        return false;
    /* Until the writer has come to this file, it may have more for the older one. */
    file->held_up = file->facts.size > 0 || file->missing || file_is_begun(file);
    if (file->held_up) {
        older->awaited = true;
        queue_front(s, older);
    }
    file_set_aside(s, file);
    return true;
}

/* A stack trace that rotation has cut in two goes on in the next generation. */
bool lend(struct file_source *s, struct file *file, struct error *err)
{
    struct file *newer = file->newer;
    struct cursor *cursor = file->cursor;

    if (!file_joins_lines(s, file) || !newer || file_is_begun(newer) || newer->in_flight > 0 || newer->loan ||
        file->loan || newer->missing || newer->ignored || newer->failed || newer->exhausted || newer->facts.size == 0 ||
        cursor->archive || cursor->is_trial || fs_has_writer(file->fd))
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
    cursor_close(cursor);
    if (newer->cursor)
        cursor_close(newer->cursor);
    newer->loan = loan;
    file->awaited = newer->held_up = true;
    let_pass(s, file);
    return true;
}

/* The joined record is the last of the generation that lent its start. */
void repay_loan(struct file_source *s, struct file *file, struct block *block)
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
    file_release(s, loan->lender);
    if (loan->lender->missing)
        scan_soon(s);
    return_loan(s, file);
}

void return_loan(struct file_source *s, struct file *file)
{
    struct loan *loan = file->loan;

    if (!loan)
        return;
    if (!loan->is_repaid) {
        loan->lender->in_flight--;
        loan->lender->looked = (struct stamp){0};
        loan->lender->passed = false;
        wake_file_at(s, loan->lender, s->now);
    }
    buf_done(&loan->block.data);
    free(loan);
    file->loan = NULL;
}
