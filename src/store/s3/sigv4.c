#include "store/s3/sigv4.h"

#include "base/fs.h"
#include "store/s3/digest.h"
#include "store/s3/http.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define DATE_LEN 8

/* By name alone: a name comes before those that it begins. */
static int compare_headers(const void *first, const void *second)
{
    const char *a = *(const char *const *)first;
    const char *b = *(const char *const *)second;
    const size_t a_len = strcspn(a, ":");
    const size_t b_len = strcspn(b, ":");
    const int order = memcmp(a, b, MIN(a_len, b_len));

    return order != 0 ? order : (a_len > b_len) - (a_len < b_len);
}

static void add_canonical_request(const struct signed_request *request, const struct buf *headers, struct buf *names,
                                  struct buf *out)
{
    AUTO_BUF sorted = {0};

    FOR_EACH_NAME (header, headers) {
        BUF_PUSH(&sorted, header);
    }
    if (sorted.len > 0)
        qsort(sorted.ptr, BUF_COUNT(&sorted, char *), sizeof(char *), compare_headers);
    buf_printf(out, "%s\n%s\n%s\n", request->method, request->path, request->query);
    FOR_EACH_POINTER (const char, header, &sorted) {
        buf_printf(out, "%s\n", header);
        buf_printf(names, "%s%.*s", names->len > 0 ? ";" : "", (int)strcspn(header, ":"), header);
    }
    buf_printf(out, "\n%s\n%s", buf_text(names), request->payload);
    out->failed |= sorted.failed || names->failed;
}

/* The key is the secret, hashed with each part of the scope in turn. */
static void add_signature(const struct keys *keys, const char *scope, struct slice text, struct buf *out)
{
    AUTO_BUF first = {0};
    char digest[SHA256_LEN];

    buf_add_text(&first, "AWS4");
    buf_add(&first, buf_slice(&keys->secret));

    struct slice key = buf_slice(&first);
    for (const char *p = scope; *p; p += *p == '/') {
        const struct slice part = {p, strcspn(p, "/")};

        out->failed |= !digest_hmac(key, part, digest);
        key = (struct slice){digest, sizeof(digest)};
        p += part.len;
    }
    out->failed |= !digest_hmac(key, text, digest) || first.failed;
    digest_add_hex(digest, out);
}

void sigv4_sign(const struct signed_request *request, struct keys *keys, struct buf *headers)
{
    AUTO_BUF canonical = {0};
    AUTO_BUF names = {0};
    AUTO_BUF scope = {0};
    AUTO_BUF text = {0};
    AUTO_BUF value = {0};
    char time[sizeof("20270102T030405Z")] = "";
    struct tm fields;

    (void)strftime(time, sizeof(time), "%Y%m%dT%H%M%SZ", gmtime_r(&request->now, &fields));
    http_add_header(headers, "x-amz-date", time);
    http_add_header(headers, "x-amz-content-sha256", request->payload);
    if (keys->token.len > 0)
        http_add_header(headers, "x-amz-security-token", buf_text(&keys->token));
    if (headers->failed)
        return;
    add_canonical_request(request, headers, &names, &canonical);
    buf_printf(&scope, "%.*s/%s/s3/aws4_request", DATE_LEN, time, request->region);
    buf_printf(&text, ALGORITHM "\n%s\n%s\n", time, buf_text(&scope));
    digest_add_sha256_hex(buf_slice(&canonical), &text);
    buf_printf(&value, ALGORITHM " Credential=%s/%s,SignedHeaders=%s,Signature=", buf_text(&keys->id), buf_text(&scope),
               buf_text(&names));
    add_signature(keys, buf_text(&scope), buf_slice(&text), &value);
    http_add_header(headers, "authorization", buf_text(&value));
    headers->failed |= canonical.failed || scope.failed || text.failed || value.failed;
}

void keys_done(struct keys *keys)
{
    buf_done(&keys->id);
    buf_done(&keys->secret);
    buf_done(&keys->token);
}
