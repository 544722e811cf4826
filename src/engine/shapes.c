#include "engine/shapes.h"

#include "format/json/spelling.h"
#include "record/edit.h"
#include "record/hint.h"

/* What it takes to see records as the encoder would. */
struct editing {
    struct origin origin;
    struct expander expander;
    struct buf text;
    struct buf captures;
};

void shapes_init(struct shapes *shapes, const struct job *job)
{
    *shapes = (struct shapes){.job = job, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void shape_free(struct shape *shape)
{
    plan_release(shape->plan);
    plan_release(shape->reported);
    guesses_done(&shape->guesses);
    buf_done(&shape->names);
    map_done(&shape->known);
    arena_done(&shape->arena);
    free(shape);
}

void shapes_done(struct shapes *shapes)
{
    struct shape *shape;

    for (size_t cursor = 0; (shape = map_next(&shapes->by_group, &cursor));)
        shape_free(shape);
    while ((shape = shapes->detached)) {
        shapes->detached = shape->next_detached;
        shape_free(shape);
    }
    map_done(&shapes->by_group);
    buf_done(&shapes->ended);
}

static size_t width_of(const struct shape *shape)
{
    return BUF_COUNT(&shape->names, struct slice);
}

static struct shape *shape_of_group(struct shapes *shapes, uint64_t group)
{
    struct shape *shape = map_get(&shapes->by_group, map_number_key(&group));

    if (shape || !(shape = calloc(1, sizeof(*shape))))
        return shape;
    shape->group = group;
    if (map_put(&shapes->by_group, map_number_key(&shape->group), shape))
        return shape;
    free(shape);
    return NULL;
}

struct shape *shape_for(struct shapes *shapes, const struct input *input)
{
    const struct job *job = shapes->job;

    pthread_mutex_lock(&shapes->lock);
    struct shape *shape =
        shape_of_group(shapes, job_learns_columns(job) && job_has_file_per_input(job) ? input->id : 0);
    pthread_mutex_unlock(&shapes->lock);
    return shape;
}

void shapes_note_read(struct shapes *shapes, struct shape *shape, enum mark mark)
{
    if (shape->group == 0 || mark != MARK_GROUP_END)
        return;
    pthread_mutex_lock(&shapes->lock);
    map_remove(&shapes->by_group, map_number_key(&shape->group));
    shape->next_detached = shapes->detached;
    shapes->detached = shape;
    pthread_mutex_unlock(&shapes->lock);
}

static void end_shape(struct shapes *shapes, struct shape *shape)
{
    struct shape **link = &shapes->detached;

    while (*link != shape)
        link = &(*link)->next_detached;
    *link = shape->next_detached;
    for (link = &shapes->to_save; *link && *link != shape;)
        link = &(*link)->next_to_save;
    if (*link)
        *link = shape->next_to_save;
    BUF_PUSH(&shapes->ended, shape->group);
    shape_free(shape);
}

void shapes_note_landed(struct shapes *shapes, struct shape *shape, enum mark mark)
{
    pthread_mutex_lock(&shapes->lock);
    if (shape->group != 0 && mark == MARK_GROUP_END) {
        end_shape(shapes, shape);
    } else if (shape->dirty && !shape->to_save) {
        shape->to_save = true;
        shape->next_to_save = shapes->to_save;
        shapes->to_save = shape;
    }
    pthread_mutex_unlock(&shapes->lock);
}

static struct plan *new_plan(const struct shapes *shapes, const struct shape *shape, bool sampling)
{
    const struct learnt learnt = {BUF_ITEMS(&shape->names, struct slice), width_of(shape), sampling, shape->revision,
                                  shapes->job->format->is_columnar ? &shape->guesses : NULL};

    return plan_new(&shapes->job->selection, job_learns_columns(shapes->job) ? &learnt : NULL);
}

static void report_types(const struct shapes *shapes, struct shape *shape)
{
    if (!shape->plan || !shape->plan->table || shape->plan == shape->reported)
        return;
    table_report_changes(shape->reported ? shape->reported->table : NULL, shape->plan->table,
                         shapes->job->source.reporter);
    plan_release(shape->reported);
    shape->reported = plan_hold(shape->plan);
}

struct plan *shape_plan(struct shapes *shapes, struct shape *shape)
{
    pthread_mutex_lock(&shapes->lock);
    if (!shape->plan)
        shape->plan = new_plan(shapes, shape, false);
    if (shape->guesses.by_name.count > 0)
        report_types(shapes, shape);

    struct plan *plan = shape->plan ? plan_hold(shape->plan) : NULL;
    pthread_mutex_unlock(&shapes->lock);
    return plan;
}

size_t shape_width(struct shapes *shapes, const struct shape *shape)
{
    pthread_mutex_lock(&shapes->lock);
    const size_t width = MAX(width_of(shape), shape->guesses.by_name.count);
    pthread_mutex_unlock(&shapes->lock);
    return width;
}

uint64_t shape_revision(struct shapes *shapes, const struct shape *shape)
{
    pthread_mutex_lock(&shapes->lock);
    const uint64_t revision = shape->revision;
    pthread_mutex_unlock(&shapes->lock);
    return revision;
}

static void revise(struct shape *shape)
{
    shape->revision++;
    shape->dirty = true;
    plan_release(shape->plan);
    shape->plan = NULL;
}

static void add_name(struct shape *shape, struct slice name)
{
    if (map_get(&shape->known, name))
        return;
    name = arena_copy(&shape->arena, name);
    BUF_PUSH(&shape->names, name);
    shape->arena.failed |= shape->names.failed || !map_put(&shape->known, name, shape);
    shape->name_bytes += name.len;
    revise(shape);
}

static bool can_be_written(const struct job *job, struct slice name)
{
    CLEANUP(converter_done) struct converter converter = {0};
    AUTO_BUF unused = {0};

    return !job->encoding || charset_encode(job->encoding, &converter, name, &unused);
}

static void learn_row(const struct job *job, struct shape *shape, const struct field *fields, size_t count)
{
    size_t names = 0;
    size_t bytes = 0;

    for (size_t i = 0; i < count; i++) {
        if (!map_get(&shape->known, fields[i].key->name)) {
            if (!can_be_written(job, fields[i].key->name))
                return;
            names++;
            bytes += fields[i].key->name.len;
        }
    }
    if (names == 0 || width_of(shape) + names > COLUMNS_MAX || shape->name_bytes + bytes > COLUMN_NAMES_MAX)
        return;
    for (size_t i = 0; i < count; i++)
        add_name(shape, fields[i].key->name);
}

static enum text_reading reading_of(const struct job *job, const struct format *from, struct slice name, enum hint hint)
{
    if (hint == HINT_BINARY || (from->is_raw && slice_equal(name, slice_of(from->only_field))))
        return TEXT_IS_BYTES;
    if (hint == HINT_TEXT || (from->is_table && !job->settings->infer))
        return TEXT_STAYS_TEXT;
    return hint == HINT_FLOAT ? TEXT_IS_FLOAT : TEXT_MAY_BE_TIME;
}

static void observe(const struct job *job, struct shape *shape, const struct format *from, struct slice name,
                    struct value value, struct rows *rows, const struct row *row)
{
    guesses_observe(&shape->guesses, name, value, reading_of(job, from, name, hint_of(rows, row, value)),
                    &rows->scratch);
}

static void learn_types(const struct job *job, struct shape *shape, const struct format *from, struct rows *rows,
                        const struct row *row)
{
    const struct value *cells = row_cells(rows, row);
    const struct field *fields = row_fields(rows, row);

    for (const struct key *key = rows->plan->columns; key < rows->plan->columns + rows->plan->column_count; key++) {
        if (cells[key->slot].kind != VALUE_MISSING)
            observe(job, shape, from, key->name, cells[key->slot], rows, row);
    }
    for (size_t i = 0; i < row->field_count; i++) {
        const struct key *key = fields[i].key;

        if (map_get(&shape->known, key->name))
            observe(job, shape, from, key->name, key->slot == NO_SLOT ? fields[i].value : cells[key->slot], rows, row);
    }
}

static void learn_rows(const struct job *job, struct shape *shape, const struct format *from, struct rows *rows,
                       struct sample *sample)
{
    for (const struct row *row = rows->row; row < rows->row + rows->count && sample->records > 0; row++) {
        if (is_spelled_as_javascript(&job->format_options))
            spelling_order_fields(rows, row);
        /* A repeated key shows as a problem only once it has a column, so it must not decide what is learnt. */
        if (!row->problem || row->problem_field)
            learn_row(job, shape, row_fields(rows, row), row->field_count);
        if (!row->problem && rows->plan->table)
            learn_types(job, shape, from, rows, row);
        sample->bytes -= MIN(sample->bytes, row->raw.len);
        sample->records = sample->bytes > 0 ? sample->records - 1 : 0;
    }
}

static void editing_done(struct editing *e)
{
    buf_done(&e->text);
    buf_done(&e->captures);
}

static bool edit(const struct job *job, const struct input *input, struct rows *rows, struct editing *e)
{
    if (job->path_pattern && e->captures.len == 0 && !job_capture(job, input, &e->captures) && e->captures.failed)
        return false;
    e->origin.captures = BUF_ITEMS(&e->captures, struct slice);
    if (job->settings->infer)
        rows_infer(rows);
    rows_edit(rows, &e->expander, &e->origin, &e->text);
    return !e->text.failed && !rows_failed(rows);
}

/* Most of what is new about a column leaves its type as it was. Returns false when memory has run out. */
static bool settle_types(const struct shapes *shapes, struct shape *shape, const struct plan *before)
{
    if (!before->table || !shape->guesses.changed)
        return true;

    struct plan *after = shape->guesses.arena.failed ? NULL : new_plan(shapes, shape, false);
    if (!after)
        return false;
    if (!slice_equal(before->table->packed, after->table->packed))
        revise(shape);
    shape->dirty = true;
    shape->guesses.changed = false;
    plan_release(after);
    return true;
}

int shape_learn(struct shapes *shapes, struct shape *shape, const struct input *input, struct slice data,
                uint32_t context, struct sample *sample, struct error *err)
{
    const struct decoder *decoder = format_decoder(input->format);
    CLEANUP(rows_done) struct rows rows = {.context = context, .has_hints = input->has_hints};
    CLEANUP(editing_done) struct editing editing = {.origin = {.names = &input->names, .at = data.ptr, .line = 1}};

    pthread_mutex_lock(&shapes->lock);
    struct plan *plan = new_plan(shapes, shape, sample->is_first_look);
    bool sound = plan && rows_use_plan(&rows, plan);
    while (sound && data.len > 0 && sample->records > 0) {
        rows_clear(&rows);
        decoder->decode(&input->preamble, &data, &rows);
        sound = !rows_failed(&rows) && (!plan->table || edit(shapes->job, input, &rows, &editing));
        if (sound)
            learn_rows(shapes->job, shape, input->format, &rows, sample);
    }
    sound = sound && !shape->arena.failed && settle_types(shapes, shape, plan);
    pthread_mutex_unlock(&shapes->lock);
    plan_release(plan);
    return sound ? 0 : error_memory(err);
}

static int load_shape(void *context, uint64_t group, struct unpacker *value, struct error *err)
{
    struct shape *shape = shape_of_group(context, group);

    if (!shape)
        return error_memory(err);
    guesses_unpack(&shape->guesses, value);
    while (value->rest.len > 0 && !value->bad)
        add_name(shape, unpack_bytes(value));
    shape->dirty = shape->guesses.changed = false;
    return shape->arena.failed || shape->guesses.arena.failed ? error_memory(err) : 0;
}

int shapes_load(struct shapes *shapes, struct ledger *ledger, struct error *err)
{
    return ledger_load(ledger, ENTRY_SHAPE, load_shape, shapes, err);
}

int shapes_import(struct shapes *shapes, struct slice packed, struct error *err)
{
    return packed.len > 0 ? load_shape(shapes, 0, &(struct unpacker){.rest = packed}, err) : 0;
}

static void pack_shape(const struct shape *shape, struct buf *out)
{
    guesses_pack(&shape->guesses, out);
    for (size_t i = 0; i < width_of(shape); i++)
        pack_bytes(out, BUF_ITEMS(&shape->names, struct slice)[i]);
}

void shapes_export(struct shapes *shapes, struct buf *out)
{
    const struct shape *shape = map_get(&shapes->by_group, map_number_key(&(uint64_t){0}));

    out->len = 0;
    if (shape && shape_width(shapes, shape) > 0)
        pack_shape(shape, out);
}

void shapes_save(struct shapes *shapes, struct transaction *t)
{
    pthread_mutex_lock(&shapes->lock);
    for (size_t i = 0; i < BUF_COUNT(&shapes->ended, uint64_t); i++)
        transaction_remove(t, ENTRY_SHAPE, BUF_ITEMS(&shapes->ended, uint64_t)[i]);
    shapes->ended.len = 0;
    for (struct shape *shape = shapes->to_save; shape; shape = shape->next_to_save) {
        pack_shape(shape, &t->value);
        transaction_put(t, ENTRY_SHAPE, shape->group);
        shape->dirty = shape->to_save = false;
    }
    shapes->to_save = NULL;
    pthread_mutex_unlock(&shapes->lock);
}
