#include "source/files/cursor.h"

#include "base/hash.h"
#include "record/path_text.h"
#include "source/files/mended.h"

static int name_error(const struct cursor *c, struct error *err)
{
    return error_prefix(err, "%s", c->reading ? c->reading->shown : file_shown(c->file));
}

static int not_the_same(struct error *err)
{
    return error_set(err, -ESTALE, "it is not the file that was read before");
}

static int admit(const struct cursor *c, struct error *err)
{
    const struct source_config *config = c->catalog->config;

    return config->admit(config->admit_context, &c->reading->input, err);
}

static int start_reading(struct cursor *c, const char *member, struct raw_bytes raw, struct error *err)
{
    c->reading = member || c->is_trial ? catalog_add_reading(c->catalog, c->file, member) : c->file->whole;
    c->has_blocks = false;
    if (!c->reading)
        return error_memory(err);
    if (member) {
        c->reading->member = c->member - 1;
        c->reading->members_hash = c->members_hash;
    }
    if (c->is_trial)
        c->reading->input.id |= TRIAL_ID;
    reader_start(&c->reader, &c->reading->input, raw, c->catalog->config);
    return 0;
}

static int go_to_position(struct cursor *c, struct error *err)
{
    const int proved = reader_prove(&c->reader, &c->file->position, err);

    return proved == 0 ? not_the_same(err) : MIN(proved, 0);
}

static bool is_finder_litter(const char *name)
{
    return slice_starts_with(slice_of(name), SLICE("__MACOSX/")) || strcmp(basename(name), ".DS_Store") == 0 ||
           slice_starts_with(slice_of(basename(name)), SLICE("._"));
}

static bool takes_member(const struct cursor *c, const struct archive_member *member)
{
    return member->is_file && member->name[0] != '.' && !strstr(member->name, "/.") &&
           !is_finder_litter(member->name) && name_filter_takes_member(c->filter, member->name);
}

/* Deleting the archive would destroy the member. */
static void note_unread(struct cursor *c, const struct archive_member *member)
{
    const struct source_config *config = c->catalog->config;

    if (!config->settings->delete_input || c->is_trial || c->file->flawed || !member->is_file ||
        is_finder_litter(member->name))
        return;
    report(config->reporter, "%s is not deleted, since its member %s is hidden or filtered out, and is not read",
           file_shown(c->file), member->name);
    c->file->flawed = true;
}

/* Steps over one member, and starts to read it if it is wanted. Returns 0 after the last. */
static int step(struct cursor *c, bool may_read, struct error *err)
{
    struct archive_member member;
    const int r = archive_next(c->archive, &member, err);

    if (r <= 0)
        return r;
    c->member++;
    if (may_read && (archive_mended(c->archive) || takes_member(c, &member))) {
        if (start_reading(c, member.name, archive_member_bytes(c->archive), err) < 0)
            return error_code(err);
        /* Rejects have been converted already. */
        if (archive_mended(c->archive)) {
            c->reader.stream.encoding = NULL;
            c->reader.has_only_records = true;
        }
        reader_complete(&c->reader);
    } else if (may_read) {
        note_unread(c, &member);
    }
    c->members_hash = hash_chain(c->members_hash, member.hash);
    return 1;
}

static int resume_archive(struct cursor *c, struct error *err)
{
    const struct reading *stored = c->file->whole;
    int r = 1;

    while (r > 0 && c->member < stored->member)
        r = step(c, false, err);
    if (r > 0 && c->members_hash != stored->members_hash)
        r = 0;
    if (r > 0 && c->file->position.offset > 0)
        r = step(c, true, err);
    if (r <= 0)
        return r == 0 ? not_the_same(err) : r;
    if (!c->reading)
        return 0;
    c->reading->input.format = stored->input.format;
    c->reading->input.preamble.line_end = stored->input.preamble.line_end;
    buf_add(&c->reading->input.preamble.state, buf_slice(&stored->input.preamble.state));
    return go_to_position(c, err);
}

static void drop_reading(struct cursor *c)
{
    /* A reading that has blocks is freed when the last of them has landed. */
    if (c->reading && !c->has_blocks)
        catalog_drop_reading(c->catalog, c->reading);
    c->reading = NULL;
}

static int look_for_archive(struct cursor *c, enum archive_kind *ret, struct error *err)
{
    const struct source_config *config = c->catalog->config;
    struct slice first = SLICE("");

    /* An encoding is for the members, and would garble the archive around them. */
    c->reader.stream.encoding = NULL;
    if (!(config->format && config->format->is_binary) && reader_peek(&c->reader, ARCHIVE_MAGIC_MAX, &first, err) < 0)
        return error_code(err);
    *ret = has_rejects_name(file_shown(c->file)) ? ARCHIVE_REJECTS : archive_kind_of(first);
    if (config->encoding)
        reader_start(&c->reader, &c->reading->input, file_bytes_raw(&c->bytes), config);
    return 0;
}

/* Mending moves a reject's bytes, so a position says nothing about a file of them that has been edited. */
static int meet_rejects(struct cursor *c, struct error *err)
{
    const struct mended *mended = archive_mended(c->archive);
    struct file *file = c->file;
    const enum mended_likeness likeness = mended_compare(mended, buf_slice(&file->rejects_print));

    if (likeness == MENDED_EDITED && file->tally.written > 0)
        return error_set(
            err, -EILSEQ,
            "it has changed since %ju of its records landed, and they would land twice; what was still bad "
            "is in a newer file in " REJECTS_FOLDER "/, so mend a copy of that alone, or have all of this "
            "read with tailrace forget",
            file->tally.written);
    if (likeness != MENDED_SAME)
        catalog_rewind(c->catalog, file);
    file->rejects_print.len = 0;
    buf_add(&file->rejects_print, mended_print(mended));
    return file->rejects_print.failed ? error_memory(err) : 0;
}

static int open_at_position(struct cursor *c, struct error *err)
{
    const struct file *file = c->file;
    const bool resumes = !c->is_trial && file_is_begun(file);
    enum archive_kind kind = ARCHIVE_NONE;

    if (start_reading(c, NULL, file_bytes_raw(&c->bytes), err) < 0 || look_for_archive(c, &kind, err) < 0)
        return error_code(err);
    if (kind == ARCHIVE_NONE) {
        if (resumes)
            return file->whole->member > 0      ? not_the_same(err)
                   : go_to_position(c, err) < 0 ? error_code(err)
                                                : admit(c, err);
        return file->facts.size > 0 ? admit(c, err) : 0;
    }
    /* A spreadsheet is a zip file too. */
    if (format_split_name(c->reading->input.names.name).unsupported.len > 0 && !has_archive_name(file->path) &&
        admit(c, err) < 0)
        return error_code(err);
    drop_reading(c);
    if (archive_open(file->fd, kind, c->catalog->config, &c->archive, err) < 0 ||
        (kind == ARCHIVE_REJECTS && meet_rejects(c, err) < 0))
        return error_code(err);
    return resumes && file_is_begun(file) ? resume_archive(c, err) : 0;
}

int cursor_open(struct cursor *c, struct file *file, bool is_trial, struct error *err)
{
    c->file = file;
    c->is_trial = is_trial;
    c->has_start = false;
    c->member = c->members_hash = c->failed_members = 0;
    file->cursor = c;
    file_bytes_init(&c->bytes, file->fd);
    return open_at_position(c, err) < 0 ? name_error(c, err) : 0;
}

int cursor_take_start(struct cursor *c, struct error *err)
{
    struct slice first;

    if (c->bytes.anchor_len == 0 && reader_peek(&c->reader, 1, &first, err) < 0)
        return name_error(c, err);
    return c->has_start = c->bytes.anchor_len > 0;
}

static int read_unlocked(struct cursor *c, struct demand demand, struct block *block, struct error *err)
{
    pthread_mutex_unlock(c->lock);
    const int r = reader_next(&c->reader, demand, block, err);
    pthread_mutex_lock(c->lock);
    c->has_blocks |= r == SOURCE_BLOCK;
    return r < 0 ? name_error(c, err) : r;
}

/* The end of a member is a place in the archive: before the next one. */
static int end_member(struct cursor *c, struct block *block)
{
    cursor_mark_end(c, block);
    block->end = (struct position){0};
    block->receipt.member = c->member;
    block->receipt.members_hash = c->members_hash;
    return SOURCE_BLOCK;
}

static int next_of_archive(struct cursor *c, struct demand demand, struct block *block, struct error *err)
{
    const bool resumed = c->reading != NULL;
    int r = 1;

    while (r > 0 && !c->reading)
        r = step(c, true, err);
    if (r <= 0)
        return r == 0 ? SOURCE_ENDED : name_error(c, err);
    r = !resumed && admit(c, err) < 0 ? name_error(c, err) : read_unlocked(c, demand, block, err);
    if (r == SOURCE_BLOCK ||
        (r < 0 && (r != -EILSEQ || !archive_can_go_on(c->archive) || c->catalog->config->own.is_one_file)))
        return r;
    if (r < 0) {
        report(c->catalog->config->reporter, c->is_trial ? "%s" : "%s (as a file of its own: this one is passed over)",
               err->message);
        c->file->flawed |= !c->is_trial;
        c->failed_members++;
    }
    return end_member(c, block);
}

int cursor_next(struct cursor *c, struct demand demand, struct block *block, struct error *err)
{
    const int r = (c->archive ? next_of_archive : read_unlocked)(c, demand, block, err);

    if (r == SOURCE_BLOCK && c->reading) {
        block->receipt.member = c->archive ? c->reading->member : 0;
        block->receipt.members_hash = c->archive ? c->reading->members_hash : 0;
    }
    return r;
}

void cursor_complete(struct cursor *c)
{
    c->bytes.doubts_zeros = false;
    reader_complete(&c->reader);
}

void cursor_mark_end(struct cursor *c, struct block *block)
{
    if (c->reading) {
        reader_mark_end(&c->reader, block);
    } else {
        block_clear(block, &c->file->whole->input);
        block->mark = c->is_trial ? MARK_NONE : MARK_GROUP_END;
    }
    if (c->archive) {
        block->receipt.member = c->reading ? c->reading->member : c->member;
        block->receipt.members_hash = c->reading ? c->reading->members_hash : c->members_hash;
    }
    c->reading = NULL;
}

void cursor_close(struct cursor *c)
{
    if (!c->file)
        return;
    drop_reading(c);
    archive_close(c->archive);
    byte_stream_done(&c->reader.stream);
    buf_recycle(&c->reader.pending, MIB);
    c->archive = NULL;
    c->file->cursor = NULL;
    c->file = NULL;
}
