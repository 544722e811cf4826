/* The shared store in S3. */
#include "store/shared.h"

#include <stdio.h>

#include "base/hash.h"
#include "store/s3/claim.h"
#include "store/s3/s3.h"

#define KEPT_PREFIX ".tailrace/taken-"

struct s3_shared {
    struct shared_store base;
    struct s3_client *client;
};

static struct s3_client *client_of(struct shared_store *store)
{
    return ((struct s3_shared *)store)->client;
}

static int put(struct shared_store *store, const char *name, struct slice bytes, bool replace, struct error *err)
{
    return s3_write_new(client_of(store),
                        (struct s3_object){.name = name, .replace = replace, .size = bytes.len, .body.bytes = bytes},
                        err);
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

    if (r == 0 && s3_write_new(c, object, err) < 0)
        return error_code(err);
    if (r == 0)
        r = fs_remove(folder_fd, file);
    return r < 0 ? error_system(err, r, "cannot take the local file for %s%s", c->where->root, name) : 0;
}

static int get(struct shared_store *store, const char *name, struct buf *out, struct error *err)
{
    return s3_get(client_of(store), name, out, err);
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

/* Whoever aborts just the upload, and not its witness, makes it look the same. So the bytes are not thrown away. */
static int keep_taken(struct s3_client *c, struct s3_object object, struct error *err)
{
    const char *root = c->where->root;
    const char *to = object.name;
    char kept[S3_TEXT_SIZE];

    (void)snprintf(kept, sizeof(kept), KEPT_PREFIX "%016jx", hash_bytes(slice_of(object.token)));
    object.name = kept;
    object.replace = true;
    object.wants_witness = false;
    if (s3_write_once(c, &object, err) < 0 || s3_abort_all(c, kept, UPLOADS_OF_NAME, err) < 0)
        return error_code(err);
    s3_report_taken(c, to, root, kept);
    return 0;
}

static int copy_object(struct s3_client *c, const char *from, struct s3_object object, struct error *err)
{
    struct s3_facts facts = {0};
    int r = s3_examine(c, from, &facts, err);

    if (r > 0) {
        struct error unused;

        object.token = facts.token;
        object.content_type = facts.content_type;
        object.size = facts.size;
        object.copy_of = from;
        r = object.wants_witness ? claim_and_copy(c, &object, err) : s3_write_once(c, &object, err);
        if (r == S3_TAKEN)
            r = keep_taken(c, object, err);
        /* Servers differ in how they refuse to copy what another process has just moved away. */
        if (r == 0 || s3_examine(c, from, &facts, &unused) != 0)
            return r == -ENOENT ? (err->code = -EIO) : r;
    } else if (r < 0) {
        return r;
    }
    return error_set(err, -ENOENT, "%s%s is gone", c->where->root, from);
}

static int copy(struct shared_store *store, const char *from, const char *to, bool replace, struct error *err)
{
    return copy_object(client_of(store), from, (struct s3_object){.name = to, .replace = replace}, err);
}

/* While the source is there, a claim lets only one copy show. Once it is gone nobody can copy it, and aborting the
 * uploads to the name stops those who already have. So no process brings back a file that a consumer has taken. */
static int move(struct shared_store *store, const char *from, const char *to, bool replace, struct error *err)
{
    struct s3_client *c = client_of(store);
    struct error fencing;
    int r = copy_object(c, from, (struct s3_object){.name = to, .replace = replace, .wants_witness = true}, err);

    if (r == 0)
        r = s3_remove(c, from, err);
    if ((r == 0 || r == -ENOENT) && claim_release(c, from, to, &fencing) < 0) {
        *err = fencing;
        return error_code(err);
    }
    return r;
}

static int remove_object(struct shared_store *store, const char *name, struct error *err)
{
    return s3_remove(client_of(store), name, err);
}

static int clear(struct shared_store *store, const char *prefix, struct error *err)
{
    const int r = s3_abort_all(client_of(store), prefix, UPLOADS_BELOW, err);

    return r < 0 ? r : s3_remove_all(client_of(store), prefix, err);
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
