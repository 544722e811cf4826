/* Prints each record of some files at least once, however often it is killed. Each argument sets an option.
 *
 *   cc source.c $(pkg-config --cflags --libs tailrace) -o source
 *   ./source input=logs/ state=positions/ follow=true */
#include <stdio.h>
#include <string.h>
#include <tailrace.h>

static void print_notice(void *context, const char *notice)
{
    (void)context;
    (void)fprintf(stderr, "%s\n", notice);
}

static int print_record(const tailrace_record *record)
{
    return fwrite(record->data, 1, record->len, stdout) == record->len && putchar('\n') != EOF && fflush(stdout) == 0;
}

static tailrace_status print_all(tailrace_source *source)
{
    tailrace_record record;

    for (;;) {
        const tailrace_next next = tailrace_source_next(source, 1000, &record);

        if (next == TAILRACE_NEXT_END || next == TAILRACE_NEXT_FAILED)
            return tailrace_source_close(source);
        if (next == TAILRACE_NEXT_NONE)
            continue;
        if (print_record(&record))
            tailrace_source_ack(source, record.id);
        else if (record.attempt < 3)
            tailrace_source_fail(source, record.id);
        else
            break; /* It has no answer, so the next run begins with it. */
    }
    perror("cannot print");
    tailrace_source_close(source);
    return TAILRACE_FAILED;
}

static tailrace_status run(const tailrace_config *config)
{
    tailrace_pipeline *pipeline = tailrace_pipeline_new(config);
    tailrace_source *source;

    if (!pipeline)
        return TAILRACE_FAILED;
    tailrace_pipeline_on_notice(pipeline, print_notice, NULL);

    tailrace_status status = tailrace_source_open(pipeline, 0, 1, &source);
    if (status == TAILRACE_OK)
        status = print_all(source);
    if (*tailrace_pipeline_error(pipeline))
        print_notice(NULL, tailrace_pipeline_error(pipeline));
    tailrace_pipeline_free(pipeline);
    return status;
}

int main(int argc, char **argv)
{
    tailrace_config *config = tailrace_config_new();
    tailrace_status status = config ? TAILRACE_OK : TAILRACE_FAILED;

    for (int i = 1; i < argc && status == TAILRACE_OK; i++) {
        char *value = argv[i];
        const char *name = strsep(&value, "=");

        status = tailrace_config_set(config, name, value);
        if (status != TAILRACE_OK)
            print_notice(NULL, tailrace_config_error(config));
    }
    if (status == TAILRACE_OK)
        status = run(config);
    tailrace_config_free(config);
    return (int)status;
}
