/* Where the keys come from. The first source that is set up is used, and no other is ever tried:
 *
 *   the instance when it is asked for, variables, web identity, the profile, the container
 *
 *   credentials_choose -> (credentials_renew -> use `keys`)* -> credentials_done
 *
 * One thread uses them at a time. No message holds a secret. */
#pragma once

#include "store/s3/http.h"
#include "store/s3/profile.h"
#include "store/s3/sigv4.h"

struct credentials {
    const struct credential_source *source;
    const struct profile *profile;
    struct http *http;
    const char *region;
    struct keys keys;
    int64_t renew_ms; /* Wall time. Set it to 0 when the server has refused the keys. */
    int64_t expires_ms;
};

/* Sends nothing. Borrows all that it is given. */
int credentials_choose(struct credentials *c, const struct profile *profile, struct http *http, const char *region,
                       bool from_instance, struct error *err);
/* Fetches the keys if they are due. Returns STORE_AWAY if their source is, and the old ones have expired. */
int credentials_renew(struct credentials *c, struct error *err);
void credentials_done(struct credentials *c);

/* Such as "the environment". */
const char *credentials_origin(const struct credentials *c);
/* Blots the keys out of a message that quotes a server. */
void credentials_hide(const struct credentials *c, struct error *err);
/* Whether a container's endpoint is one that keys can safely travel from. */
bool credentials_may_come_from(const char *url);
