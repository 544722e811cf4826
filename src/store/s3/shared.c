/* The shared store in S3. */
#include "store/shared.h"

#include "base/token.h"
#include "store/s3/s3.h"
#include "store/s3/upload.h"

struct s3_shared {
    struct shared_store base;
    struct s3_client *client;
};

static struct s3_client *client_of(struct shared_store *store)
{
    return ((struct s3_shared *)store)->client;
}

/* An upload that cannot be aborted now is left to clear(), or to the next move to that name. */
static int write_object(struct s3_client *c, const struct s3_object *object, struct error *err)
{
    struct s3_upload upload = {0};
    struct error unused;
    const int r = s3_write(c, object, &upload, err);

    (void)s3_upload_abandon(c, object->name, &upload, &unused);
    buf_done(&upload.id);
    return r;
}

static int write_new(struct s3_client *c, struct s3_object object, struct error *err)
{
    char token[TOKEN_LEN + 1];

    object.token = token;
    return token_new(token, err) < 0 ? error_code(err) : write_object(c, &object, err);
}

static int put(struct shared_store *store, const char *name, struct slice bytes, bool replace, struct error *err)
{
    return write_new(client_of(store),
                     (struct s3_object){.name = name, .replace = replace, .size = bytes.len, .body.bytes = bytes}, err);
}

static int upload(struct shared_store *store, int folder_fd, const char *file, const char *name, struct error *err)
{
    struct s3_client *c = client_of(store);
    struct file_facts facts = {0};
    AUTO_CLOSE int fd = fs_open(folder_fd, file, O_RDONLY | O_NOFOLLOW);
    int r = fd < 0 ? fd : fs_stat(fd, "", 0, &facts);
    const struct s3_object object = {.name = name,
                                     .content_type = c->where->content_type,
                                     .replace = true,
                                     .size = facts.size,
                                     .body = {.is_file = true, .fd = fd, .len = facts.size}};

    if (r == 0 && write_new(c, object, err) < 0)
        return error_code(err);
    if (r == 0)
        r = fs_remove(folder_fd, file);
    return r < 0 ? error_system(err, r, "cannot take the local file for %s%s", c->where->root, name) : 0;
}

static int get(struct shared_store *store, const char *name, struct buf *out, struct error *err)
{
    AUTO_CALL call = {.method = "GET", .doing = "read", .name = name, .needs_etag = true};

    if (s3_call(client_of(store), &call, err) < 0)
        return error_code(err);
    buf_add(out, buf_slice(&call.reply.body));
    return out->failed ? error_memory(err) : 0;
}

static int examine(struct shared_store *store, const char *name, uint64_t *ret_size, struct error *err)
{
    struct s3_facts facts = {0};
    const int r = s3_examine(client_of(store), name, &facts, err);

    if (ret_size)
        *ret_size = facts.size;
    return r;
}

static int list(struct shared_store *store, const char *prefix, shared_visitor *visit, void *context, struct error *err)
{
    return s3_list(client_of(store), prefix, visit, context, err);
}

static int copy(struct shared_store *store, const char *from, const char *to, bool replace, struct error *err)
{
    struct s3_client *c = client_of(store);
    struct s3_facts facts = {0};
    int r = s3_examine(c, from, &facts, err);

    if (r > 0) {
        const struct s3_object object = {to,      facts.token,        facts.content_type,
                                         replace, .size = facts.size, .copy_of = from};
        struct error unused;

        r = write_object(c, &object, err);
        /* Servers differ in how they refuse to copy what another process has just moved away. */
        if (r == 0 || s3_examine(c, from, &facts, &unused) != 0)
            return r == -ENOENT ? (err->code = -EIO) : r;
    } else if (r < 0) {
        return r;
    }
    return error_set(err, -ENOENT, "%s%s is gone", c->where->root, from);
}

/* Once the source is gone nobody can copy it, and aborting the uploads to the name stops those who already have. So a
 * process that was frozen on its way cannot bring back a file that a consumer has since taken. */
static int move(struct shared_store *store, const char *from, const char *to, bool replace, struct error *err)
{
    struct s3_client *c = client_of(store);
    struct error fencing;
    int r = copy(store, from, to, replace, err);

    if (r == 0)
        r = s3_remove(c, from, err);
    if ((r == 0 || r == -ENOENT) && s3_abort_all(c, to, UPLOADS_OF_NAME, &fencing) < 0) {
        *err = fencing;
        return error_code(err);
    }
    return r;
}

static int remove_object(struct shared_store *store, const char *name, struct error *err)
{
    return s3_remove(client_of(store), name, err);
}

static int remove_listed(void *store, const char *name, uint64_t size, struct error *err)
{
    (void)size;
    return remove_object(store, name, err);
}

static int clear(struct shared_store *store, const char *prefix, struct error *err)
{
    const int r = s3_abort_all(client_of(store), prefix, UPLOADS_BELOW, err);

    return r < 0 ? r : list(store, prefix, remove_listed, store, err);
}

static int settle(struct shared_store *store, struct error *err)
{
    (void)store, (void)err;
    return 0;
}

static void close_store(struct shared_store *store)
{
    s3_client_close(client_of(store));
    free(store);
}

int s3_shared_open(const struct location *where, struct shared_store **ret, struct error *err)
{
    static const struct shared_store_ops ops = {.put = put,
                                                .upload = upload,
                                                .get = get,
                                                .examine = examine,
                                                .list = list,
                                                .move = move,
                                                .copy = copy,
                                                .remove = remove_object,
                                                .clear = clear,
                                                .settle = settle,
                                                .close = close_store};
    struct s3_shared *s = calloc(1, sizeof(*s));

    if (!s)
        return error_memory(err);
    s->base.ops = &ops;

    /* A missing bucket must not pass for a missing file. */
    int r = s3_client_open(where, &s->client, err);
    if (r == 0 && (r = s3_probe(s->client, err)) == STORE_AWAY)
        r = 0;
    if (r < 0)
        close_store(&s->base);
    else
        *ret = &s->base;
    return r;
}
