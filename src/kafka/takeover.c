/* What a partition's new owner does first. It compares the group's offset with the store:
 *
 *   offset  metadata  witness
 *   none              none     The first start.
 *   none              some     The offsets have expired or were deleted. That is damage.
 *   some    ours      any      The usual case. The manifest must be there, and no witness may be later.
 *   some    other     any      Someone has set the offset, with Kafka's tools. It holds, and what was
 *                              stored below it but never published is committed again. */
#include "base/hash.h"
#include "kafka/group.h"
#include "record/path_text.h"

#define RESET_TOOL "kafka-consumer-groups.sh --reset-offsets"

struct takeover {
    struct group *group;
    const char *name; /* The group's. */
    const struct buf *all;
    struct buf proposals;
    uint64_t published;
};

static void add_topic_folder(const struct takeover *t, const char *topic, struct buf *out)
{
    buf_printf(out, STATE_FOLDER "/group-%016jx/%s/", hash_bytes(slice_of(t->name)), topic);
}

/* --start end is for the partitions that the topic had at the group's first start, and no later ones. */
static int was_there_at_first(const struct takeover *t, const struct bookmark *partition, struct error *err)
{
    struct shared_store *store = t->group->shared;
    AUTO_BUF name = {0};
    AUTO_BUF text = {0};
    size_t count = 0;

    for (size_t i = 0; i < BUF_COUNT(t->all, struct bookmark); i++)
        count += BUF_ITEMS(t->all, struct bookmark)[i].topic == partition->topic;
    add_topic_folder(t, partition->topic, &name);
    buf_add_text(&name, "skipped-partitions");
    buf_printf(&text, "%zu\n", t->group->config->settings->start == START_BEGINNING ? 0 : count);
    if (!*buf_text(&name) || text.failed)
        return error_memory(err);

    int r = store->ops->examine(store, name.ptr, NULL, err);
    if (r == 0)
        r = store->ops->put(store, name.ptr, buf_slice(&text), false, err);
    if (r > 0 || r == -EEXIST) {
        text.len = 0;
        r = store->ops->get(store, name.ptr, &text, err);
    }
    return r < 0 ? r : partition->partition < strtol(buf_text(&text), NULL, 10);
}

static int choose_start(const struct takeover *t, struct bookmark *partition, struct error *err)
{
    const int skips = was_there_at_first(t, partition, err);
    int64_t low = 0;
    int64_t high = 0;

    if (skips < 0 || consumer_bounds(t->group->consumer, partition, &low, &high, err) < 0)
        return error_code(err);
    partition->offset = skips ? high : low;
    return 0;
}

static int check_agreement(const struct takeover *t, const struct kafka_partition *p, const struct manifest *last,
                           struct error *err)
{
    if (p->committed.offset >= 0 && (p->edition.number == 0 || p->edition.number == last->edition.number))
        return 0;
    return error_set(err, -EUCLEAN,
                     "the state is damaged: %s has landed in %s up to offset %ju, but the group %s has %s. Stop its "
                     "members, and go on from there with " RESET_TOOL " --group %s --topic %s:%d --to-offset %ju "
                     "--execute; or, if the topic was made anew, with --to-earliest",
                     p->input.input.names.shown, *t->group->root ? t->group->root : "./", last->offset, t->name,
                     p->committed.offset < 0 ? "no offset for it, as when offsets expire"
                                             : "gone back to an older commit",
                     t->name, p->committed.topic, p->committed.partition, last->offset);
}

static int finish_last_commit(struct takeover *t, struct kafka_partition *p, struct manifest *last, struct error *err)
{
    const struct shelf shelf = group_shelf(t->group, p);
    struct edition witness;
    AUTO_BUF bytes = {0};

    if (shelf_last_witness(&shelf, &witness, err) < 0)
        return error_code(err);
    last->edition = witness.number > p->edition.number ? witness : p->edition;
    if (last->edition.number == 0)
        return 0;

    const int r = manifest_read(&shelf, last, &bytes, err);
    if (r == -ENOENT)
        return error_set(err, -EUCLEAN,
                         "the group %s has landed %s before, but %s%s lacks its last commit. Give this output a group "
                         "of its own; or, to go on here, stop the members and run " RESET_TOOL
                         " --group %s --topic %s --to-current --execute",
                         t->name, p->input.input.names.shown, shelf.root, shelf.folder, t->name, p->committed.topic);
    if (r < 0 || check_agreement(t, p, last, err) < 0)
        return error_code(err);
    if (witness.number < last->edition.number &&
        (manifest_witness(&shelf, last, err) < 0 || shelf.store->ops->settle(shelf.store, err) < 0))
        return error_code(err);
    return manifest_fulfil(&shelf, last, &t->published, err);
}

/* What looks like damage to a member that has been replaced is only its successor's work. */
static int doubt_damage(const struct takeover *t, const struct kafka_partition *p, struct error *err)
{
    struct bookmark now = p->committed;
    struct error asking;

    if (err->code != -EUCLEAN)
        return error_code(err);
    if (consumer_committed(t->group->consumer, &now, 1, &asking) < 0)
        *err = asking;
    else if (now.offset != p->committed.offset || strcmp(now.note, p->committed.note) != 0)
        return error_set(err, -ESTALE, "another member has taken over %s", p->input.input.names.shown);
    return error_code(err);
}

/* Setting an offset wipes the metadata, which may have been all that named the files of a member that had died. */
static int restore_last_commit(const struct takeover *t, struct kafka_partition *p, struct error *err)
{
    const struct shelf shelf = group_shelf(t->group, p);
    const int r = shelf_find_unwitnessed(&shelf, (uint64_t)p->committed.offset, &p->edition, err);

    if (r < 0 || p->edition.number == 0)
        return r;
    edition_spell(&p->edition, p->committed.note, sizeof(p->committed.note));
    return consumer_commit(t->group->consumer, &p->committed, 1, err);
}

static int take_partition(struct takeover *t, struct kafka_partition *p, struct error *err)
{
    struct manifest last = {0};
    AUTO_BUF folder = {0};

    add_topic_folder(t, p->committed.topic, &folder);
    buf_printf(&folder, "%d/", p->committed.partition);
    p->folder = arena_copy(&t->group->partitions->arena, buf_slice(&folder)).ptr;
    p->edition = edition_parse(p->committed.offset >= 0 ? p->committed.note : "");
    if (folder.failed || !*p->folder)
        return error_memory(err);

    const bool was_set = p->committed.offset >= 0 && p->edition.number == 0;
    if ((was_set && restore_last_commit(t, p, err) < 0) || finish_last_commit(t, p, &last, err) < 0)
        return doubt_damage(t, p, err);
    if (was_set && last.edition.number > 0 && last.offset != (uint64_t)p->committed.offset)
        report(t->group->config->reporter,
               "%s had landed up to offset %ju, and goes on from %jd, as the group was told",
               p->input.input.names.shown, last.offset, p->committed.offset);
    p->lane.next_id = last.next_id;
    if (p->edition.number > 0)
        return 0;

    if (p->committed.offset < 0 && choose_start(t, &p->committed, err) < 0)
        return error_code(err);

    /* Kafka may have taken the edition after the last witness, before the offset was set. */
    const struct proposal first = {p,
                                   {{last.edition.number + 1 + (last.edition.number > 0), ""},
                                    (uint64_t)p->committed.offset,
                                    last.next_id,
                                    SLICE("")}};
    BUF_PUSH(&t->proposals, first);
    return 0;
}

static int read_offsets(const struct group *g, struct error *err)
{
    const struct partitions *partitions = g->partitions;
    AUTO_FREE struct bookmark *bookmarks = calloc(partitions->count + 1, sizeof(*bookmarks));

    if (!bookmarks)
        return error_memory(err);
    for (size_t i = 0; i < partitions->count; i++)
        bookmarks[i] = partitions->items[i].committed;

    const int r = consumer_committed(g->consumer, bookmarks, partitions->count, err);
    for (size_t i = 0; i < partitions->count; i++)
        partitions->items[i].committed = bookmarks[i];
    return r;
}

int group_take_over(struct group *g, const struct buf *all, struct error *err)
{
    struct takeover t = {.group = g, .name = g->config->settings->group, .all = all};
    int r = read_offsets(g, err);

    FOR_EACH_PARTITION(p, g->partitions)
    {
        r = r < 0 ? r : take_partition(&t, p, err);
    }
    if (r == 0)
        r = g->shared->ops->settle(g->shared, err);
    if (r == 0)
        r = group_commit(g, &t.proposals, err);
    if (t.published > 0)
        report(g->config->reporter, "published %ju file%s that a member had committed before it stopped", t.published,
               t.published == 1 ? "" : "s");
    buf_done(&t.proposals);
    return group_doubt(r, err);
}
