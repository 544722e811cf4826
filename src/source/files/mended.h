/* A file of rejects, read as an archive. Each run of rejects from one source is a member with that source's name, which
 * holds their original records between their header and footer. So they are read as the source was.
 *
 *   mended_open -> (mended_next -> mended_read*)* -> mended_close */
#pragma once

#include "source/source.h"

struct mended;

enum mended_likeness {
    MENDED_SAME,
    MENDED_EDITED, /* It has, or may have, some rejects of the earlier file. */
    MENDED_OTHER,
};

bool has_rejects_name(const char *path);

/* Borrows the descriptor and the config. Faults in the file itself are -EILSEQ. */
int mended_open(int fd, const struct source_config *config, struct mended **ret, struct error *err);
/* Returns 0 after the last member, and otherwise 1. The name lives until the next call. */
int mended_next(struct mended *m, const char **ret_name, uint64_t *ret_hash, struct error *err);
/* Returns the count, which is 0 at the member's end. */
ssize_t mended_read(struct mended *m, char *to, size_t len, struct error *err);
uint64_t mended_offset(const struct mended *m);
/* A short print of the file, to keep with its position. */
struct slice mended_print(const struct mended *m);
enum mended_likeness mended_compare(const struct mended *m, struct slice earlier_print);
/* Accepts NULL. */
void mended_close(struct mended *m);
