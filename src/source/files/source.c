#include "base/clock.h"
#include "base/hash.h"
#include "source/files/explain.h"
#include "source/files/file_source.h"
#include "source/files/partial.h"
#include "source/tally.h"

static void plan_waking(struct file_source *s)
{
    s->base.wake_at = MIN(s->scan_at, s->next_due);
}

static int next_locked(struct file_source *s, struct demand demand, struct block *block, struct error *err)
{
    if (s->in_oversize && s->base.winding_down)
        return end_torn_record(s, block, err);
    if (s->in_oversize)
        return take_turn(s, s->torn, demand, block, err);
    if (s->base.winding_down)
        return SOURCE_ENDED;

    /* A single run looks again only when it has nothing else to do, so that many changed files cost one scan. */
    int r = s->base.is_stream ? scan_attend(s, err) : 0;
    while (r == 0) {
        if (!s->first_queued && !s->base.is_stream)
            r = scan_attend(s, err);

        struct file *file = r == 0 ? queue_take(s) : NULL;
        if (!file)
            break;
        r = take_turn(s, file, demand, block, err);
    }
    if (r != 0)
        return r;
    plan_waking(s);
    return s->base.wake_at == NEVER ? SOURCE_ENDED : SOURCE_IDLE;
}

static int next(struct source *source, struct demand demand, struct block *block, struct error *err)
{
    struct file_source *s = (struct file_source *)source;

    pthread_mutex_lock(&s->lock);
    const int r = next_locked(s, demand, block, err);
    source->has_news = s->catalog.first_dirty || s->catalog.forgotten.len > 0 || s->condition.has_news;
    pthread_mutex_unlock(&s->lock);
    return r;
}

static int attend(struct source *source, struct error *err)
{
    struct file_source *s = (struct file_source *)source;

    pthread_mutex_lock(&s->lock);
    const int r = s->in_oversize ? 0 : scan_attend(s, err);
    source->wake_at = s->in_oversize ? NEVER : s->scan_at;
    pthread_mutex_unlock(&s->lock);
    return r;
}

static void move_on(struct file_source *s, struct file *file, const struct position *position,
                    const struct receipt *receipt)
{
    file->position = *position;
    file->whole->member = receipt->member;
    file->whole->members_hash = receipt->members_hash;
    file->exhausted = receipt->exhausted;
    file->done = receipt->stamp;
    file->tidied = false;
    file->awaits_parts_below = 0;
    catalog_touch(&s->catalog, file);
}

/* The format and preamble that go with a position inside a member are the member's. */
static void keep_member_context(struct input *whole, const struct input *member)
{
    whole->format = member->format;
    whole->preamble.line_end = member->preamble.line_end;
    whole->preamble.state.len = 0;
    buf_add(&whole->preamble.state, buf_slice(&member->preamble.state));
}

static void land_at(struct file_source *s, const struct block *block, const struct position *position)
{
    const struct reading *reading = (const struct reading *)block->input;
    struct file *file = reading->file;

    move_on(s, file, position, &block->receipt);
    if (reading != file->whole && position->offset > 0)
        keep_member_context(&file->whole->input, &reading->input);
}

static void landed(struct source *source, const struct block *block)
{
    struct file_source *s = (struct file_source *)source;
    struct reading *reading = (struct reading *)block->input;
    struct file *file = reading->file;

    pthread_mutex_lock(&s->lock);
    file->in_flight--;
    condition_note_landed(file, block);
    if (!block->is_trial)
        land_at(s, block, &block->end);
    if (block->receipt.also) {
        struct file *also = ((struct reading *)block->receipt.also)->file;

        also->in_flight--;
        move_on(s, also, &block->receipt.also_end, &(struct receipt){0});
    }
    if (block->mark == MARK_GROUP_END)
        catalog_drop_reading(&s->catalog, reading);
    pthread_mutex_unlock(&s->lock);
}

void file_source_land_part(struct source *source, const struct block *block, const struct position *position)
{
    struct file_source *s = (struct file_source *)source;

    pthread_mutex_lock(&s->lock);
    land_at(s, block, position);
    tally_add(&((const struct reading *)block->input)->file->tally, &block->yield);
    pthread_mutex_unlock(&s->lock);
}

static void save_arguments(struct file_source *s, struct transaction *t)
{
    for (size_t i = 0; i < BUF_COUNT(&s->stale_arguments, uint64_t); i++)
        transaction_remove(t, ENTRY_ARGUMENT, BUF_ITEMS(&s->stale_arguments, uint64_t)[i]);
    s->stale_arguments.len = 0;
    for (size_t i = 0; s->has_later_runs && !s->saved_arguments && i < s->argument_count; i++) {
        if (s->arguments[i].is_new)
            transaction_put(t, ENTRY_ARGUMENT, s->arguments[i].key);
    }
    s->saved_arguments = true;
}

static int save(struct source *source, const struct source_commit *commit, struct error *err)
{
    struct file_source *s = (struct file_source *)source;

    pthread_mutex_lock(&s->lock);
    if (s->proof_failure < 0) {
        const int r = error_system(err, s->proof_failure, "cannot read an input");

        pthread_mutex_unlock(&s->lock);
        return r;
    }
    save_arguments(s, commit->transaction);
    if (s->settings->delete_input || s->settings->move_input_to)
        chores_gather(&s->chores, &s->catalog, commit);
    condition_save(s, commit->transaction);
    catalog_save(&s->catalog, commit);
    s->last_read = NULL;
    pthread_mutex_unlock(&s->lock);
    return 0;
}

static void published(struct source *source)
{
    struct file_source *s = (struct file_source *)source;

    condition_give_receipts(s);
    source->failed_chores += chores_do(&s->chores, s->config);
}

static int preview(struct source *source, input_visitor *visit, void *context, struct error *err)
{
    struct file_source *s = (struct file_source *)source;
    const bool only_one = s->first_listing.by_inode.count == 1;

    FOR_EACH_SIGHTING (each, &s->first_listing) {
        struct input input = {0};

        if (each->found.facts.size == 0 || has_archive_name(each->found.shown))
            continue;
        input_name(&input, each->found.shown, each->found.below, s->config);

        /* Output that is read as lines would be refused for the fields that it lacks. Other formats do no harm. */
        const bool may_mislead = each->found.like_output && !only_one && input.format == format_default();
        if (!may_mislead && visit(context, &input, err) < 0)
            return error_code(err);
    }
    return 0;
}

static bool has_changed(const struct file *file)
{
    if (file->ignored || file->dormant)
        return false;
    if (!file->stored)
        return file->facts.size > 0;
    return !file->missing &&
           !same_content_stamp(file->exhausted ? file->done : file->stored_stamp, stamp_of(&file->facts));
}

/* Inputs that share an output name are numbered in reading order, so one alone would replace the file of another. */
static struct slice name_in_output(const struct file_source *s, const struct file *file)
{
    const struct source_names *names = &file->whole->input.names;

    if (s->reread == REREAD_ALL)
        return SLICE("");
    if (s->output_uses & USES(PLACE_SOURCE))
        return names->path;
    if ((s->output_uses & USES_SOURCE) == USES(PLACE_SOURCE_BASE))
        return source_base(names);
    return s->output_uses & USES(PLACE_SOURCE_NAME) ? names->name : names->stem;
}

int source_check_changes(struct file_source *s, struct error *err)
{
    const bool rereads = s->reread == REREAD_ALL || s->reread == REREAD_CHANGED;
    AUTO_MAP changed = {0};

    FOR_EACH_FILE (file, &s->catalog) {
        const struct format *begun_as = file->position.offset > 0 && !file->ignored ? file->whole->input.format : NULL;

        if (s->reread == REREAD_REFUSE && file->stored && (file->missing || file->dormant || has_changed(file)))
            return error_set(err, -ERESTART, "%s has changed, or is no longer among the inputs", file_shown(file));
        if (s->reread == REREAD_NEVER && begun_as && s->config->format && begun_as != s->config->format && file->seen &&
            !file->dormant && file_has_news(file))
            return error_usage(err, "%s was begun as %s; go on with --input-format %s, or write to a new place",
                               file_shown(file), begun_as->name, begun_as->name);
        /* The rest of a file that was left unfinished must not replace what its beginning went into. */
        if (rereads &&
            (has_changed(file) ||
             (file->seen && !file->dormant && !file->ignored && file_is_begun(file) && !file->exhausted)) &&
            !map_put(&changed, name_in_output(s, file), file))
            return error_memory(err);
    }
    FOR_EACH_FILE (file, &s->catalog) {
        if (file->seen && !file->ignored && !file->dormant && map_get(&changed, name_in_output(s, file)))
            catalog_rewind(&s->catalog, file);
    }
    return 0;
}

static int load_argument(void *context, uint64_t key, struct unpacker *value, struct error *err)
{
    struct file_source *s = context;
    struct argument *argument = map_get(&s->by_argument, map_number_key(&key));

    (void)value;
    (void)err;
    if (argument)
        argument->is_new = false;
    else
        BUF_PUSH(&s->stale_arguments, key);
    return 0;
}

/* An INPUT of an earlier run is remembered for as long as any of its files is. */
static void keep_arguments_in_use(struct file_source *s)
{
    uint64_t *keys = BUF_ITEMS(&s->stale_arguments, uint64_t);
    AUTO_MAP used = {0};
    size_t stale = 0;

    if (s->stale_arguments.len == 0)
        return;
    FOR_EACH_FILE (file, &s->catalog)
        (void)map_put(&used, map_number_key(&file->argument), file);
    for (size_t i = 0; i < BUF_COUNT(&s->stale_arguments, uint64_t); i++) {
        if (!map_get(&used, map_number_key(&keys[i])))
            keys[stale++] = keys[i];
    }
    s->stale_arguments.len = stale * sizeof(*keys);
}

/* Before the first run nothing is output yet. Entries remember that for later ones. */
static void sort_out_own_output(struct file_source *s, bool is_first_run, bool before_scan)
{
    FOR_EACH_SIGHTING (each, &s->first_listing) {
        if (before_scan && is_first_run)
            each->is_surely_input = true;
        if (!before_scan && each->found.like_output && !each->file) {
            report(s->config->reporter,
                   "not reading files that have the output's names, such as %s; if they are input, write to a "
                   "folder of its own",
                   each->found.shown);
            return;
        }
    }
}

/* In another encoding its bytes would not prove its position, and it would be taken for a new file. */
static int check_encodings(const struct file_source *s, struct error *err)
{
    FOR_EACH_FILE (file, &s->catalog) {
        const struct sighting *seen = map_get(&s->first_listing.by_inode, inode_key(&file->facts));

        if (seen && file->position.offset > 0 && file->position.encoding != source_encoding_hash(s->config) &&
            s->reread == REREAD_NEVER && strcmp(seen->found.path, file->path) == 0 &&
            (s->settings->follow || seen->found.facts.changed_ns != file->looked.changed_ns))
            return error_usage(err,
                               "%s was begun with another --input-encoding; go on with that, or write to a new place",
                               file_shown(file));
    }
    return 0;
}

static int load_catalog(struct file_source *s, struct ledger *ledger, struct error *err)
{
    struct catalog *loaded = s->config->onlooker ? s->config->onlooker->catalog : NULL;
    const struct catalog empty = s->catalog;

    if (!loaded)
        return catalog_load(&s->catalog, ledger, err);
    s->catalog = *loaded;
    *loaded = empty;
    return 0;
}

static int resume(struct source *source, const struct resumption *from, struct error *err)
{
    struct file_source *s = (struct file_source *)source;
    const int64_t began = s->now = steady_ms();

    s->reread = from->reread;
    s->replaces_output = from->replaces_output;
    s->output_uses = from->output_uses;
    s->keeps_state = from->ledger != NULL;
    s->has_later_runs = s->keeps_state && !s->config->own.is_one_file;
    if (load_catalog(s, from->ledger, err) < 0 || condition_load(&s->condition, from->ledger, err) < 0 ||
        ledger_load(from->ledger, ENTRY_ARGUMENT, load_argument, s, err) < 0 || check_encodings(s, err) < 0)
        return error_code(err);
    sort_out_own_output(s, from->is_first_run, true);
    if (scan_apply(s, &s->first_listing, err) < 0)
        return error_code(err);
    sort_out_own_output(s, from->is_first_run, false);
    explain_inputs(s);
    listing_done(&s->first_listing);
    keep_arguments_in_use(s);
    scan_plan_next(s, began);
    return !source->is_stream && s->scan_is_pressing ? scan_now(s, err) : 0;
}

static void close_source(struct source *source)
{
    struct file_source *s = (struct file_source *)source;

    for (size_t i = 0; i < CURSORS_MAX && s->cursors[i]; i++) {
        cursor_close(s->cursors[i]);
        reader_done(&s->cursors[i]->reader);
        free(s->cursors[i]);
    }
    catalog_done(&s->catalog);
    listing_done(&s->first_listing);
    chores_done(&s->chores);
    condition_done(&s->condition);
    notify_done(&s->notify);
    name_filter_done(&s->filter);
    map_done(&s->by_argument);
    map_done(&s->by_path);
    map_done(&s->finished_paths);
    arena_done(&s->finished_texts);
    buf_done(&s->stale_arguments);
    pthread_mutex_destroy(&s->lock);
    free(s->arguments);
    free(s);
}

static int name_arguments(struct file_source *s, struct error *err)
{
    const struct text_list *inputs = &s->settings->inputs;
    AUTO_BUF path = {0};

    s->arguments = calloc(MAX(inputs->count, 1), sizeof(*s->arguments));
    for (size_t i = 0; s->arguments && i < MAX(inputs->count, 1); i++) {
        struct argument *argument = &s->arguments[s->argument_count];

        argument->text = inputs->count > 0 ? inputs->items[i] : "-";
        path.len = 0;
        (void)add_link_path(argument->text, &path);
        argument->key = hash_bytes(buf_slice(&path)) >> 1;
        argument->is_new = true;
        if (map_get(&s->by_argument, map_number_key(&argument->key)) && path.len > 0)
            continue;
        s->argument_count++;
        if (!map_put(&s->by_argument, map_number_key(&argument->key), argument))
            return error_memory(err);
    }
    return s->arguments ? 0 : error_memory(err);
}

static int take_first_look(struct file_source *s, struct error *err)
{
    if (name_filter_open(&s->filter, s->settings, err) < 0 || name_arguments(s, err) < 0 ||
        scan_list(s, &s->first_listing, err) < 0)
        return error_code(err);
    s->base.failed_inputs = s->first_listing.discovery.failures;
    if (s->base.failed_inputs > 0 && s->config->own.is_one_file)
        return error_set(err, -EIO, "one output file takes all of the input, so nothing was written; mend the above");
    return 0;
}

int file_source_open(const struct source_config *config, struct source **ret, struct error *err)
{
    static const struct source_ops ops = {.preview = preview,
                                          .resume = resume,
                                          .next = next,
                                          .attend = attend,
                                          .landed = landed,
                                          .save = save,
                                          .published = published,
                                          .measure = condition_measure,
                                          .close = close_source};
    const struct settings *settings = config->settings;
    struct file_source *s = calloc(1, sizeof(*s));

    if (!s)
        return error_memory(err);
    s->base = (struct source){.ops = &ops, .is_stream = settings->follow || settings->watch, .wake_at = NEVER};
    s->config = config;
    s->settings = settings;
    s->takes_arrivals = settings->watch || settings->delete_input || settings->move_input_to;
    s->one_at_a_time = !settings->follow || SETTING_GIVEN(settings, order);
    s->open_max =
        s->base.is_stream && !config->onlooker ? MAX(fs_descriptor_limit() / 2, CURSORS_MAX) - CURSORS_MAX : 0;
    s->next_due = s->scan_at = NEVER;
    s->notify.fd = -1;
    pthread_mutex_init(&s->lock, NULL);
    catalog_init(&s->catalog, config);
    if (s->base.is_stream && !config->onlooker)
        notify_open(&s->notify, config->reporter);
    s->base.wait_fd = s->notify.fd;

    const int r = take_first_look(s, err);
    if (r < 0) {
        close_source(&s->base);
        return r;
    }
    *ret = &s->base;
    return 1;
}
