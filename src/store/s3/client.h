/* Signed requests to one bucket, and the one place that judges their replies.
 *
 *   s3_client_open -> s3_call* -> s3_client_close
 *
 * Any thread may make calls. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "store/location.h"
#include "store/s3/address.h"
#include "store/s3/credentials.h"

#define S3_REGION_SIZE 64

struct s3_client {
    const struct location *where;
    struct profile profile;
    struct s3_address address;
    struct http *http;
    struct buf object_headers; /* Those of --s3-header. */

    pthread_mutex_t lock; /* Guards the next two. */
    struct credentials credentials;
    char region[S3_REGION_SIZE];

    atomic_bool is_away;       /* The last call gave up, so the next tries only once. */
    atomic_bool may_not_abort; /* The policy has refused that. */
    atomic_int spare_threads;
    atomic_uint_fast64_t parts_max;
};

/* Set what is needed, call, and read the reply. */
struct s3_call {
    const char *method;
    const char *doing; /* For messages: "cannot DOING ROOT NAME". */
    const char *name;  /* NULL for the bucket. */
    struct buf query;
    struct buf headers;
    struct http_body body;
    const char *result; /* The XML element that success comes as, or NULL. */
    bool needs_etag;    /* Success comes with that header. */
    bool once;          /* The caller must find out what became of it before it is repeated. */

    struct http_reply reply;
    struct answer answer;
};

#define AUTO_CALL CLEANUP(s3_call_done) struct s3_call

/* Sends nothing. Borrows the location. */
int s3_client_open(const struct location *where, struct s3_client **ret, struct error *err);
/* Accepts NULL. */
void s3_client_close(struct s3_client *c);

/* Add the parameters in the order of their names. */
void s3_add_query(struct s3_call *call, const char *name, const char *value);
/* Returns -ENOENT if the key or the upload is not there, -EEXIST if a condition has failed, -EBUSY for a conflict with
 * another writer, -EACCES if our policy forbids it, and STORE_AWAY if there was no clear answer. */
int s3_call(struct s3_client *c, struct s3_call *call, struct error *err);
void s3_call_done(struct s3_call *call);

static inline bool s3_failed_with(const struct s3_call *call, const char *code)
{
    return strcmp(answer_text(&call->answer, "Code"), code) == 0;
}

/* Call after a try that got no clear answer, with the number of those so far. Sleeps for longer each time, or returns
 * false if it is time to give up. */
bool s3_back_off(struct s3_client *c, unsigned tries);
