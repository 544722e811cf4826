/* Puts inputs back to their start, in one transaction for each pipeline. Their entries stay, since an entry is also
 * what shows that a file with a name like the output's is input. Given no input, it forgets the published files
 * that are missing. */
#include "engine/inspect/audit.h"
#include "engine/inspect/inspect.h"
#include "sink/missing_files.h"
#include "source/files/catalog.h"

struct forgetting {
    struct sheet *sheet;
    struct asked_paths asked;
    struct file_sum missing;
    bool is_trial; /* Everything is tried first, so that a refusal changes nothing. */
};

struct change_of_state {
    int lock_fd;
    int folder_fd;
    struct ledger *ledger;
    struct source_config config;
    struct catalog catalog;
    struct transaction transaction;
    struct sync_set unsynced;
};

static void change_done(struct change_of_state *c)
{
    sync_set_done(&c->unsynced);
    transaction_done(&c->transaction);
    catalog_done(&c->catalog);
    ledger_close(c->ledger);
    fs_close(&c->folder_fd);
    fs_close(&c->lock_fd);
}

static bool is_asked_about(struct forgetting *f, const struct file *file)
{
    return asked_paths_match(&f->asked, file->path);
}

struct own_file_search {
    struct forgetting *forgetting;
    const struct catalog *catalog;
};

/* Read again, it would go into the same file twice. */
static int refuse_own_open_file(void *context, uint64_t number, struct unpacker *value, struct error *err)
{
    const struct own_file_search *search = context;
    struct part *part = part_unpack(number, value);

    if (!part)
        return error_memory(err);

    const uint64_t group = part->grows ? 0 : part->group;
    part_free(part);
    if (group == 0)
        return 0;
    FOR_EACH_FILE (file, search->catalog) {
        if (file->whole->input.id == group && is_asked_about(search->forgetting, file))
            return error_usage(err, "%s has an output file that is not finished; let a run finish that first",
                               file_shown(file));
    }
    return 0;
}

static void rewind_file(struct catalog *catalog, struct file *file)
{
    catalog_rewind(catalog, file);
    file->ignored = false;
    /* It counts as changed, so that --if-exists overwrite reads anew all that shares a file with it. */
    file->facts.modified_ns = 0;
    file->done = (struct stamp){0};
}

static int take_over(struct change_of_state *c, const struct resident *resident, struct error *err)
{
    c->lock_fd = state_lock_stage(resident->stage_path, err);
    if (c->lock_fd < 0)
        return error_code(err);
    c->folder_fd = fs_open_folder(AT_FDCWD, resident->ledger_path);
    if (c->folder_fd < 0)
        return error_system(err, c->folder_fd, "cannot open %s", resident->ledger_path);
    return sqlite_ledger_open(c->folder_fd, resident->ledger_path, &c->ledger, err);
}

static void rewind_files(struct forgetting *f, struct catalog *catalog, const struct resident *resident)
{
    FOR_EACH_FILE (file, catalog) {
        if (!is_asked_about(f, file))
            continue;
        sheet_row(f->sheet);
        sheet_text(f->sheet, "output", resident->output);
        sheet_number(f->sheet, "written", file->tally.written);
        sheet_number(f->sheet, "rejected", file->tally.rejected);
        sheet_text(f->sheet, "path", file_shown(file));
        rewind_file(catalog, file);
    }
}

static int forget_in(void *context, const struct resident *resident, struct error *err)
{
    struct forgetting *f = context;
    CLEANUP(change_done)
    struct change_of_state c = {.lock_fd = -1, .folder_fd = -1, .config.settings = &resident->description.settings};

    sync_set_init(&c.unsynced, -1);
    catalog_init(&c.catalog, &c.config);
    if (catalog_load(&c.catalog, resident->ledger, err) < 0)
        return error_code(err);

    bool knows_any = false;
    FOR_EACH_FILE (file, &c.catalog)
        knows_any |= is_asked_about(f, file);
    if (!knows_any)
        return 0;
    if (resident->description.own.is_one_file)
        return error_usage(err, "%s is an interrupted conversion; to start it over, remove %s", resident->output,
                           resident->stage_path);

    /* A run may have committed since the copy was made. */
    catalog_done(&c.catalog);
    catalog_init(&c.catalog, &c.config);
    if (take_over(&c, resident, err) < 0 || catalog_load(&c.catalog, c.ledger, err) < 0 ||
        ledger_load(c.ledger, ENTRY_OPEN_PART, refuse_own_open_file, &(struct own_file_search){f, &c.catalog}, err) < 0)
        return error_code(err);
    if (f->is_trial)
        return 0;
    rewind_files(f, &c.catalog, resident);
    free_names_forget(&c.transaction);
    catalog_save(&c.catalog, &(struct source_commit){.transaction = &c.transaction, .unsynced = &c.unsynced});
    return ledger_commit(c.ledger, &c.transaction, err);
}

static int refuse_unknown(const struct asked_paths *asked, const char *root, struct error *err)
{
    for (size_t i = 0; i < asked->count; i++) {
        if (!asked->paths[i].is_answered)
            return error_usage(err, "nothing at %s has been read into %s; tailrace status lists the inputs",
                               asked->paths[i].text, root);
    }
    return 0;
}

static int forget_missing_in(void *context, const struct resident *resident, struct error *err)
{
    struct forgetting *f = context;
    CLEANUP(change_done) struct change_of_state c = {.lock_fd = -1, .folder_fd = -1};
    CLEANUP(audit_done) struct audit before = {0};
    CLEANUP(audit_done) struct audit a = {0};
    struct resident locked = *resident;

    sync_set_init(&c.unsynced, -1);
    catalog_init(&c.catalog, &c.config);
    if (audit_take(&before, resident, &f->asked, err) < 0)
        return error_code(err);
    if (before.missing.files == 0)
        return 0;

    /* A run may have committed since the copy was made. */
    if (take_over(&c, resident, err) < 0)
        return error_code(err);
    locked.ledger = c.ledger;
    if (audit_take(&a, &locked, &f->asked, err) < 0)
        return error_code(err);
    FOR_EACH_OUTPUT(each, &a.outputs)
    {
        if (each->is_replaced && each->file.kind == ENTRY_PUBLISHED_FILE)
            transaction_remove(&c.transaction, ENTRY_PUBLISHED_FILE, each->file.sequence);
    }
    FOR_EACH_FAULT(fault, &a)
    {
        if (fault->verdict == VERDICT_MISSING && fault->output->file.kind == ENTRY_PUBLISHED_FILE)
            transaction_remove(&c.transaction, ENTRY_PUBLISHED_FILE, fault->output->file.sequence);
    }
    transaction_remove(&c.transaction, ENTRY_HISTORY, MISSING_FILES_ID);
    f->missing.files += a.missing.files;
    f->missing.records += a.missing.records;
    return ledger_commit(c.ledger, &c.transaction, err);
}

static int forget_missing(const struct settings *question, struct forgetting *f, struct error *err)
{
    if (residents_visit(question, forget_missing_in, f, err) < 0)
        return error_code(err);
    if (f->missing.files == 0)
        return error_usage(err, "no published file is missing; to have an input read again, name it too, as in: "
                                "tailrace forget out/ in/a.csv");
    sheet_number(f->sheet, "missing_files_forgotten", f->missing.files);
    sheet_number(f->sheet, "their_records", f->missing.records);
    return 0;
}

int inspect_forget(const struct settings *question, struct sheet *sheet, struct error *err)
{
    struct forgetting f = {.sheet = sheet, .is_trial = true};

    if (question->inputs.count == 0)
        return forget_missing(question, &f, err);

    int r = asked_paths_open(&f.asked, &question->inputs, err);
    if (r == 0)
        r = residents_visit(question, forget_in, &f, err);
    if (r == 0)
        r = refuse_unknown(&f.asked, question->output, err);
    f.is_trial = false;
    sheet_table(sheet, "forgotten", "The next run reads these again. What they had landed stays");
    if (r == 0)
        r = residents_visit(question, forget_in, &f, err);
    sheet_end_table(sheet, 0);
    asked_paths_done(&f.asked);
    return r;
}
