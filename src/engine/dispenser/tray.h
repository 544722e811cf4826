/* A tray is the records of one block, from their decoding until the block has landed. */
#pragma once

#include "engine/transform.h"

enum serving_state {
    SERVING_WAITS,
    SERVING_OUT,
    SERVING_FAILED,
    SERVING_DONE
};

struct serving {
    struct place place;
    size_t text_start;
    size_t text_len;
    int64_t taken_ms;
    uint32_t attempts;
    enum serving_state state;
    bool is_rejected; /* By the caller. */
};

struct tray {
    struct block block;  /* It keeps its bytes only if a part of it may have to land. */
    struct buf text;     /* Of all servings, each terminated. */
    struct buf servings; /* struct serving */
    size_t unanswered;
    uint64_t first_id;
    size_t cost; /* In memory. */

    /* Rejects are written as the position passes them, so that a restart does not repeat them. */
    struct buf rejects;
    struct buf reject_offsets; /* uint64_t */
    size_t rejects_passed;
    size_t reject_bytes_passed;
    uint64_t barrier; /* The offset of a bad record that must not be passed, or UINT64_MAX. */
    uint64_t landed_offset;
    struct yield unlanded; /* For the input's tally. */

    /* The blocks of one input land in order. One that spans two inputs stands in both lines. */
    uint64_t inputs[2];
    struct tray *behind[2];
    unsigned ahead;
    struct tray *next_to_land;
    struct tray *older;
    struct tray *newer;
};

/* tray_new -> tray_add* -> tray_finish. The first returns NULL when memory has run out, and the last false. */
struct tray *tray_new(const struct block *block);
void tray_add(struct tray *tray, const struct batch *batch, bool stops_at_reject);
bool tray_finish(struct tray *tray, const struct block *block);
/* Frees what only its servings needed. */
void tray_clear(struct tray *tray);
void tray_free(struct tray *tray);

static inline size_t tray_count(const struct tray *tray)
{
    return BUF_COUNT(&tray->servings, struct serving);
}

static inline bool tray_is_done(const struct tray *tray)
{
    return tray->unanswered == 0 && tray->barrier == UINT64_MAX;
}

/* Of the first record that holds the position back. */
uint64_t tray_lowest_offset(const struct tray *tray);
/* These two set the block's yield to what the position has newly passed, and append the rejects among that. They return
 * the count of those. */
size_t tray_pass_to(struct tray *tray, uint64_t offset, struct buf *rejects);
size_t tray_pass_all(struct tray *tray, struct buf *rejects);
