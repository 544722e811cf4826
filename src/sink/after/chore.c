#include "sink/after/chore.h"

#include "base/clock.h"
#include "base/thread.h"

#define FIRST_PAUSE_MS 250
#define LONGEST_PAUSE_MS 60000
#define AWAITED_TRIES 4
#define HURRY_MS 10000
/* A signal handler sets `hurry`, and cannot signal a condition. */
#define HURRY_POLL_MS 50

void chore_init(struct chore *chore, int (*step)(struct chore *, struct error *), const struct reporter *reporter)
{
    pthread_condattr_t attributes;

    chore->step = step;
    chore->reporter = reporter;
    pthread_mutex_init(&chore->lock, NULL);
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&chore->changed, &attributes);
    pthread_condattr_destroy(&attributes);
}

/* Returns false once that time has come. */
static bool wait_until(struct chore *chore, int64_t ms)
{
    if (ms == NEVER)
        return pthread_cond_wait(&chore->changed, &chore->lock) == 0;
    return pthread_cond_timedwait(&chore->changed, &chore->lock, &(struct timespec){ms / 1000, ms % 1000 * 1000000}) ==
           0;
}

bool chore_sleep(struct chore *chore, int64_t ms)
{
    const int64_t until = steady_ms() + ms;

    pthread_mutex_lock(&chore->lock);
    while (!chore->is_stopping && wait_until(chore, until))
        continue;
    pthread_mutex_unlock(&chore->lock);
    return !chore->is_stopping;
}

/* New work does not cut the pause short. Whoever begins to wait does, by clearing the count. */
static void pause_after_failure(struct chore *chore, const struct error *err)
{
    const int64_t pause = (int64_t)FIRST_PAUSE_MS << MIN(chore->failures, 16);
    const int64_t until = steady_ms() + MIN(pause, LONGEST_PAUSE_MS);

    chore->error = *err;
    chore->failures++;
    pthread_cond_broadcast(&chore->changed);
    while (!chore->is_stopping && chore->failures > 0 && wait_until(chore, until))
        continue;
}

static void rest(struct chore *chore)
{
    chore->is_idle = true;
    pthread_cond_broadcast(&chore->changed);
    while (!chore->is_stopping && !chore->is_woken && wait_until(chore, chore->due_ms))
        continue;
    chore->is_idle = false;
}

/* Says each trouble once, and its end. */
static void tell(const struct chore *chore, int result, const struct error *err, struct error *told)
{
    const char *remedy = result < 0 ? strrchr(err->message, ';') : NULL;

    if (result >= 0 && told->code < 0)
        report(chore->reporter, "trying again has worked");
    if (result < 0 && !chore->is_stopping && (told->code == 0 || strcmp(told->message, err->message) != 0))
        report(chore->reporter, "%.*s; trying again", remedy ? (int)(remedy - err->message) : MESSAGE_MAX,
               err->message);
    if (result < 0)
        *told = *err;
    else
        told->code = 0;
}

static void *work(void *context)
{
    struct chore *chore = context;
    struct error told = {0};
    struct error err;
    sigset_t broken_pipe;

    /* A reader that goes away must not end the run. */
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);

    pthread_mutex_lock(&chore->lock);
    do {
        chore->is_woken = false;
        chore->due_ms = NEVER;
        pthread_mutex_unlock(&chore->lock);

        const int r = chore->step(chore, &err);
        tell(chore, r, &err, &told);
        if (r > 0 && chore->next)
            chore_wake(chore->next);
        pthread_mutex_lock(&chore->lock);
        if (r < 0)
            pause_after_failure(chore, &err);
        else
            chore->failures = 0;
        if (r == 0)
            rest(chore);
    } while (!chore->is_stopping);
    pthread_mutex_unlock(&chore->lock);
    return NULL;
}

int chore_start(struct chore *chore, struct error *err)
{
    chore->is_running = thread_start(&chore->thread, work, chore);
    return chore->is_running ? 0 : error_set(err, -ENOMEM, "cannot start a thread; raise the limit with ulimit -u");
}

void chore_wake(struct chore *chore)
{
    pthread_mutex_lock(&chore->lock);
    chore->is_woken = true;
    pthread_cond_broadcast(&chore->changed);
    pthread_mutex_unlock(&chore->lock);
}

int chore_await(struct chore *chore, const atomic_bool *hurry, int64_t *deadline_ms, struct error *err)
{
    int r = 0;

    if (!chore->is_running)
        return 0;
    pthread_mutex_lock(&chore->lock);
    chore->is_awaited = chore->is_woken = true;
    chore->failures = 0;
    pthread_cond_broadcast(&chore->changed);
    while (r == 0 && (chore->is_woken || !chore->is_idle)) {
        if (*hurry && *deadline_ms == NEVER)
            *deadline_ms = steady_ms() + HURRY_MS;
        if (chore->failures >= (*hurry ? 1 : AWAITED_TRIES)) {
            *err = chore->error;
            r = error_code(err);
        } else if (steady_ms() >= *deadline_ms) {
            r = error_set(err, -ETIMEDOUT, "the work after publishing took too long for a stop");
        } else {
            (void)wait_until(chore, steady_ms() + HURRY_POLL_MS);
        }
    }
    chore->is_awaited = false;
    pthread_mutex_unlock(&chore->lock);
    return r;
}

void chore_stop(struct chore *chore)
{
    if (!chore->is_running)
        return;
    chore->is_stopping = true;
    chore_wake(chore);
    pthread_join(chore->thread, NULL);
    chore->is_running = false;
}

void chore_done(struct chore *chore)
{
    pthread_cond_destroy(&chore->changed);
    pthread_mutex_destroy(&chore->lock);
}
