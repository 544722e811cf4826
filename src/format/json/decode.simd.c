/* A record that is sound and on one line is read where it stands. Any other is walked to its end, and read from a
 * compact copy. */
#include "format/json/compact.h"
#include "format/json_read.h"
#include "format/line_cut.h"

/* An unclosed record is taken for cut-off JSON Lines only if it has no more lines than this that begin with a brace. */
#define LINES_RESCUED_MAX 4

static const char unclosed[] = "this JSON value is never closed; mend it, or run again when the file is whole";

static void restart_row(struct rows *rows, struct row *row)
{
    memset(row_cells(rows, row), 0, rows->plan->slot_count * sizeof(struct value));
    rows->fields.len = row->first_field * sizeof(struct field);
    *row = (struct row){.first_field = row->first_field, .context = row->context};
}

/* `copy` has room for a newline at `end`. */
static bool read_copy(struct rows *rows, struct json_reader *reader, struct row *row, struct slice *copy, char *end)
{
    *end = '\n';
    *copy = slice_between(copy->ptr, end);
    row->json = copy;
    return json_read_row(rows, reader, row, copy->ptr) == end;
}

/* Names the likely cause, from the compact copy. */
static const char *explain(struct slice text)
{
    struct json_walk w = {0};

    for (; text.len > 0; text = slice_from(text, 1)) {
        if (!json_step(&w, text.ptr[0]))
            continue;
        if (slice_starts_with(text, SLICE("NaN")) || slice_starts_with(text, SLICE("Infinity")))
            return "JSON has no NaN or Infinity; write null, or put it in quotes";
        if (text.ptr[0] == '#')
            return "JSON has no # comments; remove it";
    }
    return json_invalid;
}

static void read_compacted(struct rows *rows, struct json_reader *reader, struct row *row, struct slice raw)
{
    struct slice *copy = arena_alloc(&rows->scratch, sizeof(*copy) + raw.len + 1);

    if (!copy)
        return;

    char *text = (char *)(copy + 1);
    char *end = json_drop_spaces(text, raw);
    copy->ptr = text;
    if (end && read_copy(rows, reader, row, copy, end))
        return;
    restart_row(rows, row);
    if (!read_copy(rows, reader, row, copy, json_drop_extras(text, raw)) && !row->problem)
        row_reject(row, explain(*copy), NULL);
}

/* Such a comment would reach past a place where the cut may have ended the block. */
static bool ends_in_comment(struct slice text)
{
    struct cut cut = {.context = JSON_SEQUENCE};
    struct json_walk w;

    (void)SIMD_NAME(json_cut)(NULL, text, NO_LIMIT, &cut);
    memcpy(&w, &cut.state, sizeof(w));
    return !w.record && w.token != JSON_PLAIN;
}

/* A line that was cut off after a comma, colon or bracket has taken the next one for its value. Gives that back. */
static const char *end_of_unclosed(const char *start, const char *end)
{
    const char *first = end;
    const char *p = start;

    for (size_t count = 0; (p = memmem(p, (size_t)(end - p), "\n{", 2)); count++) {
        if (count == LINES_RESCUED_MAX)
            return end;
        first = MIN(first, p + 1);
        p++;
    }
    return ends_in_comment(slice_between(first, end)) ? end : first;
}

/* The record begins at `start`, and has been walked up to `p`. Returns where to go on. */
static __attribute__((noinline)) const char *read_walked(struct rows *rows, struct json_reader *reader, struct row *row,
                                                         struct json_walk w, const char *start, const char *p,
                                                         const char *data_end)
{
    const char *next = w.record ? json_walk_record(&w, &rows->context, start, p, data_end) : NULL;
    const bool closed = next && w.depth == 0;

    if (!closed) {
        next = next ? next : data_end;
        next = w.record ? end_of_unclosed(start, next) : next;
        rows->context = json_place_after_record(rows->context);
    }

    struct slice raw = slice_between(start, next - (closed && w.record == JSON_BARE));
    while (raw.len > 1 && json_is_space(raw.ptr[raw.len - 1]))
        raw.len--;
    restart_row(rows, row);
    if (closed)
        read_compacted(rows, reader, row, raw);
    else
        row_reject(row, w.record ? unclosed : "this comment is never closed; close it", NULL);
    row_end(rows, row, raw);
    return next;
}

/* A block need not end in a newline, but no sound beginning of a record reaches past the walk's end for it. */
static void decode(const struct preamble *preamble, struct slice *data, struct rows *rows)
{
    struct json_reader *reader = json_reader_for(rows, &SIMD_NAME(json_decoder));
    const bool lf_shows_lines = preamble->line_end == '\n';
    const char *const data_end = data->ptr + data->len;
    const char *p = data->ptr;

    while (reader && p < data_end && rows_have_room(rows) && rows->memory.arena.used < JSON_MEMORY_MAX) {
        struct json_walk w = {0};
        const char *start = p;

        p = json_walk_between(&w, &rows->context, p, data_end, &start);
        if (start == data_end)
            break;

        struct row *row = row_begin(rows);
        const bool on_one_line = w.record == JSON_BRACKETED && lf_shows_lines && p[1] != '\n';
        const char *end = LIKELY(on_one_line) ? json_read_row(rows, reader, row, p) : NULL;
        if (LIKELY(end)) {
            row_end(rows, row, slice_between(p, end));
            rows->context = json_place_after_record(rows->context);
            p = end;
        } else {
            p = read_walked(rows, reader, row, w, start, p, data_end);
        }
    }
    reject_invalid_text(rows);
    *data = slice_between(p, data_end);
}

const struct decoder SIMD_NAME(json_decoder) = {
    .begin = json_begin,
    .cut = SIMD_NAME(json_cut),
    .decode = decode,
    .check_end = json_check_end,
};
