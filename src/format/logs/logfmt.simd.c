/* logfmt: key=value pairs with spaces between them. A value in quotes has JSON's escapes. Values are text, and a key
 * that stands alone is true. */
#include "base/json_scan.h"
#include "format/line_read.h"

static const char not_logfmt[] =
    "this is not logfmt, which is key=value pairs; mend it, or name its real format with --input-format";

ALWAYS_INLINE const char *word_end(const char *p, bool is_key)
{
    for (;; p += CHUNK) {
        const chunk c = chunk_load(p);
        const uint64_t ends = mask_below(c, ' ' + 1) | (is_key ? mask_equal(c, '=') | mask_equal(c, '"') : 0);

        if (ends)
            return p + mask_lowest(ends);
    }
}

/* Starts after the key. Returns the end, or NULL. */
ALWAYS_INLINE const char *read_value(const char *p, struct value *ret)
{
    static const char true_text[BUF_SLACK] = "true";
    bool escaped = false;

    if (*p != '=') {
        *ret = value_of(VALUE_BOOLEAN, (struct slice){true_text, 4});
        return p;
    }

    const bool quoted = p[1] == '"';
    const char *start = p + 1 + quoted;
    const char *end = quoted ? json_find_string_end(start, &escaped) : word_end(start, false);
    if (!end)
        return NULL;
    *ret = value_of(escaped ? VALUE_ESCAPED : VALUE_TEXT, slice_between(start, end));
    return end + quoted;
}

ALWAYS_INLINE const char *read_pairs(struct slice line, struct found_key **guess, struct rows *rows, struct row *row)
{
    const char *const end = line.ptr + line.len;
    struct value *cells = row_cells(rows, row);
    bool has_pair = false;
    size_t count = 0;

    for (const char *p = json_skip_space(line.ptr); p < end; p = json_skip_space(p)) {
        const struct slice name = slice_between(p, word_end(p, true));
        struct value value = {0};

        has_pair |= name.ptr[name.len] == '=';
        p = name.len > 0 ? read_value(name.ptr + name.len, &value) : NULL;
        if (!p || (p < end && *p != ' ' && *p != '\t'))
            return not_logfmt;
        if (++count > COLUMNS_MAX)
            return too_many_fields;
        if (!*guess || !slice_equal((*guess)->key.name, name))
            *guess = key_found(rows, name);
        if (!*guess)
            return not_logfmt;

        const struct key *key = &(*guess)->key;
        if (key->slot != NO_SLOT && cells[key->slot].kind != VALUE_MISSING)
            row_reject(row, repeated_key, &key->name);
        row_put(rows, cells, key, value);
        guess = &(*guess)->next;
    }
    return has_pair ? row->problem : not_logfmt;
}

static void decode(const struct preamble *preamble, struct slice *data, struct rows *rows)
{
    struct line_walk w = line_walk_over(*data);
    struct found_key *first = NULL;
    const bool ready = keys_named(rows, &SIMD_NAME(logfmt_decoder), NULL, 0) != NULL;

    (void)preamble;
    while (ready && w.next < w.end && rows_have_room(rows) && rows->memory.arena.used < DECODER_MEMORY_MAX) {
        const struct slice line = line_walk_take(&w);

        if (slice_trim(line).len == 0)
            continue;

        struct row *row = row_begin(rows);
        const char *problem = read_pairs(line, &first, rows, row);
        row_reject(row, problem, problem == row->problem ? row->problem_field : NULL);
        row_end(rows, row, line);
    }
    reject_invalid_text(rows);
    *data = slice_between(w.next, w.end);
}

const struct decoder SIMD_NAME(logfmt_decoder) = {.cut = cut_lines, .decode = decode};
