#include "source/files/listing.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "source/files/rotation.h"

/* Beside its sighting: its file in the catalog, its texts once more, and its share of the maps. */
#define MEMORY_PER_FILE 1000
#define UNSTEADY_RETRIES 2
#define CHANGING_MS 2000
#define LOOKS_MAX 8

static const char *keep(struct listing *l, const char *text)
{
    return arena_copy(&l->arena, slice_of(text)).ptr;
}

/* Yields NULL for a file that has been reached before. */
static int add_sighting(struct listing *l, const struct found_file *found, struct sighting **ret, struct error *err)
{
    *ret = NULL;
    if (map_get(&l->by_inode, inode_key(&found->facts)))
        return 0;
    if (l->arena.used + l->by_inode.count * MEMORY_PER_FILE > l->discovery.config->memory / 2)
        return error_usage(err, "the list of input files outgrows half of --memory after %zu of them; raise it",
                           l->by_inode.count);

    struct sighting *s = arena_alloc(&l->arena, sizeof(*s));
    if (!s)
        return error_memory(err);
    *s = (struct sighting){.found = *found, .argument = l->argument};
    s->found.shown = keep(l, found->shown);
    s->home = s->found.link = keep(l, found->link);
    s->origin = s->found.path = strcmp(found->path, found->link) == 0 ? s->found.link : keep(l, found->path);
    BUF_PUSH(&l->sightings, s);
    *ret = s;
    return l->arena.failed || l->sightings.failed || !map_put(&l->by_inode, inode_key(&s->found.facts), s)
               ? error_memory(err)
               : 0;
}

static int add_direct(void *context, const struct found_file *found, struct error *err)
{
    struct sighting *s;
    const int r = add_sighting(context, found, &s, err);

    if (s)
        s->is_direct = true;
    return r;
}

/* Standard input that comes from a file is read as that file, so that it can be resumed. */
static int add_standard_input(struct listing *l, struct error *err)
{
    struct found_file found = {.shown = "-"};
    AUTO_BUF path = {0};

    if (!standard_input_is_file(&path, &found.facts))
        return error_usage(err, "- is a pipe or a terminal, and must be the only input");
    found.link = found.path = buf_text(&path);
    return add_direct(l, &found, err);
}

int listing_take(struct listing *l, const struct argument *arguments, size_t count, struct error *err)
{
    int r = 0;

    l->discovery.visit = add_direct;
    l->discovery.visit_context = l;
    for (int retries = 0; r == 0 && retries <= UNSTEADY_RETRIES && (retries == 0 || l->discovery.unsteady); retries++) {
        l->sightings.len = l->discovery.failures = 0;
        l->discovery.unsteady = false;
        map_clear(&l->by_inode);
        arena_reset(&l->arena);
        for (l->argument = arguments; r == 0 && l->argument < arguments + count; l->argument++)
            r = strcmp(l->argument->text, "-") == 0 ? add_standard_input(l, err)
                                                    : discover(&l->discovery, l->argument->text, err);
        l->discovery.quiet = true;
    }
    return r;
}

/* A log that is there, or has been. */
struct base {
    const char *home;
    const char *origin;
    const char *shown;
    size_t below;
    const struct argument *argument;
};

struct search {
    struct listing *listing;
    struct map bases; /* By origin, and by home. */
    struct map folders;
};

static void search_done(struct search *s)
{
    map_done(&s->bases);
    map_done(&s->folders);
}

static void add_base(struct search *s, struct base base)
{
    struct arena *arena = &s->listing->arena;
    struct base *kept = map_get(&s->bases, slice_of(base.origin)) ? NULL : arena_alloc(arena, sizeof(*kept));

    if (!kept)
        return;
    *kept = base;
    arena->failed |= !map_put(&s->bases, slice_of(base.origin), kept);
    if (!map_get(&s->bases, slice_of(base.home)))
        arena->failed |= !map_put(&s->bases, slice_of(base.home), kept);
}

static const struct base *base_of(const struct search *s, const char *path)
{
    const struct rotated_name name = rotation_split(path);
    AUTO_BUF unstamped = {0};
    const struct base *base =
        rotation_add_unstamped(path, &unstamped) ? map_get(&s->bases, buf_slice(&unstamped)) : NULL;

    if (!base && path[name.base_len])
        base = map_get(&s->bases, (struct slice){path, name.base_len});
    return base || !path[name.plain_len] ? base : map_get(&s->bases, (struct slice){path, name.plain_len});
}

/* The kubelet compresses a generation under its name and ".tmp". */
static const struct base *base_of_scratch(const struct search *s, const char *path)
{
    const char *dot = strrchr(path, '.');
    AUTO_FREE char *generation = dot && strcmp(dot, ".tmp") == 0 ? strndup(path, (size_t)(dot - path)) : NULL;

    return generation ? base_of(s, generation) : NULL;
}

static void make_generation(struct listing *l, struct sighting *sighting, const struct base *base)
{
    sighting->is_generation = true;
    sighting->home = keep(l, base->home);
    sighting->origin = keep(l, base->origin);
}

static int add_generation(struct listing *l, const struct base *base, const char *path, struct error *err)
{
    struct found_file found = {.link = path, .path = path, .below = base->below};
    struct sighting *sighting;
    AUTO_BUF shown = {0};

    const int examined = fs_stat(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, &found.facts);
    l->discovery.unsteady |= examined == -ENOENT;
    if (examined < 0 || !S_ISREG(found.facts.mode) || is_like_output(&l->discovery.config->own, path))
        return 0;
    if (slice_starts_with(slice_of(path), slice_of(base->origin)))
        buf_printf(&shown, "%.*s%s", (int)rotation_split(base->shown).base_len, base->shown,
                   path + strlen(base->origin));
    else
        buf_printf(&shown, "%.*s%s", SLICE_ARG(slice_between(base->shown, basename(base->shown))), basename(path));
    found.shown = buf_text(&shown);
    l->argument = base->argument;

    const int r = shown.failed ? error_memory(err) : add_sighting(l, &found, &sighting, err);
    if (r == 0 && sighting) {
        make_generation(l, sighting, base);
        l->discovery.unsteady = true;
    }
    return r;
}

static int add_generations_in(struct search *s, int folder, struct slice prefix, struct error *err)
{
    AUTO_BUF names = {0};
    AUTO_BUF path = {0};
    int r = 0;

    if (fs_list(folder, &names) < 0)
        return 0;
    buf_add(&path, prefix);
    FOR_EACH_NAME (name, &names) {
        path.len = MIN(path.len, prefix.len);
        buf_add_text(&path, name);

        const struct base *base = r == 0 ? base_of(s, buf_text(&path)) : NULL;
        if (base)
            r = add_generation(s->listing, base, path.ptr, err);
    }
    return r;
}

static int look_beside(struct search *s, const char *origin, struct error *err)
{
    const struct slice prefix = slice_between(origin, basename(origin));
    struct discovery *d = &s->listing->discovery;
    struct file_facts facts;

    if (map_get(&s->folders, prefix))
        return 0;

    AUTO_FREE char *folder = folder_of(origin);
    if (!folder || !map_put(&s->folders, prefix, s))
        return error_memory(err);
    if (d->depend_on)
        d->depend_on(d->context, folder);

    AUTO_CLOSE int fd = fs_open_folder(AT_FDCWD, folder);
    int r = fd < 0 ? 0 : add_generations_in(s, fd, prefix, err);
    /* A file that is being renamed can slip past a look, so look until that shows nothing new. */
    d->unsteady = r == 0 && fd >= 0 && fs_stat(fd, "", 0, &facts) == 0 &&
                  (int64_t)(facts.modified_ns / 1000000) > wall_ms() - CHANGING_MS;
    for (int looks = 1; r == 0 && d->unsteady && looks < LOOKS_MAX; looks++) {
        d->unsteady = false;
        r = add_generations_in(s, fd, prefix, err);
    }
    return r;
}

static int chain_by_home(struct listing *l, struct error *err)
{
    FOR_EACH_SIGHTING (s, l) {
        struct sighting *first = map_get(&l->by_home, slice_of(s->home));
        struct sighting **link = &first;

        while (*link && (*link)->is_generation &&
               (!s->is_generation || rotation_compare((*link)->found.link, s->found.link) < 0))
            link = &(*link)->next;
        s->next = *link;
        *link = s;
        if (!map_put(&l->by_home, slice_of(s->home), first))
            return error_memory(err);
    }
    return l->arena.failed ? error_memory(err) : 0;
}

int listing_add_generations(struct listing *l, const struct catalog *c, const struct map *arguments, bool seek,
                            struct error *err)
{
    CLEANUP(search_done) struct search s = {.listing = l};
    const struct base *base;
    int r = 0;

    FOR_EACH_SIGHTING (each, l)
        add_base(&s, (struct base){each->home, each->origin, each->found.shown, each->found.below, each->argument});
    FOR_EACH_FILE (file, c) {
        const struct argument *argument = map_get(arguments, map_number_key(&file->argument));
        const struct source_names *names = &file->whole->input.names;

        if (argument)
            add_base(&s, (struct base){file->home, file->origin, names->shown, (size_t)(names->path.ptr - names->shown),
                                       argument});
    }
    FOR_EACH_SIGHTING (each, l) {
        base = base_of_scratch(&s, each->found.link);
        each->is_scratch = base != NULL;
        if (base || (base = base_of(&s, each->found.link)))
            make_generation(l, each, base);
    }
    for (size_t cursor = 0; seek && r == 0 && (base = map_next(&s.bases, &cursor));)
        r = look_beside(&s, base->origin, err);
    return r < 0 ? r : chain_by_home(l, err);
}

void listing_done(struct listing *l)
{
    buf_done(&l->sightings);
    map_done(&l->by_inode);
    map_done(&l->by_home);
    arena_done(&l->arena);
}
