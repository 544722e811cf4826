/* Runs many requests side by side. Nested uses share the client's few spare threads, which bounds the connections and
 * the memory, and the caller's thread works too. */
#pragma once

#include "store/s3/client.h"

typedef int s3_work(void *context, size_t index, struct error *err);

/* Begins the indexes in order. After a failure it begins no more, and returns that of the lowest index. */
int s3_in_parallel(struct s3_client *c, size_t count, s3_work *work, void *context, struct error *err);
