/* Looking at objects and unfinished uploads, and removing them. Names and prefixes are below the root. */
#pragma once

#include "store/s3/client.h"
#include "store/shared.h"

#define S3_TOKEN_HEADER "x-amz-meta-tailrace-token"
#define S3_TEXT_SIZE 256

struct s3_facts {
    uint64_t size;
    char token[S3_TEXT_SIZE]; /* Another program's object has its ETag for one. */
    char content_type[S3_TEXT_SIZE];
};

/* Returns 1 if there is such an object, and otherwise 0. */
int s3_examine(struct s3_client *c, const char *name, struct s3_facts *ret, struct error *err);
/* Appends all of a small object. */
int s3_get(struct s3_client *c, const char *name, struct buf *out, struct error *err);
int s3_remove_all(struct s3_client *c, const char *prefix, struct error *err);
int s3_remove(struct s3_client *c, const char *name, struct error *err);
int s3_list(struct s3_client *c, const char *prefix, shared_visitor *visit, void *context, struct error *err);
/* Finds what would make every upload fail: a wrong bucket, wrong keys, or no server. */
int s3_probe(struct s3_client *c, struct error *err);

/* Visits the parts that an upload has. Returns -ENOENT if the upload is gone. */
typedef void s3_part_visitor(void *context, uint64_t number, uint64_t size, const char *etag);
int s3_list_parts(struct s3_client *c, const char *name, const char *upload_id, s3_part_visitor *visit, void *context,
                  struct error *err);

/* Visits the unfinished uploads to a name, or to every name that begins so. */
typedef int s3_upload_visitor(void *context, const char *name, const char *upload_id, struct error *err);
int s3_list_uploads(struct s3_client *c, const char *name, bool is_prefix, s3_upload_visitor *visit, void *context,
                    struct error *err);

enum s3_uploads {
    UPLOADS_BELOW, /* Of every name that begins so. */
    UPLOADS_OF_NAME,
    UPLOADS_NEVER_USED, /* Of the name, and without a part: their id never reached whoever began them. */
};

/* One that is gone counts as aborted. If the policy forbids it, both say so and succeed. */
int s3_abort(struct s3_client *c, const char *name, const char *upload_id, struct error *err);
int s3_abort_all(struct s3_client *c, const char *name, enum s3_uploads which, struct error *err);
