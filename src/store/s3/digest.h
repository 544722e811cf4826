/* The hashes that S3 asks for, from libcrypto. Call digest_load() first. A failure marks `out` as failed. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define SHA256_LEN 32

int digest_load(struct error *err);

void digest_add_sha256_hex(struct slice bytes, struct buf *out);
/* Returns false on failure. `key` and `ret` may be the same bytes. */
bool digest_hmac(struct slice key, struct slice bytes, char ret[SHA256_LEN]);
void digest_add_hex(const char digest[SHA256_LEN], struct buf *out);

/* Both append the value of Content-MD5. The second returns -EBADMSG if the file ends early. */
void digest_add_md5(struct slice bytes, struct buf *out);
int digest_add_file_md5(int fd, uint64_t offset, uint64_t len, struct buf *out);
