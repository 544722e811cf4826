/* Bytes on their way to the end of one part's file. A row group goes out by steps, between which other threads get
 * more to do; they would be idle if the thread that holds the sink wrote all of it at once.
 *
 *   backlog_begin -> (backlog_copy | backlog_refer | backlog_write)* -> backlog_finish */
#pragma once

#include "sink/part.h"

/* A zeroed one is valid, once it has the first two. */
struct backlog {
    /* Appends to the part's file. */
    int (*store)(void *context, struct part *part, struct slice bytes, struct error *err);
    void *context;
    struct part *part; /* Or NULL. */
    struct buf spans;  /* struct slice. One without a pointer is the next bytes of `copies`. */
    struct buf copies;
    size_t spans_done;
    size_t copies_done;
    uint64_t len;        /* Of the spans that are not done. */
    struct buf gathered; /* Small spans go out together. */
};

/* Finishes what it has for any part before. */
int backlog_begin(struct backlog *b, struct part *part, struct error *err);
void backlog_copy(struct backlog *b, struct slice bytes);
/* The bytes must stay until they are written. */
void backlog_refer(struct backlog *b, struct slice bytes);
/* Takes this many bytes or a span more, or else all. */
int backlog_write(struct backlog *b, uint64_t len, struct error *err);
/* Afterwards all is in the file. */
int backlog_finish(struct backlog *b, struct error *err);
void backlog_done(struct backlog *b);

/* The length that the part's file will have. */
static inline uint64_t backlog_end_of(const struct backlog *b, const struct part *part)
{
    return part->stored + (part == b->part ? b->gathered.len + b->len : 0);
}
