/* Drives a format's decoder and encoder without the engine, at one vector width. */
#pragma once

#include "format/format.h"
#include "unit.h"

struct conversion {
    const char *from;
    const char *to;
    const struct preamble *preamble;
    const char *const *fields; /* None keeps every field. */
    size_t field_count;
};

static const struct settings no_settings;
static const struct format_options no_options = {.settings = &no_settings};

/* Stands in the output for a rejected record. */
#define REJECTED "<rejected>\n"

static inline const struct format *format_named(const char *name)
{
    return format_by_word(slice_of(name));
}

static inline void convert(const struct conversion *c, unsigned width, struct slice data, struct buf *out)
{
    const struct template no_route = {0};
    const struct selection selection = {.fields = c->fields,
                                        .field_count = c->field_count,
                                        .route = &no_route,
                                        .format_options = &no_options,
                                        .encoder_copies_json = format_named(c->to)->copies_json};
    struct plan *plan = plan_new(&selection, NULL);
    CLEANUP(rows_done) struct rows rows = {0};

    assert_true(rows_use_plan(&rows, plan));
    plan_release(plan);
    while (data.len > 0) {
        AUTO_BUF encoded = {0};
        size_t start = 0;

        rows_clear(&rows);
        format_named(c->from)->decoders[width]->decode(c->preamble, &data, &rows);
        format_named(c->to)->encoders[width]->encode(&rows, &encoded);
        for (const struct row *row = rows.row; row < rows.row + rows.count; row++) {
            buf_add(out, row->problem ? SLICE(REJECTED) : (struct slice){encoded.ptr + start, row->end - start});
            start = row->problem ? start : row->end;
        }
        assert_int_equal(start, encoded.len);
    }
}

/* Every width must give the expected output, or with NULL that of the portable one. */
static inline void check_conversion(uint64_t *seed, const struct conversion *c, const struct buf *data,
                                    const struct buf *expected)
{
    AUTO_FREE char *copy = hostile_copy(seed, buf_slice(data));
    AUTO_BUF portable = {0};

    for (unsigned width = 0; width < width_count(); width++) {
        AUTO_BUF out = {0};

        convert(c, width, (struct slice){copy, data->len}, &out);
        if (width == 0)
            buf_add(&portable, buf_slice(&out));
        assert_slice_equal(buf_slice(&out), buf_slice(expected ? expected : &portable));
    }
}

/* Returns the end of the last whole record, or of the `limit`th, and counts records up to there. */
typedef size_t naive_cut(const struct preamble *preamble, struct slice data, size_t limit, size_t *ret_records);

/* Shows the cutter more and more of the data, as a reader does, until it finds a record. */
static inline void check_cut(uint64_t *seed, const char *format, const struct preamble *preamble,
                             const struct buf *data, naive_cut *naive)
{
    const size_t limit = random_below(seed, 2) ? NO_LIMIT : 1 + random_below(seed, 6);
    const size_t step = 1 + random_below(seed, random_below(seed, 2) ? 70 : data->len);
    AUTO_FREE char *copy = hostile_copy(seed, buf_slice(data));

    for (unsigned width = 0; width < width_count(); width++) {
        struct slice seen = {copy, 0};
        struct cut cut = {0};
        size_t records = 0;
        size_t end = 0;

        while (end == 0 && seen.len < data->len) {
            seen.len = MIN(seen.len + step, data->len);
            end = format_named(format)->decoders[width]->cut(preamble, seen, limit, &cut);
            assert_int_equal(end, naive(preamble, seen, limit, &records));
        }
        if (limit != NO_LIMIT)
            assert_int_equal(cut.records, records);
    }
}
