/* Lets any number of processes, with no state of their own, copy one object to one name once (U4 of upload.h).
 *
 * C1. Before an upload is completed, a claim names it and its witness. A claim is a small object beside the source,
 *     which only one process can make. Whoever finds it completes that upload, and no other.
 * C2. A claim is never changed. If its upload is gone and the witness does not speak for it, a claim with the next
 *     number follows.
 * C3. Claims and their witnesses stay for as long as the source does. */
#pragma once

#include "store/s3/upload.h"

/* As s3_write(), for an object that is a copy. Repeat it after a failure. */
int claim_and_copy(struct s3_client *c, const struct s3_object *object, struct error *err);
/* Call once `from` is gone. Aborts every upload to `to`, and removes the claims. */
int claim_release(struct s3_client *c, const char *from, const char *to, struct error *err);
