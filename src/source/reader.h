/* Cuts the bytes of one input into blocks of whole records.
 *
 *   reader_start -> reader_prove? or reader_skip? -> (reader_next | reader_complete)* -> reader_done
 *
 * A reader may be started again for another input, and then keeps its buffer. A zeroed one may be started. */
#pragma once

#include "source/byte_stream.h"
#include "source/source.h"

/* How many bytes at the start of an input, and before a position, are hashed. */
#define PROOF_SIZE 4096

struct reader {
    struct input *input;
    const struct source_config *config;
    struct byte_stream stream;
    struct position position;
    struct buf pending; /* From `start` on, the bytes after the position. */
    size_t start;
    struct cut cut;
    struct slice loan; /* To go before the first record. */
    size_t borrowed;   /* How many unread bytes are of that. */
    size_t deferred;   /* The length of a line end that a piece of a long record has left out. */
    bool ran_out;      /* A proof did. */
    bool begun;
    bool has_only_records; /* See struct beginning. It may be set after reader_start(). */
    bool in_oversize;
    bool oversize_announced;
    char head[PROOF_SIZE];
    char tail[PROOF_SIZE]; /* Its end is at the position. */
};

void reader_start(struct reader *r, struct input *input, struct raw_bytes raw, const struct source_config *config);
/* Yields the unread bytes, at least that many if there are. */
int reader_peek(struct reader *r, size_t len, struct slice *ret, struct error *err);
/* Goes to an offset, which need not be between records, and takes its hashes. Returns 0 if the input ends before. */
int reader_walk_to(struct reader *r, uint64_t offset, struct error *err);
/* Goes to a position. Returns 1 if the bytes are those that it was taken from, and 0 if they are not. */
int reader_prove(struct reader *r, const struct position *position, struct error *err);
/* After that has returned 0: whether the input began alike, and ended before the position. */
bool reader_ended_alike(const struct reader *r, const struct position *position);
/* Goes to a position on trust. */
int reader_skip(struct reader *r, const struct position *position, struct restart restart, struct error *err);

/* Returns SOURCE_BLOCK, SOURCE_IDLE, or SOURCE_ENDED after reader_complete(). Errors name no input: the caller does. */
int reader_next(struct reader *r, struct demand demand, struct block *block, struct error *err);
/* Says that no more bytes will come, so that a last line without its newline is a record. */
void reader_complete(struct reader *r);
/* Whether the input stops in the middle of something. */
bool reader_holds_back(const struct reader *r);
/* After SOURCE_IDLE, these end a record early. The first two return false if they have nothing to give. One gives the
 * whole lines of a multi-line record, and one gives all that is held back. */
bool reader_release_lines(struct reader *r, struct block *block);
bool reader_give_rest(struct reader *r, struct block *block);
void reader_pause_oversize(struct reader *r, struct block *block);
/* Puts lines from another input in front of the first record. The next block is then that record alone. */
void reader_borrow(struct reader *r, struct slice lines);
/* Fills in a block that has no records, only the position and the input's end. */
void reader_mark_end(struct reader *r, struct block *block);
/* Adds to that block whatever has been read and not understood. */
void reader_give_up(struct reader *r, struct block *block);
void reader_done(struct reader *r);

/* The last place between the records of a block that is at or below the offset. The block needs `before`. */
struct position reader_position_within(const struct block *block, uint64_t offset);
