#include <math.h>

#include "api/sink.h"
#include "base/json.h"
#include "base/json_scan.h"
#include "record/floats.h"
#include "record/hint.h"
#include "record/stamp.h"
#include "record/timestamp.h"
#include "record/value.h"

/* No record may be longer, whatever --max-record says, and a frame's length must hold it. */
#define RECORD_BYTES_MAX (512 * MIB)
#define SCALAR_ROOM (STAMP_TEXT_MAX + FLOAT_TEXT_MAX + HINT_NONE)

typedef unsigned char sixteen __attribute__((vector_size(16)));
typedef uint64_t two_words __attribute__((vector_size(16)));

/* Copies up to eight bytes, and returns them in a word that is filled up with spaces. */
ALWAYS_INLINE uint64_t copy_word(char *out, const char *text, size_t width)
{
    uint64_t word = 0;

    memcpy(&word, text, width);
    memcpy(out, &word, width);
    return width < 8 ? le64toh(word) | (uint64_t)0x2020202020202020 << 8 * width : word;
}

/* Copies `width` bytes from each of two places, and returns whether any must be escaped. */
ALWAYS_INLINE bool copy_two(char *out, const char *text, size_t first, size_t second, size_t width)
{
    const sixteen bytes = (sixteen)(two_words){copy_word(out + first, text + first, width),
                                               copy_word(out + second, text + second, width)};
    const two_words special = (two_words)((bytes < ' ') | (bytes == '"') | (bytes == '\\'));

    return special[0] | special[1];
}

/* The caller's bytes have no slack after them, so the last loads overlap the ones before. */
ALWAYS_INLINE bool copy_if_plain(char *out, struct slice text)
{
    const size_t len = text.len;
    bool special = false;

    if (len < 8)
        return len >= 4   ? !copy_two(out, text.ptr, 0, len - 4, 4)
               : len >= 2 ? !copy_two(out, text.ptr, 0, len - 2, 2)
                          : len == 0 || !copy_two(out, text.ptr, 0, 0, 1);
    for (size_t i = 0; i < len && !special; i += 16)
        special = copy_two(out, text.ptr, MIN(i, len - 8), MIN(i + 8, len - 8), 8);
    return !special;
}

static char *put_escaped(char *out, struct slice text, struct buf *scratch)
{
    scratch->len = 0;
    buf_add(scratch, text);
    return json_escape(out, buf_slice(scratch));
}

ALWAYS_INLINE char *put_string(char *out, struct slice text, struct buf *scratch)
{
    *out++ = '"';
    out = LIKELY(copy_if_plain(out, text)) ? out + text.len : put_escaped(out, text, scratch);
    *out++ = '"';
    return out;
}

static char *put_float(char *out, double number, struct buf *scratch)
{
    if (!isfinite(number))
        return put_string(out, value_bytes(value_of_special_float(isnan(number), signbit(number))), scratch);

    char *end = float_put(out, number, sizeof(number));
    while (out < end && *out != '.' && *out != 'e')
        out++;
    /* Otherwise it would be read as an integer. */
    return out == end ? mempcpy(end, ".0", 2) : end;
}

static char *put_time(char *out, int64_t nanos)
{
    const int64_t seconds = nanos / SECOND_NANOS - (nanos % SECOND_NANOS < 0);
    const int64_t fraction = nanos % SECOND_NANOS + (nanos % SECOND_NANOS < 0 ? SECOND_NANOS : 0);

    *out = '"';
    out = stamp_put(out + 1, (struct stamp){.seconds = seconds, .nanos = (uint32_t)fraction});
    *out = '"';
    return out + 1;
}

static char *put_binary(char *out, struct slice bytes, struct buf *scratch)
{
    scratch->len = 0;
    buf_add_char(scratch, '"');
    buf_add_base64(scratch, bytes);
    buf_add_char(scratch, '"');
    return mempcpy(out, buf_slice(scratch).ptr, scratch->len);
}

/* Returns NULL unless it is one value, which could otherwise add fields or records. */
static char *put_json(char *out, struct slice json)
{
    bool too_deep = false;

    memcpy(out, json.ptr, json.len);
    out[json.len] = '\0';
    for (char *p = out; (p = strpbrk(p, "\r\n"));)
        *p = '\t'; /* It is space between values, and as wrong as they are within a string. */

    const char *end = json_skip_value(json_skip_space(out), JSON_DEPTH_MAX, &too_deep);
    if (!end || json_skip_space(end) != out + json.len)
        return NULL;
    for (char *p = out; (p = strchr(p, '\t'));)
        *p = ' '; /* It would be a hint. */
    return out + json.len;
}

static char *put_hint(char *out, const tailrace_field *field)
{
    const enum hint hint = field->type == TAILRACE_TIME                                   ? HINT_TIME
                           : field->type == TAILRACE_BINARY                               ? HINT_BINARY
                           : field->type == TAILRACE_FLOAT && !isfinite(field->as.number) ? HINT_FLOAT
                                                                                          : HINT_TEXT;

    memset(out, '\t', HINT_NONE);
    return out + hint;
}

ALWAYS_INLINE char *put_value(char *out, const tailrace_field *field, struct slice bytes, struct buf *scratch)
{
    switch (field->type) {
    case TAILRACE_NULL:
        return mempcpy(out, "null", 4);
    case TAILRACE_BOOLEAN:
        return field->as.integer ? mempcpy(out, "true", 4) : mempcpy(out, "false", 5);
    case TAILRACE_INTEGER:
        return put_signed(out, field->as.integer);
    case TAILRACE_FLOAT:
        return put_float(out, field->as.number, scratch);
    case TAILRACE_TIME:
        return put_time(out, field->as.integer);
    case TAILRACE_TEXT:
        return put_string(out, bytes, scratch);
    case TAILRACE_BINARY:
        return put_binary(out, bytes, scratch);
    default:
        return field->type == TAILRACE_JSON ? put_json(out, bytes) : NULL;
    }
}

static const char *add_record(const tailrace_field *fields, size_t count, bool with_hints, struct buf *scratch,
                              struct buf *out, size_t *ret_bad)
{
    const size_t start = out->len;

    buf_add_char(out, '{');
    for (size_t i = 0; i < count; i++) {
        const tailrace_field *field = &fields[i];
        const bool has_bytes = field->type >= TAILRACE_TEXT && field->as.bytes.len > 0;
        const struct slice bytes = has_bytes ? (struct slice){field->as.bytes.data, field->as.bytes.len} : SLICE("");

        *ret_bad = i;
        if (UNLIKELY(!field->name || !bytes.ptr))
            return "it has a null pointer for its name or its bytes";

        const struct slice name = slice_of(field->name);
        if (UNLIKELY(bytes.len > RECORD_BYTES_MAX || out->len - start + name.len + bytes.len > RECORD_BYTES_MAX))
            return "it takes the record past 512M; split it";

        char *to = buf_reserve(out, (name.len + bytes.len) * JSON_ESCAPE_GROWTH + SCALAR_ROOM);
        if (UNLIKELY(!to))
            return NULL;
        to = put_string(to, name, scratch);
        *to++ = ':';
        to = put_value(UNLIKELY(with_hints) ? put_hint(to, field) : to, field, bytes, scratch);
        if (UNLIKELY(!to))
            return field->type == TAILRACE_JSON ? "it is not one JSON value; correct it" : "it has no such type";
        *to = ',';
        out->len = (size_t)(to + 1 - out->ptr);
    }
    out->len -= count > 0 && !out->failed;
    buf_append(out, "}\n", 2);
    out->failed |= scratch->failed;
    return NULL;
}

const struct record_writer SIMD_NAME(record_writer) = {.add = add_record};
