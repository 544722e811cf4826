/* Reads files, folders and globs once, one file after another, each from where it was left. */
#include <pthread.h>

#include "source/file_list.h"
#include "source/reader.h"

struct file_source {
    struct source base;
    const struct source_config *config;
    enum reread reread;
    bool keeps_state;
    bool has_later_runs;
    size_t next_index;
    struct file *file; /* The one being read. */
    int fd;
    struct reader reader;

    pthread_mutex_t lock; /* For what follows, and for the stored members of each file. */
    struct file_list list;
    struct sync_set unsynced;
    bool in_sync_set;
};

static ssize_t read_file(void *context, char *to, size_t len, uint64_t offset, struct error *err)
{
    const struct file_source *s = context;
    const ssize_t count = fs_read_at(s->fd, to, len, offset);

    return count < 0 ? error_system(err, (int)count, "cannot read it") : count;
}

static void start_reader(struct file_source *s)
{
    reader_start(&s->reader, &s->file->input, (struct raw_bytes){read_file, s}, s->config);
}

static int find_position(struct file_source *s, struct error *err)
{
    struct file *file = s->file;

    start_reader(s);

    const int proved = file->position.offset > 0 ? reader_prove(&s->reader, &file->position, err) : 1;
    if (proved != 0)
        return MIN(proved, 0);
    if (s->reread == REREAD_REFUSE)
        return error_set(err, -ERESTART, "it has changed");
    report(s->config->reporter, "%s is not the file that was read before, so it is read from its start",
           file->input.names.shown);
    pthread_mutex_lock(&s->lock);
    file->position = (struct position){0};
    input_name(&file->input, file->input.names.shown, (size_t)(file->input.names.path.ptr - file->input.names.shown),
               s->config->format);
    pthread_mutex_unlock(&s->lock);
    start_reader(s);
    return 0;
}

static int open_file(struct file_source *s, struct error *err)
{
    struct file *file = s->file;
    struct file_facts facts;

    s->fd = fs_open(AT_FDCWD, file->path, O_RDONLY | O_NONBLOCK);

    const int r = s->fd < 0 ? s->fd : fs_stat(s->fd, "", 0, &facts);
    if (r < 0)
        return error_system(err, r, "cannot read it");
    if (!same_file(&facts, &file->facts))
        return error_set(err, -ESTALE, "it was replaced while this run was under way; run the same command again");

    const uint64_t generation = fs_generation(s->fd);
    pthread_mutex_lock(&s->lock);
    file->facts = facts;
    file->generation = generation;
    s->in_sync_set = false;
    pthread_mutex_unlock(&s->lock);
    return find_position(s, err);
}

/* Bytes that were read before a commit began are synced by it, whenever they land. */
static int note_read(struct file_source *s, struct error *err)
{
    int r = 0;

    pthread_mutex_lock(&s->lock);
    if (s->keeps_state && !s->in_sync_set)
        r = sync_set_add(&s->unsynced, s->fd, err);
    s->in_sync_set = true;
    pthread_mutex_unlock(&s->lock);
    return r;
}

static int read_block(struct file_source *s, struct demand demand, struct block *block, struct error *err)
{
    int r = reader_next(&s->reader, demand, block, err);

    if (r != SOURCE_IDLE)
        return r;
    if (s->has_later_runs && reader_holds_back(&s->reader) && fs_has_writer(s->fd)) {
        report(s->config->reporter, "%s is still being written, so its unfinished end waits for the next run",
               s->file->input.names.shown);
        return r;
    }
    reader_complete(&s->reader);
    return reader_next(&s->reader, demand, block, err);
}

static bool stops_the_run(const struct file_source *s, int code)
{
    return code == -ERESTART || code == -ENOMEM || s->config->own.is_one_file;
}

/* Returns 0 if the file has ended with nothing to land. */
static int next_of_file(struct file_source *s, struct demand demand, struct block *block, struct error *err)
{
    int r = s->fd < 0 ? open_file(s, err) : 0;
    const bool opened = r == 0;

    if (opened)
        r = read_block(s, demand, block, err);
    if (r < 0) {
        (void)error_prefix(err, "%s", s->file->input.names.shown);
        if (stops_the_run(s, r))
            return r;
        report(s->config->reporter, "%s", err->message);
        s->base.failed_inputs++;
    }
    if (opened && note_read(s, err) < 0)
        return error_code(err);
    if (r == SOURCE_BLOCK)
        return r;
    fs_close(&s->fd);
    s->file = NULL;
    if (!opened)
        return 0;
    reader_mark_end(&s->reader, block);
    block->input_exhausted = r == SOURCE_ENDED;
    return SOURCE_BLOCK;
}

static int next(struct source *source, struct demand demand, struct block *block, struct error *err)
{
    struct file_source *s = (struct file_source *)source;
    int r = 0;

    while (r == 0) {
        while (!s->file) {
            if (s->next_index == file_count(&s->list))
                return SOURCE_ENDED;

            struct file *file = file_at(&s->list, s->next_index++);
            s->file = file->exhausted || (file->facts.size == 0 && file->position.offset == 0) ? NULL : file;
        }
        r = next_of_file(s, demand, block, err);
    }
    return r;
}

static void landed(struct source *source, const struct block *block)
{
    struct file_source *s = (struct file_source *)source;
    struct file *file = (struct file *)block->input;

    pthread_mutex_lock(&s->lock);
    file->position = block->end;
    file->exhausted = block->input_exhausted;
    file_list_touch(&s->list, file);
    pthread_mutex_unlock(&s->lock);
}

static int save(struct source *source, const struct source_commit *commit, struct error *err)
{
    struct file_source *s = (struct file_source *)source;

    (void)err;
    pthread_mutex_lock(&s->lock);
    file_list_save(&s->list, commit->transaction);
    sync_set_take(commit->unsynced, &s->unsynced);
    s->in_sync_set = false;
    pthread_mutex_unlock(&s->lock);
    return 0;
}

static int preview(struct source *source, input_visitor *visit, void *context, struct error *err)
{
    const struct file_source *s = (struct file_source *)source;
    int r = 0;

    for (size_t i = 0; r == 0 && i < file_count(&s->list); i++) {
        const struct file *file = file_at(&s->list, i);

        if (file->facts.size > 0 && (!file->like_output || file_count(&s->list) == 1))
            r = visit(context, &file->input, err);
    }
    return r;
}

static int resume(struct source *source, const struct resumption *from, struct error *err)
{
    struct file_source *s = (struct file_source *)source;

    s->reread = from->reread;
    s->keeps_state = from->ledger != NULL;
    s->has_later_runs = s->keeps_state && !s->config->own.is_one_file;
    return file_list_recall(&s->list, from, err);
}

static void close_source(struct source *source)
{
    struct file_source *s = (struct file_source *)source;

    fs_close(&s->fd);
    reader_done(&s->reader);
    file_list_done(&s->list);
    sync_set_done(&s->unsynced);
    pthread_mutex_destroy(&s->lock);
    free(s);
}

/* Standard input that comes from a file is read as that file, so that it can be resumed. */
static int add_standard_input(struct file_source *s, struct error *err)
{
    struct found_file file = {.shown = "-"};
    AUTO_BUF path = {0};

    if (!standard_input_is_file(&path, &file.facts))
        return error_usage(err, "- is a pipe or a terminal, and must be the only input");
    file.path = buf_text(&path);
    return file_list_add(&s->list, &file, err);
}

int file_source_open(const struct source_config *config, struct source **ret, struct error *err)
{
    static const struct source_ops ops = {
        .preview = preview, .resume = resume, .next = next, .landed = landed, .save = save, .close = close_source};
    const struct text_list *inputs = &config->settings->inputs;
    struct file_source *s = calloc(1, sizeof(*s));

    if (!s)
        return error_memory(err);
    s->base = (struct source){.ops = &ops, .wait_fd = -1};
    s->config = s->list.config = config;
    s->fd = -1;
    pthread_mutex_init(&s->lock, NULL);
    sync_set_init(&s->unsynced, -1);

    struct discovery discovery = {.config = config, .visit = file_list_add, .context = &s->list};
    int r = inputs->count == 0 ? add_standard_input(s, err) : 0;
    for (size_t i = 0; r == 0 && i < inputs->count; i++)
        r = strcmp(inputs->items[i], "-") == 0 ? add_standard_input(s, err)
                                               : discover(&discovery, inputs->items[i], err);
    if (r == 0 && discovery.failures > 0 && config->own.is_one_file)
        r = error_set(err, -EIO, "one output file takes all of the input, so nothing was written; mend the above");
    s->base.failed_inputs = discovery.failures;
    if (r < 0) {
        close_source(&s->base);
        return r;
    }
    *ret = &s->base;
    return 1;
}
