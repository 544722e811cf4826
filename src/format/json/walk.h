/* Finds the records in JSON text by its brackets and quotes, for *.simd.c files to inline. The cut and the decoder both
 * use it, so they agree on broken text too, wherever a block ends.
 *
 *   json_walk_between -> json_walk_record -> json_walk_between ...
 *
 * W1. A record that begins with a bracket ends with its partner. Any other ends with its line, or in an array also at
 *     a comma or the array's end.
 * W2. Damage stays near: a string ends with its line, and outside an array a brace that begins a line where no value
 *     may stand begins a new record. */
#pragma once

#include "base/mask.h"
#include "format/json/json.h"

enum json_token {
    JSON_PLAIN,
    JSON_STRING,
    JSON_ESCAPE,
    JSON_SLASH,
    JSON_LINE_COMMENT,
    JSON_COMMENT,
    JSON_COMMENT_STAR,
};

enum json_record {
    JSON_NO_RECORD,
    JSON_BRACKETED,
    JSON_BARE,
};

/* A zeroed one stands between two records. It fits the state of struct cut. */
struct json_walk {
    uint32_t depth; /* Stays above 0 after a record that W2 has ended. */
    uint8_t token;
    uint8_t record;
};

/* Moves through strings and comments. Returns true for a byte that is in neither. */
static inline bool json_step(struct json_walk *w, char c)
{
    switch (w->token) {
    case JSON_STRING:
    case JSON_ESCAPE:
        if (c == '\n' || (c == '"' && w->token == JSON_STRING))
            w->token = JSON_PLAIN;
        else
            w->token = c == '\\' && w->token == JSON_STRING ? JSON_ESCAPE : JSON_STRING;
        return c == '\n';
    case JSON_COMMENT:
    case JSON_COMMENT_STAR:
        w->token = c == '*' ? JSON_COMMENT_STAR : c == '/' && w->token == JSON_COMMENT_STAR ? JSON_PLAIN : JSON_COMMENT;
        return false;
    case JSON_LINE_COMMENT:
        if (c != '\n' && c != '\r')
            return false;
        break;
    case JSON_SLASH:
        if (c != '/' && c != '*')
            break;
        w->token = c == '/' ? JSON_LINE_COMMENT : JSON_COMMENT;
        return false;
    default:
        break;
    }
    w->token = c == '"' ? JSON_STRING : c == '/' ? JSON_SLASH : JSON_PLAIN;
    return w->token == JSON_PLAIN;
}

/* Passes spaces, commas, comments and the brackets of a top-level array. Returns where a record begins and sets
 * w->record, or returns `end`. Moves *settled to the last place that is outside a comment. */
ALWAYS_INLINE const char *json_walk_between(struct json_walk *w, uint32_t *place, const char *p, const char *end,
                                            const char **settled)
{
    for (; p < end; p++) {
        if (UNLIKELY(w->token == JSON_SLASH && *p != '/' && *p != '*')) {
            *w = (struct json_walk){.record = JSON_BARE};
            break;
        }
        if (UNLIKELY(w->token != JSON_PLAIN || *p == '/')) {
            (void)json_step(w, *p);
        } else if (*p == (*place == JSON_IN_ARRAY ? ']' : '[') && *place != JSON_SEQUENCE) {
            *place = *p == '[' ? JSON_IN_ARRAY : JSON_OUTSIDE;
        } else if (!json_is_space(*p) && *p != ',' && *p != '\x1e') { /* RFC 7464 puts that before each value. */
            w->record = *p == '{' || *p == '[' ? JSON_BRACKETED : JSON_BARE;
            break;
        }
        if (w->token == JSON_PLAIN)
            *settled = p + 1;
    }
    return p;
}

ALWAYS_INLINE uint32_t json_place_after_record(uint32_t place)
{
    return place == JSON_IN_ARRAY ? JSON_IN_ARRAY : JSON_SEQUENCE;
}

/* Whether W2 holds at `p`. It looks back no further than `floor`. */
static inline bool json_begins_anew(const char *floor, const char *p)
{
    if (*p != '{' || p == floor || p[-1] != '\n')
        return false;
    while (p > floor && json_is_space(p[-1]))
        p--;
    return p > floor && p[-1] != '[' && p[-1] != ',' && p[-1] != ':';
}

/* The bytes of a chunk that are in strings, with their opening quotes. Sets *ret_token to that after `len` bytes. */
ALWAYS_INLINE uint64_t json_string_bytes(chunk c, size_t len, uint8_t token, uint8_t *ret_token)
{
    uint64_t escaped = token == JSON_ESCAPE;
    uint64_t backslashes = mask_equal(c, '\\') & ~escaped;
    uint64_t escaping = 0;

    while (UNLIKELY(backslashes)) {
        const uint64_t first = backslashes & -backslashes;

        escaping |= first;
        backslashes &= ~(first * 3);
    }
    escaped |= escaping << 1;

    const uint64_t strings = mask_parity(mask_equal(c, '"') & ~escaped) ^ (token == JSON_PLAIN ? 0 : UINT64_MAX);
    *ret_token = !(strings >> (len - 1) & 1) ? JSON_PLAIN : escaping >> (len - 1) & 1 ? JSON_ESCAPE : JSON_STRING;
    return strings;
}

/* The bytes from which on json_string_bytes() may be wrong, and json_step() must decide. */
ALWAYS_INLINE uint64_t json_irregular_bytes(chunk c, uint64_t strings)
{
    return (mask_equal(c, '\n') & strings) | ((mask_equal(c, '/') | mask_equal(c, '\\')) & ~strings);
}

/* Returns the end of the record, or NULL after moving *at as far as whole chunks lead. */
ALWAYS_INLINE const char *json_walk_chunks(struct json_walk *w, bool in_array, const char *floor, const char **at,
                                           const char *end)
{
    for (const char *p = *at; p < end; *at = p += MIN((size_t)(end - p), CHUNK)) {
        const size_t len = MIN((size_t)(end - p), CHUNK);
        const chunk c = chunk_load(p);
        uint8_t token;
        const uint64_t strings = json_string_bytes(c, len, w->token, &token);
        const uint64_t irregular = json_irregular_bytes(c, strings) & mask_first(len);
        const uint64_t usable = ~strings & mask_first(irregular ? mask_lowest(irregular) : len);
        const uint64_t opening = (mask_equal(c, '{') | mask_equal(c, '[')) & usable;
        const uint64_t closing = (mask_equal(c, '}') | mask_equal(c, ']')) & usable;
        uint32_t depth = w->depth;

        for (uint64_t brackets = opening | closing; brackets; brackets &= brackets - 1) {
            const size_t i = mask_lowest(brackets);

            if (!in_array && depth > 0 && UNLIKELY(json_begins_anew(floor, p + i))) {
                w->depth = depth;
                return p + i;
            }
            depth += (uint32_t)(opening >> i & 1) * 2 - 1;
            if (depth == 0) {
                w->depth = 0;
                return p + i + 1;
            }
        }
        if (UNLIKELY(irregular))
            break;
        w->depth = depth;
        w->token = token;
    }
    return NULL;
}

static inline const char *json_walk_bracketed(struct json_walk *w, bool in_array, const char *floor, const char *p,
                                              const char *end)
{
    while (p < end) {
        const char *found = w->token <= JSON_ESCAPE ? json_walk_chunks(w, in_array, floor, &p, end) : NULL;

        if (LIKELY(found))
            return found;
        for (const char *stop = p + MIN((size_t)(end - p), CHUNK); p < stop; p++) {
            if (!in_array && w->depth > 0 && json_begins_anew(floor, p))
                return p;
            if (!json_step(w, *p)) // NOLINT(clang-analyzer-core.NullDereference): it takes p + i for NULL.
                continue;
            if (*p == '{' || *p == '[')
                w->depth++;
            else if ((*p == '}' || *p == ']') && --w->depth == 0)
                return p + 1;
        }
    }
    return NULL;
}

static inline const char *json_walk_bare(struct json_walk *w, bool in_array, const char *p, const char *end)
{
    for (; p < end; p++) {
        if (in_array && !json_step(w, *p))
            continue;
        if (w->depth == 0 && (*p == '\n' || *p == '\r'))
            return p + 1;
        if (!in_array)
            continue;
        if (w->depth == 0 && (*p == ',' || *p == ']'))
            return p + 1;
        if (*p == '{' || *p == '[')
            w->depth++;
        else if ((*p == '}' || *p == ']') && w->depth > 0)
            w->depth--;
    }
    return NULL;
}

/* Returns the end of the record, or NULL if it goes on past `end`. That of a bare one is after the byte that ends it.
 */
ALWAYS_INLINE const char *json_walk_record(struct json_walk *w, uint32_t *place, const char *floor, const char *p,
                                           const char *end)
{
    const bool in_array = *place == JSON_IN_ARRAY;

    p = w->record == JSON_BARE ? json_walk_bare(w, in_array, p, end) : json_walk_bracketed(w, in_array, floor, p, end);
    if (p)
        *place = in_array && w->record == JSON_BARE && p[-1] == ']' ? JSON_OUTSIDE : json_place_after_record(*place);
    return p;
}
