/* tailrace run */
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>

#include "cli/cli.h"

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
#ifdef M_MMAP_THRESHOLD
    /* Left to itself, glibc raises this threshold, and each thread then keeps the memory of its largest record. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
}

static void on_notice(void *context, const char *notice)
{
    (void)context;
    say("%s", notice);
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void summarise(const tailrace_pipeline *pipeline, tailrace_status status)
{
    const uint64_t written = tailrace_pipeline_count(pipeline, TAILRACE_RECORDS_WRITTEN);
    const uint64_t rejected = tailrace_pipeline_count(pipeline, TAILRACE_RECORDS_REJECTED);
    const uint64_t files = tailrace_pipeline_count(pipeline, TAILRACE_FILES_PUBLISHED);
    const bool ended = status == TAILRACE_OK || status == TAILRACE_REJECTED;

    if (ended || written + rejected + files > 0)
        say("%ju record%s read: %ju written, %ju rejected; %ju file%s published", written + rejected,
            plural(written + rejected), written, rejected, files, plural(files));
    if (!ended)
        say("%s", tailrace_pipeline_error(pipeline));
    else if (status == TAILRACE_REJECTED && rejected == 0)
        say("the interrupted run had rejected some records");
}

static tailrace_status run_pipeline(const tailrace_config *config)
{
    tailrace_pipeline *pipeline = tailrace_pipeline_new(config);

    if (!pipeline) {
        say("out of memory or descriptors");
        return TAILRACE_FAILED;
    }
    tailrace_pipeline_on_notice(pipeline, on_notice, NULL);
    running = pipeline;
    prepare_process();

    const tailrace_status status = tailrace_pipeline_run(pipeline);
    running = NULL;
    summarise(pipeline, status);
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
