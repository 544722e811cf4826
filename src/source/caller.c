/* The source of a sink: what a program has written, as frames from the intake.
 *
 * The sink's own bytes are one endless input. A group comes whole, and is an input of its own. With the caller's
 * position a commit stores the start of any record that is not complete, so it may fall anywhere in the bytes. */
#include <stdatomic.h>

#include "base/clock.h"
#include "source/intake.h"
#include "source/reader_inside.h"

#define OWN_ID 1
#define OWN_NAME "sink"

struct group_input {
    struct input input;
    struct group_input *next; /* Of those that have ended. */
    atomic_bool has_landed;
    char name[];
};

struct channel {
    struct input *input;
    struct reader reader;
    bool is_started;
    struct channel *outer;
    struct channel *inner; /* It stays, for the next group at that depth. */
};

struct caller_source {
    struct source base;
    const struct source_config *config;
    struct intake *intake;

    struct buf parcel;
    int64_t linger_until;
    struct slice frames; /* Of the parcel, still to be looked at. */
    struct slice bytes;  /* Of one frame, still to be read. */

    struct input own_input;
    struct channel own;
    struct channel *current;
    struct group_input *first_group;
    struct group_input *last_group;
    uint64_t last_id;
    int64_t quiet_since;
    bool is_paused; /* In a long reject, until the next frame has been acted on. */
    bool is_closed;

    struct buf entry; /* The caller waits from when this is packed until it is saved. */
    bool saves_entry;

    struct position resumed;
    struct buf resumed_bytes;
};

static void take_parcel(struct caller_source *s)
{
    buf_recycle(&s->parcel, 4 * FRAMES_FULL);
    s->frames = intake_take(s->intake, &s->parcel, &s->linger_until) ? buf_slice(&s->parcel) : SLICE("");
    s->base.wake_at = s->linger_until;
}

/* Leaves the frame where it is, and yields what follows it. */
static bool peek_frame(struct caller_source *s, enum frame_kind *kind, struct slice *payload, struct slice *after)
{
    if (s->frames.len == 0 && !s->parcel.failed)
        take_parcel(s);
    *after = s->frames;
    return !s->parcel.failed && frames_next(after, kind, payload);
}

static ssize_t read_frames(void *context, char *to, size_t len, uint64_t offset, struct error *err)
{
    struct caller_source *s = context;
    enum frame_kind kind;
    struct slice payload;
    struct slice after;

    (void)offset;
    (void)err;
    while (s->bytes.len == 0) {
        if (!peek_frame(s, &kind, &payload, &after) || kind > FRAME_RECORDS)
            return 0;
        s->bytes = payload;
        s->quiet_since = steady_ms();
        s->frames = after;
    }
    len = MIN(len, s->bytes.len);
    memcpy(to, s->bytes.ptr, len);
    s->bytes = slice_from(s->bytes, len);
    return (ssize_t)len;
}

static int start_channel(struct caller_source *s, enum frame_kind kind, struct error *err)
{
    struct channel *c = s->current;
    const struct format *format = kind == FRAME_RECORDS ? format_by_word(SLICE("jsonl")) : c->input->format;
    const struct format *before = s->resumed.offset > 0 || s->resumed_bytes.len > 0 ? s->own_input.format : format;

    if (c == &s->own && kind == FRAME_BYTES)
        format = s->config->format ? s->config->format : format_default();
    if (c == &s->own && format != before && s->resumed_bytes.len > 0)
        return error_usage(err, "its last commit fell within a record of %s; go on with that format", before->name);
    c->input->format = format;
    c->input->has_hints = kind == FRAME_RECORDS && s->intake->has_hints;
    c->is_started = true;
    reader_start(&c->reader, c->input, (struct raw_bytes){.read = read_frames, .context = s, .is_sequential = true},
                 s->config);
    if (c == &s->own) {
        /* No position could lie within compressed or converted bytes. */
        if (s->config->encoding && kind == FRAME_BYTES && s->intake->position_kind)
            return error_usage(err, "--input-encoding cannot go with a position; write UTF-8, or use groups");
        c->reader.stream.sniffed |= s->intake->position_kind;
        if (format == before && s->resumed.offset > 0 &&
            reader_skip(&c->reader, &s->resumed, (struct restart){s->resumed.offset, s->resumed.offset}, err) < 0)
            return error_code(err);
        buf_add(&c->reader.pending, buf_slice(&s->resumed_bytes));
    }
    if (kind == FRAME_RECORDS)
        c->reader.stream.encoding = NULL;
    return s->config->admit(s->config->admit_context, c->input, err);
}

static void reap_groups(struct caller_source *s, bool all)
{
    while (s->first_group && (all || s->first_group->has_landed)) {
        struct group_input *group = s->first_group;

        s->first_group = group->next;
        buf_done(&group->input.preamble.state);
        free(group);
    }
}

static int begin_group(struct caller_source *s, struct slice name, struct error *err)
{
    struct channel *outer = s->current;

    name = name.len > 0 ? name : slice_of(outer->input->names.shown);
    outer->inner = outer->inner ? outer->inner : calloc(1, sizeof(*outer->inner));

    struct group_input *group = outer->inner ? calloc(1, sizeof(*group) + name.len + 1 + BUF_SLACK) : NULL;
    if (!group)
        return error_memory(err);
    memcpy(group->name, name.ptr, name.len);
    group->input.id = ++s->last_id;
    input_name(&group->input, group->name, 0, s->config);
    /* An output without a format of its own is lines, which would spell the records of a table as JSON. */
    if (!s->config->format && !s->config->output_format)
        group->input.format = format_default();
    /* Its records go to the files of the group that it is in. */
    if (outer != &s->own && s->intake->groups_make_files) {
        group->input.id = outer->input->id;
        group->input.names = outer->input->names;
    }
    reap_groups(s, false);
    s->current = outer->inner;
    s->current->outer = outer;
    s->current->input = &group->input;
    s->current->is_started = false;
    return 0;
}

static void end_group(struct caller_source *s)
{
    struct group_input *group = (struct group_input *)s->current->input;

    *(s->first_group ? &s->last_group->next : &s->first_group) = group;
    s->last_group = group;
    s->current = s->current->outer;
}

static int pack_entry(struct caller_source *s, struct slice position, struct error *err)
{
    const struct reader *r = &s->own.reader;

    s->entry.len = 0;
    pack_number(&s->entry, s->intake->position_kind);
    pack_bytes(&s->entry, position);
    pack_bytes(&s->entry, s->own.is_started ? unread(r) : buf_slice(&s->resumed_bytes));
    pack_bytes(&s->entry, slice_of(s->own_input.format->name));
    input_pack_place(&s->own_input,
                     !s->own.is_started ? &s->resumed
                     : r->begun         ? &r->position
                                        : &(struct position){0},
                     &s->entry);
    return s->entry.failed ? error_memory(err) : 0;
}

/* Returns SOURCE_BLOCK, or 0 if the frame gives none. */
static int act_on(struct caller_source *s, enum frame_kind kind, struct slice payload, struct block *block,
                  struct error *err)
{
    struct channel *c = s->current;

    if (kind == FRAME_BEGIN)
        return begin_group(s, payload, err);
    block_clear(block, c->input);
    if (kind == FRAME_NOTE) {
        block->kind = BLOCK_NOTE;
        buf_add(&block->data, payload);
    } else if (kind == FRAME_END || kind == FRAME_CLOSE) {
        if (c->is_started)
            reader_mark_end(&c->reader, block);
        /* The end of the run ends the sink's own files, and an empty one must not use a group's number. */
        block->mark = c->outer == &s->own ? MARK_GROUP_END : MARK_NONE;
        block->receipt.exhausted = true;
        s->is_closed = kind == FRAME_CLOSE;
        if (c->outer)
            end_group(s);
    } else {
        block->mark = kind == FRAME_WINDOW ? MARK_WINDOW : kind == FRAME_ROLL ? MARK_ROLL : MARK_COMMIT;
    }
    if (kind >= FRAME_COMMIT && s->intake->position_kind && pack_entry(s, payload, err) < 0)
        return error_code(err);
    return SOURCE_BLOCK;
}

/* Gives the records that must land before a frame of this kind is acted on. */
static int read_up_to(struct caller_source *s, enum frame_kind kind, struct demand demand, struct block *block,
                      struct error *err)
{
    struct channel *c = s->current;

    if (kind == FRAME_END || kind == FRAME_CLOSE) {
        reader_complete(&c->reader);
        return reader_next(&c->reader, demand, block, err);
    }
    /* Nothing can land in the middle of a reject. */
    if (c->reader.in_oversize) {
        s->is_paused = true;
        reader_pause_oversize(&c->reader, block);
        return SOURCE_BLOCK;
    }

    const bool ends_lines =
        kind == FRAME_WINDOW || kind == FRAME_ROLL || (kind == FRAME_COMMIT && !s->intake->position_kind);
    return ends_lines && reader_release_lines(&c->reader, block) ? SOURCE_BLOCK : 0;
}

/* Only the sink's own bytes come as they are written, and with checkpoints not even those. */
static int time_out_record(struct caller_source *s, struct block *block)
{
    const int64_t due = s->quiet_since + (int64_t)s->config->settings->multiline_timeout;

    if (!s->config->format_options->multiline || s->current != &s->own || !s->own.is_started ||
        s->intake->position_kind == POSITION_OF_CHECKPOINTS)
        return SOURCE_IDLE;
    if (steady_ms() >= due)
        return reader_release_lines(&s->own.reader, block) ? SOURCE_BLOCK : SOURCE_IDLE;
    s->base.wake_at = MIN(s->linger_until, due);
    return SOURCE_IDLE;
}

/* Returns 0 if it must be called again. */
static int step(struct caller_source *s, struct demand demand, struct block *block, struct error *err)
{
    struct channel *c = s->current;
    enum frame_kind kind;
    struct slice payload;
    struct slice after;
    int r = c->is_started && !s->is_paused ? reader_next(&c->reader, demand, block, err) : 0;

    if (r < 0 || r == SOURCE_BLOCK)
        return r;
    if (!peek_frame(s, &kind, &payload, &after))
        return s->parcel.failed ? error_memory(err) : time_out_record(s, block);
    if (kind <= FRAME_RECORDS)
        return c->is_started ? 0 : start_channel(s, kind, err);
    if (kind == FRAME_CLOSE && !c->is_started && s->resumed_bytes.len > 0)
        return start_channel(s, FRAME_BYTES, err);
    r = c->is_started ? read_up_to(s, kind, demand, block, err) : 0;
    if (r < 0 || r == SOURCE_BLOCK)
        return r;
    s->frames = after;
    s->is_paused = false;
    return act_on(s, kind, payload, block, err);
}

static int next(struct source *source, struct demand demand, struct block *block, struct error *err)
{
    struct caller_source *s = (struct caller_source *)source;
    int r = s->is_closed ? SOURCE_ENDED : 0;

    if (source->winding_down && intake_may_stop(s->intake))
        return error_set(err, -ECANCELED, "the sink was abandoned");
    if (!s->intake->is_ready)
        intake_set_ready(s->intake);
    while (r == 0)
        r = step(s, demand, block, err);
    return r < 0 ? error_prefix(err, "%s", s->current->input->names.shown) : r;
}

static void landed(struct source *source, const struct block *block)
{
    struct caller_source *s = (struct caller_source *)source;
    const bool is_own = block->input == &s->own_input;
    const bool is_asked = is_own && (block->mark == MARK_COMMIT || block->receipt.exhausted);

    s->saves_entry = s->intake->position_kind && is_asked;
    source->holds_commits = s->intake->commits_unasked ? !is_own && block->mark != MARK_GROUP_END : !is_asked;
    if (!is_own && block->receipt.exhausted)
        ((struct group_input *)block->input)->has_landed = true;
}

static int save(struct source *source, const struct source_commit *commit, struct error *err)
{
    struct caller_source *s = (struct caller_source *)source;

    (void)err;

    if (s->saves_entry) {
        buf_add(&commit->transaction->value, buf_slice(&s->entry));
        transaction_put(commit->transaction, ENTRY_CALLER, 0);
    }
    s->saves_entry = false;
    return 0;
}

static void committed(struct source *source)
{
    intake_note_commit(((struct caller_source *)source)->intake);
}

static int load_entry(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    struct caller_source *s = context;
    const uint64_t kind = unpack_number(value);

    (void)id;
    if (kind == POSITION_OF_CHECKPOINTS && kind != s->intake->position_kind)
        return error_usage(err, "this output is written with checkpoints, and some may be held; set the option "
                                "checkpoints, or choose another output");
    if (kind != s->intake->position_kind)
        return error_usage(err, "this output is written together with a position, which would no longer hold; open the "
                                "sink with one and without checkpoints, or choose another output");
    buf_add(&s->intake->position, unpack_bytes(value));
    buf_add(&s->resumed_bytes, unpack_bytes(value));

    const struct format *format = format_by_word(unpack_bytes(value));
    value->bad |= !format;
    s->own_input.format = format ? format : s->own_input.format;
    input_unpack_place(&s->own_input, &s->resumed, value);
    return s->intake->position.failed || s->resumed_bytes.failed ? error_memory(err) : 0;
}

static int resume(struct source *source, const struct resumption *from, struct error *err)
{
    struct caller_source *s = (struct caller_source *)source;
    struct intake *in = s->intake;

    if (in->is_ready)
        return 0;
    /* Files that show only at the end are all or nothing, so that a program that has failed can be run again. */
    in->commits_unasked = !in->position_kind && !s->config->own.is_one_file && !s->config->settings->shards;
    if (!from->ledger)
        return in->position_kind ? error_usage(err, "-o - keeps no state, so it has no position; write to files") : 0;
    fs_close(&in->stage_fd);
    in->stage_fd = fs_duplicate(from->stage_fd);
    in->position.len = in->stage_path.len = 0;
    buf_append(&in->stage_path, from->stage_path, strlen(from->stage_path) + 1);
    if (in->stage_fd < 0)
        return error_system(err, in->stage_fd, "cannot open %s", from->stage_path);
    return ledger_load(from->ledger, ENTRY_CALLER, load_entry, s, err);
}

static int preview(struct source *source, input_visitor *visit, void *context, struct error *err)
{
    const struct caller_source *s = (struct caller_source *)source;

    return s->config->format && !s->config->settings->path_pattern ? visit(context, &s->own_input, err) : 0;
}

static void close_source(struct source *source)
{
    struct caller_source *s = (struct caller_source *)source;

    while (s->current->outer)
        end_group(s);
    reap_groups(s, true);
    reader_done(&s->own.reader);
    for (struct channel *c; (c = s->own.inner); free(c)) {
        s->own.inner = c->inner;
        reader_done(&c->reader);
    }
    buf_done(&s->own_input.preamble.state);
    buf_done(&s->parcel);
    buf_done(&s->entry);
    buf_done(&s->resumed_bytes);
    free(s);
}

int caller_source_open(const struct source_config *config, struct source **ret, struct error *err)
{
    static const char own_name[sizeof(OWN_NAME) + BUF_SLACK] = OWN_NAME;
    static const struct source_ops ops = {.preview = preview,
                                          .resume = resume,
                                          .next = next,
                                          .landed = landed,
                                          .save = save,
                                          .committed = committed,
                                          .close = close_source};

    if (!config->intake)
        return 0;
    if (config->settings->inputs.count > 0 || config->settings->follow)
        return error_usage(err, "a sink's input is what is written to it; remove the option %s",
                           config->settings->follow ? "follow" : "input");

    struct caller_source *s = calloc(1, sizeof(*s));
    if (!s)
        return error_memory(err);
    s->base = (struct source){
        .ops = &ops, .is_stream = true, .is_pipe = true, .wait_fd = config->intake->wake_fd, .wake_at = NEVER};
    s->config = config;
    s->linger_until = NEVER;
    s->intake = config->intake;
    s->last_id = s->own_input.id = OWN_ID;
    input_name(&s->own_input, own_name, 0, config);
    s->own.input = &s->own_input;
    s->current = &s->own;
    *ret = &s->base;
    return 1;
}
