/* A notice that comes again at once is counted. One that takes turns with others is said a few times first, since the
 * order of "pausing" and "going on" is what the reader wants to know. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "cli/say.h"
#include "cli/watch.h"

#define REMEMBERED 64
#define TIMES_SAID_MAX 3

struct notice {
    char *text;
    unsigned said;
    uint64_t held_back;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct notice notices[REMEMBERED];
static struct notice *last_said;
static size_t next_place;

static void tell_count(struct notice *n)
{
    const struct detail details[] = {{.name = "repeats", .number = (double)n->held_back}, {0}};

    if (n->held_back > 0)
        say_event("notice", details, "%ju more time%s: %s", n->held_back, plural(n->held_back), n->text);
    n->held_back = 0;
}

static void forget(struct notice *n)
{
    tell_count(n);
    free(n->text);
    *n = (struct notice){0};
}

static struct notice *place_of(const char *text)
{
    for (struct notice *n = notices; n < notices + REMEMBERED; n++) {
        if (n->text && strcmp(n->text, text) == 0)
            return n;
    }

    struct notice *n = &notices[next_place++ % REMEMBERED];
    forget(n);
    n->text = strdup(text);
    return n;
}

bool repeats_say(const char *notice)
{
    pthread_mutex_lock(&lock);

    struct notice *n = place_of(notice);
    const bool is_said = n->said == 0 || (n != last_said && n->said < TIMES_SAID_MAX);
    if (is_said) {
        if (last_said)
            tell_count(last_said);
        say_event("notice", NULL, "%s", notice);
        last_said = n;
    }
    n->said += is_said;
    n->held_back += !is_said;
    pthread_mutex_unlock(&lock);
    return is_said;
}

void repeats_tell(void)
{
    pthread_mutex_lock(&lock);
    for (struct notice *n = notices; n < notices + REMEMBERED; n++)
        (n->held_back > 0 ? tell_count : forget)(n);
    pthread_mutex_unlock(&lock);
}
