#include "store/s3/objects.h"

#include <stdio.h>

int s3_examine(struct s3_client *c, const char *name, struct s3_facts *ret, struct error *err)
{
    AUTO_CALL call = {.method = "HEAD", .doing = "examine", .name = name, .needs_etag = true};
    const int r = s3_call(c, &call, err);
    const char *token = http_header(&call.reply, S3_TOKEN_HEADER);

    if (r < 0)
        return r == -ENOENT ? 0 : r;
    ret->size = strtoull(http_header(&call.reply, "content-length"), NULL, 10);
    (void)snprintf(ret->token, sizeof(ret->token), "%s", *token ? token : http_header(&call.reply, "etag"));
    (void)snprintf(ret->content_type, sizeof(ret->content_type), "%s", http_header(&call.reply, "content-type"));
    return 1;
}

int s3_get(struct s3_client *c, const char *name, struct buf *out, struct error *err)
{
    AUTO_CALL call = {.method = "GET", .doing = "read", .name = name, .needs_etag = true};

    if (s3_call(c, &call, err) < 0)
        return error_code(err);
    buf_add(out, buf_slice(&call.reply.body));
    return out->failed ? error_memory(err) : 0;
}

int s3_remove(struct s3_client *c, const char *name, struct error *err)
{
    AUTO_CALL call = {.method = "DELETE", .doing = "remove", .name = name};
    const int r = s3_call(c, &call, err);

    return r == -ENOENT ? 0 : r;
}

/* Returns the length of the root's part of it. */
static size_t add_prefix(const struct s3_client *c, struct s3_call *call, const char *prefix)
{
    AUTO_BUF key = {0};

    s3_add_key(&c->address, "", &key);

    const size_t root_len = key.len;
    key.len = 0;
    s3_add_key(&c->address, prefix, &key);
    s3_add_query(call, "prefix", buf_text(&key));
    call->query.failed |= key.failed;
    return root_len;
}

/* Keeps where the next page begins. Returns 1 if there is one. */
static int turn_page(const struct s3_call *call, const char *element, struct buf *marker, struct error *err)
{
    const char *next = answer_text(&call->answer, element);

    if (strcmp(answer_text(&call->answer, "IsTruncated"), "true") != 0)
        return 0;
    if (!*next || strcmp(next, buf_text(marker)) == 0)
        return error_set(err, -EPROTO, "the server's listing never gets further; check the endpoint");
    marker->len = 0;
    buf_add_text(marker, next);
    return *buf_text(marker) ? 1 : error_memory(err);
}

int s3_list(struct s3_client *c, const char *prefix, shared_visitor *visit, void *context, struct error *err)
{
    AUTO_BUF marker = {0};
    int r = 1;

    while (r > 0) {
        AUTO_CALL call = {.method = "GET", .doing = "list", .result = "ListBucketResult"};
        const char *key = NULL;
        const char *size = NULL;

        if (marker.len > 0)
            s3_add_query(&call, "continuation-token", marker.ptr);
        s3_add_query(&call, "list-type", "2");

        const size_t root_len = add_prefix(c, &call, prefix);
        r = s3_call(c, &call, err);
        while (r >= 0 && (key = answer_next(&call.answer, "Key", key)) &&
               (size = answer_next(&call.answer, "Size", size))) {
            /* Some tools and servers show a folder as an empty object. */
            if (strlen(key) > root_len && key[strlen(key) - 1] != '/')
                r = visit(context, key + root_len, strtoull(size, NULL, 10), err);
        }
        r = r < 0 ? r : turn_page(&call, "NextContinuationToken", &marker, err);
    }
    return r;
}

static int remove_listed(void *client, const char *name, uint64_t size, struct error *err)
{
    (void)size;
    return s3_remove(client, name, err);
}

int s3_remove_all(struct s3_client *c, const char *prefix, struct error *err)
{
    return s3_list(c, prefix, remove_listed, c, err);
}

int s3_probe(struct s3_client *c, struct error *err)
{
    AUTO_CALL call = {.method = "GET", .doing = "use", .result = "ListBucketResult"};

    /* Another program's key may hold what XML cannot. */
    s3_add_query(&call, "encoding-type", "url");
    s3_add_query(&call, "list-type", "2");
    s3_add_query(&call, "max-keys", "1");
    (void)add_prefix(c, &call, "");

    /* A policy may allow writing and no listing. */
    const int r = s3_call(c, &call, err);
    return r == -EACCES ? 0 : r;
}

int s3_list_parts(struct s3_client *c, const char *name, const char *upload_id, s3_part_visitor *visit, void *context,
                  struct error *err)
{
    AUTO_BUF marker = {0};
    int r = 1;

    while (r > 0) {
        AUTO_CALL call = {.method = "GET", .doing = "list the parts of", .name = name, .result = "ListPartsResult"};
        const char *number = NULL;
        const char *size = NULL;
        const char *etag = NULL;

        if (marker.len > 0)
            s3_add_query(&call, "part-number-marker", marker.ptr);
        s3_add_query(&call, "uploadId", upload_id);
        if (s3_call(c, &call, err) < 0)
            return error_code(err);
        while ((number = answer_next(&call.answer, "PartNumber", number)) &&
               (size = answer_next(&call.answer, "Size", size)) && (etag = answer_next(&call.answer, "ETag", etag)))
            visit(context, strtoull(number, NULL, 10), strtoull(size, NULL, 10), etag);
        r = turn_page(&call, "NextPartNumberMarker", &marker, err);
    }
    return r;
}

static int excuse(struct s3_client *c, int result, const struct error *err)
{
    if (result == -EACCES && !atomic_exchange(&c->may_not_abort, true))
        report(c->where->reporter, "%s, or have a lifecycle rule abort unfinished uploads", err->message);
    return result == -EACCES || result == -ENOENT ? 0 : result;
}

int s3_abort(struct s3_client *c, const char *name, const char *upload_id, struct error *err)
{
    AUTO_CALL call = {.method = "DELETE", .doing = "abort the upload of", .name = name};

    s3_add_query(&call, "uploadId", upload_id);
    return excuse(c, s3_call(c, &call, err), err);
}

static void note_use(void *context, uint64_t number, uint64_t size, const char *etag)
{
    (void)number, (void)size, (void)etag;
    *(bool *)context = true;
}

static int abort_any(void *client, const char *name, const char *upload_id, struct error *err)
{
    return s3_abort(client, name, upload_id, err);
}

static int abort_if_unused(void *client, const char *name, const char *upload_id, struct error *err)
{
    bool used = false;
    const int r = s3_list_parts(client, name, upload_id, note_use, &used, err);

    return r < 0 || used ? excuse(client, r, err) : s3_abort(client, name, upload_id, err);
}

int s3_list_uploads(struct s3_client *c, const char *name, bool is_prefix, s3_upload_visitor *visit, void *context,
                    struct error *err)
{
    AUTO_BUF wanted = {0};
    AUTO_BUF key_marker = {0};
    AUTO_BUF id_marker = {0};
    int r = 1;

    s3_add_key(&c->address, name, &wanted);
    while (r > 0) {
        AUTO_CALL call = {.method = "GET", .doing = "list the uploads in", .result = "ListMultipartUploadsResult"};
        const char *key = NULL;
        const char *id = NULL;

        if (key_marker.len > 0)
            s3_add_query(&call, "key-marker", buf_text(&key_marker));

        const size_t root_len = add_prefix(c, &call, name);
        if (id_marker.len > 0)
            s3_add_query(&call, "upload-id-marker", id_marker.ptr);
        s3_add_query(&call, "uploads", "");
        r = s3_call(c, &call, err);
        while (r == 0 && (key = answer_next(&call.answer, "Key", key)) &&
               (id = answer_next(&call.answer, "UploadId", id))) {
            if (!wanted.failed && (is_prefix ? slice_starts_with : slice_equal)(slice_of(key), buf_slice(&wanted)))
                r = visit(context, key + root_len, id, err);
        }
        key_marker.len = 0;
        buf_add_text(&key_marker, answer_text(&call.answer, "NextKeyMarker"));
        r = r < 0 ? r : turn_page(&call, "NextUploadIdMarker", &id_marker, err);
    }
    return r;
}

int s3_abort_all(struct s3_client *c, const char *name, enum s3_uploads which, struct error *err)
{
    s3_upload_visitor *visit = which == UPLOADS_NEVER_USED ? abort_if_unused : abort_any;

    return excuse(c, s3_list_uploads(c, name, which == UPLOADS_BELOW, visit, c, err), err);
}
