/* Reads streams-bin. Only the schema tells where an item ends, so nothing after a damaged one can be found. */
#include "format/streams/bin_walk.h"

static bool skip_head(struct bin_walk *w, const struct settings *settings, enum item_kind *ret)
{
    uint64_t tag = ITEM_TUPLE;
    const bool whole = bin_pass(w, settings->input_delay ? BIN_DELAY_SIZE : 0) &&
                       (!settings->input_punctuation || bin_take(w, 1, ITEM_FINAL, &tag));

    *ret = whole ? (enum item_kind)tag : ITEM_TUPLE;
    return whole;
}

static bool skip_item(struct bin_walk *w, const struct format_options *options)
{
    enum item_kind kind;

    return skip_head(w, options->settings, &kind) && (kind != ITEM_TUPLE || bin_skip(w, options->schema));
}

static size_t cut(const struct preamble *preamble, struct slice data, size_t limit, struct cut *progress)
{
    struct bin_walk w = {data.ptr, data.ptr + data.len, false};
    size_t end = 0;

    for (progress->records = 0; progress->records < limit && skip_item(&w, preamble->options); progress->records++)
        end = (size_t)(w.at - data.ptr);
    progress->scanned = data.len;
    return end;
}

static const char *check_end(const struct preamble *preamble, uint32_t context, struct slice rest)
{
    struct bin_walk w = {rest.ptr, rest.ptr + rest.len, false};

    (void)context;
    if (rest.len == 0 || skip_item(&w, preamble->options))
        return NULL;
    return w.is_damaged ? "the bytes are not an item of this stream; check --schema, --input-delay and "
                          "--input-punctuation"
                        : "an item is cut short, or longer than --max-record; if the file is whole, check --schema, "
                          "--input-delay and --input-punctuation";
}

static void read_item(struct slice raw, const struct format_options *options, const struct item_keys *keys,
                      struct rows *rows)
{
    struct bin_walk w = {raw.ptr, raw.ptr + raw.len, false};
    enum item_kind kind;

    (void)skip_head(&w, options->settings, &kind);
    if (kind != ITEM_TUPLE && item_skips_markers(options->settings))
        return;

    struct row *row = row_begin(rows);
    rows->text.len = 0;
    if (options->settings->input_delay)
        item_put_delay(rows, row, keys, bin_read_float(raw.ptr, BIN_DELAY_SIZE, &rows->scratch));
    if (kind != ITEM_TUPLE)
        item_put_mark(rows, row, keys, kind);
    for (size_t i = 0; kind == ITEM_TUPLE && i < options->schema->member_count && !row->problem; i++) {
        struct value value = {0};
        const char *problem = bin_read_value(&w, options->schema->members[i].type, rows, &value);

        if (problem)
            row_reject(row, problem, &keys->attributes[i].name);
        else
            row_put(rows, row_cells(rows, row), &keys->attributes[i], value);
    }
    row_end(rows, row, raw);
}

static void decode(const struct preamble *preamble, struct slice *data, struct rows *rows)
{
    const struct item_keys *keys = item_keys_for(preamble->options, rows);
    struct bin_walk w = {data->ptr, data->ptr + data->len, false};

    while (keys && w.at < w.end && rows_have_room(rows)) {
        const char *start = w.at;

        if (skip_item(&w, preamble->options)) {
            read_item(slice_between(start, w.at), preamble->options, keys, rows);
        } else {
            struct row *row = row_begin(rows);

            w.at = w.end;
            row_end(rows, row, slice_between(start, w.end));
            row_reject(row, check_end(preamble, 0, row->raw), NULL);
        }
    }
    *data = slice_between(w.at, w.end);
}

const struct decoder SIMD_NAME(streams_bin_decoder) = {.cut = cut, .decode = decode, .check_end = check_end};
