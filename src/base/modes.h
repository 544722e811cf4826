/* The permissions that the user has asked for, whatever the umask. 0 leaves them to the umask. */
#pragma once

#include <sys/stat.h>

struct modes {
    mode_t file;
    mode_t folder;
};

/* Its owner may have to open it again. */
static inline mode_t mode_while_written(mode_t file)
{
    return file ? file | S_IRUSR | S_IWUSR : 0;
}

/* For a folder of state, whose files can hold records. With fs_create_inside(), none is more open than the output. */
static inline mode_t mode_of_state(const struct modes *modes)
{
    const mode_t searchable = modes->file | (modes->file & (S_IRGRP | S_IROTH)) >> 2;

    if (!modes->file)
        return modes->folder;
    return S_IRWXU | (searchable & (modes->folder ? modes->folder : 0755));
}
