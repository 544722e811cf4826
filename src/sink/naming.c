#include "sink/naming.h"

#include <limits.h>

#include "base/scan.h"

#define ID_DIGITS 10
#define NUMBER_ROOM 6
#define UUID_LEN 36

static const struct segment *next_file_segment(const struct segment *from)
{
    while (!(USES(from->kind) & USES_FILE))
        from++;
    return from;
}

static uint64_t number_for(enum placeholder kind, const struct file_identity *file)
{
    return kind == PLACE_ID      ? file->id
           : kind == PLACE_GROUP ? file->group
           : kind == PLACE_SHARD ? file->shard
                                 : file->shards;
}

void name_file(const struct template *t, struct slice key, struct file_identity file, struct expander *e,
               struct buf *out)
{
    const struct segment *segment = t->segments;

    for (size_t i = 0; i < key.len; i++) {
        if (key.ptr[i] != '\0') {
            buf_add_char(out, key.ptr[i]);
            continue;
        }
        segment = next_file_segment(segment);
        if (USES(segment->kind) & USES_NUMBERS)
            buf_add_number(out, number_for(segment->kind, &file), segment->width);
        else if (segment->kind == PLACE_UUID)
            expander_add_uuid(e, out);
        else
            template_add_clock(segment, file.opened_seconds, out);
        segment++;
    }
}

static size_t width_of(const struct segment *segment)
{
    if (USES(segment->kind) & USES_NUMBERS)
        return MAX(segment->width, ID_DIGITS);
    return segment->kind == PLACE_UUID ? UUID_LEN : segment->width;
}

bool name_fits(const struct template *t, struct slice key)
{
    const struct segment *segment = t->segments;
    size_t component = 0;
    size_t total = 0;
    /* A store that takes only UTF-8 percent-encodes other bytes. */
    const bool is_encoded = t->len_max > 0 && !scanner()->is_utf8(key);

    for (size_t i = 0; i < key.len && component <= NAME_MAX; i++) {
        size_t width = 1;

        if (key.ptr[i] == '\0') {
            segment = next_file_segment(segment);
            width = width_of(segment++);
        }
        total += is_encoded && (key.ptr[i] & 0x80) ? 3 : width;
        component = key.ptr[i] == '/' ? 0 : component + width;
    }
    return component + (t->uses && !(t->uses & USES(PLACE_ID)) ? NUMBER_ROOM : 0) <= NAME_MAX &&
           (t->len_max > 0 ? total + (t->uses ? NUMBER_ROOM : 0) <= t->len_max : total < PATH_MAX / 2);
}

void name_clock_state(const struct template *t, int64_t seconds, struct buf *out)
{
    size_t kept = out->len;

    for (const struct segment *s = t->segments; s < t->segments + t->count; s++) {
        const size_t start = out->len;

        if (USES(s->kind) & USES_CLOCK)
            template_add_clock(s, seconds, out);
        else if (s->kind == PLACE_LITERAL)
            buf_add(out, s->text);

        const char *slash = out->len > start ? memrchr(out->ptr + start, '/', out->len - start) : NULL;
        kept = slash ? (size_t)(slash - out->ptr) : kept;
    }
    /* With {id} the last component is unique anyway, and only says when the file began. */
    if (t->uses & USES(PLACE_ID))
        out->len = kept;
}
