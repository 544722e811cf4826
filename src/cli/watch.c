#include "cli/watch.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "cli/say.h"

#define REDRAW_SECONDS 0.25
#define REPEATS_SECONDS 60.0
/* With very many inputs the lag takes a while to add up. That gets at most this share of a core. */
#define REDRAW_SHARE 200

static struct {
    const tailrace_pipeline *pipeline;
    double began;
    bool shows_progress;
    struct progress progress;
    pthread_t thread;

    pthread_mutex_t lock; /* For the rest. */
    pthread_cond_t ended;
    bool has_thread;
    bool has_ended;
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

static double seconds_on(clockid_t clock)
{
    struct timespec now;

    (void)clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Returns false once the run has ended. */
static bool rest_for(double seconds)
{
    const double until = seconds_on(CLOCK_MONOTONIC) + seconds;
    const struct timespec deadline = {(time_t)until, (long)((until - (double)(time_t)until) * 1e9)};
    int waited = 0;

    pthread_mutex_lock(&watch.lock);
    while (!watch.has_ended && waited == 0)
        waited = pthread_cond_clockwait(&watch.ended, &watch.lock, CLOCK_MONOTONIC, &deadline);

    const bool goes_on = !watch.has_ended;
    pthread_mutex_unlock(&watch.lock);
    return goes_on;
}

static void *keep_watch(void *unused)
{
    const double period = watch.shows_progress ? REDRAW_SECONDS : REPEATS_SECONDS;
    double repeats_told = seconds_on(CLOCK_MONOTONIC);

    for (double pause = period; rest_for(pause > period ? pause : period);) {
        const double now = seconds_on(CLOCK_MONOTONIC);
        const double used = seconds_on(CLOCK_THREAD_CPUTIME_ID);

        if (watch.shows_progress)
            progress_show(&watch.progress, watch.pipeline, now - watch.began);
        if (now - repeats_told >= REPEATS_SECONDS) {
            repeats_tell();
            repeats_told = now;
        }
        pause = (seconds_on(CLOCK_THREAD_CPUTIME_ID) - used) * REDRAW_SHARE;
    }
    return unused;
}

/* The run needs no watching, so it goes on even if there can be no thread. */
static void start_thread(void)
{
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pthread_mutex_lock(&watch.lock);
    watch.has_thread = watch.has_thread || pthread_create(&watch.thread, NULL, keep_watch, NULL) == 0;
    pthread_mutex_unlock(&watch.lock);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void on_notice(void *context, const char *notice)
{
    (void)context;
    if (!repeats_say(notice))
        start_thread();
}

static void on_file(void *context, const tailrace_file *file)
{
    const struct detail details[] = {{.name = "path", .text = file->path},
                                     {.name = "records", .number = (double)file->records},
                                     {.name = "bytes", .number = (double)file->bytes},
                                     {.name = "checksum", .text = file->checksum},
                                     {0}};

    (void)context;
    say_event("published", details, "published %s: %ju record%s, %ju byte%s", file->path, file->records,
              plural(file->records), file->bytes, plural(file->bytes));
}

bool is_switched_on(tailrace_config *config, const char *name)
{
    const char *value = tailrace_config_get(config, name);

    return value && strcmp(value, "true") == 0;
}

void watch_begin(tailrace_pipeline *pipeline, tailrace_config *config)
{
    watch.pipeline = pipeline;
    watch.began = seconds_on(CLOCK_MONOTONIC);
    watch.progress.is_endless = is_switched_on(config, "follow") || is_switched_on(config, "watch");
    watch.shows_progress = !is_switched_on(config, "quiet") && !says_json() && progress_has_terminal(config);
    tailrace_pipeline_on_notice(pipeline, on_notice, NULL);
    if (is_switched_on(config, "verbose"))
        tailrace_pipeline_on_file(pipeline, on_file, NULL);
    if (watch.shows_progress)
        start_thread();
}

double watch_end(void)
{
    pthread_mutex_lock(&watch.lock);
    watch.has_ended = true;
    pthread_cond_signal(&watch.ended);
    pthread_mutex_unlock(&watch.lock);
    if (watch.has_thread)
        pthread_join(watch.thread, NULL);
    show_live_line("");
    repeats_tell();
    return seconds_on(CLOCK_MONOTONIC) - watch.began;
}
