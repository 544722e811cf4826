#include "store/s3/address.h"

#include "base/scan.h"
#include "store/s3/profile.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz0123456789-"
#define BUCKET_LEN_MIN 3
#define BUCKET_LEN_MAX 255
#define HOST_LABEL_MAX 63

int s3_address_parse(const char *root, const char *endpoint, struct s3_address *ret, struct error *err)
{
    const char *bucket = root + strlen(S3_SCHEME);
    const size_t len = strspn(bucket, LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ._");

    if (bucket[len] != '/' || len < BUCKET_LEN_MIN || len > BUCKET_LEN_MAX)
        return error_usage(err, "it needs a bucket's name and then a file's, as in s3://bucket/logs/{id}.jsonl");
    *ret = (struct s3_address){.bucket = {bucket, len}, .prefix = bucket + len + 1, .has_endpoint = endpoint != NULL};
    for (const char *p = ret->prefix; *p; p += strcspn(p, "/") + 1) {
        if (slice_starts_with(SLICE(".."), (struct slice){p, strcspn(p, "/")}))
            return error_usage(err, "in S3 no component may be empty, . or ..; remove it");
    }
    /* It is not quoted, since what is wrong with it may be a password. */
    if (endpoint && (!http_split_url(endpoint, &ret->endpoint) || strpbrk(ret->endpoint.path.ptr, "?#")))
        return error_usage(err, "the S3 endpoint must be like https://host or http://host:9000, with no name or "
                                "password in it; correct --s3-endpoint or AWS_ENDPOINT_URL");
    return 0;
}

/* A key must be UTF-8, and the server's replies quote it in XML, which cannot hold control characters. */
static void add_as_utf8(const char *text, struct buf *out)
{
    const size_t start = out->len;

    buf_add_text(out, text);

    const bool is_utf8 = scanner()->is_utf8(slice_from(buf_slice(out), start));
    out->len = start;
    for (const unsigned char *p = (const unsigned char *)text; *p; p++) {
        if (*p < ' ' || (*p >= 0x80 && !is_utf8))
            buf_printf(out, "%%%02X", *p);
        else
            buf_add_char(out, (char)*p);
    }
}

void s3_add_key(const struct s3_address *a, const char *name, struct buf *out)
{
    if (buf_reserve(out, 1)) {
        add_as_utf8(a->prefix, out);
        add_as_utf8(name, out);
    }
}

void s3_add_host_and_path(const struct s3_address *a, const char *region, struct slice key, struct buf *host,
                          struct buf *path)
{
    /* AWS's certificate covers one label before its own name. */
    const bool in_host =
        !a->has_endpoint && a->bucket.len <= HOST_LABEL_MAX && strspn(a->bucket.ptr, LOWER) == a->bucket.len;

    if (in_host)
        buf_printf(host, "%.*s.", SLICE_ARG(a->bucket));
    if (a->has_endpoint) {
        buf_add(host, a->endpoint.host);
        buf_add(path, a->endpoint.path);
    } else {
        buf_printf(host, "s3.%s.%s", region, region_domain(region));
    }
    if (!in_host)
        buf_printf(path, "/%.*s", SLICE_ARG(a->bucket));
    if (in_host || key.len > 0)
        buf_add_char(path, '/');
    http_add_encoded(path, key, true);
}
