/* Work that any thread may do. The engine's threads share one crew, and sleep on its condition.
 *
 *   crew_submit(task) -> crew_finished(task) or crew_await(task)
 *
 * A crew starts no threads: with one thread, a task runs when it is awaited. */
#pragma once

#include <pthread.h>

#include "base/util.h"

struct task {
    /* `thread` is below the thread count, and no two running tasks share it. */
    void (*run)(struct task *task, unsigned thread);
    struct task *next;
    bool finished;
};

struct crew {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct task *first;
    struct task *last;
};

void crew_init(struct crew *crew);
void crew_done(struct crew *crew);
void crew_submit(struct crew *crew, struct task *task);
bool crew_finished(struct crew *crew, const struct task *task);
/* Runs waiting tasks, oldest first, until this one has finished. */
void crew_await(struct crew *crew, const struct task *task, unsigned thread);
/* Call with the lock held. Runs the oldest waiting task without the lock, or returns false if there is none. */
bool crew_run_one(struct crew *crew, unsigned thread);
