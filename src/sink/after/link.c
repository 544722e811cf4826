#include "sink/after/link.h"

#include <sys/stat.h>

#include "base/hash.h"
#include "record/path_text.h"

/* A relative link still holds when the folder above both is moved, or mounted elsewhere. */
static void add_relative(const char *link, const char *path, struct buf *out)
{
    size_t shared = 0;

    for (size_t i = 0; link[i] && link[i] == path[i]; i++)
        shared = link[i] == '/' ? i + 1 : shared;
    for (const char *p = link + shared; (p = strchr(p, '/')); p++)
        buf_add_text(out, "../");
    buf_add_text(out, path + shared);
}

int link_check(const char *link, struct error *err)
{
    struct file_facts facts;

    if (fs_stat(AT_FDCWD, link, AT_SYMLINK_NOFOLLOW, &facts) == 0 && !S_ISLNK(facts.mode))
        return error_usage(err, "--link would replace %s, which is not a link; move that away", link);
    return 0;
}

int link_point(const char *link, const char *path, mode_t folder_mode, struct error *err)
{
    const char *name = strrchr(link, '/') + 1;
    AUTO_FREE char *folder_path = strndup(link, (size_t)(name - link));
    AUTO_CLOSE int folder = folder_path ? fs_make_path_as(AT_FDCWD, folder_path, folder_mode) : -ENOMEM;
    AUTO_BUF target = {0};
    AUTO_BUF draft = {0};

    if (link_check(link, err) < 0) {
        err->usage = false;
        return error_code(err);
    }
    add_relative(link, path, &target);
    buf_printf(&draft, STATE_FOLDER "-link-%016jx", hash_bytes(slice_of(name)));

    int r = folder < 0 ? folder : *buf_text(&target) && *buf_text(&draft) ? fs_remove(folder, draft.ptr) : -ENOMEM;
    r = r < 0 ? r : fs_make_link(target.ptr, folder, draft.ptr);
    r = r < 0 ? r : fs_rename(folder, draft.ptr, folder, name);
    r = r < 0 ? r : fs_sync(folder);
    return r < 0 ? error_system(err, r, "cannot make the link %s", link) : 0;
}
