/* A host engine may go back to any checkpoint that it has not retired, but a published file is final. So frames wait
 * in the stage, in one file for each checkpoint, and the pipeline sees them only when that is retired:
 *
 *   checkpoint-ID    what came between the checkpoint before and this one
 *   checkpoint-open  what has come since the last
 *
 * Each is a run of parcels of frames, and each parcel has a head with its hash and its length. The sink's position is
 * the last id that has landed. */
#include <stdio.h>

#include "api/sink.h"
#include "base/fs.h"
#include "base/hash.h"
#include "base/pack.h"

#define PREFIX "checkpoint-"
#define OPEN_NAME PREFIX "open"
#define NAME_ROOM 40

struct parcel_head {
    uint32_t hash;
    uint32_t len;
};

static const char *name_of(uint64_t id, char ret[NAME_ROOM])
{
    (void)snprintf(ret, NAME_ROOM, PREFIX "%ju", id);
    return ret;
}

static size_t held_count(const struct checkpoints *c)
{
    return BUF_COUNT(&c->held, uint64_t);
}

static uint64_t last_id(const struct checkpoints *c)
{
    return held_count(c) > 0 ? BUF_ITEMS(&c->held, uint64_t)[held_count(c) - 1] : c->landed;
}

static tailrace_status fail(struct sink_root *root, int code, const char *verb)
{
    struct error err;

    root->pipeline->control.write_errors++;
    (void)error_system(&err, code, "cannot %s the checkpoints in %s", verb, buf_slice(&root->intake.stage_path).ptr);
    return sink_fail(root, &err);
}

static int compare_ids(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static tailrace_status commit_position(struct sink_root *root)
{
    root->position.len = 0;
    pack_number(&root->position, root->checkpoints.landed);
    pack_number(&root->position, root->checkpoints.has_landed_more);
    return sink_commit_at(root, buf_slice(&root->position));
}

/* From then on no sink without checkpoints can open the output, and pass over those that are held. */
static tailrace_status claim_output(struct sink_root *root)
{
    pthread_mutex_lock(root->sink.lock);

    const tailrace_status status = commit_position(root);
    pthread_mutex_unlock(root->sink.lock);
    return status;
}

tailrace_status checkpoints_open(struct sink_root *root)
{
    struct checkpoints *c = &root->checkpoints;
    struct unpacker position = {.rest = buf_slice(&root->position)};
    const int stage_fd = root->intake.stage_fd;
    AUTO_BUF names = {0};
    int r = fs_list(stage_fd, &names);

    c->landed = unpack_number(&position);
    c->has_landed_more = unpack_number(&position) != 0;
    FOR_EACH_NAME (name, &names) {
        if (r < 0 || !slice_starts_with(slice_of(name), SLICE(PREFIX)))
            continue;

        const uint64_t id = strtoull(name + strlen(PREFIX), NULL, 10);
        if (id > c->landed)
            BUF_PUSH(&c->held, id);
        else
            r = fs_remove(stage_fd, name);
    }
    if (held_count(c) > 0)
        qsort(c->held.ptr, held_count(c), sizeof(uint64_t), compare_ids);
    /* An earlier process may have renamed or removed one, and not synced that. */
    r = r < 0 ? r : c->held.failed ? -ENOMEM : fs_sync(stage_fd);
    if (r < 0)
        return fail(root, r, "open");
    return root->position.len > 0 ? TAILRACE_OK : claim_output(root);
}

void checkpoints_done(struct checkpoints *c)
{
    buf_done(&c->frames.bytes);
    buf_done(&c->held);
    fs_close(&c->open_fd);
}

tailrace_status checkpoints_overflow(struct sink_root *root)
{
    struct checkpoints *c = &root->checkpoints;

    frames_settle(&c->frames);

    const struct slice frames = buf_slice(&c->frames.bytes);
    const struct parcel_head head = {(uint32_t)hash_bytes(frames), (uint32_t)frames.len};
    int r = c->open_fd >= 0 ? c->open_fd
                            : fs_open(root->intake.stage_fd, OPEN_NAME, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW);

    c->open_fd = MAX(r, -1);
    r = c->frames.bytes.failed ? -ENOMEM : MIN(r, 0);
    if (r == 0 && frames.len > 0)
        r = fs_write_at(c->open_fd, (struct slice){(const char *)&head, sizeof(head)}, c->open_len);
    if (r == 0 && frames.len > 0) {
        r = fs_write_at(c->open_fd, frames, c->open_len + sizeof(head));
        c->open_len += sizeof(head) + frames.len;
    }
    buf_recycle(&c->frames.bytes, 4 * FRAMES_FULL);
    return r < 0 ? fail(root, r, "write") : TAILRACE_OK;
}

static void forget_open(struct checkpoints *c)
{
    fs_close(&c->open_fd);
    c->open_len = c->frames.bytes.len = c->frames.last = 0;
}

static tailrace_status make_checkpoint(struct sink_root *root, uint64_t id)
{
    struct checkpoints *c = &root->checkpoints;
    char name[NAME_ROOM];

    if (checkpoints_overflow(root) != TAILRACE_OK)
        return TAILRACE_FAILED;

    int r = fs_sync(c->open_fd);
    if (r == 0)
        r = fs_rename(root->intake.stage_fd, OPEN_NAME, root->intake.stage_fd, name_of(id, name));
    if (r == 0)
        r = fs_sync(root->intake.stage_fd);
    forget_open(c);
    c->resets = 0;
    BUF_PUSH(&c->held, id);
    return r < 0 || c->held.failed ? fail(root, r < 0 ? r : -ENOMEM, "write") : TAILRACE_OK;
}

static tailrace_status reset(struct sink_root *root, uint64_t id)
{
    struct checkpoints *c = &root->checkpoints;
    char name[NAME_ROOM];
    int r = 0;

    if (id < c->landed || (id == c->landed && c->has_landed_more))
        return sink_refuse(
            root, "records after checkpoint %ju have been published; reset to a later one, or choose another output",
            id);
    if (id > c->landed && (held_count(c) == 0 || !bsearch(&id, c->held.ptr, held_count(c), sizeof(id), compare_ids)))
        return sink_refuse(root, "this output has no checkpoint %ju; its last is %ju", id, last_id(c));
    forget_open(c);
    for (; r == 0 && last_id(c) > id; c->held.len -= sizeof(id))
        r = fs_remove(root->intake.stage_fd, name_of(last_id(c), name));
    if (r == 0)
        r = fs_sync(root->intake.stage_fd);
    return r < 0 ? fail(root, r, "remove") : TAILRACE_OK;
}

static tailrace_status release_file(struct sink_root *root, const char *name)
{
    AUTO_CLOSE int fd = fs_open(root->intake.stage_fd, name, O_RDONLY | O_NOFOLLOW);
    struct file_facts facts = {0};
    AUTO_BUF frames = {0};
    ssize_t r = fd < 0 ? fd : fs_stat(fd, "", 0, &facts);

    for (uint64_t offset = 0; r >= 0 && offset < facts.size;) {
        struct parcel_head head = {0};

        r = fs_read_at(fd, &head, sizeof(head), offset);
        offset += sizeof(head) + head.len;
        if (r >= 0 && offset <= facts.size)
            r = buf_reserve(&frames, head.len) ? fs_read_at(fd, frames.ptr, head.len, offset - head.len) : -ENOMEM;
        frames.len = offset <= facts.size ? (size_t)MAX(r, 0) : 0;
        if (r >= 0 && (frames.len != head.len || (uint32_t)hash_bytes(buf_slice(&frames)) != head.hash)) {
            struct error err;

            (void)error_set(&err, -EBADMSG, "%s/%s is damaged; reset to an earlier checkpoint",
                            buf_slice(&root->intake.stage_path).ptr, name);
            return sink_fail(root, &err);
        }
        if (r >= 0 && !intake_push(&root->intake, &frames))
            return sink_outcome(root);
    }
    return r < 0 ? fail(root, (int)r, "read") : TAILRACE_OK;
}

/* Sends on the checkpoints up to that id, and yields how many they are. */
static tailrace_status release(struct sink_root *root, uint64_t id, size_t *ret_count)
{
    struct checkpoints *c = &root->checkpoints;
    const uint64_t *held = BUF_ITEMS(&c->held, uint64_t);
    tailrace_status status = TAILRACE_OK;
    char name[NAME_ROOM];

    for (*ret_count = 0; status == TAILRACE_OK && *ret_count < held_count(c) && held[*ret_count] <= id; ++*ret_count) {
        c->landed = held[*ret_count];
        c->has_landed_more = false;
        status = release_file(root, name_of(c->landed, name));
    }
    return status;
}

static tailrace_status land_up_to(struct sink_root *root, uint64_t id, bool lands_open)
{
    struct checkpoints *c = &root->checkpoints;
    char name[NAME_ROOM];
    size_t count;
    tailrace_status status = release(root, id, &count);

    if (status == TAILRACE_OK && lands_open) {
        c->has_landed_more |= c->has_records;
        status = release_file(root, OPEN_NAME);
    }
    if (status == TAILRACE_OK && (count > 0 || lands_open))
        status = commit_position(root);
    for (size_t i = 0; status == TAILRACE_OK && i < count + lands_open; i++) {
        const int r =
            fs_remove(root->intake.stage_fd, i < count ? name_of(BUF_ITEMS(&c->held, uint64_t)[i], name) : OPEN_NAME);

        status = r < 0 ? fail(root, r, "remove") : TAILRACE_OK;
    }
    buf_drop_front(&c->held, count * sizeof(id));
    return status;
}

tailrace_status checkpoints_release_all(struct sink_root *root)
{
    return root->has_failed || checkpoints_overflow(root) != TAILRACE_OK ? TAILRACE_FAILED
                                                                         : land_up_to(root, UINT64_MAX, true);
}

static void trace(struct sink_root *root, tailrace_step step, uint64_t id)
{
    struct checkpoints *c = &root->checkpoints;
    AUTO_BUF line = {0};

    if (!root->settings->trace_checkpoints)
        return;
    if (step == TAILRACE_RETIRE)
        buf_add_text(&line, "#retireCheckpoint()");
    else
        buf_printf(&line, "#%s(). Sequence Id: %ju",
                   step == TAILRACE_DRAIN        ? "drain"
                   : step == TAILRACE_CHECKPOINT ? "checkpoint"
                   : id > 0                      ? "reset"
                                                 : "resetToInitialState",
                   id);
    if (step == TAILRACE_RESET && id > 0)
        buf_printf(&line, " Reset attempt: %ju", c->resets++);
    frames_add(&c->frames, FRAME_NOTE, buf_slice(&line));
    c->frames.bytes.failed |= line.failed;
}

static tailrace_status take_step(struct sink_root *root, tailrace_step step, uint64_t id)
{
    struct checkpoints *c = &root->checkpoints;

    if (step == TAILRACE_CHECKPOINT && id <= last_id(c))
        return sink_refuse(root, "checkpoint %ju does not follow the last, which is %ju; reset first", id, last_id(c));

    const tailrace_status status = step == TAILRACE_RESET ? reset(root, id) : TAILRACE_OK;
    if (status != TAILRACE_OK)
        return status;
    trace(root, step, id);
    if (step == TAILRACE_DRAIN)
        frames_add(&c->frames, FRAME_ROLL, SLICE(""));
    c->has_records &= step != TAILRACE_CHECKPOINT && step != TAILRACE_RESET;
    if (step == TAILRACE_CHECKPOINT)
        return make_checkpoint(root, id);
    return step == TAILRACE_RETIRE ? land_up_to(root, id, false) : TAILRACE_OK;
}

tailrace_status tailrace_sink_step(tailrace_sink *sink, tailrace_step step, uint64_t id)
{
    struct sink_root *root = sink->root;

    if (!root->uses_checkpoints || !sink_is_root(sink) || step > TAILRACE_RETIRE)
        return sink_refuse(root, "steps are for a sink that has the option checkpoints, and not for its groups");
    pthread_mutex_lock(sink->lock);
    pthread_mutex_lock(&root->tree_lock);

    const bool has_groups = root->group_count > 0;
    pthread_mutex_unlock(&root->tree_lock);

    const tailrace_status status =
        root->has_failed || root->intake.is_over ? sink_outcome(root)
        : has_groups && (step == TAILRACE_CHECKPOINT || step == TAILRACE_RESET)
            ? sink_refuse(root, "a checkpoint cannot lie within a group; close or abandon those that are open")
            : take_step(root, step, id);
    pthread_mutex_unlock(sink->lock);
    return status;
}
