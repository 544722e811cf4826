#include "sink/after/outlet.h"

#include "record/path_text.h"

#define STAGE_PREFIX "moves_"

static int open_destination(struct outlet *o, const struct after_plan *plan, struct error *err)
{
    struct file_facts facts = {0};

    buf_printf(&o->stage_path, "%s" STATE_FOLDER "/" STAGE_PREFIX "%s", o->folder, plan->tag);
    if (!*buf_text(&o->stage_path))
        return error_memory(err);
    o->folder_fd = fs_make_path_as(AT_FDCWD, o->folder, plan->modes.folder);
    o->stage_fd = o->folder_fd < 0
                      ? o->folder_fd
                      : fs_make_path_as(o->folder_fd, o->stage_path.ptr + strlen(o->folder), plan->modes.folder);

    const int r = o->stage_fd < 0 ? o->stage_fd : fs_stat(o->stage_fd, "", 0, &facts);
    if (r < 0)
        return error_system(err, r, "cannot move files to %s", o->folder);
    o->stage_identity = facts.inode + (fs_generation(o->stage_fd) << 24);
    return local_store_open(o->folder_fd, o->folder, o->stage_fd, &o->store, err);
}

int outlet_open(struct outlet *o, const struct after_config *config, const char *folder, struct error *err)
{
    o->folder = *folder ? folder : "";
    o->location = *config->location;
    o->location.content_type = NULL;

    const int r = *folder
                      ? open_destination(o, config->plan, err)
                      : store_open(&o->location, config->root_fd, config->stage_fd, config->stage_path, &o->store, err);
    if (r < 0)
        return r;
    o->store->modes = config->plan->modes;
    o->stage = *folder ? stage_new(o->stage_fd, o->stage_path.ptr, config->plan->modes.file)
                       : stage_new(config->stage_fd, config->stage_path, config->plan->modes.file);
    return o->stage ? 0 : error_memory(err);
}

void outlet_close(struct outlet *o)
{
    if (o->store)
        o->store->ops->close(o->store);
    stage_free(o->stage);
    fs_close(&o->stage_fd);
    fs_close(&o->folder_fd);
    buf_done(&o->stage_path);
    *o = OUTLET_CLOSED;
}

int outlet_stage_bytes(struct outlet *o, uint64_t number, struct slice bytes, struct error *err)
{
    uint64_t stamp = 0;

    if (stage_remove(o->stage, number, err) < 0 || stage_write(o->stage, number, 0, bytes, err) < 0)
        return error_code(err);
    return stage_seal(o->stage, number, bytes.len, &stamp, err);
}

int outlet_sync_stage(struct outlet *o, struct error *err)
{
    return stage_sync(o->stage, err) < 0 ? error_prefix(err, "%s", stage_path(o->stage)) : 0;
}

void outlet_tidy(const struct after_plan *plan)
{
    AUTO_BUF path = {0};

    if (!plan->destination)
        return;
    buf_printf(&path, "%s" STATE_FOLDER "/" STAGE_PREFIX "%s", plan->destination, plan->tag);
    if (!*buf_text(&path))
        return;
    (void)fs_remove_folder(AT_FDCWD, path.ptr);
    *strrchr(path.ptr, '/') = '\0';
    (void)fs_remove_folder(AT_FDCWD, path.ptr);
}
