#include "store/s3/parallel.h"

#include "base/thread.h"

#define HELPERS_MAX 16

struct team {
    struct s3_client *client;
    s3_work *work;
    void *context;
    size_t count;
    atomic_size_t next;

    pthread_mutex_t lock; /* Guards the failure. */
    size_t failed_index;
    struct error *err;
};

/* Returns false when there is nothing left. */
static bool do_one(struct team *t)
{
    const size_t index = t->next++;
    struct error err;

    if (index >= t->count)
        return false;
    if (t->work(t->context, index, &err) >= 0)
        return true;
    t->next = t->count;
    pthread_mutex_lock(&t->lock);
    if (index < t->failed_index) {
        t->failed_index = index;
        *t->err = err;
    }
    pthread_mutex_unlock(&t->lock);
    return false;
}

static void *help(void *context)
{
    struct team *t = context;

    while (do_one(t))
        continue;
    t->client->spare_threads++;
    return NULL;
}

static bool recruit(struct team *t, pthread_t *ret)
{
    if (t->client->spare_threads-- > 0 && thread_start(ret, help, t))
        return true;
    t->client->spare_threads++;
    return false;
}

int s3_in_parallel(struct s3_client *c, size_t count, s3_work *work, void *context, struct error *err)
{
    struct team t = {c, work, context, count, 0, PTHREAD_MUTEX_INITIALIZER, SIZE_MAX, err};
    pthread_t helpers[HELPERS_MAX];
    size_t started = 0;

    do {
        const size_t left = count - MIN(count, (size_t)t.next);

        while (started < HELPERS_MAX && started + 1 < left && recruit(&t, &helpers[started]))
            started++;
    } while (do_one(&t));
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
    return t.failed_index == SIZE_MAX ? 0 : error_code(err);
}
