/* What the ledger knows of each published file that may still exist. A file that grows in place is there once it has
 * closed. Its entry moves from kind to kind as the work that is owed for it gets done:
 *
 *   ENTRY_SEALED_PART -> ENTRY_OWED_DELIVERY -> ENTRY_OWED_COMMAND -> ENTRY_PUBLISHED_FILE
 *
 * It skips the kinds that no option asks for. Consumers take files away, so one that is gone is no fault. */
#pragma once

#include "base/arena.h"
#include "base/checksum.h"
#include "base/sha256.h"
#include "ledger/ledger.h"
#include "sink/free_names.h"
#include "sink/part.h"

#define FILE_ID_TEXT_MAX 17

struct published_file {
    uint64_t sequence; /* Rises in the order of publishing, with gaps. */
    uint64_t id;       /* The same after every restart and move, and no other file's. */
    struct placed_file at;
    struct name_count numbering; /* How far its name had been numbered, or zeros. */
    uint64_t records;
    uint32_t checksum; /* See base/checksum.h. */
    int64_t time_ms;   /* When it was sealed. In place, when it was last written. */
    enum roll_reason reason;
    bool is_rejects;
    bool grew_in_place;
    bool is_shared;    /* Another program wrote some of it, so it is never deleted. */
    bool has_checksum; /* Only a shared file may lack one. */
    bool has_checksum_file;
    bool has_digest; /* Only until its checksum file is written. */
    unsigned char digest[SHA256_SIZE];

    enum entry_kind kind;  /* Under ENTRY_SEALED_PART it may not be visible yet, and its name may be another file's. */
    struct slice progress; /* Of its delivery. See sink/after/shipment.h. */
};

/* The file lives until it returns. */
typedef int published_visitor(void *context, const struct published_file *file, struct error *err);

/* Visits every file, by rising sequence, and only loads from the ledger. Of several files at one path, the last has
 * taken the place of the others. */
int published_visit(struct ledger *ledger, published_visitor *visit, void *context, struct error *err);
/* `root` is "" or ends in a slash. */
void published_add_path(const struct published_file *file, const char *root, struct buf *out);
void published_spell_id(const struct published_file *file, char ret[FILE_ID_TEXT_MAX]);
/* Empty if it has none. */
void published_spell_checksum(const struct published_file *file, char ret[CHECKSUM_TEXT_MAX]);
/* For qsort(), by sequence. */
int published_compare(const void *a, const void *b);
const char *roll_reason_name(enum roll_reason reason);

/* Is told of each file of records once it is in its place, and perhaps again after a kill. `deliver` may be NULL. */
struct file_listener {
    void (*deliver)(void *context, const struct published_file *file, const char *path);
    void *context;
};

int published_tell(const struct published_file *file, const char *root, const struct file_listener *listener,
                   struct error *err);

void published_pack(const struct published_file *file, struct buf *out);
/* Its texts go into the arena. */
struct published_file published_unpack(struct unpacker *u, struct arena *texts);
/* Enters the file under that kind, and no longer under the one that it had. */
void published_put(struct published_file *file, enum entry_kind kind, struct transaction *t);

/* Some files of one kind, in memory. A zeroed one is empty and valid. */
struct file_window {
    struct published_file *files;
    size_t count;
    struct buf storage;
    struct arena texts;
};

#define AUTO_WINDOW CLEANUP(file_window_done) struct file_window

/* Replaces what it holds with at most `max` files, from that sequence on. */
int file_window_load(struct file_window *w, struct ledger *ledger, enum entry_kind kind, uint64_t first, size_t max,
                     struct error *err);
void file_window_done(struct file_window *w);
