#include "store/s3/claim.h"

#include "base/hash.h"

#define CLAIM_INFIX ".claim-"

struct claim {
    struct s3_upload upload; /* First, for its save(). */
    struct s3_client *client;
    const struct s3_object *object;
    unsigned number;
    bool names_upload; /* The claim of that number does, or may. */
    int failure;       /* Why it could not be made. */
};

/* One is for certain bytes and a certain name. */
static int name_claim(const struct claim *claim, unsigned number, struct buf *name, struct error *err)
{
    const struct s3_object *object = claim->object;

    name->len = 0;
    buf_printf(name, "%s" CLAIM_INFIX "%016jx-%u", object->copy_of,
               hash_bytes(slice_of(object->token)) ^ hash_bytes(slice_of(object->name)), number);
    return *buf_text(name) ? 0 : error_memory(err);
}

static int make_claim(const struct claim *claim, struct error *err)
{
    AUTO_BUF name = {0};
    AUTO_BUF bytes = {0};

    pack_bytes(&bytes, buf_slice(&claim->upload.id));
    pack_bytes(&bytes, buf_slice(&claim->upload.witness));
    pack_bytes(&bytes, buf_slice(&claim->upload.completion));
    if (bytes.failed || name_claim(claim, claim->number, &name, err) < 0)
        return error_memory(err);

    const struct s3_object object = {.name = name.ptr, .size = bytes.len, .body.bytes = buf_slice(&bytes)};
    if (s3_write_new(claim->client, object, err) < 0)
        return error_code(err);

    /* Without the source, the name may have been free only because the move is over. */
    const int r = s3_examine(claim->client, claim->object->copy_of, &(struct s3_facts){0}, err);
    return r != 0 ? MIN(r, 0)
                  : error_set(err, -ENOENT, "%s%s is gone", claim->client->where->root, claim->object->copy_of);
}

/* Fails with a code on which s3_write() does not try again, since that would complete an upload with no claim. */
static int save(struct s3_upload *upload, struct error *err)
{
    struct claim *claim = (struct claim *)upload;

    if (claim->names_upload && upload->id.len == 0) {
        claim->names_upload = false;
        claim->number++;
    }
    if (claim->names_upload || !upload->may_be_complete)
        return 0;
    claim->failure = make_claim(claim, err);
    claim->names_upload = claim->failure != -EEXIST;
    return claim->failure < 0 ? (err->code = -ECANCELED) : 0;
}

/* Takes up the upload of the last claim, if there is one. */
static int find_claim(struct claim *claim, struct error *err)
{
    struct s3_upload *upload = &claim->upload;
    AUTO_BUF name = {0};
    AUTO_BUF bytes = {0};

    for (unsigned number = 0;; number++) {
        bytes.len = 0;
        if (name_claim(claim, number, &name, err) < 0 || s3_get(claim->client, name.ptr, &bytes, err) < 0)
            return err->code == -ENOENT ? 0 : error_code(err);

        struct unpacker u = {.rest = buf_slice(&bytes)};
        upload->id.len = upload->witness.len = upload->completion.len = 0;
        buf_add(&upload->id, unpack_bytes(&u));
        buf_add(&upload->witness, unpack_bytes(&u));
        buf_add(&upload->completion, unpack_bytes(&u));
        upload->may_be_complete = claim->names_upload = true;
        claim->number = number;
        if (u.bad)
            return error_set(err, -EBADMSG, "%s%s is damaged; remove it, after which %s may be published again",
                             claim->client->where->root, name.ptr, claim->object->name);
        if (!*buf_text(&upload->id) || !*buf_text(&upload->witness) || !*buf_text(&upload->completion))
            return error_memory(err);
    }
}

int claim_and_copy(struct s3_client *c, const struct s3_object *object, struct error *err)
{
    for (;;) {
        struct claim claim = {.upload = {.is_shared = true, .save = save}, .client = c, .object = object};
        struct error unused;
        int r = find_claim(&claim, err);

        if (r == 0)
            r = s3_write(c, object, &claim.upload, err);
        /* A stray looks like another's witness, so those are left to claim_release(). */
        claim.upload.may_have_strays = false;
        if (!claim.names_upload)
            (void)s3_upload_abandon(c, object->name, &claim.upload, &unused);
        buf_done(&claim.upload.id);
        buf_done(&claim.upload.witness);
        buf_done(&claim.upload.completion);
        if (claim.failure != -EEXIST)
            return claim.failure < 0 ? (err->code = claim.failure) : r;
    }
}

/* Witnesses go first, lest the upload of another source to that name seem completed. */
int claim_release(struct s3_client *c, const char *from, const char *to, struct error *err)
{
    AUTO_BUF prefix = {0};

    buf_printf(&prefix, "%s" CLAIM_INFIX, from);
    if (!*buf_text(&prefix))
        return error_memory(err);
    if (s3_abort_all(c, to, UPLOADS_NEVER_USED, err) < 0 || s3_abort_all(c, to, UPLOADS_OF_NAME, err) < 0)
        return error_code(err);
    return s3_remove_all(c, prefix.ptr, err);
}
