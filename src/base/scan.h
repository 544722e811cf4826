/* Vector scans of whole buffers. Every slice needs BUF_SLACK readable bytes after it. */
#pragma once

#include "base/simd.h"

struct scanner {
    size_t (*count)(struct slice s, char byte);
    /* The length up to and including the nth `byte`, from 1, or of the whole slice if it has fewer. */
    size_t (*through_nth)(struct slice s, char byte, size_t n);
    /* Counts LFs, and tells whether any follows a CR. */
    size_t (*count_lines)(struct slice s, bool *ret_crlf);
    /* Copies without each CR that an LF follows, and returns the length. `to` needs slack and lies elsewhere. */
    size_t (*copy_as_lf)(char *to, struct slice s);
    bool (*is_utf8)(struct slice s);
};

SIMD_DECLARE(struct scanner, scanner);

static inline const struct scanner *scanner(void)
{
    return SIMD_PICK(struct scanner, scanner);
}
