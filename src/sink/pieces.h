/* Stores the bytes of parts, a piece at a time. Pieces are compressed by whichever thread is free, and written in order
 * by the thread that holds the sink. A piece ends on a record unless that is very long, and where depends only on its
 * part's bytes. The pieces of a Parquet file go through sink/row_groups.h. */
#pragma once

#include "base/crew.h"
#include "sink/layouts.h"
#include "sink/part.h"

struct piece_config {
    const struct codec *codec; /* Or NULL. Rejects are never compressed. */
    int level;
    unsigned threads;
    struct crew *crew;
    struct tails *tails;
    struct stage *stage;     /* NULL to write to standard output, and rejects to standard error. */
    struct layouts *layouts; /* For Parquet, and otherwise NULL. */
};

struct pieces;

/* Returns NULL when memory has run out. */
struct pieces *pieces_new(const struct piece_config *config);
/* Accepts NULL. No thread may be running the crew's tasks any more. */
void pieces_free(struct pieces *p);

/* Makes a piece of the part's tail and the bytes after it. The last piece also closes the file. */
int pieces_cut(struct pieces *p, struct part *part, struct slice more, bool last, unsigned thread, struct error *err);
/* Writes the pieces that are ready. */
int pieces_collect(struct pieces *p, unsigned thread, struct error *err);
/* Writes all the pieces of a part, or with NULL of every part, and waits for them if it must. */
int pieces_settle(struct pieces *p, const struct part *part, unsigned thread, struct error *err);
