/* Lands numbered orders exactly once, however often it is killed and started again.
 *
 *   cc sink.c -o sink $(pkg-config --cflags --libs tailrace)
 *   ./sink 'out/{.city}/{id}.csv.gz' 100000
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace.h>

static void say_published(void *context, const tailrace_file *file)
{
    (void)context;
    printf("%s has %llu orders\n", file->path, (unsigned long long)file->records);
}

static tailrace_status put_order(tailrace_sink *sink, int64_t number)
{
    const char *city = number % 3 ? "Lisbon" : "Oslo";
    const tailrace_field fields[] = {
        {"order", TAILRACE_INTEGER, {.integer = number}},
        {"city", TAILRACE_TEXT, {.bytes = {city, strlen(city)}}},
        {"price", TAILRACE_FLOAT, {.number = (double)number / 4}},
    };

    return tailrace_sink_put(sink, fields, 3);
}

static tailrace_status land_orders(tailrace_pipeline *pipeline, int64_t count)
{
    tailrace_sink *sink;
    tailrace_bytes position;
    int64_t next = 0;
    tailrace_status status = tailrace_sink_open(pipeline, &position, &sink);

    if (status != TAILRACE_OK)
        return status;
    /* Go on after the last commit. Whatever was written later has been taken back. */
    if (position.len == sizeof(next))
        memcpy(&next, position.data, sizeof(next));
    while (status == TAILRACE_OK && next < count) {
        status = put_order(sink, next++);
        if (status == TAILRACE_OK && (next % 1000 == 0 || next == count))
            status = tailrace_sink_commit(sink, &next, sizeof(next));
    }
    if (status == TAILRACE_OK)
        return tailrace_sink_close(sink);
    tailrace_sink_abandon(sink);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        (void)fputs("usage: sink OUTPUT COUNT\n", stderr);
        return TAILRACE_USAGE;
    }

    tailrace_config *config = tailrace_config_new();
    tailrace_pipeline *pipeline = config ? tailrace_pipeline_new(config) : NULL;
    tailrace_status status = TAILRACE_FAILED;

    if (pipeline) {
        (void)tailrace_config_set(config, "output", argv[1]);
        (void)tailrace_config_set(config, "roll-count", "25000");
        tailrace_pipeline_on_file(pipeline, say_published, NULL);
        status = land_orders(pipeline, strtoll(argv[2], NULL, 10));
    }
    if (status != TAILRACE_OK)
        (void)fprintf(stderr, "%s\n", pipeline ? tailrace_pipeline_error(pipeline) : "out of memory");
    tailrace_pipeline_free(pipeline);
    tailrace_config_free(config);
    return (int)status;
}
