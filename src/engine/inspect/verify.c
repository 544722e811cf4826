/* Compares the published files with what the ledger says of them. A file with the same length and checksum has the same
 * count of records. */
#include "base/checksum.h"
#include "engine/inspect/inspect.h"
#include "engine/inspect/output_list.h"

enum verdict {
    VERDICT_SOUND,
    VERDICT_PENDING,
    VERDICT_MISSING,
    VERDICT_CHANGED,
    VERDICT_UNREADABLE,
    VERDICTS
};

static const char *const verdict_names[] = {"sound", "pending", "missing", "changed", "unreadable"};

struct fault {
    const char *path;
    enum verdict verdict;
    const char *why;
};

struct verification {
    struct sheet *sheet;
    struct asked_paths asked;
    size_t faults;
};

static enum verdict say_missing(const struct published_file *file, struct error *why)
{
    error_format(why, 0, false, "it had %ju record%s", file->records, file->records == 1 ? "" : "s");
    return VERDICT_MISSING;
}

static enum verdict judge_local(const struct output_file *output, struct error *why)
{
    const struct published_file *file = &output->file;
    AUTO_CLOSE int fd = fs_open(AT_FDCWD, output->path, O_RDONLY | O_NONBLOCK);
    struct file_facts facts = {0};
    uint32_t checksum = 0;
    int r = fd < 0 ? fd : fs_stat(fd, "", 0, &facts);

    if (r == -ENOENT || r == -ENOTDIR)
        return say_missing(file, why);
    /* One that grows may have grown since the ledger was copied, and one that is shared at any time. */
    if (r == 0 && facts.size != file->at.size &&
        (facts.size < file->at.size || !(output->is_open || file->is_shared))) {
        error_format(why, r, false, "it has %ju bytes, and had %ju", facts.size, file->at.size);
        return VERDICT_CHANGED;
    }
    if (r == 0 && output->has_checksum)
        r = checksum_file(fd, file->at.size, &checksum);
    if (r < 0) {
        error_format_system(why, -r, "cannot read it");
        return VERDICT_UNREADABLE;
    }
    error_format(why, r, false, "its bytes are not those that were published");
    return !output->has_checksum || checksum == file->checksum ? VERDICT_SOUND : VERDICT_CHANGED;
}

/* The store has checked the bytes as it took them, and an object never changes, so none is fetched. */
static int judge_remote(const struct output_file *output, struct store *store, struct error *why)
{
    const int found = store->ops->recognise(store, &output->file.at, why);

    if (found == FOUND_NOTHING)
        return say_missing(&output->file, why);
    if (found == FOUND_ANOTHER)
        error_format(why, 0, false, "another object has taken its place");
    return found < 0 ? found : found == FOUND_OURS ? VERDICT_SOUND : VERDICT_CHANGED;
}

static void close_store(struct store **store)
{
    if (*store)
        (*store)->ops->close(*store);
}

static int open_remote_store(const struct resident *resident, int *ret_stage_fd, struct store **ret, struct error *err)
{
    if (!resident->location.kind->is_remote)
        return 0;
    *ret_stage_fd = fs_open_folder(AT_FDCWD, resident->stage_path);
    return location_check(&resident->location, err) < 0
               ? error_code(err)
               : store_open(&resident->location, -1, *ret_stage_fd, resident->stage_path, ret, err);
}

/* Whether the ledger may be ahead of the disk, as it is between a commit and its publishing. */
static bool may_be_on_its_way(const struct output_file *output, const struct resident *resident)
{
    const bool is_at_rest = !resident->is_running && resident->progress.phase == PHASE_IDLE;

    return output->file.kind == ENTRY_OWED_DELIVERY ||
           (!is_at_rest && (output->file.kind == ENTRY_SEALED_PART || (output->is_open && resident->has_sealed_parts)));
}

static void show_faults(const struct buf *faults, struct sheet *sheet)
{
    sheet_table(sheet, "faults", "Faults");
    for (size_t i = 0; i < BUF_COUNT(faults, struct fault); i++) {
        const struct fault *fault = BUF_ITEMS(faults, struct fault) + i;

        sheet_row(sheet);
        sheet_text(sheet, "state", verdict_names[fault->verdict]);
        sheet_text(sheet, "path", fault->path);
        sheet_text(sheet, "why", fault->why);
    }
    sheet_end_table(sheet, 0);
}

static int verify_pipeline(void *context, const struct resident *resident, struct error *err)
{
    struct verification *v = context;
    CLEANUP(output_list_done) struct output_list outputs = {0};
    AUTO_BUF faults = {0};
    AUTO_CLOSE int stage_fd = -1;
    CLEANUP(close_store) struct store *remote = NULL;
    size_t counts[VERDICTS] = {0};
    uint64_t records = 0;
    uint64_t bytes = 0;
    struct error why;

    if (output_list_load(&outputs, resident, err) < 0 || open_remote_store(resident, &stage_fd, &remote, err) < 0)
        return error_code(err);
    FOR_EACH_OUTPUT(each, &outputs)
    {
        if (each->is_replaced || (each->is_open && !each->file.grew_in_place) ||
            !output_is_asked_about(each, resident, &v->asked))
            continue;

        const int verdict = remote ? judge_remote(each, remote, &why) : (int)judge_local(each, &why);
        if (verdict < 0)
            return error_set(err, why.code, "%s", why.message);

        struct fault fault = {.path = each->path, .verdict = (enum verdict)verdict};
        if (fault.verdict != VERDICT_SOUND && may_be_on_its_way(each, resident))
            fault.verdict = VERDICT_PENDING;
        counts[fault.verdict]++;
        records += fault.verdict == VERDICT_SOUND ? each->file.records : 0;
        bytes += fault.verdict == VERDICT_SOUND ? each->file.at.size : 0;
        if (fault.verdict > VERDICT_PENDING) {
            fault.why = arena_copy(&outputs.arena, slice_of(why.message)).ptr;
            BUF_PUSH(&faults, fault);
        }
    }
    sheet_item(v->sheet);
    sheet_text(v->sheet, "output", resident->output);
    sheet_number(v->sheet, "sound_files", counts[VERDICT_SOUND]);
    sheet_number(v->sheet, "sound_records", records);
    sheet_size(v->sheet, "sound_size_bytes", bytes);
    if (v->sheet->as_json || counts[VERDICT_PENDING] > 0)
        sheet_number(v->sheet, "pending_files", counts[VERDICT_PENDING]);
    show_faults(&faults, v->sheet);
    sheet_end_item(v->sheet);
    v->faults += BUF_COUNT(&faults, struct fault);
    return faults.failed ? error_memory(err) : 0;
}

static int conclude(const struct verification *v, struct error *err)
{
    for (size_t i = 0; i < v->asked.count; i++) {
        if (!v->asked.paths[i].is_answered)
            return error_usage(err, "no published file is at %s; tailrace status lists them", v->asked.paths[i].text);
    }
    if (v->faults == 0)
        return 0;
    return error_set(err, -EIO,
                     "%zu %s not as published; unless a consumer has taken or changed %s, restore from a backup, or "
                     "land the inputs again with tailrace forget",
                     v->faults, v->faults == 1 ? "file is" : "files are", v->faults == 1 ? "it" : "them");
}

int inspect_verify(const struct settings *question, struct sheet *sheet, struct error *err)
{
    struct verification v = {.sheet = sheet};
    int r = asked_paths_open(&v.asked, &question->inputs, err);

    sheet_list(sheet, "pipelines");
    if (r == 0)
        r = residents_visit(question, verify_pipeline, &v, err);
    sheet_end_list(sheet);
    if (r == 0)
        r = conclude(&v, err);
    asked_paths_done(&v.asked);
    return r;
}
