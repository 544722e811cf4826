/* Every file-system call that tailrace makes itself.
 *
 * Calls return a negative errno on failure and leave the wording to the caller, who knows the file's purpose. They
 * retry EINTR and finish short writes. A failed sync is never retried: its pages may be gone. */
#pragma once

#include <fcntl.h>
#include <sys/types.h>

#include "base/buf.h"

#define AUTO_CLOSE CLEANUP(fs_close)

struct file_facts {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    uint64_t modified_ns;
    uint64_t changed_ns;
    uint64_t born_ns; /* Or 0. */
    uint32_t mode;
    uint32_t links;
};

/* Accepts -1, and leaves -1. */
void fs_close(int *fd);

static inline int take_fd(int *fd)
{
    const int taken = *fd;

    *fd = -1;
    return taken;
}

static inline bool same_file(const struct file_facts *a, const struct file_facts *b)
{
    return a->device == b->device && a->inode == b->inode;
}

/* These three return a descriptor. */
int fs_open(int dir_fd, const char *path, int flags);
int fs_open_folder(int dir_fd, const char *path);
int fs_duplicate(int fd);
/* These two make the file if it is missing. The first gives an empty one that mode, unless it is 0. The second makes it
 * no more open than its folder. */
int fs_create(int dir_fd, const char *name, int flags, mode_t mode);
int fs_create_inside(int dir_fd, const char *name, int flags);
/* Durable when it returns. */
int fs_ensure_mode(int dir_fd, const char *name, mode_t mode);
int fs_set_modified(int fd, uint64_t ns);

/* An empty path means dir_fd itself. `flags` may be AT_SYMLINK_NOFOLLOW. */
int fs_stat(int dir_fd, const char *path, int flags, struct file_facts *ret);
/* What tells apart files that had the same inode number in turn, or 0 if the file system keeps nothing. */
uint64_t fs_generation(int fd);
/* Whether some process is seen to have the file open for writing. Only its owner and root can see that. */
bool fs_has_writer(int fd);
/* Appends the path with its links resolved. Its last components need not exist. */
int fs_absolute_path(const char *path, struct buf *out);
size_t fs_descriptor_limit(void);

/* Whether a read would return at once. */
bool fs_is_readable(int fd);
bool fs_becomes_writable(int fd, int ms);
/* These return the count, which is 0 at the end. The second is short only at the end. */
ssize_t fs_read(int fd, void *to, size_t len);
ssize_t fs_read_at(int fd, void *to, size_t len, uint64_t offset);
/* Gives `take` a file's first `len` bytes, `step` at a time, until it fails. Returns -ENODATA if there are fewer. */
int fs_read_steps(int fd, uint64_t len, size_t step, int (*take)(void *context, struct slice bytes), void *context);
/* Moves bytes from a pipe to a file in one step, or returns -EAGAIN. */
ssize_t fs_splice(int pipe_fd, int file_fd, uint64_t offset, size_t len);

/* Where the hole at this offset ends, or the offset itself. */
uint64_t fs_next_data(int fd, uint64_t offset);
int fs_read_small_file(const char *path, struct buf *out);
int fs_write(int fd, struct slice bytes);
int fs_write_at(int fd, struct slice bytes, uint64_t offset);
/* Takes room on the disk without making the file longer, where the file system can. */
int fs_reserve(int fd, uint64_t offset, uint64_t len);
int fs_truncate(int fd, uint64_t len);

void fs_start_write_back(int fd, uint64_t offset, uint64_t len);
int fs_sync(int fd);
int fs_sync_everything(int fd);

/* Returns 1 if it made the folder, and 0 if the name was taken. Unless `mode` is 0, it never shows with another. */
int fs_make_folder(int dir_fd, const char *name, mode_t mode);
/* Makes each missing folder of the path durably, and returns a descriptor of the last. */
int fs_make_path(int dir_fd, const char *path);
int fs_make_path_as(int dir_fd, const char *path, mode_t mode);
int fs_make_link(const char *target, int dir_fd, const char *name);
int fs_rename(int from_dir, const char *from, int to_dir, const char *to);
/* Returns -EEXIST if `to` is another file. Safe to call again after a crash, also where the file system needs a link
 * and an unlink for it. */
int fs_rename_new(int from_dir, const char *from, int to_dir, const char *to);
/* Makes a durable copy with the same mode and modification time, replacing any file of that name. */
int fs_copy_file(int from_dir, const char *from, int to_dir, const char *to);
/* A file that is already gone counts as removed. */
int fs_remove(int dir_fd, const char *name);
int fs_remove_folder(int dir_fd, const char *name);
/* Returns -EWOULDBLOCK if another open file holds the lock. Closing releases it. */
int fs_lock(int fd);
/* A lock cannot be tested without taking it, so its holder also leaves a mark, which goes when it closes the file. */
void fs_mark(int fd);
bool fs_is_marked(int fd);

/* Appends each name but . and .., with its terminator. */
int fs_list(int dir_fd, struct buf *names);
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared here.
#define FOR_EACH_NAME(name, names) \
    for (const char *name = (names)->ptr; (name) && (name) < (names)->ptr + (names)->len; (name) += strlen(name) + 1)
// NOLINTEND(bugprone-macro-parentheses)
