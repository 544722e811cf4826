/* A thread that does one kind of owed work, step by step, and tries again after a failure, ever more slowly.
 *
 *   chore_init -> chore_start -> (chore_wake | chore_await)* -> chore_stop -> chore_done
 *
 * What is owed is in the ledger, so a chore can be stopped at any time. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"

struct chore {
    /* Returns 1 if it did some work, and 0 if there was none. It may then set `due_ms`. */
    int (*step)(struct chore *chore, struct error *err);
    struct chore *next; /* Is woken after each step that did some. */
    const struct reporter *reporter;
    int64_t due_ms;          /* On the steady clock. */
    atomic_bool is_stopping; /* A long step looks at this, and gives up. */
    atomic_bool is_awaited;

    pthread_t thread;
    bool is_running;
    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    bool is_woken;
    bool is_idle;
    unsigned failures; /* In a row. */
    struct error error;
};

void chore_init(struct chore *chore, int (*step)(struct chore *, struct error *), const struct reporter *reporter);
int chore_start(struct chore *chore, struct error *err);
void chore_wake(struct chore *chore);
/* Waits until nothing is left to do, or a step has failed a few times. Once `hurry` is set, one failure is enough, and
 * it waits only until *deadline_ms, which it sets if that is NEVER. */
int chore_await(struct chore *chore, const atomic_bool *hurry, int64_t *deadline_ms, struct error *err);
/* Accepts one that has not been started. */
void chore_stop(struct chore *chore);
void chore_done(struct chore *chore);

/* For a step. Waits that long, and returns false if it should give up. */
bool chore_sleep(struct chore *chore, int64_t ms);
