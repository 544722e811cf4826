/* One HTTP exchange at a time on each thread, through libcurl, on connections that are kept.
 *
 *   http_open -> http_send* -> http_close
 *
 * Certificates are always verified, and redirects are never followed. Any thread may send. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

struct http;

/* Some bytes, or a stretch of a file. A zeroed one is empty. */
struct http_body {
    struct slice bytes;
    bool is_file;
    int fd;
    uint64_t offset;
    uint64_t len; /* Of the stretch. */
};

struct http_request {
    const char *method;
    const char *url;
    const struct buf *headers; /* Each is "name:value", terminated. */
    struct http_body body;
    bool is_local; /* It is for a service of this machine, so it takes no proxy and waits only briefly. */
};

/* A zeroed reply is empty and valid. */
struct http_reply {
    long status;
    struct buf headers;
    struct buf body;
};

/* `ca_file` may be NULL for the system's certificates. It is borrowed. */
int http_open(const char *ca_file, struct http **ret, struct error *err);
/* Accepts NULL. */
void http_close(struct http *http);

/* Returns 0 for a whole reply of any status, and STORE_AWAY if none came. Messages give only the cause. */
int http_send(struct http *http, const struct http_request *request, struct http_reply *reply, struct error *err);
/* Returns "" if there is none. */
const char *http_header(const struct http_reply *reply, const char *name);
void http_reply_done(struct http_reply *reply);

static inline bool http_is_passing_trouble(long status)
{
    return status == 408 || status == 429 || (status >= 500 && status != 501);
}

void http_add_header(struct buf *headers, const char *name, const char *value);
/* Percent-encodes all but the unreserved characters, and slashes if they are to be kept. */
void http_add_encoded(struct buf *out, struct slice text, bool keep_slashes);

struct http_origin {
    bool is_secure;
    struct slice host; /* With its port. */
    struct slice path; /* Without a slash at its end. */
};

/* Returns false unless it is a plain http:// or https:// URL, without a user's name. */
bool http_split_url(const char *url, struct http_origin *ret);
