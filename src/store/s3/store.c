/* Publishing in S3: an upload from the stage. A staged file goes as soon as its object is confirmed, so that
 * nothing later depends on the object being still there.
 *
 * An object's token is the stage's random identity, the file's number, and a hash of its end. The hash tells apart
 * files that had one number because a conversion started over, or the state was restored from a backup. */
#include <stdio.h>

#include "base/arena.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/token.h"
#include "store/s3/journal.h"
#include "store/s3/parallel.h"
#include "store/s3/s3.h"
#include "store/stage.h"

#define IDENTITY_FILE "s3-identity"
#define ENDPOINT_FILE "s3-endpoint"
#define KEPT_PREFIX "taken-"
#define HASHED_END (4 * KIB)

/* What has become of a file, until it is settled. */
struct sent {
    uint64_t staged;
    bool is_published;
};

struct s3_store {
    struct store base;
    struct s3_client *client;
    struct journal_folder stage;
    struct buf identity;
    struct buf endpoint;
    bool endpoint_is_saved;
    int root_fd;
    atomic_bool is_swept;
    bool stage_changed;

    struct arena sent;
    struct map sent_by_number;
    struct error failure; /* Why sending ahead stopped, unless its code is 0. */
};

static struct s3_store *s3_of(struct store *store)
{
    return (struct s3_store *)store;
}

/* Without leave to list, S3 answers 403 for a name that is free. Publishing is conditional anyway. */
static int exists(struct store *store, const char *name, struct error *err)
{
    const int r = s3_examine(s3_of(store)->client, name, &(struct s3_facts){0}, err);

    return r == -EACCES ? 0 : r;
}

static void add_token_start(const struct s3_store *s, uint64_t staged, struct buf *out)
{
    buf_printf(out, "%.*s-%ju-", SLICE_ARG(buf_slice(&s->identity)), staged);
}

static int recognise(struct store *store, const struct placed_file *file, struct error *err)
{
    struct s3_facts facts;
    AUTO_BUF ours = {0};
    const int r = s3_examine(s3_of(store)->client, file->name, &facts, err);

    if (r <= 0)
        return r < 0 ? r : FOUND_NOTHING;
    add_token_start(s3_of(store), file->staged, &ours);
    if (ours.failed)
        return error_memory(err);
    return facts.size == file->size && slice_starts_with(slice_of(facts.token), buf_slice(&ours)) ? FOUND_OURS
                                                                                                  : FOUND_ANOTHER;
}

static int remove_object(struct store *store, const struct placed_file *file, struct error *err)
{
    return s3_remove(s3_of(store)->client, file->name, err);
}

static int add_token(struct s3_store *s, uint64_t staged, const struct http_body *file, struct buf *out)
{
    char end[HASHED_END];
    const size_t len = MIN(file->len, sizeof(end));
    const ssize_t count = fs_read_at(file->fd, end, len, file->len - len);

    if (count < 0)
        return (int)count;
    add_token_start(s, staged, out);
    buf_printf(out, "%016jx", hash_bytes((struct slice){end, (size_t)count}));
    return *buf_text(out) ? 0 : -ENOMEM;
}

/* Whoever aborts just the upload, and not its witness, makes it look the same. So the bytes are not thrown away. */
static int keep_taken(struct s3_store *s, const char *staged, const struct s3_object *object, struct error *err)
{
    const struct location *where = s->client->where;
    char kept[S3_TEXT_SIZE];

    (void)snprintf(kept, sizeof(kept), KEPT_PREFIX "%s", object->token);
    s3_report_taken(s->client, object->name, where->local_root, kept);

    int r = fs_rename(s->stage.fd, staged, s->root_fd, kept);
    if (r == 0)
        r = fs_sync(s->root_fd);
    return r < 0 ? error_system(err, r, "cannot move %s/%s to %s", s->stage.path, staged, where->local_root) : 0;
}

/* The witness goes last, once nothing can bring the staged file back. What is left of that falls to settle(). */
static int finish_file(struct s3_store *s, const char *staged, struct journal *journal, struct error *err)
{
    struct error unused;
    int r = fs_remove(s->stage.fd, staged);

    if (r == 0 && journal->upload.witness.len > 0)
        r = fs_sync(s->stage.fd);
    if (r < 0)
        return error_system(err, r, "cannot remove %s/%s", s->stage.path, staged);
    if (journal_close_upload(journal, s->client, &unused) < 0)
        s->is_swept = false;
    return 0;
}

static int send_file(struct s3_store *s, const struct outgoing *file, struct error *err)
{
    CLEANUP(journal_done) struct journal journal = {0};
    struct file_facts facts = {0};
    char staged[STAGED_NAME_MAX];
    AUTO_BUF token = {0};

    staged_name(file->staged, staged);

    AUTO_CLOSE int fd = fs_open(s->stage.fd, staged, O_RDONLY | O_NOFOLLOW);
    int r = fd < 0 ? fd : fs_stat(fd, "", 0, &facts);
    const struct http_body body = {.is_file = true, .fd = fd, .len = facts.size};
    if (r < 0 || (r = add_token(s, file->staged, &body, &token)) < 0)
        return error_system(err, r, "cannot read %s/%s", s->stage.path, staged);

    const struct s3_object object = {.name = file->name,
                                     .token = token.ptr,
                                     .content_type = s->client->where->content_type,
                                     .replace = file->replace,
                                     .wants_witness = !file->replace,
                                     .size = facts.size,
                                     .body = body};
    if (journal_open(&journal, s->client, &s->stage, file->staged, &object, err) < 0)
        return error_code(err);
    r = s3_write(s->client, &object, &journal.upload, err);
    if (r == S3_TAKEN && keep_taken(s, staged, &object, err) < 0)
        return error_code(err);
    if (r >= 0)
        return finish_file(s, staged, &journal, err);

    struct error closing;
    if (r != -EEXIST || journal_close_upload(&journal, s->client, &closing) == 0)
        return r;
    *err = closing;
    return error_code(err);
}

static void forget_sent(struct s3_store *s)
{
    map_clear(&s->sent_by_number);
    arena_reset(&s->sent);
}

static struct sent *find_sent(const struct s3_store *s, uint64_t staged)
{
    return map_get(&s->sent_by_number, map_number_key(&staged));
}

/* Returns NULL when memory has run out. */
static struct sent *add_sent(struct s3_store *s, uint64_t staged)
{
    struct sent *sent = arena_alloc(&s->sent, sizeof(*sent));

    if (sent)
        *sent = (struct sent){.staged = staged};
    return sent && map_put(&s->sent_by_number, map_number_key(&sent->staged), sent) ? sent : NULL;
}

struct batch {
    struct s3_store *store;
    struct buf files; /* const struct outgoing * */
};

static int send_one_ahead(void *context, size_t index, struct error *err)
{
    const struct batch *batch = context;
    const struct outgoing *file = BUF_ITEMS(&batch->files, const struct outgoing *)[index];
    const int r = send_file(batch->store, file, err);

    find_sent(batch->store, file->staged)->is_published = r == 0;
    return r == -EEXIST ? 0 : r;
}

/* Of several files that want one name, only the first is sent, so that they are numbered in order. */
static void send_ahead(struct store *store, const struct outgoing *files, size_t count)
{
    struct s3_store *s = s3_of(store);
    struct batch batch = {.store = s};
    AUTO_MAP names = {0};

    for (const struct outgoing *file = files; file < files + count; file++) {
        const struct slice name = slice_of(file->name);
        const struct sent *sent = find_sent(s, file->staged) ?: add_sent(s, file->staged);

        if (sent && !map_get(&names, name) && map_put(&names, name, s) && !sent->is_published)
            BUF_PUSH(&batch.files, file);
    }
    if (s3_in_parallel(s->client, BUF_COUNT(&batch.files, void *), send_one_ahead, &batch, &s->failure) == 0)
        s->failure.code = 0;
    buf_done(&batch.files);
}

static int publish(struct store *store, uint64_t staged, const char *name, bool replace, struct error *err)
{
    struct s3_store *s = s3_of(store);
    struct sent *sent = find_sent(s, staged) ?: add_sent(s, staged);

    if (!sent)
        return error_memory(err);
    if (!sent->is_published && s->failure.code < 0) {
        *err = s->failure;
        s->failure.code = 0;
        return error_code(err);
    }
    if (!sent->is_published && send_file(s, &(struct outgoing){staged, name, replace}, err) < 0)
        return error_code(err);
    /* The number of a side file is used again. */
    sent->is_published = staged < STAGE_FIRST_SIDE_NUMBER;
    if (!s->endpoint_is_saved && journal_write_file(&s->stage, ENDPOINT_FILE, buf_slice(&s->endpoint), err) < 0)
        return error_code(err);
    s->endpoint_is_saved = s->stage_changed = true;
    return 0;
}

static int adopt(struct store *store, const char *name, struct error *err)
{
    (void)name, (void)err;
    s3_of(store)->stage_changed = true;
    return 0;
}

static int settle(struct store *store, struct error *err)
{
    struct s3_store *s = s3_of(store);
    const int r = s->stage_changed ? fs_sync(s->stage.fd) : 0;

    if (r < 0)
        return error_system(err, r, "cannot sync %s", s->stage.path);
    s->stage_changed = false;
    forget_sent(s);
    if (!s->is_swept && journal_sweep(s->client, &s->stage, err) < 0)
        return error_code(err);
    s->is_swept = true;
    return 0;
}

static void close_store(struct store *store)
{
    struct s3_store *s = s3_of(store);

    arena_done(&s->sent);
    map_done(&s->sent_by_number);
    s3_client_close(s->client);
    buf_done(&s->identity);
    buf_done(&s->endpoint);
    free(s);
}

static int load_identity(struct s3_store *s, struct error *err)
{
    const int r = journal_read_file(&s->stage, IDENTITY_FILE, &s->identity, err);
    char token[TOKEN_LEN + 1];

    if (r > 0 && strspn(buf_text(&s->identity), "0123456789abcdef") != TOKEN_LEN)
        return error_set(err, -EBADMSG, "%s/" IDENTITY_FILE " does not hold what was written to it", s->stage.path);
    if (r != 0 || token_new(token, err) < 0)
        return r > 0 ? 0 : error_code(err);
    buf_add_text(&s->identity, token);
    return s->identity.failed ? error_memory(err) : journal_write_file(&s->stage, IDENTITY_FILE, slice_of(token), err);
}

/* Two servers can have buckets of one name. Taking one's state for the other's would pass over all that has landed. */
static int check_endpoint(struct s3_store *s, struct error *err)
{
    const struct s3_address *address = &s->client->address;
    AUTO_BUF saved = {0};
    const int r = journal_read_file(&s->stage, ENDPOINT_FILE, &saved, err);

    buf_add(&s->endpoint, address->has_endpoint ? address->endpoint.host : SLICE("AWS"));
    if (r < 0 || !*buf_text(&s->endpoint))
        return r < 0 ? r : error_memory(err);
    s->endpoint_is_saved = r > 0;
    if (r > 0 && strcmp(buf_text(&saved), s->endpoint.ptr) != 0)
        return error_usage(err,
                           "%s has so far been at %s, and is now at %s; for another server choose another --state, "
                           "and if it is the same one remove %s/" ENDPOINT_FILE,
                           s->client->where->root, buf_text(&saved), s->endpoint.ptr, s->stage.path);
    return 0;
}

int s3_store_open(const struct location *where, int root_fd, int stage_fd, const char *stage_path, struct store **ret,
                  struct error *err)
{
    static const struct store_ops ops = {.exists = exists,
                                         .send_ahead = send_ahead,
                                         .publish = publish,
                                         .adopt = adopt,
                                         .settle = settle,
                                         .close = close_store,
                                         .recognise = recognise,
                                         .remove = remove_object};
    struct s3_store *s = malloc(sizeof(*s));

    if (!s)
        return error_memory(err);
    *s = (struct s3_store){.base.ops = &ops, .root_fd = root_fd, .stage = {stage_fd, stage_path}};

    if (s3_client_open(where, &s->client, err) < 0 || check_endpoint(s, err) < 0 || load_identity(s, err) < 0) {
        close_store(&s->base);
        return error_code(err);
    }
    *ret = &s->base;
    return 0;
}

int s3_store_probe(struct store *store, struct error *err)
{
    return s3_probe(s3_of(store)->client, err);
}

int s3_check(const struct location *where, struct error *err)
{
    struct s3_client *c = NULL;
    const int r = s3_client_open(where, &c, err);

    s3_client_close(c);
    return r;
}
