/* Reads streams-csv and streams-txt: an item on each line. */
#include "format/line_cut.h"
#include "format/streams/text_read.h"

#define LINES_COMPARED 20

static size_t count_attributes(struct slice line, char separator)
{
    size_t count = 1, depth = 0;
    bool quoted = false;

    for (size_t i = 0; i < line.len; i++) {
        const char c = line.ptr[i];

        if (quoted || c == '"') {
            quoted ^= c == '"';
            i += c == '\\';
        } else {
            count += c == separator && depth == 0;
            depth += c == '[' || c == '{' || c == '(';
            depth -= depth > 0 && (c == ']' || c == '}' || c == ')');
        }
    }
    return count;
}

static size_t count_fitting_lines(const struct format_options *options, struct slice data, char separator)
{
    size_t fitting = 0;

    for (size_t i = 0; i < LINES_COMPARED && data.len > 0; i++) {
        const char *lf = memchr(data.ptr, '\n', data.len);
        const char *end = lf ? lf : data.ptr + data.len;
        const char *comma = options->settings->input_delay ? memchr(data.ptr, ',', (size_t)(end - data.ptr)) : NULL;
        const struct slice line = slice_between(comma ? comma + 1 : data.ptr, end);

        fitting += !slice_starts_with(line, SLICE("Punctuation ")) &&
                   count_attributes(line, separator) == options->schema->member_count;
        data = slice_between(lf ? lf + 1 : end, data.ptr + data.len);
    }
    return fitting;
}

/* The preamble is the separator: the one that gives most of the first lines as many attributes as the schema has. */
static int begin_csv(struct beginning *b, struct preamble *ret, struct error *err)
{
    const char *given = ret->options->settings->input_separator;
    const char *candidates = given ? given : ",;|\t";
    char best = candidates[0];
    size_t most = 0;

    if (!b->complete && !memchr(b->data.ptr, '\n', b->data.len) && b->data.len < 64 * KIB)
        return -EAGAIN;
    for (size_t i = 0; candidates[i]; i++) {
        const size_t fitting = count_fitting_lines(ret->options, b->data, candidates[i]);

        if (fitting > most) {
            best = candidates[i];
            most = fitting;
        }
    }
    buf_add_char(&ret->state, (char)(ret->options->schema->member_count > 1 ? best : '\n'));
    return ret->state.failed ? error_memory(err) : 0;
}

ALWAYS_INLINE bool read_attribute(struct line *l, struct row *row, const struct type *type, const struct key *key)
{
    struct value value = {0};
    const char *problem = read_value(l, type, &value);

    if (UNLIKELY(problem))
        row_reject(row, problem, &key->name);
    else
        row_put(l->rows, row_cells(l->rows, row), key, value);
    return !problem;
}

/* These two return what is wrong with the line as a whole. */
ALWAYS_INLINE const char *read_csv(struct line *l, struct row *row, const struct type *schema, const struct key *keys)
{
    for (size_t i = 0; i < schema->member_count; i++) {
        if (i > 0 && !line_take(l, l->separator))
            return l->at < l->end ? not_as_typed : "it has fewer attributes than --schema; list only those in the file";
        if (!read_attribute(l, row, schema->members[i].type, &keys[i]))
            return NULL;
    }
    if (line_take(l, l->separator))
        return "it has more attributes than --schema; list them all, or add --input-delay if the first is a delay";
    return l->at < l->end ? not_as_typed : NULL;
}

ALWAYS_INLINE const char *read_txt(struct line *l, struct row *row, const struct type *schema, const struct key *keys)
{
    const struct value *cells = row_cells(l->rows, row);
    size_t index = SIZE_MAX;

    if (!line_take(l, '{'))
        return "it does not begin with {; mend it, or add --input-delay if it begins with a delay";
    do {
        const char *problem = read_member_name(l, schema, &index);

        if (problem)
            return problem;
        if (cells[keys[index].slot].kind != VALUE_MISSING)
            return "it has an attribute twice, and only one value could be kept; remove one";
        if (!read_attribute(l, row, schema->members[index].type, &keys[index]))
            return NULL;
    } while (line_take(l, ','));
    return line_take(l, '}') && slice_trim(slice_between(l->at, l->end)).len == 0 ? NULL : not_as_typed;
}

ALWAYS_INLINE enum item_kind kind_of(struct slice text)
{
    if (LIKELY(text.len == 0 || text.ptr[0] != 'P'))
        return ITEM_TUPLE;
    return slice_equal(text, item_marker_line(ITEM_WINDOW))  ? ITEM_WINDOW
           : slice_equal(text, item_marker_line(ITEM_FINAL)) ? ITEM_FINAL
                                                             : ITEM_TUPLE;
}

ALWAYS_INLINE void read_line(struct line l, const struct format_options *options, const struct item_keys *keys)
{
    const struct settings *s = options->settings;
    const struct slice raw = slice_between(l.at, l.end);
    const struct slice delay = s->input_delay ? line_take_until(&l, ',') : SLICE("");

    l.at += s->input_delay && l.at < l.end;

    const enum item_kind kind = kind_of(slice_between(l.at, l.end));
    if (kind != ITEM_TUPLE && item_skips_markers(s))
        return;

    struct row *row = row_begin(l.rows);
    const char *problem = NULL;
    l.rows->text.len = 0;
    if (s->input_delay)
        item_put_delay(l.rows, row, keys, line_text(&l, delay));
    if (kind == ITEM_TUPLE && !row->problem)
        problem = l.separator ? read_csv(&l, row, options->schema, keys->attributes)
                              : read_txt(&l, row, options->schema, keys->attributes);
    else if (kind != ITEM_TUPLE && s->input_punctuation)
        item_put_mark(l.rows, row, keys, kind);
    else if (kind != ITEM_TUPLE)
        problem = "it is a marker, not a tuple; say what becomes of those with --input-punctuation keep or skip";
    if (problem)
        row_reject(row, problem, NULL);
    row_end(l.rows, row, raw);
}

/* An empty line is a tuple if its one attribute is an empty blob, or an empty string without quotes. */
static bool may_be_empty(const struct preamble *preamble)
{
    const struct type *schema = preamble->options->schema;
    const enum type_kind kind = schema->members[0].type->kind;

    return preamble->state.len > 0 && schema->member_count == 1 && (kind == TYPE_BYTES || kind == TYPE_TEXT);
}

static void decode(const struct preamble *preamble, struct slice *data, struct rows *rows)
{
    const struct item_keys *keys = item_keys_for(preamble->options, rows);
    const char separator = *(preamble->state.len > 0 ? preamble->state.ptr : "");
    struct line all = {.at = data->ptr, .end = data->ptr + data->len};
    struct slice lines[ROWS_MAX];
    size_t count = 0;

    for (; keys && all.at < all.end && count < rows->capacity; all.at++) {
        const char *start = line_take_until(&all, '\n').ptr;

        lines[count++] = line_before(start, all.at);
    }

    const bool is_utf8 = scanner()->is_utf8(slice_between(data->ptr, all.at));
    for (const struct slice *line = lines; line < lines + count; line++) {
        if (slice_trim(*line).len > 0 || may_be_empty(preamble))
            read_line((struct line){line->ptr, line->ptr + line->len, separator, is_utf8, rows}, preamble->options,
                      keys);
    }
    *data = slice_between(all.at, all.end);
}

const struct decoder SIMD_NAME(streams_csv_decoder) = {.begin = begin_csv, .cut = cut_lines, .decode = decode};
const struct decoder SIMD_NAME(streams_txt_decoder) = {.cut = cut_lines, .decode = decode};
