#include "engine/inspect/audit.h"

#include "base/checksum.h"
#include "base/clock.h"
#include "sink/missing_files.h"

static enum verdict say_missing(const struct published_file *file, struct error *why)
{
    error_format(why, 0, false, "it had %ju record%s", file->records, file->records == 1 ? "" : "s");
    return VERDICT_MISSING;
}

static enum verdict judge_local(const struct output_file *output, bool may_read, struct error *why)
{
    const struct published_file *file = &output->file;
    const bool has_checksum = may_read && output->has_checksum;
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
    if (r == 0 && has_checksum)
        r = checksum_file(fd, file->at.size, &checksum);
    if (r < 0) {
        error_format_system(why, -r, "cannot read it");
        return VERDICT_UNREADABLE;
    }
    error_format(why, r, false, "its bytes are not those that were published");
    return !has_checksum || checksum == file->checksum ? VERDICT_SOUND : VERDICT_CHANGED;
}

/* The store has checked the bytes as it took them, and an object never changes, so none is fetched. */
static int judge_remote(const struct output_file *output, struct store *store, struct error *why)
{
    const int found = store->ops->recognise(store, &output->file.at, why);

    if (found == FOUND_NOTHING)
        return (int)say_missing(&output->file, why);
    if (found == FOUND_ANOTHER)
        error_format(why, 0, false, "another object has taken its place");
    if (found < 0)
        return found;
    return found == FOUND_OURS ? VERDICT_SOUND : VERDICT_CHANGED;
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

static int judge(const struct output_file *output, struct store *remote, bool may_read, struct error *why)
{
    return remote ? judge_remote(output, remote, why) : (int)judge_local(output, may_read, why);
}

static bool is_at_rest(const struct resident *resident)
{
    return !resident->is_running && resident->progress.phase == PHASE_IDLE;
}

/* Retention deletes files before their entries, and by size the oldest first. `older` is one that was there, or NULL.
 */
static bool may_have_expired(const struct output_file *output, const struct output_file *older, struct store *remote,
                             const struct resident *resident)
{
    const struct settings *s = &resident->description.settings;
    struct error unused;

    if (s->keep_for > 0 && output->file.time_ms + (int64_t)s->keep_for <= wall_ms())
        return true;
    return s->keep_size > 0 && !is_at_rest(resident) &&
           (!older || judge(older, remote, false, &unused) == VERDICT_MISSING);
}

/* Whether the ledger may be ahead of the disk, as it is between a commit and its publishing. */
static bool may_be_on_its_way(const struct output_file *output, const struct resident *resident)
{
    return output->file.kind == ENTRY_OWED_DELIVERY ||
           (!is_at_rest(resident) &&
            (output->file.kind == ENTRY_SEALED_PART || (output->is_open && resident->has_sealed_parts)));
}

static void add_to_sum(struct file_sum *sum, const struct published_file *file)
{
    sum->files++;
    sum->records += file->records;
    sum->bytes += file->at.size;
}

static void add_fault(struct audit *a, const struct output_file *output, enum verdict verdict, const struct error *why)
{
    struct fault *fault = arena_alloc(&a->outputs.arena, sizeof(*fault));

    if (!fault)
        return;
    *fault = (struct fault){output, verdict, arena_copy(&a->outputs.arena, slice_of(why->message)).ptr};
    BUF_PUSH(&a->faults, fault);
}

static bool is_visible(const struct output_file *output)
{
    return !output->is_replaced && (!output->is_open || output->file.grew_in_place);
}

static int judge_all(struct audit *a, const struct resident *resident, struct asked_paths *asked, struct error *err)
{
    AUTO_CLOSE int stage_fd = -1;
    CLEANUP(close_store) struct store *remote = NULL;
    const struct output_file *last_sound = NULL;
    struct error why;

    if (open_remote_store(resident, &stage_fd, &remote, err) < 0)
        return error_code(err);
    FOR_EACH_OUTPUT(each, &a->outputs)
    {
        if (!is_visible(each) || !output_is_asked_about(each, resident, asked))
            continue;

        const int verdict = judge(each, remote, a->reads_files, &why);
        if (verdict < 0)
            return error_set(err, why.code, "%s", why.message);
        if (each->file.is_rejects && (verdict == VERDICT_SOUND || verdict == VERDICT_MISSING))
            continue; /* They are there to be dealt with and deleted. */
        if (verdict == VERDICT_SOUND && each->file.kind == ENTRY_PUBLISHED_FILE && !each->file.is_shared)
            last_sound = each;
        if (verdict == VERDICT_SOUND)
            add_to_sum(&a->sound, &each->file);
        else if (may_be_on_its_way(each, resident))
            a->pending_files++;
        else if (verdict != VERDICT_MISSING || !may_have_expired(each, last_sound, remote, resident))
            add_fault(a, each, (enum verdict)verdict, &why);
    }
    return 0;
}

/* While the files were read, the run may have moved, replaced or deleted some. Only the faults of those that it still
 * lists as before are kept. */
static int keep_lasting_faults(struct audit *a, const struct resident *later, struct error *err)
{
    CLEANUP(output_list_done) struct output_list listed = {0};
    size_t kept = 0;

    if (output_list_load(&listed, later, err) < 0)
        return error_code(err);
    FOR_EACH_FAULT(fault, a)
    {
        const struct output_file *was = fault->output;
        const struct output_file *is = map_get(&listed.by_path, slice_of(was->path));

        if (is && is->is_open == was->is_open && is->file.id == was->file.id)
            BUF_ITEMS(&a->faults, struct fault *)[kept++] = fault;
    }
    a->faults.len = kept * sizeof(struct fault *);
    return 0;
}

/* Those that a run has found gone have no entries of their own. */
static int add_long_gone(struct audit *a, const struct resident *resident, struct asked_paths *asked, struct error *err)
{
    CLEANUP(missing_files_done) struct missing_files gone = {0};
    struct arena *arena = &a->outputs.arena;
    AUTO_BUF path = {0};
    struct error why;

    if (missing_files_load(&gone, resident->ledger, err) < 0)
        return error_code(err);
    for (struct unpacker u = {.rest = buf_slice(&gone.first_few)}; u.rest.len > 0 && !u.bad;) {
        struct output_file *output = arena_alloc(arena, sizeof(*output));

        if (!output)
            return error_memory(err);
        *output = (struct output_file){.file = published_unpack(&u, arena)};
        path.len = 0;
        published_add_path(&output->file, resident->root, &path);
        output->path = arena_copy(arena, buf_slice(&path)).ptr;
        gone.count--;
        gone.records -= output->file.records;

        const struct output_file *successor = map_get(&a->outputs.by_path, buf_slice(&path));
        if (output_is_asked_about(output, resident, asked) && (!successor || successor->file.id == output->file.id))
            add_fault(a, output, say_missing(&output->file, &why), &why);
    }
    if (asked->count == 0)
        a->missing = (struct file_sum){.files = gone.count, .records = gone.records};
    return path.failed ? error_memory(err) : 0;
}

static void close_ledger(struct ledger **ledger)
{
    ledger_close(*ledger);
}

int audit_take(struct audit *a, const struct resident *resident, struct asked_paths *asked, struct error *err)
{
    CLEANUP(close_ledger) struct ledger *newer = NULL;
    struct resident later = *resident;

    if (output_list_load(&a->outputs, resident, err) < 0 || judge_all(a, resident, asked, err) < 0 ||
        (a->faults.len > 0 && sqlite_ledger_view(resident->ledger_path, &newer, err) < 0))
        return error_code(err);
    later.ledger = newer ? newer : resident->ledger;
    if ((newer && keep_lasting_faults(a, &later, err) < 0) || add_long_gone(a, &later, asked, err) < 0)
        return error_code(err);
    FOR_EACH_FAULT(fault, a)
    {
        if (fault->verdict == VERDICT_MISSING)
            add_to_sum(&a->missing, &fault->output->file);
    }
    return a->faults.failed || a->outputs.arena.failed ? error_memory(err) : 0;
}

void audit_done(struct audit *a)
{
    buf_done(&a->faults);
    output_list_done(&a->outputs);
}
