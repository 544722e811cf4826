#include "source/files/catalog.h"

#include "base/clock.h"
#include "source/files/discover.h"
#include "source/tally.h"

enum {
    FLAG_EXHAUSTED = 1,
    FLAG_PACKED = 2,
    FLAG_IGNORED = 4,
    FLAG_FLAWED = 8,
    FLAG_MAY_BE_SHORT = 16,
    FLAG_CLOSING = 32
};

void catalog_init(struct catalog *c, const struct source_config *config)
{
    *c = (struct catalog){.config = config, .next_id = 1, .next_rank = 1};
    sync_set_init(&c->unsynced, -1);
}

static size_t below_of(const struct reading *reading)
{
    return (size_t)(reading->input.names.path.ptr - reading->shown);
}

static struct reading *reading_new(const struct catalog *c, struct file *file, struct slice shown, const char *member,
                                   size_t below)
{
    struct reading *reading = calloc(1, sizeof(*reading) + shown.len + (member ? strlen(member) + 1 : 0) + 1);

    if (!reading)
        return NULL;

    char *end = mempcpy(reading->shown, shown.ptr, shown.len);
    if (member)
        (void)stpcpy(stpcpy(end, "/"), member);
    reading->file = file;
    input_name(&reading->input, reading->shown, MIN(below, shown.len), c->config);
    return reading;
}

static void reading_free(struct reading *reading)
{
    if (reading)
        buf_done(&reading->input.preamble.state);
    free(reading);
}

struct reading *catalog_add_reading(struct catalog *c, struct file *file, const char *member)
{
    struct reading *reading = reading_new(c, file, slice_of(file_shown(file)), member, below_of(file->whole));

    if (reading) {
        reading->input.id = file->whole->input.id;
        reading->next = c->readings;
        c->readings = reading;
    }
    return reading;
}

void catalog_drop_reading(struct catalog *c, struct reading *reading)
{
    struct reading **link = &c->readings;

    while (*link && *link != reading)
        link = &(*link)->next;
    if (*link) {
        *link = reading->next;
        reading_free(reading);
    }
}

void catalog_close_file(struct catalog *c, struct file *file)
{
    c->open_count -= file->fd >= 0;
    fs_close(&file->fd);
}

static void file_free(struct catalog *c, struct file *file)
{
    catalog_close_file(c, file);
    if (file->loan)
        buf_done(&file->loan->block.data);
    free(file->loan);
    reading_free(file->whole);
    free(file->path);
    free(file->home);
    free(file->origin);
    free(file->failure);
    buf_done(&file->rejects_print);
    tally_done(&file->tally);
    free(file);
}

void catalog_done(struct catalog *c)
{
    FOR_EACH_FILE (file, c)
        file_free(c, file);
    while (c->readings)
        catalog_drop_reading(c, c->readings);
    buf_done(&c->files);
    buf_done(&c->forgotten);
    sync_set_done(&c->unsynced);
}

static struct file *add_with_id(struct catalog *c, uint64_t id, struct slice shown, size_t below)
{
    struct file *file = buf_reserve(&c->files, sizeof(struct file *)) ? calloc(1, sizeof(*file)) : NULL;

    if (!file || !(file->whole = reading_new(c, file, shown, NULL, below))) {
        free(file);
        return NULL;
    }
    file->whole->input.id = id;
    file->fd = -1;
    file->due = NEVER;
    c->next_id = id + 1;
    BUF_PUSH(&c->files, file);
    return file;
}

struct file *catalog_add(struct catalog *c, const char *shown, size_t below)
{
    struct file *file = add_with_id(c, c->next_id, slice_of(shown), below);

    if (file)
        file->rank = c->next_rank++;
    return file;
}

void catalog_touch(struct catalog *c, struct file *file)
{
    if (file->dirty)
        return;
    file->dirty = true;
    file->next_dirty = c->first_dirty;
    c->first_dirty = file;
}

bool catalog_rename(struct catalog *c, struct file *file, const char *shown, size_t below)
{
    struct reading *old = file->whole;

    if (strcmp(shown, old->shown) == 0 && below == below_of(old))
        return true;

    struct reading *renamed = reading_new(c, file, slice_of(shown), NULL, below);
    if (!renamed)
        return false;
    renamed->input.id = old->input.id;
    if (file_is_begun(file)) {
        renamed->member = old->member;
        renamed->members_hash = old->members_hash;
        renamed->input.format = old->input.format;
        renamed->input.preamble = old->input.preamble;
        old->input.preamble.state = (struct buf){0};
    }
    file->whole = renamed;
    reading_free(old);
    return true;
}

bool catalog_set_text(struct catalog *c, struct file *file, char **text, const char *value)
{
    if (*text && strcmp(*text, value) == 0)
        return true;

    char *copy = strdup(value);
    if (!copy)
        return false;
    free(*text);
    *text = copy;
    if (file->stored)
        catalog_touch(c, file);
    return true;
}

void catalog_rewind(struct catalog *c, struct file *file)
{
    struct reading *whole = file->whole;

    file->position = (struct position){0};
    file->looked = (struct stamp){0};
    file->exhausted = file->flawed = false;
    file->stored_read = file->stored_landed = 0;
    tally_done(&file->tally);
    whole->member = whole->members_hash = 0;
    input_name(&whole->input, whole->shown, below_of(whole), c->config);
    if (file->stored)
        catalog_touch(c, file);
}

/* If the file came back after a power cut and its entry did not, it would be read again. */
static int sync_folder_of(struct catalog *c, const struct file *file, char **last, struct error *err)
{
    char *folder = folder_of(file->path);
    const bool repeated = folder && *last && strcmp(folder, *last) == 0;
    AUTO_CLOSE int fd = folder && !repeated ? fs_open_folder(AT_FDCWD, folder) : -1;

    free(*last);
    *last = folder;
    return fd < 0 ? 0 : sync_set_add(&c->unsynced, fd, err);
}

int catalog_forget_where(struct catalog *c, bool (*is_done_with)(void *context, struct file *file), void *context,
                         struct error *err)
{
    AUTO_FREE char *last_folder = NULL;
    size_t kept = 0;
    int r = 0;

    FOR_EACH_FILE (file, c) {
        if (r == 0 && is_done_with(context, file)) {
            if (file->stored) {
                BUF_PUSH(&c->forgotten, file->whole->input.id);
                r = sync_folder_of(c, file, &last_folder, err);
            }
            file_free(c, file);
        } else {
            BUF_ITEMS(&c->files, struct file *)[kept++] = file;
        }
    }
    c->files.len = kept * sizeof(struct file *);
    c->first_dirty = NULL;
    FOR_EACH_FILE (file, c) {
        if (file->dirty) {
            file->next_dirty = c->first_dirty;
            c->first_dirty = file;
        }
    }
    return r;
}

/* Mostly the three paths are the same. */
static void pack_path(const char *path, const char *usual, struct buf *out)
{
    pack_bytes(out, strcmp(path, usual) == 0 ? SLICE("") : slice_of(path));
}

static char *unpack_path(struct unpacker *u, const char *usual)
{
    const struct slice path = unpack_bytes(u);

    return path.len > 0 || !usual ? strndup(path.ptr, path.len) : strdup(usual);
}

static void pack_file(const struct file *file, struct buf *out)
{
    const uint64_t numbers[] = {
        file->argument,          file->rank,
        file->facts.device,      file->facts.inode,
        file->generation,        file->facts.size,
        file->facts.modified_ns, file->done.size,
        file->done.modified_ns,  file->done.changed_ns,
        file->whole->member,     file->whole->members_hash,
        file->hashed.size,       file->hashed.modified_ns,
        file->content_hash,      file->stored_landed,
    };

    pack_bytes(out, slice_of(file_shown(file)));
    pack_number(out, below_of(file->whole));
    pack_bytes(out, slice_of(file->path));
    pack_path(file->home, file->path, out);
    pack_path(file->origin, file->home, out);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        pack_number(out, numbers[i]);
    pack_number(out, (file->exhausted ? FLAG_EXHAUSTED : 0U) | (file->packed ? FLAG_PACKED : 0U) |
                         (file->ignored ? FLAG_IGNORED : 0U) | (file->flawed ? FLAG_FLAWED : 0U) |
                         (file->may_be_short ? FLAG_MAY_BE_SHORT : 0U) | (file->closing ? FLAG_CLOSING : 0U));
    pack_bytes(out, buf_slice(&file->rejects_print));
    tally_pack(&file->tally, out);
    input_pack_place(&file->whole->input, &file->position, out);
}

static void unpack_facts(struct file *file, struct unpacker *u)
{
    uint64_t *const numbers[] = {
        &file->argument,          &file->rank,
        &file->facts.device,      &file->facts.inode,
        &file->generation,        &file->facts.size,
        &file->facts.modified_ns, &file->done.size,
        &file->done.modified_ns,  &file->done.changed_ns,
        &file->whole->member,     &file->whole->members_hash,
        &file->hashed.size,       &file->hashed.modified_ns,
        &file->content_hash,      &file->stored_landed,
    };

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *numbers[i] = unpack_number(u);

    const uint64_t flags = unpack_number(u);
    file->exhausted = flags & FLAG_EXHAUSTED;
    file->packed = flags & FLAG_PACKED;
    file->ignored = flags & FLAG_IGNORED;
    file->flawed = flags & FLAG_FLAWED;
    file->may_be_short = flags & FLAG_MAY_BE_SHORT;
    file->closing = flags & FLAG_CLOSING;
    file->stored_stamp = stamp_of(&file->facts);
    file->facts.changed_ns = file->done.changed_ns;
    file->looked = file->exhausted ? file->done : (struct stamp){0};
    file->stored_read = file->stored_landed;
    buf_add(&file->rejects_print, unpack_bytes(u));
    tally_unpack(&file->tally, u);
    input_unpack_place(&file->whole->input, &file->position, u);
}

static int load_file(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    struct catalog *c = context;
    const struct slice shown = unpack_bytes(value);
    struct file *file = add_with_id(c, id, shown, unpack_number(value));

    if (!file)
        return error_memory(err);
    file->stored = true;
    file->path = unpack_path(value, NULL);
    file->home = unpack_path(value, file->path);
    file->origin = unpack_path(value, file->home);
    unpack_facts(file, value);
    c->next_rank = MAX(c->next_rank, file->rank + 1);
    return file->path && file->home && file->origin && !file->rejects_print.failed &&
                   !file->whole->input.preamble.state.failed
               ? 0
               : error_memory(err);
}

int catalog_load(struct catalog *c, struct ledger *ledger, struct error *err)
{
    return ledger_load(ledger, ENTRY_INPUT, load_file, c, err);
}

void catalog_save(struct catalog *c, const struct source_commit *commit)
{
    struct transaction *t = commit->transaction;

    t->changes.failed |= c->forgotten.failed;
    for (size_t i = 0; i < BUF_COUNT(&c->forgotten, uint64_t); i++)
        transaction_remove(t, ENTRY_INPUT, BUF_ITEMS(&c->forgotten, uint64_t)[i]);
    c->forgotten.len = 0;
    for (struct file *file = c->first_dirty; file; file = file->next_dirty) {
        t->value.failed |= file->position.offset > 0 && file->whole->input.preamble.state.failed;
        pack_file(file, &t->value);
        transaction_put(t, ENTRY_INPUT, file->whole->input.id);
        file->dirty = false;
        file->stored = true;
    }
    c->first_dirty = NULL;
    sync_set_take(commit->unsynced, &c->unsynced);
}
