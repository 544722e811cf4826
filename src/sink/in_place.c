/* Files that grow under their final names.
 *
 * What a part gains between two commits is staged and sealed like a small file, and committed with the target's
 * identity and length. Only then is it copied, so a target holds committed records only and is never cut back. A
 * compressed target gains a whole stream each time, and so is always valid. */
#include "format/line_cut.h"
#include "sink/sink_state.h"

static int refuse(const struct sink *sink, const struct part *part, const char *why, struct error *err)
{
    return error_set(err, -EEXIST, "cannot append to %s%s: %s", sink->config.root, part->name, why);
}

static bool decompress_start(const struct sink *sink, struct buf *bytes, size_t len)
{
    const struct codec *codec = sink->config.codec;
    AUTO_BUF plain = {0};
    struct codec_stream step = {.in = buf_slice(bytes), .out = buf_reserve(&plain, len), .out_room = len};
    void *decompressor = step.out ? codec->decompressor_new(sink->config.memory / 2) : NULL;
    const char *problem = decompressor ? NULL : "";

    for (size_t before = 0; !problem && step.out_len < len && step.in.len > 0 && step.in.len != before;) {
        before = step.in.len;
        problem = codec->decompress(decompressor, &step);
    }
    if (decompressor)
        codec->decompressor_free(decompressor);
    plain.len = step.out_len;
    buf_swap(bytes, &plain);
    return !problem;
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

/* Our records must fit what someone else has written. */
static int check_foreign(struct sink *sink, struct part *part, struct slice header, struct error *err)
{
    struct store *store = sink->config.store;
    const struct codec *codec = sink->config.codec;
    AUTO_BUF bytes = {0};

    if (store->ops->read(store, part->name, 0, header.len + (codec ? MIB : CODEC_MAGIC_MAX), &bytes, err) < 0)
        return error_code(err);
    if (codec_by_magic(buf_slice(&bytes)) != codec || (codec && !decompress_start(sink, &bytes, header.len + 8)))
        return refuse(sink, part, "it is not compressed as this output is; move it away", err);
    if (header.len > 0 && !begins_with_header(buf_slice(&bytes), header))
        return refuse(sink, part,
                      "its header is not that of these records; name its columns with --fields, or move it away", err);
    if (codec || !sink->config.ends_in_newline)
        return 0;
    bytes.len = 0;
    if (store->ops->read(store, part->name, part->target.size - 1, 1, &bytes, err) < 0)
        return error_code(err);
    return slice_equal(buf_slice(&bytes), SLICE("\n")) || tail_append(&sink->tails, &part->tail, SLICE("\n"))
               ? 0
               : error_memory(err);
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
    return check_foreign(sink, part, header, err) < 0 ? error_code(err) : 1;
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
        if (intact < 0 || (intact == 0 && sink_seal(sink, part, 0, err) < 0))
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
    if (!part->grows || part->stored == 0)
        return 0;
    if (aim(sink, part, appended, err) < 0)
        return error_code(err);

    struct sealed_part gain = {.number = part->number,
                               .name = part->name,
                               .size = part->stored,
                               .proof = part->proof,
                               .records = part->records,
                               .grows = !part->is_visible,
                               .appends = part->is_visible,
                               .target = part->target};
    if (publisher_add(sink->config.publisher, &gain, t, err) < 0)
        return error_code(err);
    if (!part->is_visible) {
        free(part->name);
        part->name = strdup(gain.name);
    }
    if (part->in_ledger)
        transaction_remove(t, ENTRY_OPEN_PART, part->number);
    part->in_ledger = false;
    part->is_visible = part->dirty = true;
    part->target.size += part->stored;
    part->stored = 0;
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
            r = sink_seal(sink, part, thread, err);
    }
    return r;
}
