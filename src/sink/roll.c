/* When parts open and end, and what they are then called. */
#include "base/clock.h"
#include "record/path_text.h"
#include "sink/naming.h"
#include "sink/sink_state.h"

/* Beside its struct and key: its share of the map and of a transaction, and its name once it is sealed. */
#define PART_OVERHEAD 256

static size_t memory_of(const struct part *part)
{
    return sizeof(*part) + PART_OVERHEAD + (size_t)part->key_len * 3;
}

static int64_t deadline_of(const struct sink *sink, const struct part *part)
{
    const struct rolling *rolling = rolling_of(sink, part);
    const int64_t by_age = rolling->time_ms ? part->opened_ms + (int64_t)rolling->time_ms : NEVER;
    const int64_t by_quiet = rolling->idle_ms ? part->written_ms + (int64_t)rolling->idle_ms : NEVER;

    return MIN(by_age, by_quiet);
}

int sink_add_part(struct sink *sink, struct part *part, struct error *err)
{
    part_list_add(&sink->open, part);
    sink->parts_memory += memory_of(part);
    sink->due_ms = MIN(sink->due_ms, deadline_of(sink, part));
    if (part->is_rejects)
        sink->rejects = part;
    else if (!map_put(&sink->by_key, part_lookup_key(part), part))
        return error_memory(err);
    return 0;
}

static struct file_identity identity_of(struct sink *sink, const struct part *part)
{
    const struct group *group = counts_groups(sink) ? groups_enter(&sink->groups, part->group) : NULL;

    return (struct file_identity){.id = part->lane ? part->lane->next_id : sink->next_id,
                                  .opened_seconds = part->opened_ms / 1000,
                                  .group = group ? group->number : 0,
                                  .shard = part->group & ~SHARD_GROUP,
                                  .shards = sink->config.shards};
}

static const char *name_of(struct sink *sink, const struct part *part)
{
    const int64_t opened = part->opened_ms / 1000;
    const struct lane *lane = part->lane;
    char time[TIME_TEXT_MAX];

    sink->text.len = 0;
    if (sink->sets_aside && !part->is_rejects)
        buf_add_text(&sink->text, REJECTS_FOLDER "/");
    if (part->is_rejects)
        buf_printf(&sink->text, REJECTS_FOLDER "/%.*s-%s-%s%ju.jsonl",
                   (int)timestamp_format(NULL, "%Y%m%dT%H%M%SZ", opened, time, sizeof(time)), time,
                   sink->config.rejects_tag, lane ? lane->label : "", lane ? lane->rejects_from : part->number);
    else
        name_file(sink->config.name, part_key(part), identity_of(sink, part), &sink->expander, &sink->text);
    return buf_text(&sink->text);
}

static int give_name(struct sink *sink, struct part *part, struct error *err)
{
    part->name = strdup(name_of(sink, part));
    *(part->lane ? &part->lane->next_id : &sink->next_id) += !part->is_rejects;
    return part->name && !sink->text.failed ? 0 : error_memory(err);
}

/* A name with {id} is known only for the first part to be sealed. Others are known when they open. */
static int check_name(struct sink *sink, const struct part *part, struct error *err)
{
    const bool first = !sink->checked_first_name && sink->by_key.count == 1;

    if (part->is_rejects || !sink->config.publisher)
        return 0;
    sink->checked_first_name = true;
    if (!first && (sink->config.name->uses & (USES(PLACE_ID) | USES(PLACE_UUID))))
        return 0;
    return publisher_check_name(sink->config.publisher, name_of(sink, part), err);
}

int sink_open_part(struct sink *sink, const struct parcel *parcel, uint64_t group, struct slice key, struct part **ret,
                   struct error *err)
{
    struct part *part = part_new(group, key);

    if (!part)
        return error_memory(err);
    part->number = sink->next_number++;
    part->opened_ms = part->written_ms = sink->now_ms;
    part->is_rejects = !parcel;
    part->lane = parcel ? parcel->lane : NULL;
    part->layout = parcel ? parcel->layout : 0;
    part->grows = parcel && sink->config.in_place;
    *ret = part;
    *sink->config.opened += !part->is_rejects;

    if (sink_add_part(sink, part, err) < 0 || check_name(sink, part, err) < 0 ||
        (part->grows && give_name(sink, part, err) < 0))
        return error_code(err);

    if (parcel && sink->config.is_columnar)
        return layouts_begin_part(&sink->layouts, &part->draft, parcel->header, err);

    const int continues = parcel && part->grows ? sink_find_target(sink, part, parcel->header, err) : 0;
    if (continues == 0 && parcel && !tail_append(&sink->tails, &part->tail, parcel->header))
        return error_memory(err);
    return MIN(continues, 0);
}

int sink_seal(struct sink *sink, struct part *part, enum roll_reason reason, unsigned thread, struct error *err)
{
    AUTO_BUF footer = {0};

    part_list_remove(&sink->open, part);
    part_list_add(&sink->sealed, part);
    sink->parts_memory -= memory_of(part);
    part->sealed = sink->changed = true;
    part->reason = reason;
    if (part->lane)
        lane_note_sealed(part);
    if (part->is_rejects)
        sink->rejects = NULL;
    else
        map_remove(&sink->by_key, part_lookup_key(part));
    if (part->grows)
        return part_has_unpublished(part) ? pieces_cut(sink->pieces, part, SLICE(""), true, thread, err) : 0;
    if (!part->is_rejects)
        sink->config.add_footer(sink->config.footer_context, part->records, &footer);
    if (give_name(sink, part, err) < 0)
        return error_code(err);
    return footer.failed ? error_memory(err) : pieces_cut(sink->pieces, part, buf_slice(&footer), true, thread, err);
}

static bool is_old(const struct sink *sink, const struct part *part)
{
    const uint64_t age = rolling_of(sink, part)->time_ms;

    return age > 0 && part->opened_ms + (int64_t)age <= sink->now_ms;
}

typedef bool part_test(struct sink *sink, const struct part *part, const void *context);

static int seal_where(struct sink *sink, part_test *test, const void *context, enum roll_reason reason, unsigned thread,
                      struct error *err)
{
    int r = 0;

    for (struct part *part = sink->open.first, *next; r == 0 && part; part = next) {
        next = part->next;
        if (test(sink, part, context))
            r = sink_seal(sink, part, reason == ROLL_TIME && !is_old(sink, part) ? ROLL_IDLE : reason, thread, err);
    }
    return r;
}

/* Its next records would go to the same file. */
static bool only_grows_on(const struct sink *sink, const struct part *part)
{
    return part->grows && sink->config.appends && names_are_keys(sink);
}

static bool is_in_group(struct sink *sink, const struct part *part, const void *group)
{
    return (part->group == *(const uint64_t *)group && !only_grows_on(sink, part)) ||
           (part->is_rejects && sink->config.rejects_end_with_input);
}

int sink_end_group(struct sink *sink, uint64_t group, unsigned thread, struct error *err)
{
    const int r = seal_where(sink, is_in_group, &group, ROLL_GROUP, thread, err);

    if (counts_groups(sink)) {
        groups_end(&sink->groups, group);
        sink->changed = true;
    }
    return r;
}

static bool has_records(struct sink *sink, const struct part *part, const void *unused)
{
    (void)unused;
    return !part->is_rejects && !only_grows_on(sink, part);
}

int sink_seal_for_new_name(struct sink *sink, unsigned thread, struct error *err)
{
    return seal_where(sink, has_records, NULL, ROLL_NAME, thread, err);
}

static bool is_to_end(struct sink *sink, const struct part *part, const void *context)
{
    const enum ending which = *(const enum ending *)context;

    if (which != END_OF_RUN && which != END_OF_WATCH)
        return which != END_GROWING || part->grows;
    return !(part->grows && names_are_keys(sink) && !sink->config.closes_at_end) &&
           (which == END_OF_RUN || !belongs_to_input(part));
}

int sink_end_where(struct sink *sink, enum ending which, unsigned thread, struct error *err)
{
    sink->sets_aside = which == END_AMONG_REJECTS;

    const enum roll_reason reason = which == END_ALL ? ROLL_ASKED : which == END_GROWING ? ROLL_SHAPE : ROLL_END;
    const int r = seal_where(sink, is_to_end, &which, reason, thread, err);
    if (reason == ROLL_END)
        groups_end_all(&sink->groups, which == END_OF_WATCH);
    sink->changed |= sink->groups.dirty;
    return r;
}

int sink_limit_parts(struct sink *sink, unsigned thread, struct error *err)
{
    int r = 0;

    while (r == 0 && sink->parts_memory > sink->config.memory / 4) {
        if (!sink->said_too_many)
            report(sink->config.reporter,
                   "%zu partitions are open, which is all that --memory allows, so the oldest "
                   "files end early; raise it for fewer files",
                   sink->open.count);
        sink->said_too_many = true;
        r = sink_seal(sink, sink->open.first, ROLL_MEMORY, thread, err);
    }
    return r;
}

static bool is_overdue(struct sink *sink, const struct part *part, const void *unused)
{
    const int64_t deadline = deadline_of(sink, part);

    (void)unused;
    if (deadline > sink->now_ms)
        sink->due_ms = MIN(sink->due_ms, deadline);
    return deadline <= sink->now_ms;
}

static bool has_stale_clock(struct sink *sink, const struct part *part, const void *unused)
{
    (void)unused;
    sink->text.len = 0;
    name_clock_state(sink->config.name, part->opened_ms / 1000, &sink->text);
    return !part->is_rejects && !slice_equal(buf_slice(&sink->text), buf_slice(&sink->clock_state));
}

static int follow_clock(struct sink *sink, unsigned thread, struct error *err)
{
    sink->clock_second = sink->now_ms / 1000;
    sink->text.len = 0;
    name_clock_state(sink->config.name, sink->clock_second, &sink->text);
    if (slice_equal(buf_slice(&sink->text), buf_slice(&sink->clock_state)))
        return 0;
    buf_swap(&sink->text, &sink->clock_state);
    return seal_where(sink, has_stale_clock, NULL, ROLL_CLOCK, thread, err);
}

static bool follows_clock(const struct sink *sink)
{
    return (sink->config.name->uses & USES_CLOCK) && (!names_are_keys(sink) || sink->config.closes_by_clock) &&
           !sink->config.is_named_by_first;
}

int sink_tick(struct sink *sink, unsigned thread, struct error *err)
{
    int r = 0;

    sink->now_ms = wall_ms();
    if (follows_clock(sink) && sink->now_ms / 1000 != sink->clock_second)
        r = follow_clock(sink, thread, err);
    if (r == 0 && sink->now_ms >= sink->due_ms) {
        sink->due_ms = NEVER;
        r = seal_where(sink, is_overdue, NULL, ROLL_TIME, thread, err);
    }
    return r;
}

int64_t sink_due(const struct sink *sink)
{
    if (sink->open.count == 0)
        return NEVER;
    return follows_clock(sink) ? MIN(sink->due_ms, (sink->clock_second + 1) * 1000) : sink->due_ms;
}
