/* Drives the library with an imported pipeline: host PIPELINE.yaml STEP...
 *
 * A step is a verb and its words, in one argument. N is a digit that names a sink, a group, a bundle or a record. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace.h>

#define SLOTS 10

static tailrace_config *config;
static tailrace_pipeline *pipelines[SLOTS + 1]; /* One for each bundle, and the last for all else. */
static tailrace_sink *sinks[SLOTS];
static tailrace_receipt receipts[SLOTS];
static tailrace_source *source;
static tailrace_record records[SLOTS];

static void tell(void *context, const char *message)
{
    (void)context;
    (void)fprintf(stderr, "%s\n", message);
}

static void check(int has_failed)
{
    if (!has_failed)
        return;
    tell(NULL, tailrace_config_error(config));
    for (size_t i = 0; i <= SLOTS; i++)
        tell(NULL, pipelines[i] ? tailrace_pipeline_error(pipelines[i]) : "");
    _Exit(1);
}

static tailrace_pipeline *pipeline(int slot)
{
    if (!pipelines[slot]) {
        pipelines[slot] = tailrace_pipeline_new(config);
        tailrace_pipeline_on_notice(pipelines[slot], tell, NULL);
    }
    return pipelines[slot];
}

static size_t put_header(void *context, char *to, size_t room)
{
    (void)context;
    return (size_t)snprintf(to, room, "<");
}

static size_t put_record(void *context, const tailrace_field *fields, size_t count, char *to, size_t room)
{
    (void)context;
    (void)count;
    return (size_t)snprintf(to, room, "(%.*s)", (int)fields->as.bytes.len, (const char *)fields->as.bytes.data);
}

static void finalise(const char *job, const char *slots, int keep)
{
    tailrace_receipt chosen[SLOTS];

    for (size_t i = 0; slots[i]; i++)
        chosen[i] = receipts[slots[i] - '0'];
    check(tailrace_job_finalise(pipeline(SLOTS), job, chosen, strlen(slots), keep));
}

#define VERB(name) if (strcmp(verb, name) == 0)

static void take_step(char *rest)
{
    static const tailrace_format format = {.header = put_header, .record = put_record, .mime_type = "text/x-test"};
    static const char *const steps[] = {"drain", "checkpoint", "reset", "retire"};
    const char *verb = strsep(&rest, " ");
    const char *word = rest ? strsep(&rest, " ") : "0";
    const int n = (int)((unsigned)(word[0] - '0') % SLOTS);
    int finalised;

    VERB("set") check(tailrace_config_set(config, word, rest));
    VERB("format") check(tailrace_config_set_format(config, &format));
    VERB("counters")
    printf("%ju opened, %ju errors\n", (uintmax_t)tailrace_pipeline_count(pipeline(SLOTS), TAILRACE_FILES_OPENED),
           (uintmax_t)tailrace_pipeline_count(pipeline(SLOTS), TAILRACE_WRITE_ERRORS));

    VERB("sink") check(tailrace_sink_open(pipeline(SLOTS), NULL, &sinks[0]));
    VERB("write") check(!rest || tailrace_sink_write(sinks[n], rest, strlen(rest)));
    VERB("close") check(tailrace_sink_close(sinks[n]));
    VERB("abandon") tailrace_sink_abandon(sinks[n]);
    if (strcmp(verb, "begin") == 0 && rest) { /* begin N PARENT LEVEL NAME */
        tailrace_sink *parent = sinks[strsep(&rest, " ")[0] - '0'];
        const char *level = strsep(&rest, " ");

        check(tailrace_sink_begin(parent, level, rest, &sinks[n]));
    }
    for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++)
        VERB(steps[i]) check(tailrace_sink_step(sinks[0], (tailrace_step)i, (uint64_t)n));

    VERB("validate") check(tailrace_job_validate(pipeline(SLOTS), word));
    VERB("initialise") check(tailrace_job_initialise(pipeline(SLOTS), word, &finalised));
    VERB("bundle") check(tailrace_bundle_open(pipeline(n), rest, &receipts[n], &sinks[n]));
    VERB("finalise") finalise(word, rest ? rest : "", 0);
    VERB("finalise-and-keep") finalise(word, rest ? rest : "", 1);

    VERB("source") check(tailrace_source_open(pipeline(SLOTS), 0, 1, &source));
    VERB("next")
    check(tailrace_source_next(source, 100000, &records[n]) != TAILRACE_NEXT_RECORD || puts(records[n].data) < 0);
    VERB("nothing-is-next") check(tailrace_source_next(source, 50, &records[SLOTS - 1]) != TAILRACE_NEXT_NONE);
    VERB("ack") check(tailrace_source_ack(source, records[n].id));
    VERB("fail") check(tailrace_source_fail(source, records[n].id));
    VERB("end")(void) tailrace_source_close(source);
}

int main(int argc, char **argv)
{
    /* Options that are set come first, and win over the file. */
    int next = 2;

    config = tailrace_config_new();
    while (next < argc && strncmp(argv[next], "set ", 4) == 0)
        take_step(argv[next++]);
    check(tailrace_config_load(config, argv[1]));
    while (next < argc)
        take_step(argv[next++]);
    for (size_t i = 0; i <= SLOTS; i++)
        tailrace_pipeline_free(pipelines[i]);
    tailrace_config_free(config);
    return 0;
}
