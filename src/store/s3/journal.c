#include "store/s3/journal.h"

#include <stdio.h>

#include "store/stage.h"

#define NOTE_PREFIX "upload-"
#define DRAFT_SUFFIX ".new"
#define FILE_MAX (16 * KIB)

int journal_read_file(const struct journal_folder *folder, const char *file, struct buf *out, struct error *err)
{
    AUTO_CLOSE int fd = fs_open(folder->fd, file, O_RDONLY | O_NOFOLLOW);
    char *to = fd < 0 ? NULL : buf_reserve(out, FILE_MAX);
    const ssize_t count = fd < 0 ? fd : to ? fs_read_at(fd, to, FILE_MAX, 0) : -ENOMEM;

    if (count < 0)
        return count == -ENOENT ? 0 : error_system(err, (int)count, "cannot read %s/%s", folder->path, file);
    out->len += (size_t)count;
    return 1;
}

int journal_write_file(const struct journal_folder *folder, const char *file, struct slice bytes, struct error *err)
{
    char draft[64];

    (void)snprintf(draft, sizeof(draft), "%s" DRAFT_SUFFIX, file);

    AUTO_CLOSE int fd = fs_open(folder->fd, draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    int r = fd < 0 ? fd : fs_write(fd, bytes);
    if (r == 0 && (r = fs_sync(fd)) == 0 && (r = fs_rename(folder->fd, draft, folder->fd, file)) == 0)
        r = fs_sync(folder->fd);
    return r < 0 ? error_system(err, r, "cannot write %s/%s", folder->path, file) : 0;
}

static int save(struct s3_upload *upload, struct error *err)
{
    const struct journal *j = (const struct journal *)upload;
    AUTO_BUF note = {0};

    pack_bytes(&note, buf_slice(&j->name));
    pack_bytes(&note, buf_slice(&j->token));
    pack_bytes(&note, buf_slice(&upload->id));
    pack_bytes(&note, buf_slice(&upload->witness));
    pack_number(&note, upload->part_size);
    pack_number(&note, upload->may_be_complete);
    pack_number(&note, upload->may_have_strays);
    return note.failed ? error_memory(err) : journal_write_file(j->folder, j->file, buf_slice(&note), err);
}

static int load(struct journal *j, const struct journal_folder *folder, const char *file, struct error *err)
{
    AUTO_BUF note = {0};

    *j = (struct journal){.upload.save = save, .folder = folder};
    (void)snprintf(j->file, sizeof(j->file), "%s", file);

    const int r = journal_read_file(folder, file, &note, err);
    if (r <= 0)
        return r;

    struct unpacker u = {.rest = buf_slice(&note)};
    buf_add(&j->name, unpack_bytes(&u));
    buf_add(&j->token, unpack_bytes(&u));
    buf_add(&j->upload.id, unpack_bytes(&u));
    buf_add(&j->upload.witness, unpack_bytes(&u));
    j->upload.part_size = unpack_number(&u);
    j->upload.may_be_complete = unpack_number(&u) != 0;
    j->upload.may_have_strays = unpack_number(&u) != 0;
    (void)buf_text(&j->upload.id);
    (void)buf_text(&j->upload.witness);
    if (j->name.failed || j->token.failed || j->upload.id.failed || j->upload.witness.failed)
        return error_memory(err);
    /* A damaged note can cost no record: the file is uploaded anew. */
    if (u.bad || j->upload.part_size < MIB || j->name.len == 0) {
        j->upload.id.len = j->upload.witness.len = 0;
        j->upload.may_have_strays = false;
    }
    return 1;
}

int journal_open(struct journal *j, struct s3_client *c, const struct journal_folder *folder, uint64_t staged,
                 const struct s3_object *object, struct error *err)
{
    char file[sizeof(j->file)];

    (void)snprintf(file, sizeof(file), NOTE_PREFIX "%ju", staged);

    const int r = load(j, folder, file, err);
    if (r < 0 || (strcmp(buf_text(&j->name), object->name) == 0 && strcmp(buf_text(&j->token), object->token) == 0))
        return MIN(r, 0);
    if (r > 0 && journal_close_upload(j, c, err) < 0)
        return error_code(err);
    j->name.len = j->token.len = 0;
    buf_add_text(&j->name, object->name);
    buf_add_text(&j->token, object->token);
    return j->name.failed || j->token.failed ? error_memory(err) : 0;
}

int journal_close_upload(struct journal *j, struct s3_client *c, struct error *err)
{
    if (s3_upload_abandon(c, buf_text(&j->name), &j->upload, err) < 0)
        return error_code(err);

    const int r = j->upload.part_size > 0 ? fs_remove(j->folder->fd, j->file) : 0;
    return r < 0 ? error_system(err, r, "cannot remove %s/%s", j->folder->path, j->file) : 0;
}

void journal_done(struct journal *j)
{
    buf_done(&j->upload.id);
    buf_done(&j->upload.witness);
    buf_done(&j->name);
    buf_done(&j->token);
}

static bool is_orphan(const struct journal_folder *folder, const char *file)
{
    char staged[STAGED_NAME_MAX];

    if (!slice_starts_with(slice_of(file), SLICE(NOTE_PREFIX)))
        return false;
    staged_name(strtoull(file + strlen(NOTE_PREFIX), NULL, 10), staged);
    return fs_stat(folder->fd, staged, AT_SYMLINK_NOFOLLOW, &(struct file_facts){0}) == -ENOENT;
}

int journal_sweep(struct s3_client *c, const struct journal_folder *folder, struct error *err)
{
    AUTO_BUF files = {0};
    int r = fs_list(folder->fd, &files);

    if (r < 0)
        return error_system(err, r, "cannot list %s", folder->path);
    FOR_EACH_NAME (file, &files) {
        CLEANUP(journal_done) struct journal j = {0};

        if (!is_orphan(folder, file))
            continue;
        if (!strstr(file, DRAFT_SUFFIX) && (load(&j, folder, file, err) < 0 || journal_close_upload(&j, c, err) < 0))
            return error_code(err);
        r = fs_remove(folder->fd, file);
        if (r < 0)
            return error_system(err, r, "cannot remove %s/%s", folder->path, file);
    }
    return 0;
}
