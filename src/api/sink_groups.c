/* A group gathers its frames until it closes, in memory and then in a nameless file. Only then do they go on, all
 * together, so a group that fails leaves nothing to take back. */
#include <limits.h>
#include <stdio.h>

#include "api/sink.h"
#include "base/fs.h"
#include "base/scan.h"

#define OVERFLOW_NAME "groups"
/* All open groups together hold about this much in memory. */
#define GROUPS_MEMORY (8 * MIB)
#define GROUP_MEMORY_MIN (4 * KIB)

struct extent {
    uint64_t offset;
    uint64_t len;
};

struct tally {
    size_t groups;
    uint64_t records;
    uint64_t bytes;
};

struct sink_group {
    tailrace_sink sink;
    tailrace_sink *parent;
    struct sink_group *previous;
    struct sink_group *next;
    pthread_mutex_t lock;
    struct frames frames;
    struct buf extents;      /* struct extent: the frames before those. */
    struct tally overflowed; /* What has left the memory. */
    bool makes_files;
    bool is_in_level;
    struct error *failure; /* Or NULL. */
    char name[];
};

static void count_frames(struct slice frames, struct tally *tally)
{
    enum frame_kind kind;
    struct slice payload;

    while (frames_next(&frames, &kind, &payload)) {
        if (kind > FRAME_RECORDS)
            continue;
        tally->records += scanner()->count(payload, '\n');
        tally->bytes += payload.len;
    }
}

tailrace_status tailrace_sink_begin(tailrace_sink *parent, const char *level, const char *name, tailrace_sink **ret)
{
    struct sink_root *root = parent->root;
    const char *chosen = root->settings->group_level;
    const size_t len = name ? strlen(name) : 0;
    struct sink_group *g = len < PATH_MAX ? calloc(1, sizeof(*g) + len + 1) : NULL;

    *ret = NULL;
    if (!g)
        return sink_refuse(root, len < PATH_MAX ? "out of memory; close some groups"
                                                : "the group's name is too long; shorten it");
    memcpy(g->name, name ? name : "", len);
    g->parent = parent;
    g->makes_files = root->intake.groups_make_files && (!chosen || (level && strcmp(level, chosen) == 0));
    g->is_in_level = !chosen || g->makes_files || (!sink_is_root(parent) && ((struct sink_group *)parent)->is_in_level);
    pthread_mutex_init(&g->lock, NULL);
    g->sink = (tailrace_sink){
        .root = root, .lock = &g->lock, .frames = &g->frames, .kinds = g->is_in_level ? sink_first_kinds(root) : 0};

    pthread_mutex_lock(&root->tree_lock);
    root->group_count++;
    g->sink.full_at = MIN(MAX(GROUPS_MEMORY / root->group_count / 8, GROUP_MEMORY_MIN), FRAMES_FULL);
    g->next = parent->first_child;
    if (g->next)
        g->next->previous = g;
    parent->first_child = g;
    pthread_mutex_unlock(&root->tree_lock);
    *ret = &g->sink;
    return TAILRACE_OK;
}

static int open_overflow(const struct intake *in)
{
    const char *temporary = getenv("TMPDIR");

    if (in->stage_fd < 0)
        return fs_open(AT_FDCWD, temporary ? temporary : P_tmpdir, O_RDWR | O_TMPFILE);

    AUTO_CLOSE int fd = fs_open(in->stage_fd, OVERFLOW_NAME, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW);
    const int r = fd < 0 ? fd : fs_remove(in->stage_fd, OVERFLOW_NAME);
    return r < 0 ? r : take_fd(&fd);
}

static int write_overflow(struct sink_root *root, struct slice frames, struct extent *ret)
{
    pthread_mutex_lock(&root->tree_lock);

    const int fd = root->overflow_fd >= 0 ? root->overflow_fd : open_overflow(&root->intake);
    root->overflow_fd = MAX(fd, -1);
    *ret = (struct extent){root->overflow_len, frames.len};
    root->overflow_len += frames.len;
    pthread_mutex_unlock(&root->tree_lock);
    return fd < 0 ? fd : fs_write_at(fd, frames, ret->offset);
}

static void fail_group(struct sink_group *g, int code)
{
    static struct error unexplained = {.message = "out of memory; close some groups"};

    g->sink.root->pipeline->control.write_errors++;
    g->failure = malloc(sizeof(*g->failure));
    if (g->failure)
        (void)error_system(g->failure, code, "cannot hold the records of the group \"%s\" in %s", g->name,
                           buf_slice(&g->sink.root->intake.stage_path).ptr);
    else
        (void)sink_fail(g->sink.root, &unexplained);
    /* So that each later call comes here, to be counted. */
    g->sink.full_at = 0;
}

tailrace_status group_overflow(tailrace_sink *group)
{
    struct sink_group *g = (struct sink_group *)group;
    struct extent extent;

    frames_settle(&g->frames);
    if (!g->failure && g->frames.bytes.len > 0) {
        const int r = write_overflow(group->root, buf_slice(&g->frames.bytes), &extent);

        BUF_PUSH(&g->extents, extent);
        if (r < 0 || g->extents.failed)
            fail_group(g, r < 0 ? r : -ENOMEM);
    }
    count_frames(buf_slice(&g->frames.bytes), &g->overflowed);
    buf_recycle(&g->frames.bytes, 2 * group->full_at);
    if (g->failure)
        (void)sink_refuse(group->root, "%s", g->failure->message);
    return g->failure || group->root->has_failed ? TAILRACE_FAILED : TAILRACE_OK;
}

static void free_group(struct sink_group *g)
{
    struct sink_root *root = g->sink.root;
    const struct extent *extents = BUF_ITEMS(&g->extents, struct extent);

    pthread_mutex_lock(&root->tree_lock);
    *(g->previous ? &g->previous->next : &g->parent->first_child) = g->next;
    if (g->next)
        g->next->previous = g->previous;
    for (size_t i = 0; i < BUF_COUNT(&g->extents, struct extent) && root->group_count > 1; i++)
        (void)fallocate(root->overflow_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)extents[i].offset,
                        (off_t)extents[i].len);
    if (--root->group_count == 0) {
        fs_close(&root->overflow_fd);
        root->overflow_len = 0;
    }
    pthread_mutex_unlock(&root->tree_lock);
    buf_done(&g->frames.bytes);
    buf_done(&g->extents);
    buf_done(&g->sink.scratch);
    free(g->failure);
    free(g);
}

static void drop_group(struct sink_group *g, struct tally *dropped)
{
    frames_settle(&g->frames);
    count_frames(buf_slice(&g->frames.bytes), dropped);
    dropped->groups++;
    dropped->records += g->overflowed.records;
    dropped->bytes += g->overflowed.bytes;
    free_group(g);
}

static void drop_groups_within(tailrace_sink *sink, struct tally *dropped)
{
    for (tailrace_sink *at = sink; sink->first_child;) {
        while (at->first_child)
            at = &at->first_child->sink;

        struct sink_group *g = (struct sink_group *)at;
        at = g->parent;
        drop_group(g, dropped);
    }
}

static void tell_dropped(struct sink_root *root, const char *why, const struct tally *dropped)
{
    struct control *control = &root->pipeline->control;

    control->dropped += dropped->records;
    if (dropped->bytes > 0)
        report(&control->reporter, "%s, so %ju %s (%ju bytes) %s dropped", why, dropped->records,
               dropped->records == 1 ? "record" : "records", dropped->bytes, dropped->records == 1 ? "is" : "are");
}

void groups_abandon_within(tailrace_sink *sink)
{
    struct tally dropped = {0};
    char why[64];

    drop_groups_within(sink, &dropped);
    (void)snprintf(why, sizeof(why), "%zu %s still open", dropped.groups,
                   dropped.groups == 1 ? "group was" : "groups were");
    tell_dropped(sink->root, why, &dropped);
}

void group_abandon(tailrace_sink *group)
{
    struct sink_group *g = (struct sink_group *)group;
    struct sink_root *root = group->root;
    struct tally dropped = {0};
    AUTO_BUF why = {0};

    buf_printf(&why, "the group \"%s\" %s", g->name, g->failure ? "could not be written" : "was abandoned");
    drop_groups_within(group, &dropped);
    drop_group(g, &dropped);
    tell_dropped(root, buf_text(&why), &dropped);
}

static tailrace_status add_frames(tailrace_sink *to, struct slice frames)
{
    frames_settle(to->frames);
    buf_add(&to->frames->bytes, frames);
    return sink_after_adding(to);
}

/* Half of a group must not land, so a failure here is the whole sink's. */
static tailrace_status copy_frames(struct sink_group *g, tailrace_sink *to)
{
    struct sink_root *root = to->root;
    const struct extent *extents = BUF_ITEMS(&g->extents, struct extent);
    tailrace_status status = TAILRACE_OK;
    AUTO_BUF frames = {0};
    struct error err;

    for (size_t i = 0; status == TAILRACE_OK && i < BUF_COUNT(&g->extents, struct extent); i++) {
        char *room = buf_reserve(&frames, extents[i].len);
        const ssize_t count = room ? fs_read_at(root->overflow_fd, room, extents[i].len, extents[i].offset) : -ENOMEM;

        if (!room || count != (ssize_t)extents[i].len) {
            (void)error_system(&err, count < 0 ? (int)count : -EIO, "cannot read back the group \"%s\"", g->name);
            return sink_fail(root, &err);
        }
        status = add_frames(to, (struct slice){room, extents[i].len});
    }
    frames_settle(&g->frames);
    return status == TAILRACE_OK ? add_frames(to, buf_slice(&g->frames.bytes)) : status;
}

static tailrace_status hand_on(struct sink_group *g)
{
    tailrace_sink *to = g->makes_files ? &g->sink.root->sink : g->parent;

    pthread_mutex_lock(to->lock);
    frames_add(to->frames, FRAME_BEGIN, slice_of(g->name));

    tailrace_status status = copy_frames(g, to);
    if (status == TAILRACE_OK) {
        frames_add(to->frames, FRAME_END, SLICE(""));
        status = sink_after_adding(to);
    }
    pthread_mutex_unlock(to->lock);
    return status;
}

tailrace_status group_close(tailrace_sink *group)
{
    struct sink_group *g = (struct sink_group *)group;
    tailrace_status status = TAILRACE_OK;

    groups_abandon_within(group);
    if (g->failure)
        status = group_overflow(group);
    else if (g->is_in_level)
        status = hand_on(g);
    /* A parent that has failed has counted the frames as its own. */
    if (g->failure)
        group_abandon(group);
    else
        free_group(g);
    return status;
}
