/* One line of a container's log, for *.simd.c files to inline.
 *
 *   cri     2027-01-02T03:04:05.678Z stdout F the text
 *   docker  {"log":"the text\n","stream":"stdout","time":"2027-01-02T03:04:05.678Z"}
 *
 * A runtime cuts a long line into pieces. cri marks all but the last with P, and docker ends only the last in \n. */
#pragma once

#include "base/json_scan.h"
#include "record/value.h"

enum runtime {
    RUNTIME_CRI,
    RUNTIME_DOCKER
};

struct container_line {
    struct slice time;
    struct slice stream;
    struct value text;
    bool is_partial;
    bool has_more_fields;
};

ALWAYS_INLINE bool read_cri_line(struct slice line, struct container_line *ret)
{
    const char *const end = line.ptr + line.len;
    const char *stream = memchr(line.ptr, ' ', line.len);

    if (!stream || end - stream < 9 || (memcmp(stream, " stdout ", 8) != 0 && memcmp(stream, " stderr ", 8) != 0))
        return false;

    const char *tags = stream + 8;
    const char *space = tags[1] == ' ' ? tags + 1 : memchr(tags, ' ', (size_t)(end - tags));
    *ret = (struct container_line){slice_between(line.ptr, stream),
                                   {stream + 1, 6},
                                   value_of(VALUE_TEXT, slice_between(space ? space + 1 : end, end)),
                                   *tags == 'P',
                                   false};
    return (*tags == 'P' || *tags == 'F') && (tags + 1 == end || tags[1] == ' ' || tags[1] == ':');
}

/* Takes an escaped letter off the end, unless its backslash is itself escaped. */
ALWAYS_INLINE bool take_last_escape(struct value *text, char letter)
{
    size_t backslashes = 0;

    if (text->len < 2 || text->ptr[text->len - 1] != letter)
        return false;
    while (backslashes + 2 <= text->len && text->ptr[text->len - 2 - backslashes] == '\\')
        backslashes++;
    text->len -= backslashes % 2 == 1 ? 2 : 0;
    return backslashes % 2 == 1;
}

/* Reads `"name":value`, and returns its end or NULL. */
ALWAYS_INLINE const char *read_docker_member(const char *p, struct container_line *line)
{
    const char *start = json_skip_name(p);
    bool escaped = false;
    bool too_deep = false;

    if (!start)
        return NULL;
    if (*start != '"' ||
        !(memcmp(p, "\"log\"", 5) == 0 || memcmp(p, "\"time\"", 6) == 0 || memcmp(p, "\"stream\"", 8) == 0)) {
        line->has_more_fields = true;
        return json_skip_value(start, JSON_DEPTH_MAX - 1, &too_deep);
    }

    const char *end = json_find_string_end(start + 1, &escaped);
    if (!end || (escaped && p[1] != 'l'))
        return NULL;
    if (p[1] == 'l')
        line->text = value_of(escaped ? VALUE_ESCAPED : VALUE_TEXT, slice_between(start + 1, end));
    else
        *(p[1] == 't' ? &line->time : &line->stream) = slice_between(start + 1, end);
    return end + 1;
}

ALWAYS_INLINE bool read_docker_line(struct slice line, struct container_line *ret)
{
    const char *p = json_skip_space(line.ptr);

    *ret = (struct container_line){0};
    for (char before = '{'; p && *p == before; before = ',') {
        p = read_docker_member(json_skip_space(p + 1), ret);
        p = p ? json_skip_space(p) : NULL;
    }
    if (!p || *p != '}' || *json_skip_space(p + 1) != '\n' || !ret->text.ptr || !ret->time.ptr || !ret->stream.ptr)
        return false;
    ret->is_partial = !take_last_escape(&ret->text, 'n');
    if (!ret->is_partial)
        (void)take_last_escape(&ret->text, 'r');
    return true;
}

ALWAYS_INLINE bool read_container_line(enum runtime runtime, struct slice line, struct container_line *ret)
{
    return runtime == RUNTIME_CRI ? read_cri_line(line, ret) : read_docker_line(line, ret);
}
