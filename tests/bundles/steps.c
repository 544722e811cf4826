/* Takes one step of the bundle protocol, so that a test can play the runner.
 *
 *   steps JOB [OPTION=VALUE...] validate | initialise | write | put | abandon | finalise [RECEIPT...] | keep
 * [RECEIPT...]
 *
 * write, put and abandon print the receipt, and then take standard input; put adds a typed record. Published files are
 * printed. The option own-format=MIME_TYPE sets the format below. The exit status is the call's. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace.h>
#include <unistd.h>

static size_t header(void *context, char *to, size_t room)
{
    return (size_t)snprintf(to, room, "<%s>%c", (const char *)context, 0);
}

static size_t footer(void *context, uint64_t records, char *to, size_t room)
{
    return (size_t)snprintf(to, room, "</%s %" PRIu64 ">", (const char *)context, records);
}

/* NAME:TYPE:VALUE for each field. A record with the field `refuse` is refused. */
static size_t record(void *context, const tailrace_field *fields, size_t count, char *to, size_t room)
{
    static const char *const types[] = {"null", "boolean", "integer", "float", "time", "text", "binary", "json"};
    size_t len = 0;

    (void)context;
    for (const tailrace_field *f = fields; f < fields + count; f++) {
        char *at = len < room ? to + len : NULL;
        const size_t left = at ? room - len : 0;
        const char end = f + 1 < fields + count ? ' ' : ';';
        const char *type = types[f->type];

        if (strcmp(f->name, "refuse") == 0)
            return TAILRACE_REJECT;
        if (f->type >= TAILRACE_TEXT)
            len += (size_t)snprintf(at, left, "%s:%s:%.*s%c", f->name, type, (int)f->as.bytes.len,
                                    (const char *)f->as.bytes.data, end);
        else if (f->type == TAILRACE_FLOAT)
            len += (size_t)snprintf(at, left, "%s:%s:%g%c", f->name, type, f->as.number, end);
        else
            len += (size_t)snprintf(at, left, "%s:%s:%" PRId64 "%c", f->name, type, f->as.integer, end);
    }
    return len;
}

static void print_file(void *context, const tailrace_file *file)
{
    (void)context;
    printf("%s %" PRIu64 " %" PRIu64 " %s\n", file->path, file->records, file->bytes, file->checksum);
}

static void print_notice(void *context, const char *notice)
{
    (void)context;
    (void)fprintf(stderr, "%s\n", notice);
}

static tailrace_status write_bundle(tailrace_pipeline *pipeline, const char *job, const char *how)
{
    static const tailrace_field typed[] = {{"t", TAILRACE_TIME, {.integer = 5}},
                                           {"b", TAILRACE_BINARY, {.bytes = {"hi", 2}}},
                                           {"f", TAILRACE_FLOAT, {.number = -INFINITY}},
                                           {"s", TAILRACE_TEXT, {.bytes = {"NaN", 3}}}};
    tailrace_receipt receipt;
    tailrace_sink *sink = NULL;
    tailrace_status status = tailrace_bundle_open(pipeline, job, &receipt, &sink);
    char bytes[4096];

    if (status != TAILRACE_OK)
        return status;
    printf("%s\n", receipt.text);
    (void)fflush(stdout);
    for (ssize_t len; status == TAILRACE_OK && (len = read(STDIN_FILENO, bytes, sizeof(bytes))) > 0;)
        status = tailrace_sink_write(sink, bytes, (size_t)len);
    if (status == TAILRACE_OK && strcmp(how, "put") == 0)
        status = tailrace_sink_put(sink, typed, sizeof(typed) / sizeof(*typed));
    if (status == TAILRACE_OK && strcmp(how, "abandon") != 0)
        return tailrace_sink_close(sink);
    tailrace_sink_abandon(sink);
    return status;
}

static tailrace_status take_step(tailrace_pipeline *pipeline, const char *job, char **words, size_t count)
{
    static tailrace_receipt receipts[64];
    int finalised = 0;

    if (strcmp(words[0], "validate") == 0)
        return tailrace_job_validate(pipeline, job);
    if (strcmp(words[0], "write") == 0 || strcmp(words[0], "put") == 0 || strcmp(words[0], "abandon") == 0)
        return write_bundle(pipeline, job, words[0]);
    if (strcmp(words[0], "initialise") == 0) {
        const tailrace_status status = tailrace_job_initialise(pipeline, job, &finalised);

        printf("%s\n", finalised ? "finalised" : "open");
        return status;
    }
    for (size_t i = 1; i < count; i++)
        (void)snprintf(receipts[i - 1].text, sizeof(receipts[0].text), "%s", words[i]);
    return tailrace_job_finalise(pipeline, job, receipts, count - 1, strcmp(words[0], "keep") == 0);
}

int main(int argc, char **argv)
{
    tailrace_config *config = tailrace_config_new();
    tailrace_pipeline *pipeline = tailrace_pipeline_new(config);
    tailrace_status status = TAILRACE_OK;
    int next = 2;

    for (char *equals; status == TAILRACE_OK && (equals = strchr(argv[next], '=')); next++) {
        *equals = '\0';
        if (strcmp(argv[next], "own-format") == 0)
            status = tailrace_config_set_format(config, &(tailrace_format){header, record, footer, "own", equals + 1});
        else
            status = tailrace_config_set(config, argv[next], equals + 1);
    }
    tailrace_pipeline_on_file(pipeline, print_file, NULL);
    tailrace_pipeline_on_notice(pipeline, print_notice, NULL);
    if (status == TAILRACE_OK)
        status = take_step(pipeline, argv[1], argv + next, (size_t)(argc - next));
    if (status != TAILRACE_OK)
        (void)fprintf(stderr, "%s%s\n", tailrace_config_error(config), tailrace_pipeline_error(pipeline));
    tailrace_pipeline_free(pipeline);
    tailrace_config_free(config);
    return (int)status;
}
