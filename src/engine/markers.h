/* Markers among decoded rows: records such as {"@punctuation":"window"}, which end a group. */
#pragma once

#include "base/json.h"
#include "engine/job.h"

enum marker_use {
    MARKER_IS_RECORD, /* It is written where it stands, like any other. */
    MARKER_IS_DROPPED,
    MARKER_IS_HEEDED, /* The records before it land, and then it does. */
};

static inline enum marker_use marker_use_of(const struct job *job, const struct plan *plan)
{
    const struct settings *s = job->settings;
    /* A marker has no fields to choose its file by, and must not count as a record. */
    const bool is_no_record = (job->name.uses & USES_FIELDS) || s->roll_count || s->group_size || s->shards;

    if (plan->mark_slot == NO_SLOT)
        return MARKER_IS_RECORD;
    if (settings_heed_marks(s) || (s->punctuation && is_no_record))
        return MARKER_IS_HEEDED;
    return s->punctuation ? MARKER_IS_RECORD : MARKER_IS_DROPPED;
}

/* JSON that is only copied lists no fields. */
static inline bool has_one_member(const struct row *row)
{
    const char *cursor = memchr(row->raw.ptr, '{', row->raw.len);
    struct json_member member;

    return cursor && json_text()->next_member(&cursor, &member) && !json_text()->next_member(&cursor, &member);
}

/* One that also has other fields is not, so that they are not lost. */
static inline bool row_is_marker(const struct rows *rows, const struct row *row)
{
    const struct plan *plan = rows->plan;
    const struct value *cells = row_cells(rows, row);
    const struct slice word = value_bytes(cells[plan->mark_slot]);

    if (row->problem || row->field_count > 0 || value_is_absent(cells[plan->mark_slot]) ||
        (!slice_equal(word, SLICE("window")) && !slice_equal(word, SLICE("final"))))
        return false;
    for (int slot = 0; slot < (int)plan->slot_count; slot++) {
        if (slot != plan->mark_slot && slot != plan->delay_slot && !value_is_absent(cells[slot]))
            return false;
    }
    return !row->is_json || !plan->unchanged || has_one_member(row);
}
