/* Takes records of one line or several off a block, for *.simd.c files to inline. */
#pragma once

#include "base/mask.h"
#include "base/scan.h"
#include "format/keys.h"
#include "format/line_cut.h"
#include "format/multiline.h"

struct text_record {
    struct slice raw;
    struct slice text;
    const char *problem;
};

struct line_walk {
    const char *base;
    const char *end;
    const char *next;
    uint64_t ends;
};

ALWAYS_INLINE struct line_walk line_walk_over(struct slice data)
{
    return (struct line_walk){data.ptr, data.ptr + data.len, data.ptr, mask_equal(chunk_load(data.ptr), '\n')};
}

/* Call only while next < end. */
ALWAYS_INLINE struct slice line_walk_take(struct line_walk *w)
{
    const char *start = w->next;

    while (!w->ends) {
        w->base += CHUNK;
        w->ends = mask_equal(chunk_load(w->base), '\n');
    }
    w->next = w->base + mask_lowest(w->ends) + 1;
    w->ends &= w->ends - 1;
    return line_before(start, w->next - 1);
}

static inline size_t take_multiline_records(const struct multiline *m, struct slice *data, struct rows *rows,
                                            struct text_record *records)
{
    AUTO_MATCHER *matcher = m->regex ? matcher_new(m->regex) : NULL;
    struct line_walk w = line_walk_over(*data);
    struct text_record *record = NULL;
    bool has_cr[ROWS_MAX];
    size_t count = 0;

    rows->scratch.failed |= m->regex && !matcher;
    while (w.next < w.end && !rows->scratch.failed) {
        const struct slice line = line_walk_take(&w);
        const enum match starts = multiline_starts(m, matcher, line);

        if (starts == MATCH_NO && record) {
            has_cr[count - 1] |= record->raw.ptr[record->raw.len] == '\r';
            record->raw = slice_between(record->raw.ptr, line.ptr + line.len);
        } else if (count == rows->capacity) {
            w.next = line.ptr;
            break;
        } else {
            has_cr[count] = false;
            record = &records[count++];
            *record = (struct text_record){.raw = line, .problem = starts == MATCH_GAVE_UP ? regex_gave_up : NULL};
        }
    }
    for (size_t i = 0; i < count; i++)
        records[i].text = multiline_join(m, records[i].raw, has_cr[i], &rows->scratch);
    *data = slice_between(w.next, w.end);
    return count;
}

/* Fills in at most as many records as the rows can take, and returns their count. */
ALWAYS_INLINE size_t take_text_records(const struct preamble *preamble, struct slice *data, struct rows *rows,
                                       struct text_record *records)
{
    if (preamble->options->multiline)
        return take_multiline_records(preamble->options->multiline, data, rows, records);

    struct line_walk w = line_walk_over(*data);
    size_t count = 0;
    while (w.next < w.end && count < rows->capacity) {
        const struct slice line = line_walk_take(&w);

        records[count++] = (struct text_record){line, line, NULL};
    }
    *data = slice_between(w.next, w.end);
    return count;
}
