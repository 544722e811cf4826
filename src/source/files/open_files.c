/* Keeps descriptors and cursors within their limits. */
#include "source/files/file_source.h"

void file_release(struct file_source *s, struct file *file)
{
    if (file->cursor)
        cursor_close(file->cursor);
    catalog_close_file(&s->catalog, file);
}

void file_set_aside(struct file_source *s, struct file *file)
{
    if (s->catalog.open_count > s->open_max && !file->missing)
        file_release(s, file);
}

int file_open(struct file_source *s, struct file *file)
{
    struct file_facts facts;

    if (file->fd >= 0)
        return 0;

    AUTO_CLOSE int fd = fs_open(AT_FDCWD, file->path, O_RDONLY | O_NONBLOCK);
    const int r = fd < 0 ? fd : fs_stat(fd, "", 0, &facts);
    if (r < 0)
        return r == -ENOENT ? -ESTALE : r;

    const uint64_t generation = fs_generation(fd);
    if (!same_file(&facts, &file->facts) || (file->generation != 0 && generation != file->generation))
        return -ESTALE;
    file->facts = facts;
    file->generation = generation;
    file->fd = take_fd(&fd);
    file->was_open = true;
    s->catalog.open_count++;
    return 0;
}

struct cursor *other_packed_cursor(const struct file_source *s, const struct file *file)
{
    for (size_t i = 0; i < CURSORS_MAX && s->cursors[i]; i++) {
        if (s->cursors[i]->file && s->cursors[i]->file != file && cursor_is_packed(s->cursors[i]))
            return s->cursors[i];
    }
    return NULL;
}

/* A plain file is cheap to open again, and a packed one is not. */
struct cursor *cursor_to_use(struct file_source *s)
{
    struct cursor *oldest = NULL;

    for (size_t i = 0; i < CURSORS_MAX; i++) {
        struct cursor *c = s->cursors[i];

        if (!c && (c = s->cursors[i] = calloc(1, sizeof(*c)))) {
            c->catalog = &s->catalog;
            c->filter = &s->filter;
            c->lock = &s->lock;
        }
        if (!c || !c->file)
            return c;
        if (!cursor_is_packed(c) && !c->is_trial && (!oldest || c->last_used < oldest->last_used))
            oldest = c;
    }
    if (oldest) {
        struct file *file = oldest->file;

        cursor_close(oldest);
        file_set_aside(s, file);
    }
    return oldest;
}
