/* Text with placeholders, for output names and for --set. A parsed template is immutable. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum placeholder {
    PLACE_LITERAL,
    PLACE_FIELD,
    PLACE_FIELD_PATH,
    PLACE_FIELD_FOLDERS,
    PLACE_FIELD_TIME,
    PLACE_ID,
    PLACE_GMTIME,
    PLACE_LOCALTIME,
    PLACE_UUID,
    PLACE_GROUP,
    PLACE_SHARD,
    PLACE_SHARDS,
    PLACE_SOURCE,
    PLACE_SOURCE_NAME,
    PLACE_SOURCE_STEM,
    PLACE_SOURCE_BASE,
    PLACE_SOURCE_MODIFIED,
    PLACE_WORKER,
    PLACE_TOPIC,
    PLACE_PARTITION,
    PLACE_LINE,
    PLACE_OFFSET,
    PLACE_CAPTURE, /* A group of --path-pattern. No template spells it. */
};

#define USES(place) (1U << (place))
#define USES_FIELDS (USES(PLACE_FIELD) | USES(PLACE_FIELD_PATH) | USES(PLACE_FIELD_FOLDERS) | USES(PLACE_FIELD_TIME))
#define USES_CLOCK (USES(PLACE_GMTIME) | USES(PLACE_LOCALTIME))
#define USES_SOURCE (USES(PLACE_SOURCE) | USES(PLACE_SOURCE_NAME) | USES(PLACE_SOURCE_STEM) | USES(PLACE_SOURCE_BASE))
#define USES_NUMBERS (USES(PLACE_ID) | USES(PLACE_GROUP) | USES(PLACE_SHARD) | USES(PLACE_SHARDS))
/* In an output name these belong to the file, not to its records, and are filled in when it is sealed. */
#define USES_FILE (USES_NUMBERS | USES_CLOCK | USES(PLACE_UUID))

#define TIME_TEXT_MAX 256

struct segment {
    enum placeholder kind;
    unsigned width;     /* The least for a number, and the most for a time. For a capture, its index. */
    struct slice text;  /* The literal, or the field's name. Terminated. */
    const char *format; /* Of a time. */
};

struct template
{
    struct segment *segments;
    size_t count;
    unsigned uses;  /* Placeholders only. */
    size_t len_max; /* Of an output name, as UTF-8, where the store has such a limit. Otherwise 0. */
};

/* The template lives in the arena. Placeholders outside `allowed` are usage errors. */
int template_parse(const char *text, unsigned allowed, struct arena *arena, struct template *ret, struct error *err);

/* Takes the folders before the first placeholder off the front, and returns them. They are "" or end in a slash. */
struct slice template_take_root(struct template *t, struct arena *arena);

/* Appends the template as text that parses to the same. */
void template_spell(const struct template *t, struct buf *out);

/* Appends a pattern for fnmatch with FNM_EXTMATCH that matches whatever the template can yield. */
void template_pattern(const struct template *t, struct buf *out);

/* Appends the text of {gmtime:...} or {localtime:...}. */
void template_add_clock(const struct segment *segment, int64_t seconds, struct buf *out);
/* Appends the text of {uuid}. */
void template_add_uuid(const unsigned char random[16], struct buf *out);
