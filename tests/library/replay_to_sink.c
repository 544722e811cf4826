/* Writes the lines of a file to a sink exactly once, for the crash sweep.
 *
 *   replay_to_sink commits|groups|checkpoints FILE [NAME VALUE]...
 *
 * As a host engine would, it keeps the last checkpoint that is complete, in the link `checkpoint`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace.h>
#include <unistd.h>

#define LINES_PER_STEP 16
#define LINES_MAX 1000
#define TEXT_MAX (1 << 20)

static char text[TEXT_MAX];
static size_t starts[LINES_MAX + 1];
static size_t line_count;

static void read_lines(const char *path)
{
    FILE *file = fopen(path, "rb");
    const size_t len = file ? fread(text, 1, sizeof(text), file) : 0;

    for (size_t i = 0; i < len && line_count < LINES_MAX; i++) {
        if (text[i] == '\n')
            starts[++line_count] = i + 1;
    }
    if (!file || fclose(file) != 0)
        abort();
}

/* The bytes of a step end within a line, unless they are to be a group. */
static tailrace_status write_step(tailrace_sink *sink, size_t step, size_t overlap)
{
    const size_t next = (step + 1) * LINES_PER_STEP;
    const size_t from = starts[step * LINES_PER_STEP] + (step > 0 ? overlap : 0);
    const size_t to = next < line_count ? starts[next] + overlap : starts[line_count];

    return tailrace_sink_write(sink, text + from, to - from);
}

static tailrace_status write_group(tailrace_sink *sink, size_t step)
{
    tailrace_sink *group;
    tailrace_status status = tailrace_sink_begin(sink, NULL, NULL, &group);

    if (status == TAILRACE_OK)
        status = write_step(group, step, 0);
    return status == TAILRACE_OK ? tailrace_sink_close(group) : status;
}

static tailrace_status with_commits(tailrace_sink *sink, tailrace_bytes position, int uses_groups)
{
    tailrace_status status = TAILRACE_OK;
    size_t step = 0;

    memcpy(&step, position.data, position.len);
    while (status == TAILRACE_OK && step * LINES_PER_STEP < line_count) {
        status = uses_groups ? write_group(sink, step) : write_step(sink, step, 5);
        step++;
        if (status == TAILRACE_OK)
            status = tailrace_sink_commit(sink, &step, sizeof(step));
    }
    return status;
}

static void keep_checkpoint(size_t id)
{
    char target[32];

    (void)snprintf(target, sizeof(target), "%zu", id);
    (void)remove("checkpoint.new");
    if (symlink(target, "checkpoint.new") != 0 || rename("checkpoint.new", "checkpoint") != 0) {
        perror("checkpoint");
        exit(TAILRACE_FAILED);
    }
}

static tailrace_status with_checkpoints(tailrace_sink *sink)
{
    char target[32] = "";
    size_t id = readlink("checkpoint", target, sizeof(target) - 1) > 0 ? strtoul(target, NULL, 10) : 0;
    tailrace_status status = tailrace_sink_step(sink, TAILRACE_RESET, id);

    for (; status == TAILRACE_OK && id * LINES_PER_STEP < line_count; id++) {
        status = write_step(sink, id, 5);
        if (status == TAILRACE_OK)
            status = tailrace_sink_step(sink, TAILRACE_CHECKPOINT, id + 1);
        if (status == TAILRACE_OK) {
            keep_checkpoint(id + 1);
            status = tailrace_sink_step(sink, TAILRACE_RETIRE, id);
        }
    }
    return status;
}

int main(int argc, char **argv)
{
    tailrace_config *config = tailrace_config_new();
    tailrace_sink *sink = NULL;
    tailrace_bytes position;

    read_lines(argv[2]);
    for (int i = 3; i + 1 < argc; i += 2)
        (void)tailrace_config_set(config, argv[i] + strlen("--"), argv[i + 1]);

    tailrace_pipeline *pipeline = tailrace_pipeline_new(config);
    tailrace_status status = tailrace_sink_open(pipeline, &position, &sink);
    if (status == TAILRACE_OK)
        status = strcmp(argv[1], "checkpoints") == 0 ? with_checkpoints(sink)
                                                     : with_commits(sink, position, strcmp(argv[1], "groups") == 0);
    if (status == TAILRACE_OK)
        status = tailrace_sink_close(sink);
    else
        tailrace_sink_abandon(sink);
    (void)fprintf(stderr, "%s\n", tailrace_pipeline_error(pipeline));
    tailrace_pipeline_free(pipeline);
    tailrace_config_free(config);
    return (int)status;
}
