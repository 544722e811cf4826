/* The folder of unfinished files. Each has a number that no committed file has had before.
 *
 *   stage_new -> stage_recover* -> stage_sweep -> (write | read | seal | retire | stage_hand_over)* -> stage_free
 *
 * Only a few files are open at a time, however many there are. One thread uses a stage at a time. */
#pragma once

#include "base/sync_set.h"

#define STAGED_NAME_MAX 24
/* Files with numbers from here on belong to the work after publishing, and are not swept. */
#define STAGE_FIRST_SIDE_NUMBER ((uint64_t)1 << 62)

struct stage;

/* Borrows the descriptor and the path. Returns NULL when memory has run out. For the mode, see base/modes.h. */
struct stage *stage_new(int folder_fd, const char *folder_path, mode_t file_mode);
/* Accepts NULL. Never deletes a file. */
void stage_free(struct stage *stage);

/* What recovery knows the end of a file by, given the last bytes that were written to it. 0 proves nothing. */
uint64_t stage_proof(struct slice written);

/* What a commit says of a staged file. */
struct staged_bytes {
    uint64_t length;
    uint64_t proof; /* With 0, the checksum is not checked either. */
    uint32_t checksum;
};

/* Cuts a file back to its committed length. One that is shorter, or ends otherwise there, is damage: -EBADMSG. So is a
 * wrong checksum, in as many files as can be read quickly. */
int stage_recover(struct stage *stage, uint64_t number, const struct staged_bytes *bytes, struct error *err);
/* The same for a sealed file, which is never cut. Returns 1 and sets its stamp if it is there, and 0 if it is gone. */
int stage_recover_sealed(struct stage *stage, uint64_t number, const struct staged_bytes *bytes, uint64_t *ret_stamp,
                         struct error *err);
/* Deletes the files that were not recovered. */
int stage_sweep(struct stage *stage, struct error *err);

/* A write at offset 0 makes the file. */
int stage_write(struct stage *stage, uint64_t number, uint64_t offset, struct slice bytes, struct error *err);
int stage_read(struct stage *stage, uint64_t number, uint64_t offset, char *to, size_t len, struct error *err);
/* Closes the file, and checks that nobody has removed or changed it. For the stamp, see struct placed_file. */
int stage_seal(struct stage *stage, uint64_t number, uint64_t length, uint64_t *ret_stamp, struct error *err);
/* Sets the modification time of a file that is not yet sealed. */
int stage_date(struct stage *stage, uint64_t number, uint64_t stamp, struct error *err);
/* Returns 1 if there is such a file, and otherwise 0. */
int stage_has(const struct stage *stage, uint64_t number, struct error *err);
/* Returns a descriptor to read a sealed file by. Any thread may call it. */
int stage_open(const struct stage *stage, uint64_t number, struct error *err);
/* Deletes a file that no commit names, if it is there. */
int stage_remove(struct stage *stage, uint64_t number, struct error *err);
/* Has the file deleted after the next commit. */
void stage_retire(struct stage *stage, uint64_t number);

/* What the next commit will sync first. */
struct sync_set *stage_unsynced(struct stage *stage);
/* Moves to a commit what it must sync before, and the terminated names that it must delete after. */
int stage_hand_over(struct stage *stage, struct sync_set *unsynced, struct buf *retired, struct error *err);
/* For a stage that has no commit to hand over to. */
int stage_sync(struct stage *stage, struct error *err);

/* Says that the file does not hold what was written to it. */
int stage_damaged(const struct stage *stage, uint64_t number, struct error *err);
const char *stage_path(const struct stage *stage);
void staged_name(uint64_t number, char ret[STAGED_NAME_MAX]);
