/* Which file on disk is which file of the catalog.
 *
 * I1. Device, inode and generation find a file, under any name in its folder. Its bytes then prove it.
 * I2. Content alone links two files only at the same path or under a rotation's name, and only once the original has
 *     been cut or is gone. Until then a matching copy waits.
 * I3. Any other file is new, however alike.
 * I4. A listing that a rotation has overtaken decides nothing about that log. */
#pragma once

#include "source/files/file_source.h"

struct identification {
    struct file_source *source;
    struct catalog *catalog;
    struct listing *listing;
    struct map by_home; /* To the oldest, and on through `newer`. */
    struct buf folder;  /* The one whose names were last listed by inode. */
    struct map by_inode;
    struct arena names;
    bool failed;
};

static inline int open_path(const char *path)
{
    return fs_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
}

/* identity.c: by inode. */
void attach(struct identification *id, struct file *file, struct sighting *s);
/* Displaces the file if its inode has been cut or rewritten. Returns false if it has moved, and nothing is known. */
bool verify(struct identification *id, struct file *file);

/* placement.c: by content. */
void place_generations(struct identification *id, struct sighting *oldest);
