/* The bytes that have left a pipe and are not yet committed, as a run of segment files in the stage:
 *
 *   spool-STREAM-BOOT-INODE-OFFSET
 *
 * They are spliced in, so a kill loses nothing. They are never synced, so they are trusted only within one boot. */
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "base/fs.h"

#define SPOOL_SEGMENT_SIZE (32 * MIB)

/* One writer's stream of bytes. A pipe that outlives a run goes on with its stream. */
struct spool_name {
    uint64_t stream;
    uint64_t boot;
    uint64_t inode;
};

struct spool {
    struct spool_name name;
    int folder_fd;
    const char *folder_path;
    uint64_t end;
    int write_fd;
    int read_fd;
    uint64_t read_start;
    pthread_mutex_t lock; /* For `starts`, which spool_retire() shortens beside the reader. */
    struct buf starts;    /* uint64_t, rising: where each segment begins. */
};

/* Returns false if it is not a segment's name. */
bool spool_parse_name(const char *file_name, struct spool_name *ret, uint64_t *ret_start);
uint64_t spool_boot(void);

void spool_init(struct spool *s, struct spool_name name, int folder_fd, const char *folder_path);
/* Takes on a segment that an earlier run left. */
int spool_adopt(struct spool *s, uint64_t start, struct error *err);
/* Moves up to `len` bytes in. Returns their count, 0 at the input's end, or -EAGAIN. */
ssize_t spool_fill(struct spool *s, int fd, bool is_pipe, size_t len, struct error *err);
/* The same for bytes that have left the pipe already. */
ssize_t spool_add(struct spool *s, struct slice bytes, struct error *err);
ssize_t spool_read(struct spool *s, char *to, size_t len, uint64_t offset, struct error *err);
/* Appends the names of the segments that end at or before the offset, but never the last one unless it is UINT64_MAX.
 */
void spool_retire(struct spool *s, uint64_t offset, struct buf *names);
void spool_done(struct spool *s);
