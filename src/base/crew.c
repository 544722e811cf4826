#include "base/crew.h"

void crew_init(struct crew *crew)
{
    *crew = (struct crew){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
}

void crew_done(struct crew *crew)
{
    pthread_cond_destroy(&crew->changed);
    pthread_mutex_destroy(&crew->lock);
}

void crew_submit(struct crew *crew, struct task *task)
{
    pthread_mutex_lock(&crew->lock);
    task->next = NULL;
    task->finished = false;
    *(crew->first ? &crew->last->next : &crew->first) = task;
    crew->last = task;
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}

bool crew_finished(struct crew *crew, const struct task *task)
{
    pthread_mutex_lock(&crew->lock);
    const bool finished = task->finished;
    pthread_mutex_unlock(&crew->lock);
    return finished;
}

void crew_await(struct crew *crew, const struct task *task, unsigned thread)
{
    pthread_mutex_lock(&crew->lock);
    while (!task->finished) {
        if (!crew_run_one(crew, thread))
            pthread_cond_wait(&crew->changed, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
}

bool crew_run_one(struct crew *crew, unsigned thread)
{
    struct task *task = crew->first;

    if (!task)
        return false;
    crew->first = task->next;
    pthread_mutex_unlock(&crew->lock);
    task->run(task, thread);
    pthread_mutex_lock(&crew->lock);
    task->finished = true;
    pthread_cond_broadcast(&crew->changed);
    return true;
}
