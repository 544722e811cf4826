/* How a name below an s3:// root becomes a URL. */
#pragma once

#include "store/s3/http.h"

#define S3_SCHEME "s3://"

struct s3_address {
    struct slice bucket;
    const char *prefix; /* "" or ends in a slash. */
    bool has_endpoint;  /* Otherwise it is AWS. */
    struct http_origin endpoint;
};

/* Borrows both. `endpoint` may be NULL. */
int s3_address_parse(const char *root, const char *endpoint, struct s3_address *ret, struct error *err);

/* Appends the name's key. S3 takes only UTF-8, so a name that is not has its other bytes percent-encoded. */
void s3_add_key(const struct s3_address *a, const char *name, struct buf *out);
/* Appends the host, and the encoded path of a key, or of the bucket if that is "". */
void s3_add_host_and_path(const struct s3_address *a, const char *region, struct slice key, struct buf *host,
                          struct buf *path);

static inline const char *s3_protocol(const struct s3_address *a)
{
    return a->has_endpoint && !a->endpoint.is_secure ? "http://" : "https://";
}
