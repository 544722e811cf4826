/* Questions about a file's content, answered by reading it. Each takes an open descriptor, and sees through
 * compression. A read that fails sets the source's `proof_failure`, and the answer then means nothing. */
#pragma once

#include "source/files/file_source.h"

enum proof {
    PROOF_NONE,
    PROOF_SHORT,  /* It begins alike, and ends before the position. */
    PROOF_MORE,   /* It has the position, and may go on. */
    PROOF_AT_END, /* It ends at the position. */
};

enum proof prove_position(struct file_source *s, int fd, const struct position *position);

/* Whether all that `copy_fd` holds so far is the start of the plain file `original_fd`. */
bool is_copy_of(struct file_source *s, int copy_fd, int original_fd);

/* Sets the position of a file to its end. With `by_records` that is after its last whole record, so that reading can go
 * on from there. Returns false for a file that is packed or cannot be read. */
bool skip_to_end(struct file_source *s, struct file *file, int fd, bool by_records);

/* Returns 0 if that many bytes cannot be read. */
uint64_t hash_of_start(int fd, uint64_t len);
