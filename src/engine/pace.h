/* Load control. It only ever slows reading, and drops nothing. */
#pragma once

#include <stdatomic.h>

#include "config/settings.h"

struct pace {
    const struct settings *settings;

    /* These belong to the feed. */
    double rate;
    double due_ms;
    uint64_t fed;
    size_t room_needed;
    uint64_t commits_heeded;
    int64_t usual_commit_ms;

    /* The answers of one period stand for a commit. */
    int64_t answers_since;
    int64_t answers_took_ms;
    int64_t answers;

    /* Commits set these. */
    atomic_uint_fast64_t committed;
    atomic_uint_fast64_t commits;
    atomic_int_fast64_t last_commit_ms;
};

void pace_init(struct pace *p, const struct settings *settings);

/* The most records that the next block may have, or SIZE_MAX. */
size_t pace_block_limit(const struct pace *p);
/* Whether a block may go now. `records` is its count if it has been read already, or 0. If it may not, sets when to
 * ask again, which is NEVER if it takes a commit. */
bool pace_allows(struct pace *p, size_t records, int64_t *ret_wake_at);
void pace_note_block(struct pace *p, size_t records);
/* `records` is the count of all that were fed before the commit. Any thread may call it. */
void pace_note_commit(struct pace *p, uint64_t records, int64_t took_ms);
/* For a user that keeps its own count of what is in flight, in place of pace_allows() and pace_note_commit(). */
bool pace_is_due(struct pace *p, int64_t *ret_wake_at);
void pace_note_answer(struct pace *p, int64_t asked_ms, int64_t now_ms);
/* Whether reading has stopped until there is a commit. Only for when the feed is not in use. */
bool pace_needs_commit(const struct pace *p);
