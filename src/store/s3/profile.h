/* The settings that AWS's own tools use: their variables, and one profile of ~/.aws/credentials and ~/.aws/config.
 *
 *   profile_load -> (profile_get | profile_setting | profile_endpoint)* -> profile_done */
#pragma once

#include "store/s3/answer.h"

struct profile {
    const char *name;
    struct answer entries;
};

/* Fails if AWS_PROFILE names one that neither file has. Call profile_done() even then. */
int profile_load(struct profile *p, struct error *err);
void profile_done(struct profile *p);

/* All of these return NULL for what is not set, or is empty. */
const char *aws_variable(const char *name);
const char *profile_get(const struct profile *p, const char *key);
/* The variable, or else the key. */
const char *profile_setting(const struct profile *p, const char *variable_name, const char *key);
/* Variables come before the profile, and in each the service's own endpoint before that for all services. */
const char *profile_endpoint(const struct profile *p, const char *variable_name, const char *key);

/* "amazonaws.com", or what stands for it in the region. */
const char *region_domain(const char *region);
bool region_is_valid(const char *region);
