/* Makes the calls of a sink that standard input names, one on each line, and answers each with its status.
 *
 * The arguments are options, as NAME VALUE. A line is a call, the number of a sink or a group, and words in
 * hexadecimal after an x. Sink 0 is the one that `open` makes. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace.h>

#define SINKS_MAX 4096
#define WORDS_MAX 64
#define THREADS 4

static tailrace_pipeline *pipeline;
static tailrace_sink *sinks[SINKS_MAX];
static tailrace_bytes words[WORDS_MAX];
static size_t word_count;

static void say_notice(void *context, const char *notice)
{
    (void)context;
    (void)fprintf(stderr, "%s\n", notice);
}

static void say_file(void *context, const tailrace_file *file)
{
    (void)context;
    (void)fprintf(stderr, "published %s %llu %llu\n", file->path, (unsigned long long)file->records,
                  (unsigned long long)file->bytes);
}

static const char *text_at(size_t index)
{
    return index < word_count ? words[index].data : "";
}

static long long number_at(size_t index)
{
    return strtoll(text_at(index), NULL, 10);
}

static void read_words(char **rest)
{
    char *word;

    for (word_count = 0; word_count < WORDS_MAX && (word = strtok_r(NULL, " \n", rest)); word_count++) {
        const size_t len = strlen(word) / 2;

        for (size_t i = 0; i < len; i++)
            word[i] = (char)strtol((char[]){word[2 * i + 1], word[2 * i + 2], 0}, NULL, 16);
        word[len] = '\0';
        words[word_count] = (tailrace_bytes){word, len};
    }
}

/* Three words for each field: its name, its type and its value. */
static tailrace_status put(tailrace_sink *sink)
{
    tailrace_field fields[WORDS_MAX / 3];

    for (size_t i = 0; i < word_count / 3; i++) {
        fields[i] = (tailrace_field){text_at(3 * i), (tailrace_type)number_at(3 * i + 1), {.bytes = words[3 * i + 2]}};
        if (fields[i].type == TAILRACE_FLOAT)
            fields[i].as.number = strtod(text_at(3 * i + 2), NULL);
        else if (fields[i].type < TAILRACE_TEXT)
            fields[i].as.integer = number_at(3 * i + 2);
    }
    return tailrace_sink_put(sink, fields, word_count / 3);
}

struct writer {
    pthread_t thread;
    int index;
    tailrace_status status;
};

/* Writes numbered lines to each of the sinks that the words name, in turn. */
static void *write_lines(void *context)
{
    struct writer *w = context;
    char line[64];

    for (long long i = 0; i < number_at(0) && w->status == TAILRACE_OK; i++) {
        for (size_t k = 1; k < word_count && w->status == TAILRACE_OK; k++) {
            const int len = snprintf(line, sizeof(line), "%s %d %lld\n", text_at(k), w->index, i);

            w->status = tailrace_sink_write(sinks[number_at(k)], line, (size_t)len);
        }
    }
    return NULL;
}

static tailrace_status write_from_threads(void)
{
    struct writer writers[THREADS] = {0};
    tailrace_status status = TAILRACE_OK;

    for (int i = 0; i < THREADS; i++) {
        writers[i].index = i;
        if (pthread_create(&writers[i].thread, NULL, write_lines, &writers[i]) != 0)
            abort();
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(writers[i].thread, NULL);
        status = status == TAILRACE_OK ? writers[i].status : status;
    }
    return status;
}

static tailrace_status call(const char *name, tailrace_sink **sink, tailrace_bytes *position)
{
    if (strcmp(name, "open") == 0)
        return tailrace_sink_open(pipeline, number_at(0) ? position : NULL, sink);
    if (strcmp(name, "begin") == 0)
        return tailrace_sink_begin(sinks[number_at(0)], text_at(1), text_at(2), sink);
    if (strcmp(name, "write") == 0)
        return tailrace_sink_write(*sink, words[0].data, words[0].len);
    if (strcmp(name, "put") == 0)
        return put(*sink);
    if (strcmp(name, "threads") == 0)
        return write_from_threads();
    if (strcmp(name, "mark") == 0)
        return tailrace_sink_mark(*sink);
    if (strcmp(name, "commit") == 0)
        return tailrace_sink_commit(*sink, words[0].data, words[0].len);
    if (strcmp(name, "step") == 0)
        return tailrace_sink_step(*sink, (tailrace_step)number_at(0), (uint64_t)number_at(1));

    tailrace_sink *ending = *sink;
    *sink = NULL;
    if (strcmp(name, "close") == 0)
        return tailrace_sink_close(ending);
    tailrace_sink_abandon(ending);
    return TAILRACE_OK;
}

int main(int argc, char **argv)
{
    tailrace_config *config = tailrace_config_new();
    char *line = NULL;
    size_t room = 0;

    for (int i = 1; i + 1 < argc; i += 2) {
        if (tailrace_config_set(config, argv[i], argv[i + 1]) != TAILRACE_OK)
            abort();
    }
    pipeline = tailrace_pipeline_new(config);
    tailrace_pipeline_on_notice(pipeline, say_notice, NULL);
    tailrace_pipeline_on_file(pipeline, say_file, NULL);
    while (getline(&line, &room, stdin) > 0) {
        char *rest = NULL;
        const char *name = strtok_r(line, " ", &rest);
        const long index = strtol(strtok_r(NULL, " \n", &rest), NULL, 10);
        tailrace_bytes position = {"", 0};

        read_words(&rest);

        const tailrace_status status = call(name, &sinks[index], &position);
        printf("%d %llu %.*s%s\n", status,
               (unsigned long long)tailrace_pipeline_count(pipeline, TAILRACE_RECORDS_DROPPED), (int)position.len,
               (const char *)position.data, status == TAILRACE_OK ? "" : tailrace_pipeline_error(pipeline));
        (void)fflush(stdout);
    }
    tailrace_sink_abandon(sinks[0]);
    free(line);
    tailrace_pipeline_free(pipeline);
    tailrace_config_free(config);
    return 0;
}
