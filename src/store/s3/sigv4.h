/* AWS Signature Version 4. libcurl's own signer follows other rules in each release. */
#pragma once

#include <time.h>

#include "base/buf.h"

struct keys {
    struct buf id;
    struct buf secret;
    struct buf token; /* Empty unless they are temporary. */
};

struct signed_request {
    const char *method;
    const char *path;    /* Encoded. */
    const char *query;   /* Encoded, sorted by name, and with = after every name. */
    const char *payload; /* The body's SHA-256 in hex, or UNSIGNED-PAYLOAD. */
    const char *region;
    time_t now;
};

/* `headers` are as http_add_header() makes them, and include the host. Signs them all, and adds those that it takes. */
void sigv4_sign(const struct signed_request *request, struct keys *keys, struct buf *headers);

void keys_done(struct keys *keys);
