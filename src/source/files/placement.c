#include "source/files/identification.h"
#include "source/files/proof.h"
#include "source/files/rotation.h"

static bool is_copy_of_path(const struct identification *id, const struct sighting *copy, int fd,
                            const struct found_file *original)
{
    /* An older generation was last written before the log that follows it was made. */
    if (copy->found.facts.modified_ns < original->facts.born_ns &&
        copy->found.facts.modified_ns != original->facts.modified_ns)
        return false;

    AUTO_CLOSE int original_fd = open_path(original->path);
    return original_fd >= 0 && is_copy_of(id->source->config, fd, original_fd);
}

static bool has_its_original(const struct identification *id, const struct sighting *s, int fd)
{
    const struct slice plain = {s->found.link, rotation_split(s->found.link).plain_len};

    for (const struct sighting *other = map_get(&id->listing->by_home, slice_of(s->home)); other; other = other->next) {
        if (other != s && (!other->is_generation || slice_equal(plain, slice_of(other->found.link))) &&
            is_copy_of_path(id, s, fd, &other->found))
            return true;
    }
    for (const struct file *file = map_get(&id->by_home, slice_of(s->home)); file; file = file->newer) {
        if (file->missing && file->fd >= 0 && is_copy_of(id->source->config, fd, file->fd))
            return true;
    }
    return false;
}

static void take_over(struct identification *id, struct file *file, struct sighting *s, int fd, enum proof proof)
{
    const bool compressed = s->found.link[rotation_split(s->found.link).plain_len] != '\0';

    attach(id, file, s);
    file->generation = fs_generation(fd);
    file->packed |= compressed;
    file->failed = file->closing = false;
    file->covered = proof == PROOF_SHORT;
    file->may_be_short = file->covered;
    file->looked = (struct stamp){0};
    if (file->exhausted && proof != PROOF_MORE)
        file->looked = file->done = stamp_of(&file->facts);
    else
        file->exhausted = file->passed = false;
    catalog_touch(id->catalog, file);
}

static enum proof proof_for(const struct identification *id, const struct file *file, const struct sighting *s, int fd)
{
    const bool same_path =
        strcmp(file->path, s->found.path) == 0 || (!s->is_generation && strcmp(file->path, file->origin) == 0);

    if (!same_path && !s->is_generation)
        return PROOF_NONE;
    if (file->whole->member > 0 || (file->ignored && file->position.offset == 0))
        return same_path && file->facts.inode != 0 && file->facts.size <= s->found.facts.size &&
                       !(file->ignored && file->facts.size != s->found.facts.size)
                   ? PROOF_MORE
                   : PROOF_NONE;

    const enum proof proof =
        file->position.offset > 0 ? prove_position(id->source->config, fd, &file->position) : PROOF_NONE;
    return proof == PROOF_SHORT && !(file->may_be_short && s->is_generation) ? PROOF_NONE : proof;
}

/* Returns whether the sighting has become a missing file's, or must wait until that can be known. */
static bool claim(struct identification *id, struct sighting *s, int fd)
{
    struct file *shorter = NULL;

    for (struct file *file = map_get(&id->by_home, slice_of(s->home)); file; file = file->newer) {
        if (!file->missing || file->fd >= 0)
            continue;
        s->waits = file->in_flight > 0 || (s->found.link[rotation_split(s->found.link).plain_len] &&
                                           id->source->base.is_stream && fs_has_writer(fd));
        if (s->waits) {
            file->scans_missed = 0;
            return true;
        }

        const enum proof proof = proof_for(id, file, s, fd);
        if (proof >= PROOF_MORE) {
            take_over(id, file, s, fd, proof);
            return true;
        }
        shorter = proof == PROOF_SHORT && !shorter ? file : shorter;
    }
    if (shorter)
        take_over(id, shorter, s, fd, PROOF_SHORT);
    return shorter != NULL;
}

/* What was there at the first start is input unless --start says otherwise, but old generations are only if named. */
static void apply_start(struct identification *id, struct file *file, const struct sighting *s)
{
    const struct file_source *source = id->source;
    const enum start start = (enum start)source->settings->start;

    if (!s->argument->is_new || source->scans > 0 || (s->is_direct && start == START_BEGINNING))
        return;

    AUTO_CLOSE int fd = open_path(file->path);
    const bool goes_on = start == START_END && !s->is_generation && !source->settings->watch;
    const bool is_plain = fd >= 0 && skip_to_end(source->config, file, fd, goes_on);
    file->generation = fd >= 0 ? fs_generation(fd) : 0;
    file->ignored = !goes_on || !is_plain;
    file->packed = !is_plain;
    if (!is_plain)
        file->position = (struct position){0};
    catalog_touch(id->catalog, file);
}

static void add_file(struct identification *id, struct sighting *s)
{
    struct file *file = catalog_add(id->catalog, s->found.shown, s->found.below);

    if (!file || !(file->path = strdup(s->found.path)) || !(file->home = strdup(s->home)) ||
        !(file->origin = strdup(s->origin))) {
        id->failed = true;
        return;
    }
    attach(id, file, s);
    apply_start(id, file, s);
    if (s->found.like_output || id->source->base.is_stream)
        catalog_touch(id->catalog, file);
    for (const struct sighting *newer = s->next; newer; newer = newer->next) {
        if (newer->file && !newer->is_generation) {
            newer->file->rank = id->catalog->next_rank++;
            catalog_touch(id->catalog, newer->file);
        }
    }
}

void place(struct identification *id, struct sighting *s)
{
    struct file *const known = map_get(&id->by_home, slice_of(s->home));

    if (s->file || s->waits || (s->is_generation && s->found.facts.size == 0 && !id->source->takes_arrivals))
        return;
    if (!id->source->takes_arrivals && (s->is_generation || known)) {
        AUTO_CLOSE int fd = open_path(s->found.path);
        struct file_facts facts;

        /* The order matters: if the original is cut between these two steps, the first has seen a copy. */
        s->waits =
            fd == -ENOENT || (fd >= 0 && (fs_stat(fd, "", 0, &facts) < 0 || !same_file(&facts, &s->found.facts) ||
                                          (s->is_generation && has_its_original(id, s, fd))));
        for (struct file *file = known; file && !s->waits && s->is_generation; file = file->newer)
            verify(id, file);
        if (s->waits || (fd >= 0 && claim(id, s, fd)))
            return;
    }
    if (!s->found.like_output || s->is_surely_input)
        add_file(id, s);
}
