#include "record/template.h"

#include <time.h>

#include "base/suggest.h"
#include "record/timestamp.h"

#define ID_WIDTH_MAX 20
/* Late on a Wednesday in September, when a time is at its longest, but for a month's second digit or a zone's name. */
#define LONGEST_TIME 1853711999
#define LONGEST_TIME_MARGIN 4

static const char *const names[] = {
    [PLACE_ID] = "id",
    [PLACE_GMTIME] = "gmtime",
    [PLACE_LOCALTIME] = "localtime",
    [PLACE_UUID] = "uuid",
    [PLACE_GROUP] = "group",
    [PLACE_SHARD] = "shard",
    [PLACE_SHARDS] = "shards",
    [PLACE_SOURCE] = "source",
    [PLACE_SOURCE_NAME] = "source.name",
    [PLACE_SOURCE_STEM] = "source.stem",
    [PLACE_SOURCE_BASE] = "source.base",
    [PLACE_SOURCE_MODIFIED] = "source.modified",
    [PLACE_WORKER] = "worker",
    [PLACE_TOPIC] = "topic",
    [PLACE_PARTITION] = "partition",
    [PLACE_LINE] = "line",
    [PLACE_OFFSET] = "offset",
};

static int check_time_format(struct segment *segment, struct slice whole, struct error *err)
{
    const char *format = segment->format;
    char sample[TIME_TEXT_MAX / 2];

    if (!format || !strchr(format, '%'))
        return error_usage(err, "{%.*s} needs a time format after a colon, such as %%Y-%%m-%%d", SLICE_ARG(whole));

    const size_t len = timestamp_format(NULL, format, LONGEST_TIME, sample, sizeof(sample));
    if (len == 0)
        return error_usage(err, "the time in {%.*s} is too long; shorten its format", SLICE_ARG(whole));
    segment->width = (unsigned)len + LONGEST_TIME_MARGIN;
    return 0;
}

static int parse_field(struct segment *segment, struct slice whole, struct error *err)
{
    segment->text = slice_from(segment->text, 1);
    if (segment->text.len == 0)
        return error_usage(err, "{%.*s} names no field; write {.name}", SLICE_ARG(whole));
    if (!segment->format || strcmp(segment->format, "path") == 0) {
        segment->kind = segment->format ? PLACE_FIELD_PATH : PLACE_FIELD;
        return 0;
    }
    if (strcmp(segment->format, "folders") == 0) {
        segment->kind = PLACE_FIELD_FOLDERS;
        return 0;
    }
    segment->kind = PLACE_FIELD_TIME;
    return check_time_format(segment, whole, err);
}

static int parse_named(struct segment *segment, struct slice whole, struct error *err)
{
    struct suggestion nearest = {.typed = segment->text};

    for (unsigned kind = PLACE_ID; kind < COUNT_OF(names); kind++) {
        suggest_consider(&nearest, slice_of(names[kind]));
        if (strcmp(segment->text.ptr, names[kind]) == 0)
            segment->kind = kind;
    }
    if (segment->kind == PLACE_LITERAL)
        return error_usage(err, "unknown placeholder {%.*s}; write {.%.*s} for a field, or did you mean {%.*s}?",
                           SLICE_ARG(whole), SLICE_ARG(whole), SLICE_ARG(nearest.best));
    if (USES(segment->kind) & USES_CLOCK)
        return check_time_format(segment, whole, err);
    if (!segment->format)
        return 0;
    if (!(USES(segment->kind) & (USES_NUMBERS | USES(PLACE_PARTITION))))
        return error_usage(err, "{%s} takes nothing after a colon", segment->text.ptr);

    char *end = NULL;
    const unsigned long width = strtoul(segment->format, &end, 10);
    if (!is_digit(segment->format[0]) || *end || width > ID_WIDTH_MAX)
        return error_usage(err, "{%.*s} needs a width of up to %d, such as {id:05}", SLICE_ARG(whole), ID_WIDTH_MAX);
    segment->width = (unsigned)width;
    return 0;
}

static int parse_placeholder(struct slice whole, struct arena *arena, struct segment *ret, struct error *err)
{
    /* Only a time's format has colons of its own. Any others are in the field's name. */
    const char *colon = (memchr(whole.ptr, '%', whole.len) ? memchr : memrchr)(whole.ptr, ':', whole.len);

    *ret = (struct segment){.text = arena_copy(arena, colon ? slice_between(whole.ptr, colon) : whole)};
    if (colon)
        ret->format = arena_copy(arena, slice_between(colon + 1, whole.ptr + whole.len)).ptr;
    return ret->text.ptr[0] == '.' ? parse_field(ret, whole, err) : parse_named(ret, whole, err);
}

/* Reads up to the next placeholder, with {{ and }} for braces. */
static const char *parse_literal(const char *p, struct arena *arena, struct segment *ret)
{
    AUTO_BUF text = {0};

    for (; *p && (*p != '{' || p[1] == '{'); p++) {
        buf_add_char(&text, *p);
        p += (*p == '{' || *p == '}') && p[1] == *p;
    }
    arena->failed |= text.failed;
    *ret = (struct segment){.text = arena_copy(arena, buf_slice(&text))};
    return p;
}

int template_parse(const char *text, unsigned allowed, struct arena *arena, struct template *ret, struct error *err)
{
    struct template t = {.segments = arena_alloc(arena, (strlen(text) + 1) * sizeof(struct segment))};

    for (const char *p = text; *p && t.segments;) {
        struct segment *segment = &t.segments[t.count++];

        if (*p != '{' || p[1] == '{') {
            p = parse_literal(p, arena, segment);
            continue;
        }

        const char *close = strchr(p, '}');
        if (!close)
            return error_usage(err, "a { is never closed; write {{ for the brace itself");

        const int r = parse_placeholder(slice_between(p + 1, close), arena, segment, err);
        if (r < 0)
            return r;
        if (!(USES(segment->kind) & allowed))
            return error_usage(err, "{%s} belongs to a %s and cannot be used here", segment->text.ptr,
                               USES(segment->kind) & USES_NUMBERS ? "file" : "record");
        t.uses |= USES(segment->kind);
        p = close + 1;
    }
    *ret = t;
    return arena->failed ? error_memory(err) : 0;
}

struct slice template_take_root(struct template *t, struct arena *arena)
{
    struct segment *first = t->segments;
    const char *slash = t->count > 0 && first->kind == PLACE_LITERAL ? strrchr(first->text.ptr, '/') : NULL;
    const struct slice root = arena_copy(arena, slash ? slice_between(first->text.ptr, slash + 1) : SLICE(""));

    if (slash) {
        first->text = slice_from(first->text, root.len);
        t->segments += first->text.len == 0;
        t->count -= first->text.len == 0;
    }
    return root;
}

void template_spell(const struct template *t, struct buf *out)
{
    for (size_t i = 0; i < t->count; i++) {
        const struct segment *s = &t->segments[i];

        if (s->kind != PLACE_LITERAL) {
            buf_printf(out, "{%s%s%s%s}", USES(s->kind) & USES_FIELDS ? "." : "", s->text.ptr, s->format ? ":" : "",
                       s->format ? s->format : "");
            continue;
        }
        for (const char *p = s->text.ptr; *p; p++)
            buf_printf(out, *p == '{' ? "{{" : *p == '}' ? "}}" : "%c", *p);
    }
}

static void add_time_pattern(const char *format, struct buf *out)
{
    char sample[TIME_TEXT_MAX];
    const size_t len = timestamp_format(NULL, format, 0, sample, sizeof(sample));

    /* A leading digit keeps a name such as orders.csv from passing for the output of {gmtime:%F}.csv. */
    if (len > 0 && is_digit(sample[0]))
        buf_add_text(out, "@([0-9]|__HIVE)");
    buf_add_char(out, '*');
}

void template_pattern(const struct template *t, struct buf *out)
{
    for (const struct segment *s = t->segments; s < t->segments + t->count; s++) {
        if (s->kind == PLACE_LITERAL) {
            for (const char *p = s->text.ptr; *p; p++)
                buf_printf(out, "\\%c", *p);
        } else if (USES(s->kind) & USES_NUMBERS) {
            buf_add_text(out, "+([0-9])");
        } else if (s->kind == PLACE_UUID) {
            buf_add_text(out, "+([0-9a-f])-+([0-9a-f])-4+([0-9a-f])-+([0-9a-f])-+([0-9a-f])");
        } else if (USES(s->kind) & (USES_CLOCK | USES(PLACE_FIELD_TIME))) {
            add_time_pattern(s->format, out);
        } else {
            buf_add_text(out, s->kind == PLACE_SOURCE || s->kind == PLACE_FIELD_PATH || s->kind == PLACE_FIELD_FOLDERS
                                  ? "*"
                                  : "+([!/])");
        }
    }
}

void template_add_clock(const struct segment *segment, int64_t seconds, struct buf *out)
{
    const time_t now = seconds;
    char text[TIME_TEXT_MAX];
    struct tm local;

    if (segment->kind == PLACE_LOCALTIME && localtime_r(&now, &local))
        buf_append(out, text, strftime(text, sizeof(text), segment->format, &local));
    else
        buf_append(out, text, timestamp_format(NULL, segment->format, seconds, text, sizeof(text)));
}

void template_add_uuid(const unsigned char random[16], struct buf *out)
{
    char text[] = "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx";
    unsigned nibble = 0;

    for (char *p = text; *p; p++) {
        if (*p == 'x' || *p == 'y') {
            const unsigned bits = (unsigned)random[nibble / 2] >> (nibble % 2 * 4) & 15;

            *p = "0123456789abcdef"[*p == 'x' ? bits : 8 | (bits & 3)];
            nibble++;
        }
    }
    buf_add_text(out, text);
}
