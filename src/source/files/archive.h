/* The members of a zip or tar file, one after another, through libarchive. That library brings in many others, so it is
 * loaded only when an archive turns up.
 *
 *   archive_open -> (archive_next -> reads of archive_member_bytes)* -> archive_close */
#pragma once

#include "source/byte_stream.h"

#define ARCHIVE_MAGIC_MAX 262

enum archive_kind {
    ARCHIVE_NONE,
    ARCHIVE_TAR,
    ARCHIVE_ZIP,
    ARCHIVE_REJECTS /* See mended.h. It is known by its name. */
};

enum archive_kind archive_kind_of(struct slice first_bytes);

struct archive_member {
    const char *name; /* Relative, with no empty, . or .. component. Lives until the next call. */
    bool is_file;
    uint64_t hash; /* Of its name, size and time. */
};

struct mended;
struct open_archive;

/* Borrows the descriptor. Faults in the archive itself are -EILSEQ. */
int archive_open(int fd, enum archive_kind kind, const struct source_config *config, struct open_archive **ret,
                 struct error *err);
/* Returns 0 after the last member, and otherwise 1. */
int archive_next(struct open_archive *a, struct archive_member *ret, struct error *err);
struct raw_bytes archive_member_bytes(struct open_archive *a);
/* NULL unless it is of ARCHIVE_REJECTS. */
const struct mended *archive_mended(const struct open_archive *a);
/* How far the file has been read. */
uint64_t archive_offset(const struct open_archive *a);
/* Whether the last failure was the member's alone, so that the next one can be read. */
bool archive_can_go_on(const struct open_archive *a);
/* Accepts NULL. */
void archive_close(struct open_archive *a);
