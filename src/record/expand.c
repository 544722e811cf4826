#include "record/expand.h"

#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/path_text.h"

#define UUID_BYTES 16

void expander_add_uuid(struct expander *e, struct buf *out)
{
    if (e->random_left == 0) {
        /* getrandom(2) never cuts short a request of up to 256 bytes. */
        out->failed |= TEMP_FAILURE_RETRY(getrandom(e->random, sizeof(e->random), 0)) < 0;
        e->random_left = sizeof(e->random);
    }
    e->random_left -= UUID_BYTES;
    template_add_uuid(e->random + e->random_left, out);
}

static struct time_cache *cache_for(struct expander *e, const struct segment *segment, const struct zone *zone)
{
    struct time_cache *cache = e->times;

    while (cache->segment && cache->segment != segment && cache < e->times + TIME_CACHE_FORMATS - 1)
        cache++;
    if (cache->segment != segment) {
        memset(cache, 0, sizeof(*cache));
        cache->segment = segment;
        cache->step = segment->kind == PLACE_FIELD_TIME ? timestamp_format_step(zone, segment->format) : 1;
    }
    return cache;
}

static void add_time(struct expander *e, const struct segment *segment, const struct zone *zone, int64_t seconds,
                     struct buf *out)
{
    struct time_cache *cache = cache_for(e, segment, zone);
    const int64_t bucket = seconds / cache->step - (seconds % cache->step < 0);
    __typeof__(cache->entries[0]) *entry = &cache->entries[(uint64_t)bucket % TIME_CACHE_SIZE];
    const size_t start = out->len;
    char text[TIME_TEXT_MAX];

    if (LIKELY(entry->len > 0 && entry->bucket == bucket)) {
        buf_append(out, entry->text, entry->len);
        return;
    }
    if (segment->kind == PLACE_FIELD_TIME)
        buf_append(out, text, timestamp_format(zone, segment->format, seconds, text, sizeof(text)));
    else
        template_add_clock(segment, seconds, out);
    if (!out->failed && out->len - start <= sizeof(entry->text)) {
        entry->bucket = bucket;
        entry->len = (uint8_t)(out->len - start);
        memcpy(entry->text, out->ptr + start, entry->len);
    }
}

static const char *add_field(struct expander *e, const struct bound_template *bound, size_t index, enum expansion how,
                             struct rows *rows, const struct row *row, const struct origin *origin, struct buf *out)
{
    const struct segment *segment = &bound->template->segments[index];
    const struct value value = row_cells(rows, row)[bound->slots[index]];
    struct slice text = value_bytes(value);
    const char *problem = value.kind == VALUE_TEXT ? NULL : value_text(value, &rows->scratch, &text);
    int64_t seconds = 0;

    if (problem)
        return problem;
    if (segment->kind == PLACE_FIELD_TIME && text.len > 0) {
        const struct time_rules *given = &rows->plan->selection->times;
        const struct time_rules times = {bound->is_typed_time[index] ? NULL : given->format, given->zone,
                                         origin->written_ms / 1000};

        problem = timestamp_parse(&times, text, &seconds);
        if (!problem)
            add_time(e, segment, times.zone, seconds, out);
    } else if (how == EXPAND_TEXT) {
        buf_add(out, text);
    } else if (segment->kind == PLACE_FIELD_FOLDERS) {
        if (text.len > 0) {
            path_add_folders(out, text);
            buf_add_char(out, '/');
        }
    } else {
        (segment->kind == PLACE_FIELD_PATH ? path_add_folders : path_add_value)(out, text);
    }
    return problem;
}

static void add_source(enum placeholder kind, enum expansion how, const struct source_names *names, struct buf *out)
{
    const struct slice text = kind == PLACE_SOURCE        ? names->path
                              : kind == PLACE_SOURCE_BASE ? source_base(names)
                              : kind == PLACE_SOURCE_NAME ? names->name
                                                          : names->stem;

    (how == EXPAND_PATH ? path_add_source : buf_add)(out, text);
}

void expand(struct expander *e, const struct bound_template *bound, enum expansion how, struct rows *rows,
            struct row *row, struct origin *origin, struct buf *out)
{
    for (size_t i = 0; i < bound->template->count; i++) {
        const struct segment *segment = &bound->template->segments[i];
        const unsigned uses = USES(segment->kind);

        if (segment->kind == PLACE_LITERAL) {
            buf_add(out, segment->text);
        } else if (uses & USES_FIELDS) {
            const char *problem = add_field(e, bound, i, how, rows, row, origin, out);

            if (UNLIKELY(problem)) {
                row_reject(row, problem, &segment->text);
                return;
            }
        } else if (how == EXPAND_PATH && (uses & USES_FILE)) {
            buf_add_char(out, '\0');
        } else if (uses & USES_SOURCE) {
            add_source(segment->kind, how, origin->names, out);
        } else if (uses & USES_CLOCK) {
            add_time(e, segment, NULL, wall_ms() / 1000, out);
        } else if (segment->kind == PLACE_UUID) {
            expander_add_uuid(e, out);
        } else if (segment->kind == PLACE_SOURCE_MODIFIED) {
            buf_add_number(out, (uint64_t)(origin->written_ms > 0 ? origin->written_ms : (int64_t)wall_ms()), 1);
        } else if (segment->kind == PLACE_CAPTURE) {
            buf_add(out, origin->captures[segment->width]);
        } else if (segment->kind == PLACE_TOPIC) {
            (how == EXPAND_PATH ? path_add_value : buf_add)(out, origin->names->topic);
        } else if (segment->kind == PLACE_PARTITION) {
            buf_add_number(out, origin->names->partition, MAX(segment->width, 1));
        } else if (segment->kind == PLACE_WORKER) {
            (how == EXPAND_PATH ? path_add_value : buf_add)(out, rows->plan->selection->worker);
        } else {
            origin_move(origin, row->raw.ptr);
            buf_add_number(out, segment->kind == PLACE_LINE ? origin->line : origin->offset, 1);
        }
    }
}
