#include "store/location.h"

#include "base/hash.h"
#include "store/shared.h"

static int open_folder(const struct location *where, int root_fd, int stage_fd, const char *stage_path,
                       struct store **ret, struct error *err)
{
    (void)stage_path;
    return local_store_open(root_fd, where->root, stage_fd, ret, err);
}

static const struct store_kind folder_kind = {.scheme = "", .open = open_folder, .open_shared = shared_folder_open};

int location_parse(const char *root, const struct settings *settings, const struct reporter *reporter,
                   struct arena *arena, struct location *ret, struct error *err)
{
    (void)arena;
    (void)err;
    *ret = (struct location){
        .kind = &folder_kind, .root = root, .local_root = root, .settings = settings, .reporter = reporter};
    return 0;
}
