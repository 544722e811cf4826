#include "cli/say.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define TEXT_MAX 4096
#define LIVE_LINE_MAX 256
#define ERASE_LINE "\r\033[K"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool as_json;
static char live_line[LIVE_LINE_MAX];

void say_as_configured(tailrace_config *config)
{
    const char *format = tailrace_config_get(config, "log-format");

    as_json = format && strcmp(format, "json") == 0;
}

bool says_json(void)
{
    return as_json;
}

/* The length of the UTF-8 character that the text begins with, or 0 if it begins with none. */
static size_t character_len(const unsigned char *p)
{
    const size_t len = *p < 0x80 ? 1 : *p < 0xc2 || *p > 0xf4 ? 0 : *p < 0xe0 ? 2 : *p < 0xf0 ? 3 : 4;
    const unsigned least = *p == 0xe0 ? 0xa0 : *p == 0xf0 ? 0x90 : 0x80;
    const unsigned most = *p == 0xed ? 0x9f : *p == 0xf4 ? 0x8f : 0xbf;

    for (size_t i = 1; i < len; i++) {
        if (p[i] < (i == 1 ? least : 0x80) || p[i] > (i == 1 ? most : 0xbf))
            return 0;
    }
    return len;
}

static void put_safely(const char *text, FILE *out)
{
    for (const unsigned char *p = (const unsigned char *)text; *p;) {
        const size_t len = character_len(p);
        const bool is_c1_control = len == 2 && p[0] == 0xc2 && p[1] < 0xa0;

        if (len == 0 || is_c1_control || *p < 0x20 || *p == 0x7f)
            (void)fprintf(out, !as_json ? "\\x%02x" : len > 0 ? "\\u%04x" : "\\\\x%02x", p[is_c1_control]);
        else
            (void)fprintf(out, "%s%.*s", as_json && (*p == '"' || *p == '\\') ? "\\" : "", (int)len, p);
        p += len > 0 ? len : 1;
    }
}

static void put_member(const struct detail *detail, FILE *out)
{
    (void)fprintf(out, detail->text ? ",\"%s\":\"" : ",\"%s\":", detail->name);
    if (detail->text) {
        put_safely(detail->text, out);
        (void)fputc('"', out);
    } else {
        (void)fprintf(out, "%.16g", detail->number);
    }
}

static void put_json(const char *event, const struct detail *details, const char *message, FILE *out)
{
    const char *level = strcmp(event, "error") == 0 ? "error" : strcmp(event, "notice") == 0 ? "notice" : "info";
    struct timespec now;
    struct tm civil;
    char seconds[32];

    (void)clock_gettime(CLOCK_REALTIME, &now);
    (void)strftime(seconds, sizeof(seconds), "%FT%T", gmtime_r(&now.tv_sec, &civil));
    (void)fprintf(out, "{\"time\":\"%s.%03ldZ\",\"level\":\"%s\",\"event\":\"%s\"", seconds, now.tv_nsec / 1000000,
                  level, event);
    put_member(&(struct detail){.name = "message", .text = message}, out);
    for (; details && details->name; details++)
        put_member(details, out);
    (void)fputc('}', out);
}

/* The line leaves in one write, so that it stays whole among those of other programs. */
static void __attribute__((format(printf, 3, 0)))
put_line(const char *event, const struct detail *details, const char *format, va_list args)
{
    static char line[TEXT_MAX * 16];
    char message[TEXT_MAX];

    (void)vsnprintf(message, sizeof(message), format, args);
    pthread_mutex_lock(&lock);

    FILE *gathered = fmemopen(line, sizeof(line), "w");
    FILE *out = gathered ? gathered : stderr;
    (void)fputs(*live_line ? ERASE_LINE : "", out);
    if (as_json) {
        put_json(event, details, message, out);
    } else {
        (void)fputs("tailrace: ", out);
        put_safely(message, out);
    }
    (void)fprintf(out, "\n%s", live_line);
    if (gathered) {
        (void)fclose(gathered);
        (void)fputs(line, stderr);
    }
    pthread_mutex_unlock(&lock);
}

void say(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    put_line("error", NULL, format, args);
    va_end(args);
}

void say_event(const char *event, const struct detail *details, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    put_line(event, details, format, args);
    va_end(args);
}

void show_live_line(const char *text)
{
    pthread_mutex_lock(&lock);
    if (strcmp(text, live_line) != 0) {
        (void)snprintf(live_line, sizeof(live_line), "%s", text);
        (void)fprintf(stderr, "\r%s\033[K", live_line);
    }
    pthread_mutex_unlock(&lock);
}
