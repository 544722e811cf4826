/* Hears of changes in folders through inotify. It only makes things quick: scans find all that it misses.
 *
 *   notify_open -> (notify_watch | notify_drain)* -> notify_done */
#pragma once

#include "base/error.h"
#include "base/map.h"

struct notify {
    int fd;             /* -1 where inotify cannot be had. */
    struct map folders; /* By watch descriptor. */
    const struct reporter *reporter;
    bool said_limit;
};

enum folder_event {
    EVENT_WRITTEN,
    EVENT_FINISHED, /* Closed by a writer, or renamed in. */
    EVENT_NAMES,    /* Something has come or gone, or changes were lost. */
};

void notify_open(struct notify *n, const struct reporter *reporter);
void notify_watch(struct notify *n, const char *path);
void notify_drain(struct notify *n, void (*hear)(void *context, enum folder_event event, const char *path),
                  void *context);
void notify_done(struct notify *n);
