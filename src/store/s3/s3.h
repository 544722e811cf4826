/* S3, and servers that speak its protocol. All of this folder is left out of a build without TAILRACE_S3. */
#pragma once

#include "store/location.h"

int s3_check(const struct location *where, struct error *err);
int s3_store_open(const struct location *where, int root_fd, int stage_fd, const char *stage_path, struct store **ret,
                  struct error *err);
int s3_store_probe(struct store *store, struct error *err);
int s3_shared_open(const struct location *where, struct shared_store **ret, struct error *err);
