/* The line that shows a run's progress:
 *
 *   [=========>          ]  47%  1.2G of 2.6G  4.1M records/s  0:12 left
 *   0:01:05  12.5k records  2.3M  190 records/s  4.0K unread  3 files */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/say.h"
#include "cli/watch.h"

#define WIDTH_MAX 200
#define WIDTH_USUAL 80
#define BAR_WIDTH 20
#define BAR_NEEDS_COLUMNS 76

/* What does not fit is left out, since a line that wraps cannot be redrawn. */
struct line {
    char text[WIDTH_MAX + 1];
    size_t width;
};

struct figure {
    char text[24];
};

static bool is_dash(tailrace_config *config, const char *option)
{
    const char *value = tailrace_config_get(config, option);

    return value && strcmp(value, "-") == 0;
}

bool progress_has_terminal(tailrace_config *config)
{
    const char *term = getenv("TERM");
    const bool is_typed = (!tailrace_config_get(config, "input") || is_dash(config, "input")) && isatty(STDIN_FILENO);
    /* What is piped from standard output may reach the terminal too. */
    const bool is_shown = (is_dash(config, "output") || is_dash(config, "announce")) &&
                          (isatty(STDOUT_FILENO) || lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0);

    return isatty(STDERR_FILENO) && !(term && strcmp(term, "dumb") == 0) && !is_typed && !is_shown;
}

static void __attribute__((format(printf, 2, 3))) add(struct line *line, const char *format, ...)
{
    const size_t len = strlen(line->text);
    char piece[WIDTH_MAX];
    va_list args;

    va_start(args, format);
    (void)vsnprintf(piece, sizeof(piece), format, args);
    va_end(args);
    if (len + 2 + strlen(piece) < line->width)
        (void)stpcpy(stpcpy(line->text + len, len > 0 ? "  " : ""), piece);
}

static struct figure scaled(double value, double step, const char *units)
{
    struct figure f;
    int unit = -1;

    for (; value >= 999.5 && units[unit + 1]; unit++)
        value /= step;
    (void)snprintf(f.text, sizeof(f.text), "%.*f%.*s", unit >= 0 && value < 99.95, value, unit >= 0,
                   unit >= 0 ? units + unit : "");
    return f;
}

static struct figure size_of(uint64_t bytes)
{
    struct figure f = scaled((double)bytes, 1024, "KMGTP");

    if (bytes < 1000)
        (void)snprintf(f.text, sizeof(f.text), "%juB", bytes);
    return f;
}

static struct figure count_of(double count)
{
    return scaled(count, 1000, "kMG");
}

static struct figure time_of(double seconds)
{
    const unsigned whole = seconds < 1e9 ? (unsigned)(seconds + 0.5) : 999999999;
    struct figure f;

    if (whole >= 3600)
        (void)snprintf(f.text, sizeof(f.text), "%u:%02u:%02u", whole / 3600, whole / 60 % 60, whole % 60);
    else
        (void)snprintf(f.text, sizeof(f.text), "%u:%02u", whole / 60, whole % 60);
    return f;
}

static void add_bar(struct line *line, uint64_t read, uint64_t unread)
{
    const double share = (double)read / (double)(read + unread);
    const int filled = (int)(share * BAR_WIDTH);

    if (line->width >= BAR_NEEDS_COLUMNS)
        add(line, "[%.*s%-*s]", filled, "====================", BAR_WIDTH - filled, filled < BAR_WIDTH ? ">" : "");
    add(line, "%3d%%", (int)(share * 100));
    add(line, "%s of %s", size_of(read).text, size_of(read + unread).text);
}

static size_t terminal_width(void)
{
    struct winsize size;

    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) < 0 || size.ws_col == 0)
        return WIDTH_USUAL;
    return size.ws_col < WIDTH_MAX ? size.ws_col : WIDTH_MAX;
}

void progress_show(struct progress *p, const tailrace_pipeline *pipeline, double seconds)
{
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    const struct progress_sample now = {seconds, tailrace_pipeline_count(pipeline, TAILRACE_RECORDS_READ),
                                        tailrace_pipeline_count(pipeline, TAILRACE_BYTES_READ)};
    const uint64_t unread = tailrace_pipeline_count(pipeline, TAILRACE_BYTES_UNREAD);
    const uint64_t rejected = tailrace_pipeline_count(pipeline, TAILRACE_RECORDS_REJECTED);
    const uint64_t files = tailrace_pipeline_count(pipeline, TAILRACE_FILES_PUBLISHED);
    struct progress_sample *oldest = &p->samples[p->count++ % PROGRESS_SAMPLES];
    const struct progress_sample then = *oldest;
    struct line line = {.width = terminal_width()};

    *oldest = now;
    p->has_total |= unread > 0 && !p->is_endless;
    if (p->has_total && now.bytes + unread > 0) {
        add_bar(&line, now.bytes, unread);
    } else {
        add(&line, "%s", time_of(seconds).text);
        add(&line, "%s record%s", count_of((double)now.records).text, plural(now.records));
        add(&line, "%s", size_of(now.bytes).text);
    }
    add(&line, "%s records/s", count_of((double)(now.records - then.records) / (seconds - then.seconds)).text);
    if (p->has_total && now.bytes > then.bytes)
        add(&line, "%s left",
            time_of((double)unread * (seconds - then.seconds) / (double)(now.bytes - then.bytes)).text);
    if (p->is_endless)
        add(&line, "%s unread", size_of(unread).text);
    if (rejected > 0)
        add(&line, "%s rejected", count_of((double)rejected).text);
    if (files > 0)
        add(&line, "%ju file%s", files, plural(files));
    /* A job in the background leaves the prompt alone. */
    if (foreground < 0 || foreground == getpgrp())
        show_live_line(line.text);
}
