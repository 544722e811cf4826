#include "store/s3/http.h"

#include <ctype.h>
#include <curl/curl.h>
#include <pthread.h>

#include "base/fs.h"
#include "base/library.h"
#include "store/location.h"

#define CONNECT_SECONDS 10L
#define LOCAL_SECONDS 3L
#define STALL_SECONDS 60L
#define REPLY_MAX (64 * MIB)
#define SEND_STEP (256 * KIB)
/* A longer body waits for the server's leave, so that a refusal is heard before it is sent. */
#define UNASKED_BODY_MAX MIB

// clang-format off
#define CALLS(X) \
    X(curl_global_init) \
    X(curl_easy_init) \
    X(curl_easy_reset) \
    X(curl_easy_setopt) \
    X(curl_easy_perform) \
    X(curl_easy_getinfo) \
    X(curl_easy_strerror) \
    X(curl_easy_cleanup) \
    X(curl_slist_append) \
    X(curl_slist_free_all)
// clang-format on
LIBRARY(curl, "libcurl.so.4", "libcurl4", CALLS);

/* The brackets keep out the header's macros of the same names. */
#define SET(handle, option, value) (void)(curl.curl_easy_setopt)(handle, CURLOPT_##option, value)

struct http {
    const char *ca_file;
    long stall_seconds;
    pthread_mutex_t lock;
    struct buf idle; /* CURL * */
};

struct sending {
    const struct http_body *body;
    uint64_t len;
    uint64_t done;
    unsigned starts;
    int failure;
};

static void start_curl(void)
{
    (void)curl.curl_global_init(CURL_GLOBAL_DEFAULT);
}

int http_open(const char *ca_file, struct http **ret, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *stall = getenv("TAILRACE_S3_STALL_SECONDS");

    if (library_load(&curl_library, err) < 0)
        return error_code(err);
    pthread_once(&once, start_curl);

    struct http *http = malloc(sizeof(*http));
    if (!http)
        return error_memory(err);
    *http = (struct http){.ca_file = ca_file,
                          .stall_seconds = stall ? MAX(strtol(stall, NULL, 10), 1) : STALL_SECONDS,
                          .lock = PTHREAD_MUTEX_INITIALIZER};
    *ret = http;
    return 0;
}

void http_close(struct http *http)
{
    if (!http)
        return;
    FOR_EACH_POINTER (CURL, handle, &http->idle)
        curl.curl_easy_cleanup(handle);
    buf_done(&http->idle);
    free(http);
}

static CURL *take_handle(struct http *http)
{
    CURL *handle = NULL;

    pthread_mutex_lock(&http->lock);
    if (http->idle.len > 0) {
        http->idle.len -= sizeof(handle);
        handle = BUF_ITEMS(&http->idle, CURL *)[BUF_COUNT(&http->idle, CURL *)];
    }
    pthread_mutex_unlock(&http->lock);
    return handle ? handle : curl.curl_easy_init();
}

static void keep_handle(struct http *http, CURL *handle)
{
    curl.curl_easy_reset(handle);
    pthread_mutex_lock(&http->lock);
    if (buf_reserve(&http->idle, sizeof(handle)))
        BUF_PUSH(&http->idle, handle);
    else
        curl.curl_easy_cleanup(handle);
    pthread_mutex_unlock(&http->lock);
}

static size_t send_more(char *to, size_t size, size_t count, void *context)
{
    struct sending *s = context;
    const size_t step = MIN(size * count, s->len - s->done);

    if (s->body->is_file) {
        const ssize_t got = fs_read_at(s->body->fd, to, step, s->body->offset + s->done);

        s->failure = got == (ssize_t)step ? 0 : got < 0 ? (int)got : -ENODATA;
    } else if (step > 0) {
        memcpy(to, s->body->bytes.ptr + s->done, step);
    }
    s->done += step;
    return s->failure < 0 ? CURL_READFUNC_ABORT : step;
}

/* When a kept connection closes without a reply, libcurl sends the request again, though the server may have acted. */
// NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the type.
static int allow_once(void *context, char *their_address, char *our_address, int their_port, int our_port)
{
    struct sending *s = context;

    (void)their_address, (void)our_address, (void)their_port, (void)our_port;
    return s->starts++ == 0 ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

static size_t receive_body(const char *bytes, size_t size, size_t count, void *context)
{
    struct buf *body = context;

    buf_append(body, bytes, size * count);
    return body->failed || body->len > REPLY_MAX ? 0 : size * count;
}

static size_t receive_header(const char *line, size_t size, size_t count, void *context)
{
    struct buf *headers = context;
    size_t len = size * count;

    while (len > 0 && isspace((unsigned char)line[len - 1]))
        len--;
    /* libcurl also passes on those of a proxy's reply to CONNECT, and of 100 Continue. */
    if (slice_starts_with((struct slice){line, len}, SLICE("HTTP/")))
        headers->len = 0;
    buf_append(headers, line, len);
    buf_add_char(headers, '\0');
    return headers->failed || headers->len > MIB ? 0 : size * count;
}

static bool add_line(struct curl_slist **list, const char *line)
{
    struct curl_slist *longer = curl.curl_slist_append(*list, line);

    *list = longer ? longer : *list;
    return longer != NULL;
}

static void set_connection(const struct http *http, CURL *handle, const struct http_request *request)
{
    SET(handle, URL, request->url);
    SET(handle, PATH_AS_IS, 1L);
    SET(handle, HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(handle, USERAGENT, "tailrace");
    SET(handle, NOSIGNAL, 1L);
    SET(handle, CONNECTTIMEOUT, CONNECT_SECONDS);
    SET(handle, LOW_SPEED_LIMIT, 1L);
    SET(handle, LOW_SPEED_TIME, http->stall_seconds);
    if (http->ca_file) {
        SET(handle, CAINFO, http->ca_file);
        SET(handle, CAPATH, NULL);
    }
    if (request->is_local) {
        SET(handle, NOPROXY, "*");
        SET(handle, TIMEOUT, LOCAL_SECONDS);
    }
}

static void set_exchange(CURL *handle, const char *method, struct sending *sending, struct http_reply *reply)
{
    SET(handle, CUSTOMREQUEST, method);
    if (strcmp(method, "HEAD") == 0)
        SET(handle, NOBODY, 1L);
    if (strcmp(method, "PUT") == 0 || strcmp(method, "POST") == 0) {
        SET(handle, UPLOAD, 1L);
        SET(handle, INFILESIZE_LARGE, (curl_off_t)sending->len);
        SET(handle, UPLOAD_BUFFERSIZE, (long)SEND_STEP);
    }
    SET(handle, READFUNCTION, send_more);
    SET(handle, READDATA, sending);
    SET(handle, PREREQFUNCTION, allow_once);
    SET(handle, PREREQDATA, sending);
    SET(handle, WRITEFUNCTION, receive_body);
    SET(handle, WRITEDATA, &reply->body);
    SET(handle, HEADERFUNCTION, receive_header);
    SET(handle, HEADERDATA, &reply->headers);
}

static int explain(CURLcode result, const char *detail, const struct sending *sending, struct error *err)
{
    const char *cause = *detail ? detail : curl.curl_easy_strerror(result);

    if (sending->failure < 0)
        return error_system(err, sending->failure, "its staged file cannot be read");
    switch (result) {
    case CURLE_OK:
        return 0;
    case CURLE_OUT_OF_MEMORY:
        return error_memory(err);
    case CURLE_WRITE_ERROR:
        return error_set(err, -EFBIG, "the reply is longer than the limit of %zuM; check the endpoint",
                         REPLY_MAX / MIB);
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return error_set(err, -EKEYREJECTED, "%s; check the endpoint, or name its authority's file in AWS_CA_BUNDLE",
                         cause);
    case CURLE_ABORTED_BY_CALLBACK:
    case CURLE_SEND_FAIL_REWIND:
        return error_set(err, STORE_AWAY, "the connection closed before a reply");
    case CURLE_URL_MALFORMAT:
        return error_set(err, -EINVAL, "%s; check the endpoint", cause);
    default:
        return error_set(err, STORE_AWAY, "%s", cause);
    }
}

int http_send(struct http *http, const struct http_request *request, struct http_reply *reply, struct error *err)
{
    const struct http_body *body = &request->body;
    struct sending sending = {.body = body, .len = body->is_file ? body->len : body->bytes.len};
    char detail[CURL_ERROR_SIZE] = "";
    struct curl_slist *lines = NULL;
    CURL *handle = take_handle(http);
    CURLcode result = CURLE_OUT_OF_MEMORY;
    bool ready = handle && !request->headers->failed && (sending.len > UNASKED_BODY_MAX || add_line(&lines, "Expect:"));

    FOR_EACH_NAME (line, request->headers) {
        ready = ready && add_line(&lines, line);
    }
    reply->status = 0;
    reply->headers.len = reply->body.len = 0;
    if (ready) {
        set_connection(http, handle, request);
        set_exchange(handle, request->method, &sending, reply);
        SET(handle, HTTPHEADER, lines);
        SET(handle, ERRORBUFFER, detail);
        result = curl.curl_easy_perform(handle);
        (void)(curl.curl_easy_getinfo)(handle, CURLINFO_RESPONSE_CODE, &reply->status);
    }
    if (handle)
        keep_handle(http, handle);
    curl.curl_slist_free_all(lines);
    return reply->body.failed || reply->headers.failed ? error_memory(err) : explain(result, detail, &sending, err);
}

const char *http_header(const struct http_reply *reply, const char *name)
{
    const size_t len = strlen(name);

    FOR_EACH_NAME (line, &reply->headers) {
        if (strncasecmp(line, name, len) == 0 && line[len] == ':')
            return slice_trim(slice_of(line + len + 1)).ptr;
    }
    return "";
}

void http_reply_done(struct http_reply *reply)
{
    buf_done(&reply->headers);
    buf_done(&reply->body);
}

void http_add_header(struct buf *headers, const char *name, const char *value)
{
    const struct slice text = slice_trim(slice_of(value));

    for (const char *p = name; *p; p++)
        buf_add_char(headers, (char)tolower((unsigned char)*p));
    buf_add_char(headers, ':');
    /* A line end would begin another header, and a signature takes a run of spaces as one. */
    for (size_t i = 0; i < text.len; i++) {
        if ((unsigned char)text.ptr[i] > ' ')
            buf_add_char(headers, text.ptr[i]);
        else if (i + 1 < text.len && (unsigned char)text.ptr[i + 1] > ' ')
            buf_add_char(headers, ' ');
    }
    buf_add_char(headers, '\0');
}

void http_add_encoded(struct buf *out, struct slice text, bool keep_slashes)
{
    for (size_t i = 0; i < text.len; i++) {
        const char c = text.ptr[i];

        if (is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c && strchr("-._~", c)) ||
            (c == '/' && keep_slashes))
            buf_add_char(out, c);
        else
            buf_printf(out, "%%%02X", (unsigned char)c);
    }
}

bool http_split_url(const char *url, struct http_origin *ret)
{
    static const char host_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:[]";

    ret->is_secure = strncasecmp(url, "https://", strlen("https://")) == 0;
    if (!ret->is_secure && strncasecmp(url, "http://", strlen("http://")) != 0)
        return false;

    const char *host = strchr(url, '/') + 2;
    ret->host = (struct slice){host, strspn(host, host_characters)};
    ret->path = slice_of(host + ret->host.len);
    if (ret->host.len == 0 || (ret->path.len > 0 && ret->path.ptr[0] != '/') || strpbrk(ret->path.ptr, "@ \t\r\n"))
        return false;
    while (ret->path.len > 0 && ret->path.ptr[ret->path.len - 1] == '/')
        ret->path.len--;
    return true;
}
