#include "source/files/share.h"

#include <limits.h>
#include <stdio.h>

#include "base/hash.h"
#include "source/files/rotation.h"

#define SCRATCH_EXTENSION ".tmp"

/* Takes off whatever rotation and compression add to a name. */
static void shorten_to_log(char *path)
{
    char *dot = strrchr(path, '.');

    if (dot && strcmp(dot, SCRATCH_EXTENSION) == 0)
        *dot = '\0';
    for (size_t len = SIZE_MAX; strlen(path) < len;) {
        len = strlen(path);
        path[rotation_split(path).base_len] = '\0';
        rotation_unstamp(path);
    }
}

bool share_takes(struct share share, const char *path)
{
    char log[PATH_MAX];

    if (share.count <= 1)
        return true;
    (void)snprintf(log, sizeof(log), "%s", path);
    shorten_to_log(log);
    return hash_bytes(slice_of(log)) % share.count == share.index;
}
