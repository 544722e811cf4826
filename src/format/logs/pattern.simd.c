/* Lines that --pattern takes apart. A group that takes no part in the match is null. */
#include "format/line_read.h"

struct pattern_keys {
    size_t count;
    size_t *key_of_group; /* Groups in different branches may share a name. */
    struct key *keys;
};

/* Call on cleared rows. Returns NULL when memory has run out. */
static const struct pattern_keys *keys_for(const struct regex *pattern, struct rows *rows)
{
    struct decoder_memory *memory = &rows->memory;
    const struct regex_group *groups;
    const size_t group_count = regex_groups(pattern, &groups);

    if (memory->owner == pattern)
        return memory->state;
    rows_forget(rows);

    struct pattern_keys *k = arena_alloc(&memory->arena, sizeof(*k));
    size_t *key_of_group = arena_alloc(&memory->arena, group_count * sizeof(*key_of_group));
    struct key *keys = arena_alloc(&memory->arena, group_count * sizeof(*keys));
    if (!k || !key_of_group || !keys)
        return NULL;
    *k = (struct pattern_keys){0, key_of_group, keys};
    for (size_t i = 0; i < group_count; i++) {
        const struct key *same = map_get(&memory->names, slice_of(groups[i].name));

        key_of_group[i] = same ? (size_t)(same - keys) : k->count++;
        if (!same) {
            keys[key_of_group[i]] = plan_key(rows->plan, slice_of(groups[i].name), &memory->arena);
            memory->arena.failed |= !map_put(&memory->names, keys[key_of_group[i]].name, &keys[key_of_group[i]]);
        }
    }
    memory->owner = pattern;
    memory->state = k;
    return k;
}

static void put_groups(const struct regex *pattern, const struct matcher *matcher, struct slice text,
                       const struct pattern_keys *k, struct value *values, struct rows *rows, struct row *row)
{
    const struct regex_group *groups;
    const size_t group_count = regex_groups(pattern, &groups);
    struct value *cells = row_cells(rows, row);

    for (size_t i = 0; i < k->count; i++)
        values[i] = value_of(VALUE_NULL, (struct slice){text.ptr, 0});
    for (size_t i = 0; i < group_count; i++) {
        const struct slice group = matcher_group(matcher, text, groups[i].number);

        if (group.ptr)
            values[k->key_of_group[i]] = value_of(VALUE_TEXT, group);
    }
    for (size_t i = 0; i < k->count; i++)
        row_put(rows, cells, &k->keys[i], values[i]);
}

static void decode(const struct preamble *preamble, struct slice *data, struct rows *rows)
{
    const struct regex *pattern = preamble->options->pattern;
    const struct pattern_keys *keys = keys_for(pattern, rows);
    struct value *values = keys ? arena_alloc(&rows->scratch, keys->count * sizeof(*values)) : NULL;
    AUTO_MATCHER *matcher = matcher_new(pattern);
    struct text_record records[ROWS_MAX];
    const char *start = data->ptr;

    rows->scratch.failed |= !matcher;

    const size_t count = values && matcher ? take_text_records(preamble, data, rows, records) : 0;
    const bool all_text = scanner()->is_utf8(slice_between(start, data->ptr));
    for (const struct text_record *record = records; record < records + count; record++) {
        if (slice_trim(record->raw).len == 0)
            continue;

        struct row *row = row_begin(rows);
        row->problem = record->problem                                ? record->problem
                       : all_text || scanner()->is_utf8(record->text) ? NULL
                                                                      : not_utf8;

        const enum match match = row->problem ? MATCH_NO : matcher_run(matcher, record->text);
        if (match == MATCH_YES)
            put_groups(pattern, matcher, record->text, keys, values, rows, row);
        else if (!row->problem)
            row->problem =
                match == MATCH_NO
                    ? "it does not match --pattern; widen the pattern, or join such lines with --multiline-start"
                    : regex_gave_up;
        row_end(rows, row, record->raw);
    }
}

const struct decoder SIMD_NAME(pattern_decoder) = {.cut = cut_text, .decode = decode};
