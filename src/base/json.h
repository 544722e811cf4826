/* JSON text for code that is not compiled per vector width. Every slice needs BUF_SLACK readable bytes after it. */
#pragma once

#include "base/buf.h"
#include "base/simd.h"

#define JSON_DEPTH_MAX 1000
#define JSON_ESCAPE_GROWTH 6

struct json_member {
    struct slice whole; /* From the name's opening quote to the end of the value. */
    struct slice name;  /* Inside the quotes, still escaped. */
    struct slice value;
};

struct json_text {
    /* Appends valid UTF-8 as a JSON string, with its quotes. */
    void (*add_string)(struct buf *out, struct slice text);
    /* Decodes the inside of a checked string into at least as much room, and returns the end. Returns NULL if the
     * string has half of a surrogate pair. */
    char *(*unescape)(char *to, struct slice escaped);
    /* Walks a checked object. `cursor` starts at its opening brace. Returns false after the last member. */
    bool (*next_member)(const char **cursor, struct json_member *ret);
};

SIMD_DECLARE(struct json_text, json_text);

static inline const struct json_text *json_text(void)
{
    return SIMD_PICK(struct json_text, json_text);
}
