#include "base/clock.h"
#include "base/hash.h"
#include "sink/naming.h"
#include "sink/sink_state.h"

#define PLAIN_PIECE_SIZE (64 * KIB)
#define PIECE_SIZE_MIN (4 * KIB)

/* Records that follow each other and share a partition. */
struct run {
    const char *base; /* What `ends` count from. */
    struct slice bytes;
    const uint32_t *ends; /* NULL if each record is a line. */
    size_t count;
};

int sink_open(const struct sink_config *config, struct ledger *ledger, struct sink **ret, struct error *err)
{
    struct sink *sink = calloc(1, sizeof(*sink));

    if (!sink)
        return error_memory(err);
    sink->config = *config;
    sink->tails.stage = config->stage;
    sink->next_number = 1;
    sink->due_ms = NEVER;
    sink->piece_size = config->codec ? config->codec->piece_size : PLAIN_PIECE_SIZE;
    if (config->codec && config->rolling.size > 0)
        sink->piece_size = MIN(sink->piece_size, MAX(config->rolling.size / 2, PIECE_SIZE_MIN));
    sink->layouts = (struct layouts){.memory = config->memory, .roll_size = config->rolling.size};
    sink->pieces =
        pieces_new(&(struct piece_config){config->codec, config->level, config->threads, config->crew, &sink->tails,
                                          config->stage, config->is_columnar ? &sink->layouts : NULL});

    const int r = sink->pieces ? sink_load(sink, ledger, err) : error_memory(err);
    if (r < 0)
        sink_free(sink);
    else
        *ret = sink;
    return r;
}

void sink_free(struct sink *sink)
{
    if (!sink)
        return;
    pieces_free(sink->pieces);
    layouts_done(&sink->layouts);
    part_list_free(&sink->open);
    part_list_free(&sink->sealed);
    map_done(&sink->by_key);
    groups_done(&sink->groups);
    buf_done(&sink->shards);
    tails_done(&sink->tails);
    buf_done(&sink->clock_state);
    buf_done(&sink->text);
    buf_done(&sink->key);
    buf_done(&sink->written_parts);
    free(sink);
}

/* Returns the shortest start of the run that has `records` records or `bytes` bytes, or else all of it. */
ALWAYS_INLINE struct run take_front(struct run *run, uint64_t records, uint64_t bytes)
{
    struct run front = *run;

    if (LIKELY(records >= run->count && bytes >= run->bytes.len)) {
        run->count = 0;
        return front;
    }
    if (run->ends) {
        const size_t start = (size_t)(run->bytes.ptr - run->base);

        for (front.count = 1; front.count < MIN(records, run->count) && run->ends[front.count - 1] - start < bytes;)
            front.count++;
        front.bytes.len = run->ends[front.count - 1] - start;
        run->ends += front.count;
    } else {
        if (records < run->count)
            front.bytes.len = scanner()->through_nth(front.bytes, '\n', records);
        if (bytes < front.bytes.len)
            front.bytes =
                slice_between(front.bytes.ptr, (const char *)rawmemchr(front.bytes.ptr + bytes - 1, '\n') + 1);
        front.count = scanner()->count(front.bytes, '\n');
    }
    run->bytes = slice_from(run->bytes, front.bytes.len);
    run->count -= front.count;
    return front;
}

static uint64_t room_below(uint64_t limit, uint64_t used)
{
    if (limit == 0)
        return UINT64_MAX;
    return limit > used ? limit - used : 1;
}

/* Whether a compressed part has reached its size. It waits for pieces only when they could decide that. */
static int is_full_after_piece(struct sink *sink, struct part *part, unsigned thread, struct error *err)
{
    const uint64_t limit = sink->config.rolling.size;
    const uint64_t growth = part->draft.layout ? part->in_flight * DRAFT_GROWTH_MAX : part->in_flight * 33 / 32 + KIB;

    if (limit == 0 || part_size(part) + growth < limit)
        return 0;

    const int r = pieces_settle(sink->pieces, part, thread, err);
    return r < 0 ? r : part_size(part) >= limit;
}

/* Adds records from the run up to the next end of a piece or of the part. */
static int add_records(struct sink *sink, struct part *part, struct run *run, unsigned thread, struct error *err)
{
    const struct rolling *rolling = rolling_of(sink, part);
    const bool compressed = (sink->config.codec || sink->config.is_columnar) && !part->is_rejects;
    const size_t piece_size = part->draft.layout ? part->draft.piece_size : sink->piece_size;
    const size_t held = tail_length(&part->tail);
    const uint64_t room =
        compressed ? room_below(piece_size, held) : room_below(rolling->size, part->target.size + part->stored + held);
    const size_t unwanted = part->records == 0 ? sink->config.separator_len : 0;

    run->bytes = slice_from(run->bytes, unwanted);

    const struct run front = take_front(run, room_below(rolling->count, part->records), room);
    int full = !compressed && front.bytes.len >= room;

    part->records += front.count;
    part->written_ms = sink->now_ms;
    part->dirty = true;
    if (LIKELY(held + front.bytes.len < piece_size)) {
        if (!tail_append(&sink->tails, &part->tail, front.bytes))
            return error_memory(err);
    } else {
        const int r = pieces_cut(sink->pieces, part, front.bytes, false, thread, err);

        full = r < 0 ? r : compressed ? is_full_after_piece(sink, part, thread, err) : full;
        if (full < 0)
            return full;
    }
    if (front.count > 0 && (full || (rolling->count > 0 && part->records >= rolling->count)))
        return sink_seal(sink, part, full ? ROLL_SIZE : ROLL_COUNT, thread, err);
    return 0;
}

static int limit_tails(struct sink *sink, struct error *err)
{
    return sink->config.stage && tails_memory(&sink->tails) > sink->config.memory / 4 ? sink_spill(sink, err) : 0;
}

static struct part *any_part_of(const struct sink *sink, uint64_t group)
{
    struct part *part = sink->open.last;

    while (part && (part->is_rejects || part->group != group))
        part = part->previous;
    return part;
}

static int find_part(struct sink *sink, const struct parcel *parcel, uint64_t group, struct partition *partition,
                     unsigned thread, struct error *err)
{
    group = names_are_keys(sink) ? 0 : group;

    sink->key.len = 0;
    BUF_PUSH(&sink->key, group);
    if (names_are_keys(sink))
        name_file(sink->config.name, partition->key, (struct file_identity){.opened_seconds = sink->now_ms / 1000},
                  &sink->expander, &sink->key);
    else
        buf_add(&sink->key, partition->key);
    if (sink->key.failed)
        return error_memory(err);
    partition->part =
        sink->config.is_named_by_first ? any_part_of(sink, group) : map_get(&sink->by_key, buf_slice(&sink->key));
    /* One that a marker has opened did not know how many columns there are. */
    if (partition->part && partition->part->records == 0 && partition->part->layout == hash_bytes(parcel->header))
        partition->part->layout = parcel->layout;
    if (partition->part && partition->part->layout == parcel->layout)
        return 0;
    if (partition->part && part_is_blank(partition->part))
        return sink_shape_blank(sink, partition->part, parcel, err);

    const int r = partition->part                        ? sink_seal(sink, partition->part, ROLL_SHAPE, thread, err)
                  : sink->config.roll_on == ROLL_ON_NAME ? sink_seal_for_new_name(sink, thread, err)
                                                         : 0;
    if (r < 0 || limit_tails(sink, err) < 0)
        return error_code(err);
    return sink_open_part(sink, parcel, group, slice_from(buf_slice(&sink->key), sizeof(group)), &partition->part, err);
}

static int write_to(struct sink *sink, const struct parcel *parcel, uint64_t group, struct partition *partition,
                    struct run run, unsigned thread, struct error *err)
{
    int r = 0;

    while (r == 0 && run.count > 0) {
        if (UNLIKELY(!partition->part || partition->part->sealed) &&
            (r = find_part(sink, parcel, group, partition, thread, err)) == 0)
            BUF_PUSH(&sink->written_parts, partition->part->number);
        if (r == 0 && parcel->lane)
            r = lane_prepare(sink, parcel, (size_t)(run.ends - BUF_ITEMS(&parcel->ends, uint32_t)), thread, err);
        if (r == 0 && !partition->part->sealed)
            r = add_records(sink, partition->part, &run, thread, err);
    }
    return r;
}

static int deal_to_shards(struct sink *sink, const struct parcel *parcel, struct slice key, struct run run,
                          unsigned thread, struct error *err)
{
    const size_t count = sink->config.shards;
    struct partition *shards = (struct partition *)(void *)buf_reserve(&sink->shards, count * sizeof(*shards));
    size_t next = sink->groups.dealt % count;
    int r = shards ? 0 : error_memory(err);

    for (size_t i = 0; shards && i < count; i++)
        shards[i] = (struct partition){.key = key};
    sink->groups.dealt += run.count;
    sink->groups.dirty = true;
    for (; r == 0 && run.count > 0; next = next + 1 < count ? next + 1 : 0)
        r = write_to(sink, parcel, SHARD_GROUP | next, &shards[next],
                     take_front(&run, count > 1 ? 1 : run.count, UINT64_MAX), thread, err);
    return r;
}

static int write_in_groups(struct sink *sink, const struct parcel *parcel, struct partition *partition, struct run run,
                           unsigned thread, struct error *err)
{
    const uint64_t size = sink->config.group_size;
    int r = 0;

    while (r == 0 && run.count > 0) {
        struct group *group = groups_enter(&sink->groups, parcel->group);

        if (!group)
            return error_memory(err);

        const struct run front = take_front(&run, room_below(size, group->records), UINT64_MAX);
        const bool fills = (group->records += front.count) == size;
        r = write_to(sink, parcel, parcel->group, partition, front, thread, err);
        if (r == 0 && fills)
            r = sink_end_group(sink, parcel->group, thread, err);
    }
    return r;
}

static int write_run(struct sink *sink, const struct parcel *parcel, struct partition *partition, struct run run,
                     unsigned thread, struct error *err)
{
    if (UNLIKELY(sink->config.shards > 0))
        return deal_to_shards(sink, parcel, partition->key, run, thread, err);
    if (UNLIKELY(counts_groups(sink)))
        return write_in_groups(sink, parcel, partition, run, thread, err);
    return write_to(sink, parcel, parcel->group, partition, run, thread, err);
}

int sink_write(struct sink *sink, struct parcel *parcel, unsigned thread, struct error *err)
{
    struct partition **partitions = BUF_ITEMS(&parcel->partitions, struct partition *);
    const uint32_t *ends = parcel->ends.len > 0 ? BUF_ITEMS(&parcel->ends, uint32_t) : NULL;
    const uint32_t *routes = BUF_ITEMS(&parcel->routes, uint32_t);
    const char *base = parcel->bytes.ptr;
    int r = 0;

    if (parcel->count == 0)
        return 0;
    sink->changed = true;
    if (parcel->routes.len == 0 || !ends)
        r = write_run(sink, parcel, partitions[0], (struct run){base, parcel->bytes, ends, parcel->count}, thread, err);
    for (size_t first = 0, next; r == 0 && ends && first < BUF_COUNT(&parcel->routes, uint32_t); first = next) {
        for (next = first + 1; next < parcel->count && routes[next] == routes[first];)
            next++;

        const struct slice bytes = slice_between(base + (first > 0 ? ends[first - 1] : 0), base + ends[next - 1]);
        r = write_run(sink, parcel, partitions[routes[first]], (struct run){base, bytes, ends + first, next - first},
                      thread, err);
    }
    if (r == 0)
        r = sink_limit_parts(sink, thread, err);
    if (r == 0)
        r = limit_tails(sink, err);
    return r < 0 ? r : pieces_collect(sink->pieces, thread, err);
}

int sink_begin_file(struct sink *sink, struct parcel *parcel, struct error *err)
{
    struct partition *partition = BUF_ITEMS(&parcel->partitions, struct partition *)[0];
    int r = 0;

    sink->changed = true;
    if (sink->config.shards == 0)
        return sink->by_key.count > 0 && parcel->group == 0 ? 0
                                                            : find_part(sink, parcel, parcel->group, partition, 0, err);
    for (uint64_t shard = sink->groups.dealt; r == 0 && shard < sink->config.shards; shard++)
        r = find_part(sink, parcel, SHARD_GROUP | shard, partition, 0, err);
    return r;
}

int sink_write_between(struct sink *sink, uint64_t group, struct slice bytes, struct error *err)
{
    int count = 0;

    if (sink->config.is_columnar)
        return error_set(err, -EINVAL, "a Parquet file holds nothing between its records; write another format");
    for (struct part *part = sink->open.first; part; part = part->next) {
        if (part->is_rejects || (belongs_to_input(part) && part->group != group))
            continue;
        if (!tail_append(&sink->tails, &part->tail, bytes))
            return error_memory(err);
        part->dirty = sink->changed = true;
        count++;
    }
    return limit_tails(sink, err) < 0 ? error_code(err) : count;
}

int sink_reject(struct sink *sink, struct slice bytes, size_t count, unsigned thread, struct error *err)
{
    const struct rolling *rolling = &sink->config.rejects_rolling;
    struct part *part = sink->rejects;

    if (bytes.len == 0)
        return 0;

    int r = part ? 0 : sink_open_part(sink, NULL, 0, SLICE(""), &part, err);
    if (r < 0)
        return r;
    part->records += count;
    part->dirty = sink->changed = true;
    r = pieces_cut(sink->pieces, part, bytes, false, thread, err);
    if (r == 0 && count > 0 && rolling->size > 0 && part->stored >= rolling->size)
        r = sink_seal(sink, part, ROLL_SIZE, thread, err);
    return r;
}

bool sink_has_open_parts(const struct sink *sink)
{
    return sink->open.count > 0;
}

bool sink_group_has_records(struct sink *sink, uint64_t group)
{
    const struct group *entered = groups_enter(&sink->groups, group);

    return entered && entered->records > 0;
}

bool sink_has_named_a_file(const struct sink *sink)
{
    return sink->next_id > 0;
}

size_t sink_sealed_count(const struct sink *sink)
{
    return sink->sealed.count;
}

void sink_part_numbers(const struct sink *sink, uint64_t *ret_oldest_open, uint64_t *ret_next)
{
    const struct part *part = sink->open.first;

    /* An input's own parts end with it. */
    while (part && (part->grows || belongs_to_input(part)))
        part = part->next;
    *ret_next = sink->next_number;
    *ret_oldest_open = part ? part->number : UINT64_MAX;
}
