#include "source/files/identification.h"
#include "source/files/proof.h"
#include "source/files/rotation.h"

static bool is_compressed(const struct sighting *s)
{
    return s->found.link[rotation_split(s->found.link).plain_len] != '\0';
}

/* Returns -ESTALE if the name no longer leads to what was listed. */
static int open_listed(const struct found_file *found)
{
    AUTO_CLOSE int fd = open_path(found->path);
    struct file_facts facts;

    if (fd == -ENOENT || (fd >= 0 && (fs_stat(fd, "", 0, &facts) < 0 || !same_file(&facts, &found->facts) ||
                                      facts.born_ns != found->facts.born_ns)))
        return -ESTALE;
    return take_fd(&fd);
}

/* Returns 1 if so, 0 if not, or -ESTALE. */
static int is_copy_of_listed(const struct identification *id, const struct sighting *copy, int fd,
                             const struct found_file *original)
{
    /* An older generation was last written before the log that follows it was made. */
    if (copy->found.facts.modified_ns < original->facts.born_ns &&
        copy->found.facts.modified_ns != original->facts.modified_ns)
        return 0;

    AUTO_CLOSE int original_fd = open_listed(original);
    if (original_fd == -ESTALE)
        return original_fd;
    return original_fd >= 0 && is_copy_of(id->source, fd, original_fd);
}

/* Returns 1 if so, 0 if not, or -ESTALE. */
static int has_its_original(const struct identification *id, struct sighting *s, int fd)
{
    const struct slice plain = {s->found.link, rotation_split(s->found.link).plain_len};
    int r = 0;

    for (const struct sighting *other = map_get(&id->listing->by_home, slice_of(s->home)); other && r == 0;
         other = other->next) {
        if (other != s && (!other->is_generation || slice_equal(plain, slice_of(other->found.link))))
            r = is_copy_of_listed(id, s, fd, &other->found);
    }
    for (struct file *file = map_get(&id->by_home, slice_of(s->home)); file && r == 0; file = file->newer) {
        r = file->missing && file->fd >= 0 && is_copy_of(id->source, fd, file->fd);
        s->deleted_original = r ? file : NULL;
    }
    return r;
}

static void take_over(struct identification *id, struct file *file, struct sighting *s, int fd, enum proof proof)
{
    attach(id, file, s);
    file->generation = fs_generation(fd);
    file->packed |= is_compressed(s);
    file->failed = false;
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
    /* Whether it has been edited is seen when it is opened. */
    if (file->rejects_print.len > 0 && same_path)
        return PROOF_MORE;
    if (file->whole->member > 0 || (file->ignored && file->position.offset == 0))
        return same_path && file->facts.inode != 0 && file->facts.size <= s->found.facts.size &&
                       !(file->ignored && file->facts.size != s->found.facts.size)
                   ? PROOF_MORE
                   : PROOF_NONE;

    const enum proof proof = file->position.offset > 0 ? prove_position(id->source, fd, &file->position) : PROOF_NONE;
    return proof == PROOF_SHORT && !(file->may_be_short && s->is_generation) ? PROOF_NONE : proof;
}

/* A file of which nothing has been read has no proof, and needs none: either way the sighting is read in full. */
static bool may_have_become(const struct file *file, const struct sighting *s)
{
    if (file_is_begun(file) || file->ignored || file->closing || file->facts.size == 0)
        return false;
    if (!s->is_generation)
        return same_content_stamp(stamp_of(&file->facts), stamp_of(&s->found.facts));
    return is_compressed(s) || s->found.facts.size >= file->facts.size;
}

/* Returns whether the sighting has become a missing file's, or must wait until that can be known. */
static bool claim(struct identification *id, struct sighting *s, int fd)
{
    struct file *shorter = NULL;
    struct file *unbegun = NULL;

    for (struct file *file = map_get(&id->by_home, slice_of(s->home)); file; file = file->newer) {
        if (!file->missing || file->fd >= 0)
            continue;
        s->waits = file->in_flight > 0 || (is_compressed(s) && id->source->base.is_stream && fs_has_writer(fd));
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
        unbegun = !unbegun && may_have_become(file, s) ? file : unbegun;
    }
    if (shorter)
        take_over(id, shorter, s, fd, PROOF_SHORT);
    else if (unbegun)
        take_over(id, unbegun, s, fd, PROOF_MORE);
    return shorter || unbegun;
}

static bool is_first_sight(const struct identification *id, const struct sighting *s)
{
    return s->argument->is_new && id->source->scans == 0;
}

/* What was there at the first start is input unless --start says otherwise, but old generations are only if named. */
static void apply_start(struct identification *id, struct file *file, const struct sighting *s)
{
    const struct file_source *source = id->source;
    const enum start start = (enum start)source->settings->start;

    if (!is_first_sight(id, s) || (s->is_direct && start == START_BEGINNING))
        return;

    AUTO_CLOSE int fd = open_path(file->path);
    const bool goes_on = start == START_END && !s->is_generation && !source->settings->watch;
    const bool is_plain = fd >= 0 && skip_to_end(id->source, file, fd, goes_on);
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
}

/* Returns 1 if the sighting is, or may yet turn out to be, something that is known already. Otherwise 0 or -ESTALE. */
static int recognise(struct identification *id, struct sighting *s)
{
    s->waits = s->is_scratch || (s->is_generation && s->found.facts.size < (is_compressed(s) ? CODEC_MAGIC_MAX : 1));
    if (s->waits)
        return 1;

    AUTO_CLOSE int fd = open_listed(&s->found);
    if (fd < 0)
        return fd == -ESTALE ? fd : 0;
    if (!s->is_generation)
        return claim(id, s, fd);

    /* The order matters: if the original is cut between these two steps, the first has seen a copy. */
    const int r = has_its_original(id, s, fd);
    s->waits = r > 0;
    if (r != 0)
        return r;
    for (struct file *file = map_get(&id->by_home, slice_of(s->home)); file; file = file->newer) {
        if (!verify(id, file))
            return -ESTALE;
    }
    return claim(id, s, fd);
}

static bool is_overtaken(const struct sighting *oldest)
{
    bool has_stranger = false;

    for (const struct sighting *s = oldest; s; s = s->next)
        has_stranger |= !s->file;
    for (const struct sighting *s = oldest; s && has_stranger; s = s->next) {
        AUTO_CLOSE int fd = open_listed(&s->found);

        if (fd == -ESTALE)
            return true;
    }
    return false;
}

static void leave_for_next_scan(struct identification *id, const struct sighting *oldest)
{
    id->source->scan_is_pressing = true;
    for (struct file *file = map_get(&id->by_home, slice_of(oldest->home)); file; file = file->newer) {
        file->unsettled = true;
        file->scans_missed = 0;
    }
}

static void rank_as_newest(struct identification *id, struct file *file)
{
    file->rank = id->catalog->next_rank++;
    if (file->stored)
        catalog_touch(id->catalog, file);
}

void place_generations(struct identification *id, struct sighting *oldest)
{
    const bool may_be_known =
        !id->source->takes_arrivals && (oldest->is_generation || map_get(&id->by_home, slice_of(oldest->home)));
    /* What is there at the first start must be noted now, or it would count as having come later. */
    const bool can_wait = !is_first_sight(id, oldest);
    bool overtaken = may_be_known && can_wait && is_overtaken(oldest);
    bool follows_new = false;

    for (struct sighting *s = oldest; s && !id->failed; s = s->next) {
        const bool is_stranger = !s->file;
        const int known = !is_stranger || overtaken ? 1 : may_be_known ? recognise(id, s) : 0;

        overtaken |= known < 0 && can_wait;
        if (known <= 0 && !overtaken && (!s->found.like_output || s->is_surely_input))
            add_file(id, s);

        /* Only a proof says where a stranger belongs. Otherwise its name does. */
        struct file *file = s->file ? s->file : s->deleted_original;
        follows_new |= is_stranger && s->file && (known <= 0 || !file_is_begun(file));
        if (file && follows_new)
            rank_as_newest(id, file);
    }
    if (overtaken)
        leave_for_next_scan(id, oldest);
}
