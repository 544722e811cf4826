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
    struct group_input *next;
    atomic_bool has_landed;
    char name[];
};

struct channel {
    struct input *input;
    struct reader reader;
    bool is_started;
};

struct caller_source {
    struct source base;
    const struct source_config *config;
    struct intake *intake;

    struct buf parcel;
    struct slice frames; /* Of the parcel, still to be looked at. */
    struct slice bytes;  /* Of one frame, still to be read. */

    struct input own_input;
    struct channel own;
    struct channel group;
    struct channel *current;
    struct group_input *first_group;
    struct group_input *last_group;
    uint64_t last_id;
    bool is_closed;

    struct buf entry; /* The caller waits from when this is packed until it is saved. */
    bool saves_entry;

    struct position resumed;
    struct buf resumed_bytes;
};

static void take_parcel(struct caller_source *s)
{
    buf_recycle(&s->parcel, 4 * FRAMES_FULL);
    s->frames = intake_take(s->intake, &s->parcel, &s->base.wake_at) ? buf_slice(&s->parcel) : SLICE("");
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
    c->is_started = true;
    reader_start(&c->reader, c->input, (struct raw_bytes){.read = read_frames, .context = s, .is_sequential = true},
                 s->config);
    if (c == &s->own) {
        /* No position could lie within compressed or converted bytes. */
        if (s->config->encoding && kind == FRAME_BYTES && s->intake->keeps_position)
            return error_usage(err, "--input-encoding cannot go with a position; write UTF-8, or use groups");
        c->reader.stream.sniffed |= s->intake->keeps_position;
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
    struct group_input *group = calloc(1, sizeof(*group) + MAX(name.len, strlen(OWN_NAME)) + 1 + BUF_SLACK);

    if (!group)
        return error_memory(err);
    name = name.len > 0 ? name : SLICE(OWN_NAME);
    memcpy(group->name, name.ptr, name.len);
    group->input.id = ++s->last_id;
    input_name(&group->input, group->name, 0, s->config);
    reap_groups(s, false);
    *(s->first_group ? &s->last_group->next : &s->first_group) = group;
    s->last_group = group;
    s->group.input = &group->input;
    s->group.is_started = false;
    s->current = &s->group;
    return 0;
}

static int pack_entry(struct caller_source *s, struct slice position, struct error *err)
{
    const struct reader *r = &s->own.reader;

    if (s->own.is_started && r->in_oversize && !s->is_closed)
        return error_set(err, -EMSGSIZE,
                         "a commit fell within a record that is past --max-record; end the record first");
    s->entry.len = 0;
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
        block->mark = kind == FRAME_END ? MARK_GROUP_END : MARK_NONE;
        block->receipt.exhausted = true;
        s->is_closed = kind == FRAME_CLOSE;
        s->current = &s->own;
    } else {
        block->mark = kind == FRAME_WINDOW ? MARK_WINDOW : kind == FRAME_ROLL ? MARK_ROLL : MARK_COMMIT;
    }
    if (kind >= FRAME_COMMIT && s->intake->keeps_position && pack_entry(s, payload, err) < 0)
        return error_code(err);
    return SOURCE_BLOCK;
}

/* Gives the records that must land before a frame of this kind is acted on. */
static int read_up_to(struct channel *c, enum frame_kind kind, struct demand demand, struct block *block,
                      struct error *err)
{
    if (kind == FRAME_END || kind == FRAME_CLOSE) {
        reader_complete(&c->reader);
        return reader_next(&c->reader, demand, block, err);
    }
    return (kind == FRAME_WINDOW || kind == FRAME_ROLL) && reader_release_lines(&c->reader, block) ? SOURCE_BLOCK : 0;
}

/* Returns 0 if it must be called again. */
static int step(struct caller_source *s, struct demand demand, struct block *block, struct error *err)
{
    struct channel *c = s->current;
    enum frame_kind kind;
    struct slice payload;
    struct slice after;
    int r = c->is_started ? reader_next(&c->reader, demand, block, err) : 0;

    if (r < 0 || r == SOURCE_BLOCK)
        return r;
    if (!peek_frame(s, &kind, &payload, &after))
        return s->parcel.failed ? error_memory(err) : SOURCE_IDLE;
    if (kind <= FRAME_RECORDS)
        return c->is_started ? 0 : start_channel(s, kind, err);
    if (kind == FRAME_CLOSE && !c->is_started && s->resumed_bytes.len > 0)
        return start_channel(s, FRAME_BYTES, err);
    r = c->is_started ? read_up_to(c, kind, demand, block, err) : 0;
    if (r < 0 || r == SOURCE_BLOCK)
        return r;
    s->frames = after;
    return act_on(s, kind, payload, block, err);
}

static int next(struct source *source, struct demand demand, struct block *block, struct error *err)
{
    struct caller_source *s = (struct caller_source *)source;
    int r = s->is_closed ? SOURCE_ENDED : 0;

    if (source->winding_down)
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

    s->saves_entry = s->intake->keeps_position && is_own && (block->mark == MARK_COMMIT || block->receipt.exhausted);
    source->holds_commits = s->intake->keeps_position ? !s->saves_entry : !is_own && !block->receipt.exhausted;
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

    (void)id;
    if (!s->intake->keeps_position)
        return error_usage(err, "this output is written together with a position, which would no longer hold; open the "
                                "sink with one, or choose another output");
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

    if (!from->ledger)
        return in->keeps_position ? error_usage(err, "-o - keeps no state, so it has no position; write to files") : 0;
    if (in->is_ready)
        return 0;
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

    reap_groups(s, true);
    reader_done(&s->own.reader);
    reader_done(&s->group.reader);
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
    s->intake = config->intake;
    s->last_id = s->own_input.id = OWN_ID;
    input_name(&s->own_input, own_name, 0, config);
    s->own.input = &s->own_input;
    s->current = &s->own;
    *ret = &s->base;
    return 1;
}
