#include "source/intake.h"

#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/fs.h"

/* How long frames that do not fill a parcel wait for more. */
#define LINGER_MS 2

void frames_settle(struct frames *frames)
{
    if (frames->last > 0 && !frames->bytes.failed) {
        const struct frame_head head = {frames->last_kind, (uint32_t)(frames->bytes.len - frames->last)};

        memcpy(frames->bytes.ptr + frames->last - sizeof(head), &head, sizeof(head));
    }
    frames->last = 0;
}

void frames_begin(struct frames *frames, enum frame_kind kind)
{
    const struct frame_head unsettled = {0};

    frames_settle(frames);
    BUF_PUSH(&frames->bytes, unsettled);
    frames->last = frames->bytes.len;
    frames->last_kind = kind;
}

void frames_add(struct frames *frames, enum frame_kind kind, struct slice payload)
{
    frames_begin(frames, kind);
    buf_add(&frames->bytes, payload);
    frames_settle(frames);
}

bool frames_next(struct slice *bytes, enum frame_kind *ret_kind, struct slice *ret_payload)
{
    struct frame_head head;

    if (bytes->len < sizeof(head))
        return false;
    memcpy(&head, bytes->ptr, sizeof(head));
    if (head.len > bytes->len - sizeof(head))
        return false;
    *ret_kind = (enum frame_kind)head.kind;
    *ret_payload = (struct slice){bytes->ptr + sizeof(head), head.len};
    *bytes = slice_from(*bytes, sizeof(head) + head.len);
    return true;
}

int intake_init(struct intake *in, enum position_kind position_kind, struct error *err)
{
    *in = (struct intake){.position_kind = position_kind,
                          .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                          .writing = PTHREAD_MUTEX_INITIALIZER,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER,
                          .stage_fd = -1};
    return in->wake_fd < 0 ? error_system(err, -errno, "cannot open a sink") : 0;
}

void intake_done(struct intake *in)
{
    fs_close(&in->wake_fd);
    fs_close(&in->stage_fd);
    buf_done(&in->filling.bytes);
    for (size_t i = 0; i < INTAKE_DEPTH; i++)
        buf_done(&in->queue[i]);
    buf_done(&in->position);
    buf_done(&in->stage_path);
}

static void unlock_changed(struct intake *in)
{
    pthread_cond_broadcast(&in->changed);
    pthread_mutex_unlock(&in->lock);
}

bool intake_await_ready(struct intake *in)
{
    pthread_mutex_lock(&in->lock);
    while (!in->is_ready && !in->is_over)
        pthread_cond_wait(&in->changed, &in->lock);
    pthread_mutex_unlock(&in->lock);
    return !in->is_over;
}

void intake_rouse(struct intake *in)
{
    in->source_sleeps = false;
    (void)eventfd_write(in->wake_fd, 1);
}

bool intake_push(struct intake *in, struct buf *bytes)
{
    pthread_mutex_lock(&in->lock);
    while (in->pushed - in->taken == INTAKE_DEPTH && !in->is_over)
        pthread_cond_wait(&in->changed, &in->lock);

    const bool was_empty = in->pushed == in->taken;
    if (!in->is_over)
        buf_swap(bytes, &in->queue[in->pushed++ % INTAKE_DEPTH]);
    pthread_mutex_unlock(&in->lock);
    buf_recycle(bytes, 4 * FRAMES_FULL);
    if (was_empty)
        intake_rouse(in);
    return !in->is_over;
}

bool intake_push_commit(struct intake *in)
{
    /* No other commit is under way, so nothing writes the count now. */
    const uint64_t before = in->commits;

    (void)intake_push(in, &in->filling.bytes);
    pthread_mutex_lock(&in->lock);
    while (in->commits == before && !in->is_over)
        pthread_cond_wait(&in->changed, &in->lock);

    const bool committed = in->commits > before;
    pthread_mutex_unlock(&in->lock);
    return committed;
}

void intake_commit_before_stop(struct intake *in)
{
    pthread_mutex_lock(&in->lock);
    in->commits_before_stop = in->commits + 1;
    pthread_mutex_unlock(&in->lock);
}

bool intake_may_stop(struct intake *in)
{
    pthread_mutex_lock(&in->lock);

    const bool may = in->commits >= in->commits_before_stop;
    pthread_mutex_unlock(&in->lock);
    return may;
}

void intake_set_ready(struct intake *in)
{
    pthread_mutex_lock(&in->lock);
    in->is_ready = true;
    unlock_changed(in);
}

static bool take_queued(struct intake *in, struct buf *bytes)
{
    pthread_mutex_lock(&in->lock);

    const bool found = in->taken < in->pushed;
    if (found)
        buf_swap(bytes, &in->queue[in->taken++ % INTAKE_DEPTH]);
    unlock_changed(in);
    return found;
}

bool intake_take(struct intake *in, struct buf *bytes, int64_t *wake_at)
{
    eventfd_t wakes;

    if (take_queued(in, bytes)) {
        *wake_at = NEVER;
        return true;
    }
    (void)eventfd_read(in->wake_fd, &wakes);

    const int64_t now = steady_ms();
    const bool has_lingered = now >= *wake_at;
    if (has_lingered || *wake_at == NEVER)
        *wake_at = now + LINGER_MS;
    if (!has_lingered || pthread_mutex_trylock(&in->writing) != 0)
        return take_queued(in, bytes);

    /* A writer may have passed something on meanwhile, which comes first. */
    if (!take_queued(in, bytes)) {
        frames_settle(&in->filling);
        buf_swap(bytes, &in->filling.bytes);
    }
    in->source_sleeps = bytes->len == 0;
    *wake_at = NEVER;
    pthread_mutex_unlock(&in->writing);
    return bytes->len > 0 || bytes->failed;
}

void intake_note_commit(struct intake *in)
{
    pthread_mutex_lock(&in->lock);
    in->commits++;
    unlock_changed(in);
}

void intake_end(struct intake *in)
{
    pthread_mutex_lock(&in->lock);
    in->is_over = true;
    unlock_changed(in);
}
