/* tailrace spout */
#include "cli/spout.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* With nothing to emit, a pause spares both sides a busy loop. Storm sends no answers meanwhile. */
#define PAUSE_MS 20
#define PAUSE_WITH_TUPLES_OUT_MS 1

struct spout {
    tailrace_pipeline *pipeline;
    tailrace_source *source;
    struct tuples *tuples;
    bool is_paused;
    bool has_ended;
};

static int nothing_fd = -1;

/* The signal ends a read that is under way, and this ends the next. */
static void end_input(int number)
{
    const int saved = errno;

    (void)number;
    (void)dup2(nothing_fd, STDIN_FILENO);
    errno = saved;
}

static void catch_signals(void)
{
    const struct sigaction action = {.sa_handler = end_input};

    nothing_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing_fd >= 0) {
        sigaction(SIGTERM, &action, NULL);
        sigaction(SIGINT, &action, NULL);
    }
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

static void on_notice(void *context, const char *notice)
{
    (void)context;
    wire_log(LOG_WARN, notice);
}

/* The tasks of one component take the shares in the order of their ids. */
static void find_share(struct json context, unsigned *ret_share, unsigned *ret_shares)
{
    const struct json tasks = json_member(context, "task->component");
    const struct json id = json_member(context, "taskid");
    const long own_id = id.ptr ? strtol(id.ptr, NULL, 10) : 0;
    char name[32];

    (void)snprintf(name, sizeof(name), "%ld", own_id);

    char *component = json_text_of(json_member(tasks, name));
    *ret_share = 0;
    *ret_shares = component ? 0 : 1;
    for (struct json task, owner = {0}; component && json_next(tasks, &task, &owner);) {
        *ret_shares += json_is(owner, component);
        *ret_share += json_is(owner, component) && strtol(task.ptr + 1, NULL, 10) < own_id;
    }
    free(component);
}

static tailrace_status leave_pid(struct json folder)
{
    char *name = json_text_of(folder);
    char path[PATH_MAX];

    if (!name) {
        say("the first message has no pidDir, so it is not Storm's handshake; run this from a ShellSpout");
        return TAILRACE_USAGE;
    }
    (void)snprintf(path, sizeof(path), "%s/%d", name, (int)getpid());
    free(name);

    const int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd >= 0 && close(fd) == 0)
        return TAILRACE_OK;
    say("cannot make %s: %m; check Storm's storm.local.dir", path);
    return TAILRACE_FAILED;
}

/* Storm sets no time limit here, and shows standard error if the answer does not come. */
static tailrace_status shake_hands(struct spout *s, tailrace_config *config)
{
    struct json handshake;
    unsigned share;
    unsigned shares;

    if (isatty(STDIN_FILENO) || !wire_receive(&handshake)) {
        say("spout waits for Storm's handshake on standard input; run it from a ShellSpout");
        return TAILRACE_USAGE;
    }

    const struct json context = json_member(handshake, "context");
    tailrace_status status = leave_pid(json_member(handshake, "pidDir"));
    if (status == TAILRACE_OK)
        status = tuples_open(config, json_member(context, "stream->outputfields"), &s->tuples);
    if (status != TAILRACE_OK)
        return status;
    s->pipeline = tailrace_pipeline_new(config);
    if (!s->pipeline) {
        say("out of memory or descriptors");
        return TAILRACE_FAILED;
    }
    tailrace_pipeline_on_notice(s->pipeline, on_notice, NULL);
    find_share(context, &share, &shares);
    status = tailrace_source_open(s->pipeline, share, shares, &s->source);
    if (status != TAILRACE_OK) {
        say("%s", tailrace_pipeline_error(s->pipeline));
        return status;
    }
    printf("{\"pid\":%d}", (int)getpid());
    wire_end();
    (void)fflush(stdout);
    return TAILRACE_OK;
}

static bool emit_next(struct spout *s)
{
    const unsigned pause = tuples_are_out(s->tuples) ? PAUSE_WITH_TUPLES_OUT_MS : PAUSE_MS;
    tailrace_record record;

    if (s->is_paused || s->has_ended) {
        (void)usleep(pause * 1000);
        return true;
    }

    const tailrace_next next = tailrace_source_next(s->source, pause, &record);
    /* Storm takes an exit for a crash, so the spout stays. */
    s->has_ended = next == TAILRACE_NEXT_END;
    if (s->has_ended)
        wire_log(LOG_INFO, "the input has ended, and all that was read is acknowledged");
    return next == TAILRACE_NEXT_RECORD ? tuples_emit(s->tuples, s->source, &record) : next != TAILRACE_NEXT_FAILED;
}

/* Returns NULL, or why the spout cannot go on. */
static const char *obey(struct spout *s, struct json message)
{
    const struct json command = json_member(message, "command");
    bool went_well = true;

    if (json_is(command, "next"))
        went_well = emit_next(s);
    else if (json_is(command, "ack") || json_is(command, "fail"))
        went_well = tuples_answer(s->tuples, s->source, json_member(message, "id"), json_is(command, "ack"));
    else if (json_is(command, "activate") || json_is(command, "deactivate"))
        s->is_paused = json_is(command, "deactivate");
    else
        return "a message is not next, ack, fail, activate or deactivate; run this from a ShellSpout, not a ShellBolt";
    return went_well ? NULL : tailrace_pipeline_error(s->pipeline);
}

static tailrace_status serve(struct spout *s)
{
    const char *failure = NULL;
    bool is_heard = true;

    for (struct json message; !failure && is_heard && wire_receive(&message);) {
        /* The tasks that a tuple went to. */
        if (*message.ptr == '[')
            continue;
        failure = obey(s, message);
        if (failure) {
            wire_error(failure);
            say("%s", failure);
        }
        is_heard = wire_sync();
    }

    const tailrace_status status = tailrace_source_close(s->source);
    if (!failure && status == TAILRACE_FAILED)
        say("%s", tailrace_pipeline_error(s->pipeline));
    return failure ? TAILRACE_FAILED : status;
}

static int run(char **words)
{
    tailrace_config *config = tailrace_config_new();
    struct spout spout = {0};
    bool wants_help = false;
    tailrace_status status = config ? read_arguments(words, config, &wants_help) : TAILRACE_FAILED;

    if (wants_help) {
        print_command_help(&command_spout);
    } else if (status == TAILRACE_OK) {
        catch_signals();
        status = shake_hands(&spout, config);
        if (status == TAILRACE_OK)
            status = serve(&spout);
    }
    wire_done();
    tuples_free(spout.tuples);
    tailrace_pipeline_free(spout.pipeline);
    tailrace_config_free(config);
    return (int)status;
}

const struct command command_spout = {
    .name = "spout",
    .summary = "Feed Apache Storm over its multilang protocol.",
    .help = "Usage:\n"
            "  tailrace spout INPUT... [--state DIR] [--emit STREAM=FIELD,...] [OPTION...]\n"
            "\n"
            "Storm starts it from a ShellSpout, and its tasks share out the files. Each record is emitted until it is\n"
            "acknowledged. With --state a restart goes on at the first that was not. A tuple has the fields that the\n"
            "topology declares: log, path, last_modified, line, offset, or any of --fields.\n"
            "\n"
            "It takes the options of tailrace run that are for input, load and fields.\n",
    .run = run,
};
