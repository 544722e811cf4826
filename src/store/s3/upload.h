/* Writes one object, whole or not at all: by one request if it is small, and otherwise in parts.
 *
 * U1. Unless told to replace, the request that shows the object carries If-None-Match.
 * U2. The object carries a token that no other has. Before each try, and so after any reply but a clear success, the
 *     name is examined: our token and size mean that it is done.
 * U3. Whatever the server has forgotten is sent again from the source, which stays until then.
 * U4. A consumer may take the object, and its token, before we look. But an upload can be completed only once, and is
 *     then gone. So is one that expired, and a witness tells the two apart: an empty upload to the same name, begun
 *     before it and aborted before it. If we asked to complete, and only the witness is left, it was completed. */
#pragma once

#include "store/s3/objects.h"

struct s3_object {
    const char *name;
    const char *token;
    const char *content_type; /* Or NULL. */
    bool replace;
    bool wants_witness;
    uint64_t size;
    struct http_body body;
    const char *copy_of; /* The name that it comes from instead, or NULL. */
};

/* What the server may hold of an object that is not finished. A zeroed one is nothing. */
struct s3_upload {
    struct buf id;
    struct buf witness; /* Its id. */
    uint64_t part_size;
    bool may_be_complete;
    bool may_have_strays; /* Uploads that were begun, whose id we never learnt. */
    bool is_shared;       /* Another process may complete it. */
    /* Only if it is shared: the request that completes it, once all parts are there. None is sent after that, since on
     * some servers a copied part brings back an upload that is gone. */
    struct buf completion;
    /* May be NULL. Makes the above durable, so that another process can go on with it or abort it. */
    int (*save)(struct s3_upload *upload, struct error *err);
};

#define S3_TAKEN 1

/* Returns S3_TAKEN if only U4 shows that it was written, -EEXIST if another object has the name, and -ENOENT if
 * `copy_of` is gone. Call it again with the same upload to go on after a failure. In the end, however that comes, call
 * s3_upload_abandon(). */
int s3_write(struct s3_client *c, const struct s3_object *object, struct s3_upload *upload, struct error *err);
/* Tells the user of S3_TAKEN, and where the bytes are kept. */
void s3_report_taken(const struct s3_client *c, const char *name, const char *folder, const char *kept);
/* Aborts what is left of it on the server. */
int s3_upload_abandon(struct s3_client *c, const char *name, struct s3_upload *upload, struct error *err);

/* Writes and abandons, for a caller that keeps no note. An upload that cannot be aborted now is left on the server. */
int s3_write_once(struct s3_client *c, const struct s3_object *object, struct error *err);
/* The same, with a random token. */
int s3_write_new(struct s3_client *c, struct s3_object object, struct error *err);
