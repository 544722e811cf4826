/* The layouts of the open Parquet parts. Parts with the same columns share one, in memory and in the ledger.
 *
 *   layouts_load -> (layouts_begin_part | layouts_resume_part | layouts_end_part | layouts_save)* -> layouts_done */
#pragma once

#include "base/map.h"
#include "format/parquet/parquet.h"
#include "ledger/ledger.h"
#include "sink/draft.h"

struct shared_layout {
    uint64_t id;
    size_t users;
    bool in_ledger;
    struct parquet_layout *columns;
    struct buf header;
};

/* A zeroed one is valid, once it has these two. */
struct layouts {
    size_t memory;
    uint64_t roll_size; /* Or 0. */
    struct map by_id;
    struct buf ended; /* uint64_t: entries that are to go. */
};

int layouts_load(struct layouts *all, struct ledger *ledger, struct error *err);
int layouts_begin_part(struct layouts *all, struct draft *draft, struct slice header, struct error *err);
/* For a draft that has been unpacked. */
int layouts_resume_part(struct layouts *all, struct draft *draft, struct error *err);
void layouts_end_part(struct layouts *all, struct draft *draft);
void layouts_save(struct layouts *all, struct transaction *t);
void layouts_done(struct layouts *all);
