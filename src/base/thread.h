#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

#define THREAD_STACK_SIZE ((size_t)512 * 1024)

/* Starts a thread that leaves the program's signals to the program's own threads. Returns false if it cannot. */
static inline bool thread_start(pthread_t *ret, void *(*run)(void *), void *context)
{
    pthread_attr_t attributes;
    sigset_t blocked;
    sigset_t before;

    sigfillset(&blocked);
    sigdelset(&blocked, SIGPIPE);
    if (pthread_attr_init(&attributes) != 0)
        return false;
    (void)pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);

    const bool started = pthread_create(ret, &attributes, run, context) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}
