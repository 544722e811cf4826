/* Feeds a sink from one thread, or does the same with stdio.
 *
 *   feed_sink lines FILE     each line in one call, to out/{id}.log
 *   feed_sink typed COUNT    made-up records, to out/typed.csv
 *   feed_sink fprintf COUNT  the same bytes */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace.h>
#include <unistd.h>

#define READ_STEP (256 << 10)

struct event {
    int64_t id;
    const char *level;
    const char *service;
    int64_t status;
    double ms;
    const char *message;
};

static struct event event_at(int64_t number)
{
    static const char *const levels[] = {"info", "warn", "debug", "error"};
    static const char *const services[] = {"checkout", "api", "search", "billing", "auth"};
    static const char *const messages[] = {"request served", "cache miss for the key of a returning customer",
                                           "upstream answered late and the request was tried once more"};
    const uint64_t mixed = (uint64_t)number * 0x9e3779b97f4a7c15 >> 20;

    /* No time is a whole number, which %g would write without its point. */
    return (struct event){number,
                          levels[mixed % 4],
                          services[mixed % 5],
                          200 + (int64_t)(mixed % 304),
                          (double)(mixed % 99991 * 2 + 1) / 100,
                          messages[mixed % 3]};
}

static tailrace_field text_field(const char *name, const char *text)
{
    return (tailrace_field){name, TAILRACE_TEXT, {.bytes = {text, strlen(text)}}};
}

static tailrace_status put_events(tailrace_sink *sink, int64_t count)
{
    tailrace_status status = TAILRACE_OK;

    for (int64_t i = 0; i < count && status == TAILRACE_OK; i++) {
        const struct event e = event_at(i);
        const tailrace_field fields[] = {
            {"id", TAILRACE_INTEGER, {.integer = e.id}},
            text_field("level", e.level),
            text_field("service", e.service),
            {"status", TAILRACE_INTEGER, {.integer = e.status}},
            {"ms", TAILRACE_FLOAT, {.number = e.ms}},
            text_field("msg", e.message),
        };

        status = tailrace_sink_put(sink, fields, sizeof(fields) / sizeof(*fields));
    }
    return status;
}

static int print_events(int64_t count)
{
    FILE *out = fopen("out/typed.csv", "w");

    if (!out || setvbuf(out, malloc(READ_STEP), _IOFBF, READ_STEP) != 0)
        return 1;
    (void)fputs("id,level,service,status,ms,msg\n", out);
    for (int64_t i = 0; i < count; i++) {
        const struct event e = event_at(i);

        (void)fprintf(out, "%" PRId64 ",%s,%s,%" PRId64 ",%g,%s\n", e.id, e.level, e.service, e.status, e.ms,
                      e.message);
    }
    return fflush(out) != 0 || fsync(fileno(out)) != 0;
}

static tailrace_status write_lines(tailrace_sink *sink, const char *path)
{
    static char text[READ_STEP];
    FILE *in = fopen(path, "r");
    tailrace_status status = in ? TAILRACE_OK : TAILRACE_FAILED;

    for (size_t held = 0, count; in && (count = fread(text + held, 1, sizeof(text) - held, in)) > 0;) {
        const char *line = text;
        const char *const end = text + held + count;

        for (const char *lf; status == TAILRACE_OK && (lf = memchr(line, '\n', (size_t)(end - line))); line = lf + 1)
            status = tailrace_sink_write(sink, line, (size_t)(lf + 1 - line));
        held = (size_t)(end - line);
        memmove(text, line, held);
    }
    return in && fclose(in) == 0 ? status : TAILRACE_FAILED;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return TAILRACE_USAGE;
    if (strcmp(argv[1], "fprintf") == 0)
        return print_events(strtoll(argv[2], NULL, 10));

    const int is_typed = strcmp(argv[1], "typed") == 0;
    tailrace_config *config = tailrace_config_new();
    tailrace_sink *sink;

    (void)tailrace_config_set(config, "output", is_typed ? "out/typed.csv" : "out/{id}.log");
    if (!is_typed)
        (void)tailrace_config_set(config, "roll-size", "64M");

    tailrace_pipeline *pipeline = tailrace_pipeline_new(config);
    tailrace_status status = tailrace_sink_open(pipeline, NULL, &sink);
    if (status == TAILRACE_OK)
        status = is_typed ? put_events(sink, strtoll(argv[2], NULL, 10)) : write_lines(sink, argv[2]);
    if (status == TAILRACE_OK)
        status = tailrace_sink_close(sink);
    (void)fputs(tailrace_pipeline_error(pipeline), stderr);
    return (int)status;
}
