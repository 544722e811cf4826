#include "sink/after/command.h"

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/checksum.h"

#define VARIABLE_PREFIX "TAILRACE_FILE_"
#define LONGEST_POLL_MS 50
#define TERMINATION_POLLS 20

struct call {
    struct buf path;
    struct buf variables;   /* Each is terminated. */
    struct buf environment; /* char * */
    struct arena arena;
    char **arguments;
};

static void call_done(struct call *call)
{
    buf_done(&call->path);
    buf_done(&call->variables);
    buf_done(&call->environment);
    arena_done(&call->arena);
}

static bool prepare(struct call *call, const struct after_plan *plan, const struct published_file *file)
{
    char id[FILE_ID_TEXT_MAX];
    char checksum[CHECKSUM_TEXT_MAX];
    const char *end = NULL;

    published_add_path(file, plan->root, &call->path);
    published_spell_id(file, id);
    published_spell_checksum(file, checksum);
    buf_printf(&call->variables, VARIABLE_PREFIX "ID=%s%c" VARIABLE_PREFIX "NAME=%s%c", id, 0, file->at.name, 0);
    buf_printf(&call->variables, VARIABLE_PREFIX "RECORDS=%ju%c" VARIABLE_PREFIX "BYTES=%ju%c", file->records, 0,
               file->at.size, 0);
    buf_printf(&call->variables, VARIABLE_PREFIX "CHECKSUM=%s%c", checksum, 0);
    for (char **variable = environ; variable && *variable; variable++) {
        if (!slice_starts_with(slice_of(*variable), SLICE(VARIABLE_PREFIX)))
            BUF_PUSH(&call->environment, *variable);
    }
    FOR_EACH_NAME (variable, &call->variables)
        BUF_PUSH(&call->environment, variable);
    BUF_PUSH(&call->environment, end);
    call->arguments = command_line_fill(&plan->command, buf_text(&call->path), &call->arena);
    return call->arguments && !call->path.failed && !call->variables.failed && !call->environment.failed;
}

/* Standard input may be ours to read, and standard output ours to announce on. A group of its own lets the command
 * finish after a Ctrl-C, and lets us end all of it. */
static int spawn(const struct call *call, pid_t *ret)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigset_t all;

    sigemptyset(&none);
    sigfillset(&all);
    (void)posix_spawn_file_actions_init(&actions);
    (void)posix_spawnattr_init(&attributes);
    (void)posix_spawnattr_setsigmask(&attributes, &none);
    (void)posix_spawnattr_setsigdefault(&attributes, &all);
    (void)posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

    int number = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (number == 0)
        number = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    if (number == 0)
        number = posix_spawnp(ret, call->arguments[0], &actions, &attributes, call->arguments,
                              BUF_ITEMS(&call->environment, char *));
    (void)posix_spawnattr_destroy(&attributes);
    (void)posix_spawn_file_actions_destroy(&actions);
    return -number;
}

static void end_group(pid_t child)
{
    (void)kill(-child, SIGTERM);
    for (int i = 0; i < TERMINATION_POLLS; i++) {
        if (waitpid(child, NULL, WNOHANG) != 0)
            return;
        (void)usleep(LONGEST_POLL_MS * 1000);
    }
    (void)kill(-child, SIGKILL);
    (void)TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
}

/* Returns its wait status. It polls, since a library may not handle SIGCHLD. */
static int await_child(struct chore *chore, pid_t child)
{
    for (int64_t polls = 0;; polls++) {
        int status = 0;
        const pid_t ended = waitpid(child, &status, WNOHANG);

        if (ended != 0)
            return ended < 0 ? -ECHILD : status;
        if (!chore_sleep(chore, MIN(1 + polls / 4, LONGEST_POLL_MS))) {
            end_group(child);
            return -ECANCELED;
        }
    }
}

static int run(struct command_runner *r, const struct published_file *file, struct error *err)
{
    const struct after_config *config = r->config;
    CLEANUP(call_done) struct call call = {0};
    pid_t child = 0;

    if (!prepare(&call, config->plan, file))
        return error_memory(err);

    int status = spawn(&call, &child);
    status = status < 0 ? status : await_child(&r->chore, child);
    if (status <= 0)
        return status < 0 ? error_system(err, status, "cannot run %s for %s", call.arguments[0], call.path.ptr) : 0;

    /* Perhaps the command itself took it, just before a kill. */
    if (config->store->ops->recognise(config->store, &file->at, err) == FOUND_NOTHING) {
        report(config->reporter, "%s failed for %s, which is gone, so it is not tried again", call.arguments[0],
               call.path.ptr);
        return 0;
    }
    return error_set(err, -EIO, "%s %s %d for %s; mend the command, or move that file away to pass over it",
                     call.arguments[0], WIFEXITED(status) ? "ended with status" : "was ended by signal",
                     WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), call.path.ptr);
}

static int run_next(struct chore *chore, struct error *err)
{
    struct command_runner *r = (struct command_runner *)chore;
    CLEANUP(transaction_done) struct transaction t = {0};
    AUTO_WINDOW w = {0};

    if (file_window_load(&w, r->config->ledger, ENTRY_OWED_COMMAND, 0, 1, err) < 0)
        return error_code(err);
    if (w.count == 0 || chore->is_stopping)
        return 0;
    if (run(r, w.files, err) < 0)
        return error_code(err);
    published_put(w.files, ENTRY_PUBLISHED_FILE, &t);
    return ledger_commit(r->config->ledger, &t, err) < 0 ? error_code(err) : 1;
}

void command_runner_init(struct command_runner *r, const struct after_config *config)
{
    chore_init(&r->chore, run_next, config->reporter);
    r->config = config;
}
