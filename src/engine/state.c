#include "engine/state.h"

#include <stdio.h>

#include "record/path_text.h"

#define LOCK_NAME "lock"
#define WITNESS_PREFIX "commit-"
#define REMOVED_SUFFIX "-removed"
#define SHORT_NAME_MAX 48
/* A conversion that finishes beside us takes its folders away. */
#define LOCK_ATTEMPTS 10

static void folder_close(struct locked_folder *f)
{
    fs_close(&f->lock_fd);
    fs_close(&f->fd);
    fs_close(&f->parent_fd);
}

void state_init(struct state *state, const struct job *job)
{
    *state = (struct state){
        .job = job,
        .root_fd = -1,
        .stage = {.parent_fd = -1, .fd = -1, .lock_fd = -1, .tag = job->tag, .modes = job->after.modes},
        .apart = {.parent_fd = -1, .fd = -1, .lock_fd = -1, .tag = job->ledger_tag, .modes = job->after.modes},
    };
}

void state_done(struct state *state)
{
    folder_close(&state->stage);
    folder_close(&state->apart);
    buf_done(&state->stage.path);
    buf_done(&state->apart.path);
    fs_close(&state->root_fd);
}

bool state_exists(const struct job *job)
{
    AUTO_BUF path = {0};
    struct file_facts facts;

    buf_printf(&path, "%s" STATE_FOLDER "/%s", job->location.local_root, job->tag);
    return fs_stat(AT_FDCWD, buf_text(&path), 0, &facts) == 0;
}

static int delete_removed(const struct locked_folder *f)
{
    char name[SHORT_NAME_MAX];
    AUTO_BUF names = {0};

    (void)snprintf(name, sizeof(name), "%s" REMOVED_SUFFIX, f->tag);

    AUTO_CLOSE int fd = fs_open_folder(f->parent_fd, name);
    int r = fd < 0 ? fd : fs_list(fd, &names);
    FOR_EACH_NAME (entry, &names) {
        r = r < 0 ? r : fs_remove(fd, entry);
    }
    r = r < 0 ? r : fs_remove_folder(f->parent_fd, name);
    return r == -ENOENT ? 0 : r;
}

static int try_lock(struct locked_folder *f, int base_fd, const char *parent)
{
    struct file_facts locked;
    struct file_facts named;

    folder_close(f);
    f->parent_fd = fs_make_path_as(base_fd, parent, f->modes.folder);
    f->fd = f->parent_fd < 0 ? f->parent_fd : fs_make_path_as(f->parent_fd, f->tag, mode_of_state(&f->modes));
    f->lock_fd = f->fd < 0 ? f->fd : fs_create_inside(f->fd, LOCK_NAME, O_RDWR | O_NOFOLLOW);

    int r = f->lock_fd < 0 ? f->lock_fd : fs_lock(f->lock_fd);
    if (r == 0 && (r = fs_stat(f->fd, "", 0, &locked)) == 0 && (r = fs_stat(f->parent_fd, f->tag, 0, &named)) == 0)
        r = same_file(&locked, &named) ? delete_removed(f) : -ENOENT;
    if (r == 0)
        fs_mark(f->lock_fd);
    return r;
}

static int in_use(const char *path, struct error *err)
{
    return error_set(err, -EBUSY, "another tailrace is writing this output, and holds %s; wait for it, or stop it",
                     path);
}

int state_lock_folder(struct locked_folder *f, int base_fd, const char *base_path, const char *parent,
                      struct error *err)
{
    int r = -ENOENT;

    if (f->lock_fd >= 0)
        return 0;
    f->path.len = 0;
    buf_printf(&f->path, "%s%s/%s", base_path, parent, f->tag);
    if (!*buf_text(&f->path))
        return error_memory(err);
    for (int attempt = 0; r == -ENOENT && attempt < LOCK_ATTEMPTS; attempt++)
        r = try_lock(f, base_fd, parent);
    if (r == 0)
        return 0;
    folder_close(f);
    if (r == -EWOULDBLOCK)
        return in_use(f->path.ptr, err);
    return error_system(err, r, "cannot make %s", f->path.ptr);
}

static int lock_stage(struct state *state, struct error *err)
{
    const struct job *job = state->job;
    const char *root = job->location.local_root;

    if (state->root_fd < 0)
        state->root_fd =
            fs_make_path_as(AT_FDCWD, root, job->location.kind->is_remote ? S_IRWXU : job->after.modes.folder);
    if (state->root_fd < 0)
        return error_system(err, state->root_fd, "cannot use the folder %s", *root ? root : ".");
    return state_lock_folder(&state->stage, state->root_fd, root, STATE_FOLDER, err);
}

int state_lock(struct state *state, struct error *err)
{
    const struct job *job = state->job;
    int r = lock_stage(state, err);

    for (int attempt = 1; r == -ENOENT && job->location.kind->is_remote && attempt < LOCK_ATTEMPTS; attempt++) {
        fs_close(&state->root_fd);
        r = lock_stage(state, err);
    }
    return r == 0 && job->settings->state ? state_lock_folder(&state->apart, AT_FDCWD, "", job->settings->state, err)
                                          : r;
}

static bool has_other_tags(int parent_fd, const char *tag)
{
    AUTO_BUF names = {0};

    (void)fs_list(parent_fd, &names);
    FOR_EACH_NAME (name, &names) {
        if (strlen(name) == JOB_TAG_LEN && strcmp(name, tag) != 0)
            return true;
    }
    return false;
}

bool state_has_neighbours(const struct state *state)
{
    return has_other_tags(state->stage.parent_fd, state->stage.tag);
}

static int read_witness(int stage_fd, uint64_t *ret)
{
    AUTO_BUF names = {0};
    const int r = fs_list(stage_fd, &names);

    *ret = 0;
    FOR_EACH_NAME (name, &names) {
        if (slice_starts_with(slice_of(name), SLICE(WITNESS_PREFIX)))
            *ret = strtoull(name + strlen(WITNESS_PREFIX), NULL, 10);
    }
    return r;
}

int state_find_witness(struct state *state, struct error *err)
{
    const int r = read_witness(state->stage.fd, &state->witnessed);

    return r < 0 ? error_system(err, r, "cannot list %s", state->stage.path.ptr) : 0;
}

int state_witness(struct state *state, uint64_t commit, struct error *err)
{
    char from[SHORT_NAME_MAX];
    char to[SHORT_NAME_MAX];
    int r = 0;

    if (commit == state->witnessed)
        return 0;
    (void)snprintf(from, sizeof(from), WITNESS_PREFIX "%ju", state->witnessed);
    (void)snprintf(to, sizeof(to), WITNESS_PREFIX "%ju", commit);
    if (state->witnessed > 0) {
        r = fs_rename(state->stage.fd, from, state->stage.fd, to);
    } else {
        AUTO_CLOSE int fd = fs_create_inside(state->stage.fd, to, O_WRONLY | O_NOFOLLOW);

        r = MIN(fd, 0);
    }
    if (r == -ENOENT)
        return error_set(err, -EBADMSG, "%s/%s is gone", state->stage.path.ptr, from);
    if (r < 0)
        return error_system(err, r, "cannot write in %s", state->stage.path.ptr);
    state->witnessed = commit;
    return 0;
}

int state_remove_folder(struct locked_folder *f, struct error *err)
{
    char name[SHORT_NAME_MAX];

    (void)snprintf(name, sizeof(name), "%s" REMOVED_SUFFIX, f->tag);

    int r = fs_rename(f->parent_fd, f->tag, f->parent_fd, name);
    if (r == 0)
        r = fs_sync(f->parent_fd);
    fs_close(&f->lock_fd);
    if (r == 0)
        r = delete_removed(f);
    folder_close(f);
    return r < 0 ? error_system(err, r, "cannot remove %s", f->path.ptr) : 0;
}

int state_remove(struct state *state, struct error *err)
{
    /* The stage goes first: a ledger without a witness is sound, and the reverse is damage. */
    int r = state_remove_folder(&state->stage, err);

    if (r == 0 && state->job->settings->state)
        r = state_remove_folder(&state->apart, err);
    (void)fs_remove_folder(state->root_fd, STATE_FOLDER);
    if (state->job->location.kind->is_remote)
        (void)fs_remove_folder(AT_FDCWD, state->job->location.local_root);
    return r;
}

int state_explain_damage_in(const char *stage_path, const char *apart, struct error *err)
{
    const struct error cause = *err;

    return error_set(err, cause.code,
                     "the state is damaged: %s. Restore %s%s%s from a backup, or remove %s to start afresh, "
                     "which lands all of the input again",
                     cause.message, stage_path, apart ? " and " : "", apart ? apart : "", apart ? "them" : "it");
}

int state_explain_damage(const struct state *state, struct error *err)
{
    return state_explain_damage_in(state->stage.path.ptr, state->job->settings->state ? state->apart.path.ptr : NULL,
                                   err);
}

void state_add_paths(const struct job *job, struct buf *stage, struct buf *ledger_folder)
{
    buf_printf(stage, "%s" STATE_FOLDER "/%s", job->location.local_root, job->tag);
    if (job->settings->state)
        buf_printf(ledger_folder, "%s/%s", job->settings->state, job->ledger_tag);
    else
        buf_add(ledger_folder, buf_slice(stage));
}

bool state_has_other_templates(const struct job *job)
{
    AUTO_BUF path = {0};

    buf_printf(&path, "%s" STATE_FOLDER, job->location.local_root);

    AUTO_CLOSE int fd = fs_open_folder(AT_FDCWD, buf_text(&path));
    return fd >= 0 && has_other_tags(fd, job->tag);
}

static int open_lock(const char *stage_path, int flags)
{
    AUTO_CLOSE int fd = fs_open_folder(AT_FDCWD, stage_path);

    return fd < 0 ? fd : fs_open(fd, LOCK_NAME, flags | O_NOFOLLOW);
}

bool state_is_in_use(const char *stage_path)
{
    AUTO_CLOSE int fd = open_lock(stage_path, O_RDONLY);

    return fd >= 0 && fs_is_marked(fd);
}

uint64_t state_peek_witness(const char *stage_path)
{
    AUTO_CLOSE int fd = fs_open_folder(AT_FDCWD, stage_path);
    uint64_t commit = 0;

    if (fd >= 0)
        (void)read_witness(fd, &commit);
    return commit;
}

int state_lock_stage(const char *stage_path, struct error *err)
{
    AUTO_CLOSE int fd = open_lock(stage_path, O_RDWR | O_CREAT);
    const int r = fd < 0 ? fd : fs_lock(fd);

    if (r == -EWOULDBLOCK)
        return in_use(stage_path, err);
    return r < 0 ? error_system(err, r, "cannot lock %s", stage_path) : take_fd(&fd);
}
