/* How the reading of files is going: what is unread, lost and pinned, and which inputs have failed. What only the
 * running process can know of that is kept in one ledger entry, for an onlooker. Call with the source's lock held,
 * unless said otherwise. */
#pragma once

#include "source/files/catalog.h"

struct file_source;

/* A zeroed one is valid. */
struct condition {
    struct buf stored;    /* The entry. */
    uint64_t lost_before; /* By earlier sources. */
    uint64_t lost;
    bool has_failures;
    bool has_news;
    struct buf receipts; /* Terminated messages. */
};

/* An entry, taken apart. */
struct stored_condition {
    uint64_t lost;
    uint64_t pinned;
    struct unpacker failures; /* A path and a message for each. */
};

struct stored_condition condition_unpack(const struct condition *c);

int condition_load(struct condition *c, struct ledger *ledger, struct error *err);
/* Call before the catalog is saved. */
void condition_save(struct file_source *s, struct transaction *t);
/* With --verbose, tells of each input that the last save had finished. It needs no lock. */
void condition_give_receipts(struct file_source *s);
void condition_done(struct condition *c);

/* Each is called as it happens. */
void condition_note_block(struct file *file, struct block *block);
void condition_note_landed(struct file *file, const struct block *block);
void condition_note_failure(struct condition *c, struct file *file, const char *message);
void condition_note_gone(struct condition *c, const struct file *file);

/* How many of its stored bytes have not landed. Of a packed file that another process has begun, that is all. */
uint64_t file_unread(const struct file *file, uint64_t size);
/* The source's measure(), which takes the lock. */
void condition_measure(struct source *source, struct lag *ret);
