/* In both directions a message is JSON, and then a line that says "end". */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "cli/spout.h"

/* Storm may not ask for hours, while a topology is paused. */
#define LOGS_MAX 1000

struct log {
    enum log_level level;
    char *text;
};

static pthread_mutex_t logs_lock = PTHREAD_MUTEX_INITIALIZER;
static struct log logs[LOGS_MAX];
static size_t log_count;
static size_t logs_left_out;

static char *line;
static size_t line_room;
static char *message;

bool wire_receive(struct json *ret)
{
    size_t len = 0;
    ssize_t more;

    while ((more = getline(&line, &line_room, stdin)) > 0 && strcmp(line, "end\n") != 0) {
        char *longer = realloc(message, len + (size_t)more + 1);

        if (!longer)
            return false;
        message = longer;
        memcpy(message + len, line, (size_t)more + 1);
        len += (size_t)more;
    }
    *ret = (struct json){len > 0 ? message : "", len};
    return more > 0;
}

void wire_end(void)
{
    (void)fputs("\nend\n", stdout);
}

static void end_with_text(const char *text)
{
    (void)fputs("\"msg\":\"tailrace: ", stdout);
    json_escape(stdout, text, strlen(text));
    (void)fputs("\"}", stdout);
    wire_end();
}

void wire_error(const char *text)
{
    (void)fputs("{\"command\":\"error\",", stdout);
    end_with_text(text);
}

void wire_log(enum log_level level, const char *text)
{
    pthread_mutex_lock(&logs_lock);

    char *copy = log_count < LOGS_MAX ? strdup(text) : NULL;
    if (copy)
        logs[log_count++] = (struct log){level, copy};
    else
        logs_left_out++;
    pthread_mutex_unlock(&logs_lock);
}

static void send_log(enum log_level level, const char *text)
{
    printf("{\"command\":\"log\",\"level\":%d,", (int)level);
    end_with_text(text);
}

static void empty_logs(void (*send)(enum log_level level, const char *text))
{
    char summary[64];

    pthread_mutex_lock(&logs_lock);
    for (size_t i = 0; i < log_count; i++) {
        send(logs[i].level, logs[i].text);
        free(logs[i].text);
    }
    if (logs_left_out > 0) {
        (void)snprintf(summary, sizeof(summary), "%zu more messages were left out", logs_left_out);
        send(LOG_WARN, summary);
    }
    log_count = logs_left_out = 0;
    pthread_mutex_unlock(&logs_lock);
}

bool wire_sync(void)
{
    empty_logs(send_log);
    (void)fputs("{\"command\":\"sync\"}", stdout);
    wire_end();
    return fflush(stdout) == 0;
}

static void say_log(enum log_level level, const char *text)
{
    (void)level;
    say("%s", text);
}

void wire_done(void)
{
    empty_logs(say_log);
    free(line);
    free(message);
}
