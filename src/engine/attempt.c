#include "engine/attempt.h"

#include "engine/empty_files.h"
#include "engine/framing.h"
#include "engine/membership.h"

void progress_save(const struct progress *progress, struct transaction *t)
{
    pack_number(&t->value, progress->commit);
    pack_number(&t->value, progress->phase);
    pack_number(&t->value, progress->written);
    pack_number(&t->value, progress->rejected);
    transaction_put(t, ENTRY_RUN, 0);
}

static int load_progress(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    struct progress *progress = context;

    (void)id;
    (void)err;
    progress->commit = unpack_number(value);
    progress->phase = (enum phase)unpack_number(value);
    progress->written = unpack_number(value);
    progress->rejected = unpack_number(value);
    return 0;
}

int progress_load(struct progress *progress, struct ledger *ledger, struct error *err)
{
    return ledger_load(ledger, ENTRY_RUN, load_progress, progress, err);
}

/* Before anything is made, so that a refused conversion leaves no trace. */
static int check_fixed_name(const struct job *job, struct error *err)
{
    const char *name = job->name.segments[0].text.ptr;
    AUTO_BUF path = {0};
    struct file_facts facts;

    buf_printf(&path, "%s%s", job->root, name);
    if (job->if_exists == IF_EXISTS_FAIL && fs_stat(AT_FDCWD, buf_text(&path), AT_SYMLINK_NOFOLLOW, &facts) == 0 &&
        !state_exists(job))
        return name_taken(job->root, name, err);
    return 0;
}

static int forget_everything(struct attempt *a, struct error *err)
{
    CLEANUP(transaction_done) struct transaction t = {0};

    /* A file that has been published keeps the steps that are owed for it. */
    for (int kind = ENTRY_RUN; kind <= ENTRY_KIND_LAST; kind++) {
        if (kind != ENTRY_OWED_DELIVERY && kind != ENTRY_OWED_COMMAND && kind != ENTRY_HISTORY)
            transaction_remove_all(&t, (enum entry_kind)kind);
    }
    a->progress = (struct progress){.commit = a->progress.commit + 1};
    a->run->baseline = a->progress;
    a->run->start_over = false;
    progress_save(&a->progress, &t);
    return ledger_commit(a->ledger, &t, err);
}

static int missing_ledger(const struct state *state, struct error *err)
{
    return error_set(err, -EBADMSG,
                     "there is no ledger in %s, though this output has had one; if it is elsewhere, name that "
                     "folder with --state",
                     state_ledger_folder(state)->path.ptr);
}

static int open_ledger(struct attempt *a, struct error *err)
{
    struct state *state = &a->run->state;
    const struct locked_folder *folder = state_ledger_folder(state);
    struct file_facts facts;

    a->run->is_member = a->source->ops->open_ledger != NULL;
    if (a->run->is_member)
        return membership_open(a, err) < 0 ? error_code(err) : progress_load(&a->progress, a->ledger, err);
    if ((a->job->is_conversion && !a->run->has_converted && check_fixed_name(a->job, err) < 0) ||
        state_lock(state, err) < 0 || state_find_witness(state, err) < 0)
        return error_code(err);
    if (state->witnessed > 0 && fs_stat(folder->fd, SQLITE_LEDGER_NAME, 0, &facts) == -ENOENT)
        return missing_ledger(state, err);
    if (sqlite_ledger_open(folder->fd, folder->path.ptr, &a->ledger, err) < 0 ||
        progress_load(&a->progress, a->ledger, err) < 0)
        return error_code(err);
    if (a->progress.commit < state->witnessed)
        return error_set(err, -EBADMSG, "its ledger ends at commit %ju of %ju", a->progress.commit, state->witnessed);
    if (a->run->start_over && forget_everything(a, err) < 0)
        return error_code(err);
    return state_witness(state, a->progress.commit, err);
}

static void greet(struct attempt *a)
{
    const struct reporter *reporter = &a->control->reporter;

    if (a->run->has_baseline)
        return;
    a->run->has_baseline = true;
    a->run->baseline = a->progress;
    if (a->progress.phase != PHASE_IDLE && a->progress.written + a->progress.rejected > 0)
        report(reporter, "carrying on after an interrupted run, which had landed %ju records",
               a->progress.written + a->progress.rejected);
    if (a->ledger && !a->run->is_member && a->progress.commit == 0 && !a->job->is_conversion &&
        state_has_neighbours(&a->run->state))
        report(reporter,
               "%s also holds the output of another template; this one starts afresh, and reads all of its input",
               *a->job->root ? a->job->root : "./");
}

static int open_sink(struct attempt *a, struct error *err)
{
    const struct job *job = a->job;
    const struct state *state = &a->run->state;

    if (a->ledger) {
        a->stage = stage_new(state->stage.fd, state->stage.path.ptr, job->after.modes.file);
        if (!a->stage)
            return error_memory(err);
        if (!a->store && backlog_open_store(a, err) < 0)
            return error_code(err);

        const struct publisher_config config = {
            .stage = a->stage,
            .if_exists = job->if_exists,
            .names_recur = job->names_recur,
            .reuses_names = job->names_recur || job->name.uses == 0,
            .after = {.plan = &job->after,
                      .ledger = a->ledger,
                      .location = &job->location,
                      .store = a->store,
                      .root_fd = state->root_fd,
                      .stage_fd = state->stage.fd,
                      .stage_path = state->stage.path.ptr,
                      .reporter = &a->control->reporter,
                      .listener = &a->control->listener,
                      .stop = &a->control->stop},
        };
        a->store->modes = job->after.modes;
        if (publisher_open(&config, &a->publisher, err) < 0)
            return error_code(err);
    }

    const struct sink_config config = {
        .name = &job->name,
        .separator_len = format_encoder(job->format)->separator_len * (job->encoding ? job->encoding->unit : 1),
        .add_footer = framing_add_footer,
        .footer_context = job,
        .codec = job->codec,
        .level = job->level,
        .is_columnar = job->format->is_columnar,
        .in_place = job->in_place,
        .appends = job->if_exists == IF_EXISTS_APPEND,
        .closes_by_clock = after_has_chores(&job->after),
        .closes_at_end = after_relocates(&job->after) && !(job->name.uses & USES_CLOCK),
        .ends_in_newline =
            !job->format->is_binary && !job->settings->line_end && (!job->encoding || job->encoding->keeps_ascii),
        .store = a->store,
        .root = job->root,
        .rolling = job->rolling,
        .roll_on = job->roll_on,
        .group_size = job->settings->group_size,
        .shards = job->settings->shards,
        .is_named_by_first = job->settings->name_from == NAME_FROM_FIRST,
        .opened = &a->control->opened,
        .notes_empty_groups = job->settings->write_empty && job->has_file_per_input,
        .rejects_rolling = job->rejects_rolling,
        .rejects_end_with_input = job->settings->watch,
        .rejects_tag = job->tag,
        .memory = job->source.memory,
        .threads = job->threads,
        .crew = &a->crew,
        .stage = a->stage,
        .publisher = a->publisher,
        .reporter = &a->control->reporter,
    };
    const int r = sink_open(&config, a->ledger, &a->sink, err);
    return r == 0 && a->stage ? stage_sweep(a->stage, err) : r;
}

static int check_terms(struct attempt *a, struct error *err)
{
    const bool resumes_conversion = a->job->is_conversion && a->progress.phase != PHASE_IDLE;
    const bool was_stream = terms_were_for_stream(&a->terms);

    if (resumes_conversion && was_stream && !a->source->is_stream)
        return error_usage(err,
                           "an interrupted run had piped records into this file; finish it with the same command and "
                           "nothing to read, or remove %s to drop them",
                           a->run->state.stage.path.ptr);
    if (resumes_conversion && !was_stream && (a->source->is_stream || terms_compare(&a->terms, err) < 0))
        return error_set(err, -ERESTART, "the settings have changed");
    if (terms_compare(&a->terms, err) == 0)
        return 0;
    /* A file that grows in place is whole at every commit. */
    if (sink_end_where(a->sink, END_GROWING, 0, err) < 0)
        return error_code(err);
    return sink_has_open_parts(a->sink) ? terms_compare(&a->terms, err) : 0;
}

/* With overwrite a file is made anew, so all that went into it must be read anew. */
static enum reread reread_for(const struct attempt *a)
{
    const struct job *job = a->job;

    if (job->is_conversion)
        return a->progress.phase == PHASE_IDLE ? REREAD_NEVER : REREAD_REFUSE;
    if (job->if_exists != IF_EXISTS_OVERWRITE || !job->names_recur || a->progress.phase != PHASE_IDLE ||
        job->in_place || a->source->is_stream || (job->name.uses & USES(PLACE_GROUP)))
        return REREAD_NEVER;
    return job->name.uses & USES_SOURCE ? REREAD_CHANGED : REREAD_ALL;
}

int attempt_resume_source(struct attempt *a, struct error *err)
{
    const struct state *state = &a->run->state;
    const struct resumption from = {
        .ledger = a->ledger,
        .stage_fd = state->stage.fd,
        .stage_path = state->stage.path.ptr,
        .is_first_run = a->progress.commit == 0 || (a->job->is_conversion && a->progress.phase == PHASE_IDLE),
        .replaces_output =
            a->job->if_exists == IF_EXISTS_OVERWRITE && a->job->names_recur && !(a->job->name.uses & USES(PLACE_GROUP)),
        .reread = reread_for(a),
        .output_uses = a->job->name.uses,
    };

    return a->source->ops->resume(a->source, &from, err);
}

int attempt_open(struct attempt *a, struct run *run, struct error *err)
{
    struct job *job = &run->job;

    *a = (struct attempt){.run = run, .job = job, .control = run->control};
    crew_init(&a->crew);
    shapes_init(&a->shapes, job);
    pace_init(&a->pace, job->settings);
    commit_init(&a->commit, a);
    if (source_open(&job->source, &a->source, err) < 0 ||
        job_meet_source(job, a->source, job->to_stdout || !state_exists(job), err) < 0)
        return error_code(err);
    run->is_stream = a->source->is_stream;
    if ((!job->to_stdout && open_ledger(a, err) < 0) ||
        terms_load(&a->terms, job, run->is_stream, a->ledger, err) < 0 || open_sink(a, err) < 0 ||
        check_terms(a, err) < 0 || shapes_load(&a->shapes, a->ledger, err) < 0 || attempt_resume_source(a, err) < 0 ||
        (!run->is_member && description_prepare(&a->description, job, a->source, a->ledger, err) < 0))
        return error_code(err);
    if (a->control->columns && shapes_import(&a->shapes, buf_slice(a->control->columns), err) < 0)
        return error_code(err);
    meter_attach(&a->control->meter, a->source);
    greet(a);
    a->commit.saved_phase = a->progress.phase;
    return commit_recovered(&a->commit, err) < 0 ? error_code(err) : sink_check_targets(a->sink, err);
}

static enum ending ending_for(const struct attempt *a)
{
    /* A pipe cannot be read again, so what came of it is kept, but not under the name of a whole conversion. */
    if (a->job->is_conversion && a->source->failed_inputs > 0)
        return END_AMONG_REJECTS;
    return a->job->settings->watch ? END_OF_WATCH : END_OF_RUN;
}

int attempt_finish(struct attempt *a, struct error *err)
{
    if (a->control->columns)
        shapes_export(&a->shapes, a->control->columns);
    if (sink_tick(a->sink, 0, err) < 0 || empty_files_at_end(a, err) < 0 ||
        sink_end_where(a->sink, ending_for(a), 0, err) < 0)
        return error_code(err);
    if (a->progress.phase == PHASE_IDLE && sink_sealed_count(a->sink) == 0)
        return commit_now(&a->commit, 0, err);
    a->progress.phase = PHASE_FINISHED;
    if (commit_now(&a->commit, 0, err) < 0)
        return error_code(err);
    return a->job->is_conversion ? 0 : commit_end_of_run(&a->commit, err);
}

void attempt_close(struct attempt *a)
{
    commit_done(&a->commit);
    sink_free(a->sink);
    publisher_free(a->publisher);
    if (a->store)
        a->store->ops->close(a->store);
    stage_free(a->stage);
    ledger_close(a->ledger);
    meter_attach(&a->control->meter, NULL);
    source_close(a->source);
    shapes_done(&a->shapes);
    terms_done(&a->terms);
    description_writer_done(&a->description);
    crew_done(&a->crew);
}
