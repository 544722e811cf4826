#include "source/files/notify.h"

#include <sys/inotify.h>

#include "base/fs.h"

#define NAME_EVENTS (IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO | IN_MOVE_SELF | IN_DELETE_SELF)
#define READS_AT_ONCE 64

struct watched_folder {
    uint64_t descriptor;
    char path[];
};

static void say_limit(struct notify *n, const char *limit)
{
    if (!n->said_limit)
        report(n->reporter,
               "inotify is at its limit, so some changes are seen only after a few seconds; raise fs.inotify.%s",
               limit);
    n->said_limit = true;
}

void notify_open(struct notify *n, const struct reporter *reporter)
{
    *n = (struct notify){.fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC), .reporter = reporter};
    if (n->fd < 0)
        say_limit(n, "max_user_instances");
}

static void forget(struct notify *n, struct watched_folder *folder)
{
    if (folder)
        map_remove(&n->folders, map_number_key(&folder->descriptor));
    free(folder);
}

void notify_watch(struct notify *n, const char *path)
{
    const int result =
        n->fd < 0 ? -1 : inotify_add_watch(n->fd, path, NAME_EVENTS | IN_MODIFY | IN_CLOSE_WRITE | IN_ONLYDIR);
    const uint64_t descriptor = (uint64_t)result;

    if (result < 0) {
        if (n->fd >= 0 && errno == ENOSPC)
            say_limit(n, "max_user_watches");
        return;
    }

    struct watched_folder *folder = map_get(&n->folders, map_number_key(&descriptor));
    if (folder && strcmp(folder->path, path) == 0)
        return;
    forget(n, folder);
    folder = malloc(sizeof(*folder) + strlen(path) + 1);
    if (!folder)
        return;
    folder->descriptor = descriptor;
    (void)stpcpy(folder->path, path);
    if (!map_put(&n->folders, map_number_key(&folder->descriptor), folder))
        free(folder);
}

void notify_drain(struct notify *n, void (*hear)(void *context, enum folder_event event, const char *path),
                  void *context)
{
    _Alignas(struct inotify_event) char events[16 * KIB];
    AUTO_BUF path = {0};
    ssize_t len;

    for (int reads = 0; n->fd >= 0 && reads < READS_AT_ONCE && (len = fs_read(n->fd, events, sizeof(events))) > 0;
         reads++) {
        for (const char *p = events; p < events + len;) {
            const struct inotify_event *event = (const struct inotify_event *)(const void *)p;
            const uint64_t descriptor = (uint64_t)event->wd;
            struct watched_folder *folder = map_get(&n->folders, map_number_key(&descriptor));

            p += sizeof(*event) + event->len;
            path.len = 0;
            if (folder && event->len > 0)
                buf_printf(&path, "%s/%s", folder->path[1] ? folder->path : "", event->name);
            if (event->mask & (NAME_EVENTS | IN_Q_OVERFLOW | IN_IGNORED))
                hear(context, EVENT_NAMES, buf_text(&path));
            if (path.len > 0 && (event->mask & (IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_TO)))
                hear(context, event->mask & IN_MODIFY ? EVENT_WRITTEN : EVENT_FINISHED, buf_text(&path));
            if (event->mask & IN_IGNORED)
                forget(n, folder);
        }
    }
}

void notify_done(struct notify *n)
{
    void *folder;

    for (size_t cursor = 0; (folder = map_next(&n->folders, &cursor));)
        free(folder);
    map_done(&n->folders);
    fs_close(&n->fd);
}
