/* SHA-256 of bytes that come in steps, from libcrypto.
 *
 *   sha256_new -> sha256_add* -> sha256_finish -> sha256_free */
#pragma once

#include "base/error.h"

#define SHA256_SIZE 32

struct sha256;

/* sha256_new() loads the library too. This says early that it is missing. */
int sha256_load(struct error *err);
int sha256_new(struct sha256 **ret, struct error *err);
void sha256_add(struct sha256 *s, struct slice bytes);
int sha256_finish(struct sha256 *s, unsigned char ret[SHA256_SIZE], struct error *err);
/* Accepts NULL. */
void sha256_free(struct sha256 *s);
