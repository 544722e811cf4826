/* A note in the stage for each upload in parts, from before it is begun until nothing of it is left on the server. So
 * the next process goes on with our uploads or aborts them, and leaves everybody else's alone.
 *
 *   journal_open -> s3_write(&journal.upload)* -> journal_close_upload -> journal_done */
#pragma once

#include "store/s3/upload.h"

struct journal_folder {
    int fd;
    const char *path;
};

struct journal {
    struct s3_upload upload; /* First, for its save(). */
    const struct journal_folder *folder;
    char file[32];
    struct buf name;
    struct buf token;
};

/* Takes up the staged file's upload. If that was for another name or other bytes, it is aborted. Call journal_done()
 * even if it fails. */
int journal_open(struct journal *j, struct s3_client *c, const struct journal_folder *folder, uint64_t staged,
                 const struct s3_object *object, struct error *err);
/* Aborts what is left on the server, and removes the note. */
int journal_close_upload(struct journal *j, struct s3_client *c, struct error *err);
void journal_done(struct journal *j);

/* Closes the upload of every note whose staged file is gone. */
int journal_sweep(struct s3_client *c, const struct journal_folder *folder, struct error *err);

/* Small files beside the notes. Reading returns 1 if it is there. Writing is durable, and all or nothing. */
int journal_read_file(const struct journal_folder *folder, const char *file, struct buf *out, struct error *err);
int journal_write_file(const struct journal_folder *folder, const char *file, struct slice bytes, struct error *err);
