#include "engine/membership.h"

#include "base/token.h"
#include "record/path_text.h"

#define STAGE_PREFIX "member-"

static int lock_stage(const struct job *job, struct locked_folder *stage, struct error *err)
{
    AUTO_BUF parent = {0};

    if (job->settings->state)
        buf_add_text(&parent, job->settings->state);
    else
        buf_printf(&parent, "%s" STATE_FOLDER, job->location.local_root);
    return *buf_text(&parent) ? state_lock_folder(stage, AT_FDCWD, "", parent.ptr, err) : error_memory(err);
}

/* A stage that can be locked has no owner. What cannot be removed now is left for the next member. */
static void sweep_stages(const struct state *state)
{
    AUTO_BUF names = {0};
    struct error unused;

    (void)fs_list(state->stage.parent_fd, &names);
    FOR_EACH_NAME (name, &names) {
        struct locked_folder other = {.parent_fd = -1, .fd = -1, .lock_fd = -1, .tag = name};

        if (slice_starts_with(slice_of(name), SLICE(STAGE_PREFIX)) && strcmp(name, state->stage.tag) != 0 &&
            lock_stage(state->job, &other, &unused) == 0)
            (void)state_remove_folder(&other, &unused);
        buf_done(&other.path);
    }
}

int membership_open(struct attempt *a, struct error *err)
{
    struct run *run = a->run;
    struct state *state = &run->state;
    char token[TOKEN_LEN + 1];
    int r = -EBUSY;

    /* Another member may take a folder that has only just been made for a dead one's. */
    while (r == -EBUSY && (r = token_new(token, err)) == 0) {
        (void)snprintf(run->member_tag, sizeof(run->member_tag), STAGE_PREFIX "%.16s", token);
        state->stage.tag = run->member_tag;
        r = lock_stage(a->job, &state->stage, err);
    }
    if (r < 0)
        return r;
    state->witnessed = 0;
    sweep_stages(state);
    return a->source->ops->open_ledger(a->source, &a->job->location, state->stage.fd, &a->ledger, &a->store, err);
}

int membership_hand_over(struct attempt *a, struct error *err)
{
    if (sink_end_where(a->sink, END_OF_RUN, 0, err) < 0)
        return error_code(err);
    return commit_now(&a->commit, 0, err);
}

bool membership_goes_on(const struct run *run, int result)
{
    const bool waits = run->job.settings->on_write_error != ON_WRITE_ERROR_FAIL;

    return run->is_member && !run->control->stop && (result == -ESTALE || (result == STORE_AWAY && waits));
}

int membership_close(struct run *run, int result, struct error *err)
{
    struct locked_folder *stage = &run->state.stage;
    struct file_facts facts;
    struct error unused;

    if (stage->fd < 0)
        return result;

    const bool is_gone = fs_stat(stage->fd, "lock", 0, &facts) == -ENOENT;
    (void)state_remove_folder(stage, &unused);
    if (result == -EBADMSG || (result < 0 && is_gone))
        result = err->code = -ESTALE;
    if (result == -ESTALE && run->control->stop && !run->job.settings->stop_at_end) {
        report(&run->control->reporter, "%s; the group goes on from its last commit", err->message);
        return OUTCOME_DONE;
    }
    if (membership_goes_on(run, result) && !(result == STORE_AWAY && run->member_waits))
        report(&run->control->reporter, "%s; going on from the group's last commit", err->message);
    run->member_waits = result == STORE_AWAY;
    return result;
}
