/* Copies JSON text without its spaces, comments and trailing commas, for *.simd.c files to inline. All else stays as it
 * is, and what was not JSON for any other reason still is not. */
#pragma once

#include "format/json/walk.h"

/* Whether a space after this byte may be all that parts two tokens. */
ALWAYS_INLINE bool json_is_in_word(char c)
{
    return c != ',' && c != ':' && c != '"' && (c | 0x20) != '{' && (c | 0x20) != '}';
}

/* Drops spaces only. Returns the end, or NULL if the text has more to drop, or is broken. */
ALWAYS_INLINE char *json_drop_spaces(char *out, struct slice text)
{
    char *const start = out;
    uint8_t token = JSON_PLAIN;
    bool after_space = false;

    for (size_t done = 0; done < text.len; done += CHUNK) {
        const char *p = text.ptr + done;
        const size_t len = MIN(text.len - done, CHUNK);
        const chunk c = chunk_load(p);
        const uint64_t strings = json_string_bytes(c, len, token, &token);
        const uint64_t spaces = mask_equal(c, ' ') | mask_equal(c, '\n') | mask_equal(c, '\r') | mask_equal(c, '\t');
        const uint64_t kept = (strings | ~spaces) & mask_first(len);
        uint64_t lasts = kept & ~(kept >> 1);

        if (UNLIKELY(json_irregular_bytes(c, strings) & mask_first(len)))
            return NULL;
        for (uint64_t firsts = kept & ~(kept << 1); firsts; firsts &= firsts - 1, lasts &= lasts - 1) {
            const size_t first = mask_lowest(firsts);

            if ((first > 0 || after_space) && out > start && json_is_in_word(out[-1]) && json_is_in_word(p[first]))
                return NULL;
            chunk_store(out, chunk_load(p + first));
            out += mask_lowest(lasts) + 1 - first;
        }
        after_space = !(kept >> 63);
    }
    return out;
}

/* Drops all three, a byte at a time. Returns the end. */
static inline char *json_drop_extras(char *out, struct slice text)
{
    char *const start = out;
    struct json_walk w = {0};
    bool parted = false;

    for (const char *p = text.ptr; p < text.ptr + text.len; p++) {
        const bool was_in_comment = w.token > JSON_SLASH;
        const bool was_in_string = w.token == JSON_STRING || w.token == JSON_ESCAPE;
        const bool plain = json_step(&w, *p) && !was_in_string;

        if (w.token > JSON_SLASH && !was_in_comment)
            out--; /* The slash. */
        if (was_in_comment || w.token > JSON_SLASH || (plain && json_is_space(*p))) {
            parted = true;
            continue;
        }
        if (parted && *p != '/' && out > start && json_is_in_word(out[-1]) && json_is_in_word(*p))
            *out++ = ' ';
        if (plain && (*p | 0x20) == '}' && out - start > 2 && out[-1] == ',' && !strchr("[{,", out[-2]))
            out--;
        parted = false;
        *out++ = *p;
    }
    return out;
}
