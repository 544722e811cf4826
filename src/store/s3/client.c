#include "store/s3/client.h"

#include <poll.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/fs.h"
#include "store/s3/digest.h"

#define CONNECTIONS 8
#define PARTS_MAX 10000
#define TRIES 6
#define FIRST_PAUSE_MS 100
/* Commits wait for a call, so one whose tries run into time-outs is given up sooner. */
#define RETRYING_MS 10000
/* A wrong region and old keys are each mended once. */
#define MENDS_MAX 2

static bool is_one_of(const char *word, const char *const *words)
{
    while (*words && strcmp(word, *words) != 0)
        words++;
    return *words != NULL;
}

/* Only headers that describe the object may be given. A customer's key would be a secret among the settings. */
static int take_header(struct s3_client *c, const char *text, struct error *err)
{
    static const char *const allowed[] = {"cache-control",
                                          "content-disposition",
                                          "content-encoding",
                                          "content-language",
                                          "content-type",
                                          "x-amz-acl",
                                          "x-amz-object-lock-legal-hold",
                                          "x-amz-object-lock-mode",
                                          "x-amz-object-lock-retain-until-date",
                                          "x-amz-server-side-encryption",
                                          "x-amz-server-side-encryption-aws-kms-key-id",
                                          "x-amz-server-side-encryption-bucket-key-enabled",
                                          "x-amz-server-side-encryption-context",
                                          "x-amz-storage-class",
                                          "x-amz-tagging",
                                          NULL};
    const size_t len = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");
    const size_t start = c->object_headers.len;
    AUTO_FREE char *name = strndup(text, len);

    if (text[len] != ':' || slice_trim(slice_of(text + len + 1)).len == 0 || strpbrk(text, "\r\n"))
        return error_usage(err,
                           "--s3-header needs NAME: VALUE on one line, such as 'x-amz-storage-class: STANDARD_IA'");
    if (name)
        http_add_header(&c->object_headers, name, text + len + 1);
    if (!name || c->object_headers.failed)
        return error_memory(err);
    memcpy(name, c->object_headers.ptr + start, len);
    if ((!is_one_of(name, allowed) && !slice_starts_with(slice_of(name), SLICE("x-amz-meta-"))) ||
        slice_starts_with(slice_of(name), SLICE("x-amz-meta-tailrace")))
        return error_usage(err,
                           "--s3-header cannot set %s; it takes those that describe an object, such as "
                           "content-type, x-amz-storage-class and x-amz-meta-*",
                           name);
    if (http_header(&(struct http_reply){.headers = c->object_headers}, name) < c->object_headers.ptr + start)
        return error_usage(err, "--s3-header has %s twice; remove one", name);
    return 0;
}

static int set_up(struct s3_client *c, struct error *err)
{
    const struct settings *s = c->where->settings;
    const struct profile *p = &c->profile;

    if (profile_load(&c->profile, err) < 0)
        return error_code(err);

    const char *endpoint = s->s3_endpoint ?: profile_endpoint(p, "AWS_ENDPOINT_URL_S3", "s3.endpoint_url");
    if (s3_address_parse(c->where->root, endpoint, &c->address, err) < 0)
        return error_code(err);

    const char *region =
        s->s3_region ?: aws_variable("AWS_REGION") ?: profile_setting(p, "AWS_DEFAULT_REGION", "region") ?: "us-east-1";
    if (!region_is_valid(region))
        return error_usage(err, "\"%s\" is not a region; give one such as eu-west-1 with --s3-region", region);
    (void)snprintf(c->region, sizeof(c->region), "%s", region);
    for (size_t i = 0; i < s->s3_header.count; i++) {
        if (take_header(c, s->s3_header.items[i], err) < 0)
            return error_code(err);
    }
    if (digest_load(err) < 0 || answer_load_parser(err) < 0 ||
        http_open(profile_setting(p, "AWS_CA_BUNDLE", "ca_bundle"), &c->http, err) < 0)
        return error_code(err);
    return credentials_choose(&c->credentials, p, c->http, region, s->s3_instance_credentials, err);
}

int s3_client_open(const struct location *where, struct s3_client **ret, struct error *err)
{
    struct s3_client *c = malloc(sizeof(*c));

    if (!c)
        return error_memory(err);
    *c = (struct s3_client){
        .where = where, .lock = PTHREAD_MUTEX_INITIALIZER, .spare_threads = CONNECTIONS - 1, .parts_max = PARTS_MAX};

    const int r = set_up(c, err);
    if (r < 0)
        s3_client_close(c);
    else
        *ret = c;
    return r;
}

void s3_client_close(struct s3_client *c)
{
    if (!c)
        return;
    credentials_done(&c->credentials);
    http_close(c->http);
    buf_done(&c->object_headers);
    profile_done(&c->profile);
    free(c);
}

void s3_add_query(struct s3_call *call, const char *name, const char *value)
{
    buf_printf(&call->query, "%s%s=", call->query.len > 0 ? "&" : "", name);
    http_add_encoded(&call->query, slice_of(value), false);
}

void s3_call_done(struct s3_call *call)
{
    buf_done(&call->query);
    buf_done(&call->headers);
    http_reply_done(&call->reply);
    answer_done(&call->answer);
}

/* The server checks a body against its Content-MD5, which is signed. So a file need not be hashed a second time. */
static int add_checksums(struct s3_call *call, struct buf *payload, struct error *err)
{
    const struct http_body *body = &call->body;
    AUTO_BUF md5 = {0};
    const int r = body->is_file ? digest_add_file_md5(body->fd, body->offset, body->len, &md5) : 0;

    if (r < 0)
        return error_system(err, r, "its staged file cannot be read");
    if (body->is_file)
        buf_add_text(payload, "UNSIGNED-PAYLOAD");
    else
        digest_add_sha256_hex(body->bytes, payload);
    if (body->bytes.ptr)
        digest_add_md5(body->bytes, &md5);
    if (md5.len > 0)
        http_add_header(&call->headers, "content-md5", buf_text(&md5));
    return md5.failed || !*buf_text(payload) ? error_memory(err) : 0;
}

/* Sets `region` to the one that it was signed for. */
static int sign_and_send(struct s3_client *c, struct s3_call *call, const char *payload, char region[S3_REGION_SIZE],
                         struct error *err)
{
    AUTO_BUF headers = {0};
    AUTO_BUF host = {0};
    AUTO_BUF path = {0};
    AUTO_BUF key = {0};
    AUTO_BUF url = {0};
    const char *query = buf_text(&call->query);

    if (call->name)
        s3_add_key(&c->address, call->name, &key);
    buf_add(&headers, buf_slice(&call->headers));
    pthread_mutex_lock(&c->lock);
    memcpy(region, c->region, S3_REGION_SIZE);
    s3_add_host_and_path(&c->address, region, buf_slice(&key), &host, &path);
    http_add_header(&headers, "host", buf_text(&host));

    const int r = credentials_renew(&c->credentials, err);
    if (r == 0)
        sigv4_sign(&(struct signed_request){call->method, buf_text(&path), query, payload, region, time(NULL)},
                   &c->credentials.keys, &headers);
    pthread_mutex_unlock(&c->lock);
    if (r < 0)
        return r;
    buf_printf(&url, "%s%s%s%s%s", s3_protocol(&c->address), buf_text(&host), buf_text(&path), *query ? "?" : "",
               query);
    if (!*buf_text(&url) || key.failed || host.failed || path.failed || call->query.failed || call->headers.failed)
        return error_memory(err);
    return http_send(c->http, &(struct http_request){call->method, url.ptr, &headers, call->body, false}, &call->reply,
                     err);
}

static const char *const stale_keys[] = {"ExpiredToken",       "InvalidToken",          "TokenRefreshRequired",
                                         "InvalidAccessKeyId", "SignatureDoesNotMatch", NULL};

/* Returns true if the request may now fare better. The reply to HEAD has no code, and is 400 for an old token. */
static bool mend(struct s3_client *c, const struct s3_call *call, const char *signed_for)
{
    const char *region = http_header(&call->reply, "x-amz-bucket-region");
    const bool moved = (call->reply.status / 100 == 3 || call->reply.status == 400) && region_is_valid(region) &&
                       strcmp(region, signed_for) != 0;
    const bool stale = is_one_of(answer_text(&call->answer, "Code"), stale_keys) ||
                       (call->reply.status == 400 && strcmp(call->method, "HEAD") == 0);

    pthread_mutex_lock(&c->lock);
    if (moved)
        (void)snprintf(c->region, sizeof(c->region), "%s", region);
    else if (stale)
        c->credentials.renew_ms = 0;
    pthread_mutex_unlock(&c->lock);
    return moved || stale;
}

struct verdict {
    int code;
    const char *remedy;
};

static struct verdict verdict_on(long status, const char *code)
{
    static const char *const passing[] = {"RequestTimeout",
                                          "BadDigest",
                                          "IncompleteBody",
                                          "XAmzContentSHA256Mismatch",
                                          "InternalError",
                                          "SlowDown",
                                          "ThrottlingException",
                                          "KMS.ThrottlingException",
                                          NULL};

    if (strcmp(code, "NoSuchBucket") == 0)
        return (struct verdict){-ENXIO, "make the bucket, or check its name and the endpoint"};
    if (is_one_of(code, stale_keys))
        return (struct verdict){-EKEYREJECTED, "check the credentials"};
    if (strcmp(code, "RequestTimeTooSkewed") == 0)
        return (struct verdict){-ETIME, "set this machine's clock"};
    if (status == 412 || strcmp(code, "PreconditionFailed") == 0)
        return (struct verdict){-EEXIST, "choose another name"};
    if (status == 404 || strcmp(code, "NoSuchUpload") == 0 || strcmp(code, "NoSuchKey") == 0)
        return (struct verdict){-ENOENT, "check the name and the endpoint"};
    if (status == 409 || strcmp(code, "ConditionalRequestConflict") == 0)
        return (struct verdict){-EBUSY, "stop what else is writing that name"};
    if (status == 403 || strcmp(code, "AccessDenied") == 0)
        return (struct verdict){-EACCES, "allow it in the policy for the credentials"};
    if (status / 100 == 2 || http_is_passing_trouble(status) || is_one_of(code, passing))
        return (struct verdict){STORE_AWAY, NULL};
    if (status == 501)
        return (struct verdict){-EOPNOTSUPP, "use a server that has conditional writes and multipart uploads"};
    return (struct verdict){-EPROTO, "check the endpoint, the region and any --s3-header"};
}

/* A status of 200 may be followed by an error, or by nothing. */
static int judge(struct s3_client *c, struct s3_call *call, struct error *err)
{
    const long status = call->reply.status;

    if (call->result || status / 100 != 2)
        answer_read_xml(&call->answer, buf_slice(&call->reply.body));
    if (status / 100 == 2 && (!call->result || strcmp(call->answer.root, call->result) == 0) &&
        (!call->needs_etag || *http_header(&call->reply, "etag")))
        return 0;

    const char *code = answer_text(&call->answer, "Code");
    const struct verdict verdict = verdict_on(status, code);
    struct error quoted;

    error_format(&quoted, verdict.code, false, "%s", answer_text(&call->answer, "Message"));
    pthread_mutex_lock(&c->lock);
    credentials_hide(&c->credentials, &quoted);
    pthread_mutex_unlock(&c->lock);

    const bool about_keys = verdict.code == -EKEYREJECTED || verdict.code == -EACCES;
    /* A message that fills its room may end in the start of a secret. */
    const bool quotes = *quoted.message && strlen(answer_text(&call->answer, "Message")) < MESSAGE_MAX / 2;
    return error_set(err, verdict.code, "the server answers %ld%s%.64s%s%.300s%s%s%s%s%s", status, *code ? " " : "",
                     *code || status / 100 != 2 ? code : " without a result", quotes ? " (" : "",
                     quotes ? quoted.message : "", quotes ? ")" : "", verdict.remedy ? "; " : "", verdict.remedy ?: "",
                     about_keys ? " from " : "", about_keys ? credentials_origin(&c->credentials) : "");
}

bool s3_back_off(struct s3_client *c, unsigned tries)
{
    if (c->is_away || tries >= TRIES) {
        c->is_away = true;
        return false;
    }

    /* Between half of the pause and all of it, so that many writers do not come back together. */
    struct timespec now;
    const long pause = (long)FIRST_PAUSE_MS << (tries - 1);
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    (void)poll(NULL, 0, (int)(pause / 2 + now.tv_nsec % (pause / 2)));
    return true;
}

static int call_until_answered(struct s3_client *c, struct s3_call *call, const char *payload, struct error *err)
{
    char region[S3_REGION_SIZE];
    unsigned tries = 0;
    unsigned mends = 0;
    const int64_t last_try_ms = steady_ms() + RETRYING_MS;

    for (;;) {
        call->answer.leaves.len = 0;

        const int sent = sign_and_send(c, call, payload, region, err);
        const int r = sent < 0 ? sent : judge(c, call, err);

        if (sent == 0 && r < 0 && mends < MENDS_MAX && mend(c, call, region)) {
            mends++;
        } else if (r != STORE_AWAY) {
            c->is_away = false;
            return r;
        } else {
            tries = tries > 0 && steady_ms() > last_try_ms ? TRIES : tries + 1;
            if (call->once || !s3_back_off(c, tries))
                return r;
        }
    }
}

int s3_call(struct s3_client *c, struct s3_call *call, struct error *err)
{
    AUTO_BUF payload = {0};

    if (add_checksums(call, &payload, err) == 0 && call_until_answered(c, call, payload.ptr, err) == 0)
        return 0;
    return error_prefix(err, "cannot %s %s%s", call->doing, c->where->root, call->name ? call->name : "");
}
