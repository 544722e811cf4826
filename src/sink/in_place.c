/* Files that grow under their final names.
 *
 * What a part gains between two commits is staged and sealed like a small file, and committed with the target's
 * identity and length. Only then is it copied, so a target holds committed records only and is never cut back. A
 * compressed target gains a whole stream each time, and so is always valid. */
#include "base/checksum.h"
#include "format/line_cut.h"
#include "sink/sink_state.h"

#define READ_STEP (256 * KIB)

static int refuse(const struct sink *sink, const struct part *part, const char *why, struct error *err)
{
    return error_set(err, -EEXIST, "cannot append to %s%s: %s", sink->config.root, part->name, why);
}

/* The two ends of what a file holds. */
struct ends {
    size_t wanted; /* Of its start. */
    struct buf start;
    char last;
};

static void ends_done(struct ends *ends)
{
    buf_done(&ends->start);
}

/* Returns false if the data is damaged. */
static bool decompress_into(const struct codec *codec, void *decompressor, struct codec_stream *step, struct ends *ends)
{
    for (size_t offered = SIZE_MAX; step->out_len > 0 || (step->in.len > 0 && step->in.len < offered);) {
        offered = step->in.len;
        step->out_len = 0;
        if (codec->decompress(decompressor, step))
            return false;
        buf_add(&ends->start, (struct slice){step->out, MIN(step->out_len, ends->wanted - ends->start.len)});
        if (step->out_len > 0)
            ends->last = step->out[step->out_len - 1];
    }
    return true;
}

/* It reads all of the file, since no reader would get past a stream that stops short. */
static int read_compressed_ends(const struct sink *sink, const struct part *part, struct ends *ends, struct error *err)
{
    struct store *store = sink->config.store;
    const struct codec *codec = sink->config.codec;
    AUTO_FREE char *plain = malloc(READ_STEP);
    void *decompressor = plain ? codec->decompressor_new(sink->config.memory / 2) : NULL;
    struct codec_stream step = {.out = plain, .out_room = READ_STEP};
    AUTO_BUF stored = {0};
    bool sound = true;
    int r = 0;

    if (!decompressor)
        return error_memory(err);
    for (uint64_t offset = 0; r == 0 && sound && offset < part->target.size; offset += READ_STEP) {
        buf_drop_front(&stored, stored.len - step.in.len);
        r = store->ops->read(store, part->name, offset, READ_STEP, &stored, err);
        step.in = buf_slice(&stored);
        sound = decompress_into(codec, decompressor, &step, ends);
    }
    codec->decompressor_free(decompressor);
    return r == 0 && !(sound && step.between_members) ? refuse(sink, part, "it is damaged; move it away", err) : r;
}

static int read_ends(const struct sink *sink, const struct part *part, struct ends *ends, struct error *err)
{
    struct store *store = sink->config.store;
    AUTO_BUF last = {0};

    if (store->ops->read(store, part->name, 0, ends->wanted, &ends->start, err) < 0)
        return error_code(err);
    if (codec_by_magic(buf_slice(&ends->start)) != sink->config.codec)
        return refuse(sink, part, "it is not compressed as this output is; move it away", err);
    if (sink->config.codec) {
        ends->start.len = 0;
        return read_compressed_ends(sink, part, ends, err);
    }
    if (store->ops->read(store, part->name, part->target.size - 1, 1, &last, err) < 0)
        return error_code(err);
    ends->last = buf_text(&last)[0];
    return 0;
}

static bool begins_with_header(struct slice start, struct slice header)
{
    const struct slice mark = SLICE("\xef\xbb\xbf");

    if (slice_starts_with(start, header))
        return true;
    if (slice_starts_with(start, mark))
        start = slice_from(start, mark.len);

    const struct slice line = line_before(header.ptr, header.ptr + header.len - 1);
    return slice_starts_with(start, line) &&
           (start.len == line.len || start.ptr[line.len] == '\r' || start.ptr[line.len] == '\n');
}

/* Our records must fit what someone else has written. Returns 1 if that is anything at all. */
static int check_foreign(struct sink *sink, struct part *part, struct slice header, struct error *err)
{
    CLEANUP(ends_done) struct ends ends = {.wanted = header.len + CODEC_MAGIC_MAX};

    if (read_ends(sink, part, &ends, err) < 0)
        return error_code(err);
    if (ends.start.len == 0)
        return 0;
    if (header.len > 0 && !begins_with_header(buf_slice(&ends.start), header))
        return refuse(sink, part,
                      "its header is not that of these records; name its columns with --fields, or move it away", err);
    if (sink->config.ends_in_newline && ends.last != '\n' && !tail_append(&sink->tails, &part->tail, SLICE("\n")))
        return error_memory(err);
    return 1;
}

/* A commit names the target's length, so what others have written must be durable before it. */
static int rely_on_target(struct sink *sink, const struct part *part, struct error *err)
{
    struct store *store = sink->config.store;

    return store->ops->rely_on(store, part->name, stage_unsynced(sink->config.stage), err);
}

int sink_find_target(struct sink *sink, struct part *part, struct slice header, struct error *err)
{
    struct store *store = sink->config.store;
    const int found = sink->config.appends ? store->ops->examine(store, part->name, 0, &part->target, err) : 0;

    part->is_visible = found > 0;
    if (part->is_visible && rely_on_target(sink, part, err) < 0)
        return error_code(err);
    if (found <= 0 || part->target.size == 0)
        return MIN(found, 0);
    return check_foreign(sink, part, header, err);
}

int sink_shape_blank(struct sink *sink, struct part *part, const struct parcel *parcel, struct error *err)
{
    part->layout = parcel->layout;
    return tail_append(&sink->tails, &part->tail, parcel->header) ? 0 : error_memory(err);
}

/* Returns 1 if the target is as we left it, or only longer, and then takes on its length. */
static int look_at_target(struct sink *sink, struct part *part, struct error *err)
{
    struct store *store = sink->config.store;
    struct target found;
    const int r = store->ops->examine(store, part->name, 0, &found, err);

    if (r <= 0 || !target_is_intact(&part->target, &found))
        return MIN(r, 0);
    if (found.size > part->target.size && rely_on_target(sink, part, err) < 0)
        return error_code(err);
    part->target = found;
    return 1;
}

int sink_check_targets(struct sink *sink, struct error *err)
{
    for (struct part *part = sink->open.first, *next; part; part = next) {
        const int intact = part->grows ? look_at_target(sink, part, err) : 1;

        next = part->next;
        if (intact < 0 || (intact == 0 && sink_seal(sink, part, ROLL_TAKEN_AWAY, 0, err) < 0))
            return error_code(err);
    }
    return 0;
}

/* `appended` holds the parts of this commit that have gone before, since two can share a file. */
static int aim(struct sink *sink, struct part *part, struct map *appended, struct error *err)
{
    struct store *store = sink->config.store;

    if (!part->is_visible) {
        const int r = store->ops->examine(store, NULL, part->number, &part->target, err);

        part->target.size = 0;
        return MIN(r, 0);
    }

    const struct part *before = map_get(appended, slice_of(part->name));
    const int intact = look_at_target(sink, part, err);
    if (intact <= 0)
        return intact < 0 ? intact : error_set(err, -EAGAIN, "%s%s has been taken away", sink->config.root, part->name);
    part->target.size = before ? before->target.size : part->target.size;
    return map_put(appended, slice_of(part->name), part) ? 0 : error_memory(err);
}

static int hand_over(struct sink *sink, struct part *part, struct map *appended, struct transaction *t,
                     struct error *err)
{
    if (!part->grows || (part->stored == 0 && part->is_visible))
        return 0;
    if (aim(sink, part, appended, err) < 0)
        return error_code(err);

    struct sealed_part gain = sealed_part_of(part, part->is_visible ? SEALED_MORE : SEALED_START);
    if (publisher_add(sink->config.publisher, &gain, t, err) < 0)
        return error_code(err);
    if (!part->is_visible) {
        free(part->name);
        part->name = strdup(gain.file.at.name);
    }
    if (part->in_ledger)
        transaction_remove(t, ENTRY_OPEN_PART, part->number);
    part->in_ledger = false;
    part->is_visible = part->dirty = true;
    part->target.size += part->stored;
    part->shown += part->stored;
    part->shown_checksum = checksum_join(part->shown_checksum, part->checksum, part->stored);
    part->stored = part->checksum = 0;
    part->sum = (struct codec_sum){0};
    part->number = sink->next_number++;
    return part->name ? 0 : error_memory(err);
}

int sink_save_growth(struct sink *sink, struct transaction *t, unsigned thread, struct error *err)
{
    const uint64_t limit = sink->config.rolling.size;
    AUTO_MAP appended = {0};
    int r = 0;

    for (struct part *part = sink->open.first; r == 0 && part; part = part->next) {
        if (part->grows && part_has_unpublished(part))
            r = pieces_cut(sink->pieces, part, SLICE(""), true, thread, err);
    }
    if (r == 0)
        r = pieces_settle(sink->pieces, NULL, thread, err);
    for (struct part *part = sink->sealed.first; r == 0 && part; part = part->next)
        r = hand_over(sink, part, &appended, t, err);
    for (struct part *part = sink->open.first, *next; r == 0 && part; part = next) {
        next = part->next;
        r = hand_over(sink, part, &appended, t, err);
        if (r == 0 && part->grows && limit > 0 && part->target.size >= limit)
            r = sink_seal(sink, part, ROLL_SIZE, thread, err);
    }
    return r;
}
