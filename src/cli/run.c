/* tailrace run */
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

#include "cli/cli.h"
#include "cli/service.h"
#include "cli/watch.h"

static tailrace_pipeline *_Atomic running;

static void on_signal(int number)
{
    tailrace_pipeline *pipeline = running;

    if (pipeline)
        (number == SIGHUP ? tailrace_pipeline_roll : tailrace_pipeline_stop)(pipeline);
}

static void prepare_process(void)
{
    const struct sigaction forward = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    /* A second Ctrl-C kills, which is as safe as any crash. */
    const struct sigaction forward_once = {.sa_handler = on_signal, .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};

    sigaction(SIGHUP, &forward, NULL);
    sigaction(SIGTERM, &forward, NULL);
    sigaction(SIGINT, &forward_once, NULL);
    (void)signal(SIGXFSZ, SIG_IGN);
    /* If this were ignored, as a parent may have left it, --exec could not learn how its command had ended. */
    (void)signal(SIGCHLD, SIG_DFL);
#ifdef M_MMAP_THRESHOLD
    /* Left to itself, glibc raises this threshold, and each thread then keeps the memory of its largest record. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
}

static void say_summary(const tailrace_pipeline *pipeline, tailrace_status status, double seconds)
{
    static const char *const outcomes[] = {[TAILRACE_OK] = "done",
                                           [TAILRACE_FAILED] = "failed",
                                           [TAILRACE_USAGE] = "refused",
                                           [TAILRACE_REJECTED] = "rejected",
                                           [TAILRACE_INTERRUPTED] = "interrupted"};
    const uint64_t written = tailrace_pipeline_count(pipeline, TAILRACE_RECORDS_WRITTEN);
    const uint64_t rejected = tailrace_pipeline_count(pipeline, TAILRACE_RECORDS_REJECTED);
    const uint64_t dropped = tailrace_pipeline_count(pipeline, TAILRACE_RECORDS_DROPPED);
    const uint64_t files = tailrace_pipeline_count(pipeline, TAILRACE_FILES_PUBLISHED);
    const uint64_t read = written + rejected + dropped;
    const struct detail details[] = {
        {.name = "outcome", .text = outcomes[status]},
        {.name = "read", .number = (double)read},
        {.name = "written", .number = (double)written},
        {.name = "rejected", .number = (double)rejected},
        {.name = "dropped", .number = (double)dropped},
        {.name = "files", .number = (double)files},
        {.name = "bytes_read", .number = (double)tailrace_pipeline_count(pipeline, TAILRACE_BYTES_READ)},
        {.name = "seconds", .number = (double)(uint64_t)(seconds * 1000) / 1000},
        {0},
    };
    char and_dropped[48] = "";

    if (dropped > 0)
        (void)snprintf(and_dropped, sizeof(and_dropped), "%ju dropped, ", dropped);
    if (status == TAILRACE_OK || status == TAILRACE_REJECTED || read + files > 0 || says_json())
        say_event("summary", details, "%ju record%s read: %s%ju written, %ju rejected; %ju file%s published", read,
                  plural(read), and_dropped, written, rejected, files, plural(files));
}

static void say_outcome(const tailrace_pipeline *pipeline, tailrace_status status)
{
    if (status != TAILRACE_OK && status != TAILRACE_REJECTED)
        say("%s", tailrace_pipeline_error(pipeline));
    else if (status == TAILRACE_REJECTED && tailrace_pipeline_count(pipeline, TAILRACE_RECORDS_REJECTED) == 0 &&
             tailrace_pipeline_count(pipeline, TAILRACE_RECORDS_DROPPED) == 0)
        say_event("notice", NULL, "the interrupted run had rejected some records");
}

static tailrace_status run_pipeline(tailrace_config *config)
{
    tailrace_pipeline *pipeline = tailrace_pipeline_new(config);

    if (!pipeline) {
        say("out of memory or descriptors");
        return TAILRACE_FAILED;
    }
    watch_begin(pipeline, config);
    service_attach(pipeline);
    running = pipeline;
    prepare_process();

    const tailrace_status status = tailrace_pipeline_run(pipeline);
    running = NULL;

    const double seconds = watch_end();
    if (!is_switched_on(config, "quiet"))
        say_summary(pipeline, status, seconds);
    say_outcome(pipeline, status);
    tailrace_pipeline_free(pipeline);
    return status == TAILRACE_INTERRUPTED ? TAILRACE_FAILED : status;
}

static int run(char **words)
{
    tailrace_config *config = tailrace_config_new();
    bool wants_help = false;
    tailrace_status status = config ? read_arguments(words, config, &wants_help) : TAILRACE_FAILED;

    if (wants_help)
        print_command_help(&command_run);
    else if (status == TAILRACE_OK)
        status = run_pipeline(config);
    tailrace_config_free(config);
    return (int)status;
}

const struct command command_run = {
    .name = "run",
    .summary = "Land the inputs in files.",
    .help = "Usage:\n"
            "  tailrace run [INPUT...] -o OUTPUT [OPTION...]\n"
            "  tailrace run -c PIPELINE.yaml [OPTION...]\n"
            "\n"
            "Examples:\n"
            "  tailrace run events.jsonl -o report.csv --fields ts,level,msg\n"
            "  tailrace run events/ -o 'out/day={.ts:%F}/service={.service}/{id}.csv.zst'\n"
            "  server | tailrace run -o 'logs/{gmtime:%F}/{id}.log.gz'\n"
            "\n"
            "After a crash, run the same command again. A later run lands only what is new.\n",
    .takes_options = true,
    .run = run,
};
