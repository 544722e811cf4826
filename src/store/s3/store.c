/* Publishing in S3: an upload from the stage. A staged file goes only once its object is confirmed.
 *
 * An object's token is the stage's random identity, the file's number, and a hash of its end. The hash tells apart
 * files that had one number because a conversion started over, or the state was restored from a backup. */
#include "base/hash.h"
#include "base/map.h"
#include "base/token.h"
#include "store/s3/journal.h"
#include "store/s3/parallel.h"
#include "store/s3/s3.h"
#include "store/stage.h"

#define IDENTITY_FILE "s3-identity"
#define ENDPOINT_FILE "s3-endpoint"
#define HASHED_END (4 * KIB)

/* What became of a file that was sent ahead. */
struct sent {
    uint64_t staged;
    uint64_t name_hash;
    bool is_published;
};

struct s3_store {
    struct store base;
    struct s3_client *client;
    struct journal_folder stage;
    struct buf identity;
    struct buf endpoint;
    bool endpoint_is_saved;
    bool is_swept;
    bool stage_changed;

    const struct outgoing *outgoing;
    struct sent *sent;
    struct map sent_by_number;
    struct error away; /* Why sending ahead stopped, if its code is STORE_AWAY. */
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

    const struct s3_object object = {file->name, token.ptr, s->client->where->content_type, file->replace, facts.size,
                                     body,       NULL};
    if (journal_open(&journal, s->client, &s->stage, file->staged, &object, err) < 0)
        return error_code(err);
    r = s3_write(s->client, &object, &journal.upload, err);
    if (r < 0 && r != -EEXIST)
        return r;

    struct error closing;
    if (journal_close_upload(&journal, s->client, &closing) == 0)
        return r;
    *err = closing;
    return error_code(err);
}

static void forget_sent(struct s3_store *s)
{
    map_clear(&s->sent_by_number);
    free(s->sent);
    s->sent = NULL;
    s->away.code = 0;
}

static int send_one_ahead(void *context, size_t index, struct error *err)
{
    struct s3_store *s = context;
    const int r = s->sent[index].name_hash ? send_file(s, &s->outgoing[index], err) : -EEXIST;

    s->sent[index].is_published = r == 0;
    return r == -EEXIST ? 0 : r;
}

/* Of several files that want one name, only the first is sent, so that they are numbered in order. */
static void send_ahead(struct store *store, const struct outgoing *files, size_t count)
{
    struct s3_store *s = s3_of(store);
    AUTO_MAP names = {0};

    forget_sent(s);
    s->outgoing = files;
    s->sent = count > 1 ? calloc(count, sizeof(*s->sent)) : NULL;
    for (size_t i = 0; s->sent && i < count; i++) {
        const struct slice name = slice_of(files[i].name);

        s->sent[i].staged = files[i].staged;
        if (!map_get(&names, name) && map_put(&names, name, s) &&
            map_put(&s->sent_by_number, map_number_key(&s->sent[i].staged), &s->sent[i]))
            s->sent[i].name_hash = hash_bytes(name) | 1;
    }
    if (s->sent && s3_in_parallel(s->client, count, send_one_ahead, s, &s->away) == 0)
        s->away.code = 0;
}

static int publish(struct store *store, uint64_t staged, const char *name, bool replace, struct error *err)
{
    struct s3_store *s = s3_of(store);
    const struct sent *sent = map_get(&s->sent_by_number, map_number_key(&staged));
    const bool is_published = sent && sent->is_published;
    char file[STAGED_NAME_MAX];

    if (is_published && sent->name_hash != (hash_bytes(slice_of(name)) | 1))
        return error_set(err, -EEXIST, "%s%s was published under another name", s->client->where->root, name);
    if (!is_published && s->away.code == STORE_AWAY) {
        *err = s->away;
        s->away.code = 0;
        return STORE_AWAY;
    }
    if ((!is_published && send_file(s, &(struct outgoing){staged, name, replace}, err) < 0) ||
        (!s->endpoint_is_saved && journal_write_file(&s->stage, ENDPOINT_FILE, buf_slice(&s->endpoint), err) < 0))
        return error_code(err);
    s->endpoint_is_saved = s->stage_changed = true;
    staged_name(staged, file);

    const int r = fs_remove(s->stage.fd, file);
    return r < 0 ? error_system(err, r, "cannot remove %s/%s", s->stage.path, file) : 0;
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

    forget_sent(s);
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

    (void)root_fd;
    if (!s)
        return error_memory(err);
    *s = (struct s3_store){.base.ops = &ops, .stage = {stage_fd, stage_path}};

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
