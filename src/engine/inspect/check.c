/* A run up to its first write, on a copy of the ledger. */
#include <sys/stat.h>
#include <unistd.h>

#include "engine/inspect/input_list.h"
#include "engine/inspect/inspect.h"
#include "engine/inspect/output_list.h"
#include "engine/inspect/settings_table.h"
#include "engine/inspect/trial_run.h"
#include "engine/metrics.h"
#include "sink/after/retention.h"
#include "sink/naming.h"
#include "source/files/discover.h"
#include "source/files/explain.h"

#define NOTES_SIZE_MAX (16 * KIB)

struct check {
    struct sheet *sheet;
    struct reporter reporter;
    struct buf notes; /* Terminated. */
    struct run run;
    struct attempt attempt; /* Its source, ledger, terms and progress. */
    struct buf stage_path;
    struct input_list inputs;
    struct trial_run trial;
    bool may_read;
};

static void check_done(struct check *c)
{
    trial_run_done(&c->trial);
    terms_done(&c->attempt.terms);
    source_close(c->attempt.source);
    ledger_close(c->attempt.ledger);
    input_list_done(&c->inputs);
    fs_close(&c->run.pipe.fd);
    job_done(&c->run.job);
    buf_done(&c->stage_path);
    buf_done(&c->notes);
}

static void take_note(void *context, const char *note)
{
    struct buf *notes = context;

    FOR_EACH_NAME (known, notes) {
        if (strcmp(known, note) == 0)
            return;
    }
    if (notes->len < NOTES_SIZE_MAX)
        buf_append(notes, note, strlen(note) + 1);
}

/* What was taken from a named pipe would be lost, and even opening one can end its writer. */
static bool is_named_pipe(const struct settings *s)
{
    struct file_facts facts;

    return s->inputs.count == 1 && strcmp(s->inputs.items[0], "-") != 0 &&
           fs_stat(AT_FDCWD, s->inputs.items[0], 0, &facts) == 0 && !S_ISREG(facts.mode) && !S_ISDIR(facts.mode);
}

static int open_source(struct check *c, struct error *err)
{
    struct job *job = &c->run.job;
    const bool is_spared = is_named_pipe(job->settings);

    c->run.pipe.fd = is_spared ? fs_open(AT_FDCWD, "/dev/null", O_RDONLY) : -1;
    job->source.pipe = &c->run.pipe;
    job->source.onlooker = &c->inputs.onlooker;
    if (source_open(&job->source, &c->attempt.source, err) < 0)
        return error_code(err);

    struct source *source = c->attempt.source;
    c->may_read = is_file_source(source) || (source->is_pipe && !is_spared && !isatty(STDIN_FILENO));
    if (!c->may_read)
        report(&c->reporter, "no records were tried, since that would take them; pipe in a sample, or name a file");
    return job_meet_source(job, source, job->to_stdout || !state_exists(job), err);
}

/* The folder need not exist, if it can be made. */
static int check_folder(const char *path, struct error *err)
{
    AUTO_BUF absolute = {0};
    int r = fs_absolute_path(*path ? path : ".", &absolute);

    while (r == 0 && faccessat(AT_FDCWD, buf_text(&absolute), F_OK, AT_EACCESS) < 0 && errno == ENOENT &&
           absolute.len > 1)
        absolute.len = MAX((size_t)(strrchr(absolute.ptr, '/') - absolute.ptr), 1);
    buf_add_char(&absolute, '/');
    if (r == 0 && faccessat(AT_FDCWD, buf_text(&absolute), W_OK | X_OK, AT_EACCESS) < 0)
        r = -errno;
    return r < 0 ? error_system(err, r, "cannot use the folder %s", *path ? path : ".") : 0;
}

static int view_state(struct check *c, struct error *err)
{
    const struct job *job = &c->run.job;
    struct attempt *a = &c->attempt;
    AUTO_BUF ledger_path = {0};

    if (job->to_stdout || a->source->ops->open_ledger)
        return 0;
    state_add_paths(job, &c->stage_path, &ledger_path);

    const char *stage = buf_text(&c->stage_path);
    const uint64_t witnessed = state_peek_witness(stage);
    int r = sqlite_ledger_view(buf_text(&ledger_path), &a->ledger, err);
    if (r >= 0)
        r = progress_load(&a->progress, a->ledger, err);
    if (r == 0 && a->progress.commit < witnessed)
        r = error_set(err, -EBADMSG, "the ledger in %s is missing, or ends at commit %ju of %ju", ledger_path.ptr,
                      a->progress.commit, witnessed);
    c->inputs.onlooker.is_running = state_is_in_use(stage);
    if (c->inputs.onlooker.is_running)
        report(&c->reporter, "another tailrace is writing this output, so a run would be refused while it does");
    else if (!a->ledger && !job->is_conversion && state_has_other_templates(job))
        report(&c->reporter, "this root has the output of another template; a run would start afresh, and read all of "
                             "its input");
    else if (a->progress.phase != PHASE_IDLE)
        report(&c->reporter, "a run would carry on after an interrupted one");
    return r == -EBADMSG ? state_explain_damage_in(stage, job->settings->state ? ledger_path.ptr : NULL, err) : r;
}

static int look_at_inputs(struct check *c, struct error *err)
{
    const int r = is_file_source(c->attempt.source) ? attempt_resume_source(&c->attempt, err) : 0;

    if (r != -ERESTART)
        return r < 0 ? r : input_list_failed(&c->inputs) ? error_memory(err) : 0;
    report(&c->reporter, "%s, so the interrupted conversion would start over", err->message);
    return 0;
}

/* From the start of the inputs, whatever has landed, so that there is always something to show. */
static int try_records(struct check *c, struct error *err)
{
    struct job job = c->run.job;
    struct settings at_once = *job.settings;
    struct input_list unused;
    struct source *source = NULL;

    at_once.follow = at_once.rate = at_once.adaptive = at_once.max_in_flight = 0;
    at_once.start = START_BEGINNING;
    at_once.on_error = ON_ERROR_REJECT;
    job.settings = job.source.settings = &at_once;
    input_list_init(&unused, NULL);
    job.source.onlooker = &unused.onlooker;

    int r = source_open(&job.source, &source, err);
    if (r == 0) {
        source->is_stream = source->is_pipe;
        r = source->ops->resume(source, &(struct resumption){.is_first_run = !c->attempt.ledger}, err);
    }
    if (r == 0)
        r = trial_run_take(&c->trial, &job, source, err);
    c->inputs.counts[INPUT_FAILED] = MAX(c->inputs.counts[INPUT_FAILED], source ? source->failed_inputs : 0);
    source_close(source);
    input_list_done(&unused);
    return r;
}

struct preview {
    struct sheet *sheet;
    const char *root;
    size_t count;
};

static int show_expired(void *context, const struct published_file *file, struct error *err)
{
    struct preview *p = context;
    AUTO_BUF path = {0};

    if (p->count++ >= SHEET_ROWS_SHOWN && !p->sheet->as_json)
        return 0;
    published_add_path(file, p->root, &path);
    sheet_row(p->sheet);
    sheet_time(p->sheet, "ended", file->time_ms);
    sheet_size(p->sheet, "size_bytes", file->at.size);
    sheet_text(p->sheet, "path", buf_text(&path));
    return path.failed ? error_memory(err) : 0;
}

static int show_retention(struct check *c, struct error *err)
{
    const struct job *job = &c->run.job;
    struct retention retention = {
        .age_ms = job->settings->keep_for, .size = job->settings->keep_size, .ledger = c->attempt.ledger};
    struct preview preview = {c->sheet, job->root, 0};

    if (!retention.age_ms && !retention.size)
        return 0;

    const char *root = job->location.local_root;
    AUTO_CLOSE int root_fd = fs_open_folder(AT_FDCWD, *root ? root : ".");
    AUTO_CLOSE int stage_fd = fs_open_folder(AT_FDCWD, buf_text(&c->stage_path));
    int r = retention.ledger
                ? store_open(&job->location, root_fd, stage_fd, buf_text(&c->stage_path), &retention.store, err)
                : 0;
    sheet_table(c->sheet, "expired", "Retention would delete");
    if (retention.store) {
        r = retention_visit(&retention, show_expired, &preview, err);
        retention.store->ops->close(retention.store);
    }
    sheet_end_table(c->sheet, preview.count - MIN(preview.count, SHEET_ROWS_SHOWN));
    if (r == 0 && preview.count == 0)
        report(&c->reporter, "retention would delete nothing now");
    return r;
}

static void show_notes(const struct check *c)
{
    sheet_table(c->sheet, "notes", "Notes");
    FOR_EACH_NAME (note, &c->notes) {
        sheet_row(c->sheet);
        sheet_text(c->sheet, "note", note);
    }
    sheet_end_table(c->sheet, 0);
}

static int find_unfinished(void *found, uint64_t number, struct unpacker *value, struct error *err)
{
    struct part *part = part_unpack(number, value);

    if (!part)
        return error_memory(err);
    *(bool *)found |= !part->grows;
    part_free(part);
    return 0;
}

static int check_first_name(const struct check *c, struct error *err)
{
    const struct job *job = &c->run.job;
    AUTO_BUF path = {0};
    struct expander expander = {0};
    struct file_facts facts;

    if (job->to_stdout || job->location.kind->is_remote || job->if_exists != IF_EXISTS_FAIL || c->attempt.ledger ||
        (job->name.uses && c->trial.written == 0))
        return 0;
    buf_add_text(&path, job->root);
    name_file(&job->name, job->name.uses ? buf_slice(&c->trial.first_key) : job->name.segments[0].text,
              (struct file_identity){.opened_seconds = time(NULL)}, &expander, &path);
    return fs_stat(AT_FDCWD, buf_text(&path), AT_SYMLINK_NOFOLLOW, &facts) == 0 ? name_taken("", path.ptr, err) : 0;
}

/* What would stop a run, or make it fail in the end. */
static int foresee_failure(const struct check *c, struct error *err)
{
    const struct job *job = &c->run.job;
    const size_t failed = c->inputs.counts[INPUT_FAILED];
    bool has_unfinished = false;
    const char *const folders[] = {job->to_stdout ? NULL : job->location.local_root, job->settings->state,
                                   job->source.own.moved_to, job->source.own.moved_inputs};

    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (folders[i] && check_folder(folders[i], err) < 0)
            return error_code(err);
    }
    if (check_first_name(c, err) < 0 ||
        ledger_load(c->attempt.ledger, ENTRY_OPEN_PART, find_unfinished, &has_unfinished, err) < 0 ||
        (has_unfinished && !job->is_conversion && !c->inputs.onlooker.is_running &&
         terms_compare(&c->attempt.terms, err) < 0))
        return error_code(err);
    if (c->trial.rejected > 0 && job->settings->on_error == ON_ERROR_FAIL)
        return error_set(err, -EILSEQ, "a run would stop at the first reject; mend it, or use --on-error reject");
    if (failed > 0)
        return error_set(err, -EIO, "%zu %s cannot be read; mend that, or pass over %s with --exclude", failed,
                         failed == 1 ? "input" : "inputs", failed == 1 ? "it" : "them");
    return 0;
}

int inspect_check(const struct settings *settings, struct sheet *sheet, struct error *err)
{
    CLEANUP(check_done) struct check c = {.sheet = sheet, .run.pipe.fd = -1};
    struct attempt *a = &c.attempt;

    c.reporter = (struct reporter){take_note, &c.notes};
    *a = (struct attempt){.run = &c.run, .job = &c.run.job};
    input_list_init(&c.inputs, NULL);
    if (job_open(a->job, settings, &c.reporter, NULL, err) < 0 || metrics_check_address(settings->metrics, err) < 0 ||
        open_source(&c, err) < 0 || view_state(&c, err) < 0 ||
        terms_load(&a->terms, a->job, a->source->is_stream, a->ledger, err) < 0 || look_at_inputs(&c, err) < 0)
        return error_code(err);
    show_settings(a->job, sheet);
    if (is_file_source(a->source)) {
        sheet_gap(sheet);
        input_list_sum_up(&c.inputs, sheet);
        input_list_show(&c.inputs, sheet);
    }

    int r = c.may_read ? try_records(&c, err) : 0;
    if (r == 0 && c.may_read)
        trial_run_show(&c.trial, sheet);
    if (r == 0)
        r = show_retention(&c, err);
    show_notes(&c);
    return r < 0 ? r : foresee_failure(&c, err);
}
