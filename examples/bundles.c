/* Lands each FILE as a bundle, on a thread of its own, and then publishes them together.
 *
 *   cc bundles.c -o bundles -pthread $(pkg-config --cflags --libs tailrace)
 *   ./bundles JOB 'out/part-{shard:05}-of-{shards:05}.csv.gz' input-format=jsonl a.jsonl b.jsonl
 *
 * Kill it at any moment and run it again: each record lands once. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace.h>

static tailrace_config *config;
static const char *job;

struct worker {
    pthread_t thread;
    const char *path;
    tailrace_receipt *receipt;
};

static void fail(const char *message)
{
    (void)fprintf(stderr, "%s\n", message);
    _Exit(1);
}

static void check(tailrace_status status, const tailrace_pipeline *pipeline)
{
    if (status != TAILRACE_OK && status != TAILRACE_REJECTED)
        fail(tailrace_pipeline_error(pipeline));
}

/* This could as well run in another process, or on another machine. */
static void *write_bundle(void *context)
{
    const struct worker *worker = context;
    tailrace_pipeline *pipeline = tailrace_pipeline_new(config);
    FILE *input = fopen(worker->path, "r");
    tailrace_sink *sink = NULL;
    char bytes[16384];

    if (!pipeline || !input)
        fail("cannot open an input");
    check(tailrace_bundle_open(pipeline, job, worker->receipt, &sink), pipeline);
    while (!feof(input) && !ferror(input))
        check(tailrace_sink_write(sink, bytes, fread(bytes, 1, sizeof(bytes), input)), pipeline);
    if (ferror(input) || fclose(input) != 0)
        fail("cannot read an input");
    check(tailrace_sink_close(sink), pipeline);
    tailrace_pipeline_free(pipeline);
    return NULL;
}

static void land(tailrace_pipeline *pipeline, char **paths, size_t count)
{
    struct worker *workers = calloc(count + 1, sizeof(*workers));
    tailrace_receipt *receipts = calloc(count + 1, sizeof(*receipts));

    if (!workers || !receipts)
        fail("out of memory");
    for (size_t i = 0; i < count; i++) {
        workers[i] = (struct worker){.path = paths[i], .receipt = &receipts[i]};
        if (pthread_create(&workers[i].thread, NULL, write_bundle, &workers[i]) != 0)
            fail("cannot start a thread");
    }
    for (size_t i = 0; i < count; i++)
        pthread_join(workers[i].thread, NULL);
    check(tailrace_job_finalise(pipeline, job, receipts, count, 0), pipeline);
    free(workers);
    free(receipts);
}

int main(int argc, char **argv)
{
    int next = 3;
    int finalised = 0;

    config = tailrace_config_new();
    if (!config || argc < next || tailrace_config_set(config, "output", argv[2]) != TAILRACE_OK)
        fail("usage: bundles JOB OUTPUT [OPTION=VALUE...] FILE...");
    job = argv[1];
    for (char *equals; next < argc && (equals = strchr(argv[next], '=')); next++) {
        *equals = '\0';
        if (tailrace_config_set(config, argv[next], equals + 1) != TAILRACE_OK)
            fail(tailrace_config_error(config));
    }

    tailrace_pipeline *pipeline = tailrace_pipeline_new(config);
    if (!pipeline)
        fail("out of memory");
    check(tailrace_job_validate(pipeline, job), pipeline);
    check(tailrace_job_initialise(pipeline, job, &finalised), pipeline);
    if (!finalised)
        land(pipeline, argv + next, (size_t)(argc - next));
    tailrace_pipeline_free(pipeline);
    tailrace_config_free(config);
    return 0;
}
