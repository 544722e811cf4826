#include <stdlib.h>
#include <string.h>

#include "cli/spout.h"

#define SPACE " \t\r\n"

/* Returns NULL if the text ends first. */
static const char *string_end(const char *p)
{
    for (p++; *(p += strcspn(p, "\"\\")) == '\\' && p[1];)
        p += 2;
    return *p == '"' ? p + 1 : NULL;
}

static struct json value_at(const char *start)
{
    const char *p = start += strspn(start, SPACE);
    size_t depth = 0;

    if (!strchr("\"[{", *p))
        p += strcspn(p, ",]}" SPACE);
    else
        do {
            depth += *p == '[' || *p == '{';
            depth -= *p == ']' || *p == '}';
            p = *p == '"' ? string_end(p) : *p ? p + 1 : NULL;
        } while (p && depth > 0);
    return p && p > start ? (struct json){start, (size_t)(p - start)} : (struct json){0};
}

/* The value after the mark that follows `before`. */
static struct json value_after(struct json before, char mark)
{
    const char *p = before.ptr ? before.ptr + before.len : "";

    p += strspn(p, SPACE);
    return *p == mark ? value_at(p + 1) : (struct json){0};
}

bool json_next(struct json whole, struct json *name, struct json *item)
{
    if (!whole.ptr)
        return false;
    *item = item->ptr ? value_after(*item, ',') : value_after((struct json){whole.ptr, 0}, name ? '{' : '[');
    if (name) {
        *name = *item;
        *item = value_after(*name, ':');
    }
    return item->ptr != NULL;
}

struct json json_member(struct json object, const char *name)
{
    struct json each;
    struct json value = {0};

    while (json_next(object, &each, &value) && !json_is(each, name))
        continue;
    return value;
}

bool json_is(struct json string, const char *text)
{
    if (!string.ptr || *string.ptr != '"')
        return false;
    if (!memchr(string.ptr, '\\', string.len))
        return string.len - 2 == strlen(text) && memcmp(string.ptr + 1, text, string.len - 2) == 0;

    char *plain = json_text_of(string);
    const bool is_same = plain && strcmp(plain, text) == 0;
    free(plain);
    return is_same;
}

/* Reads \uXXXX, and moves past it. Returns 0 if there is none. */
static unsigned take_unit(const char **p)
{
    char digits[5] = "";

    if (strncmp(*p, "\\u", 2) != 0 || strspn(*p + 2, "0123456789abcdefABCDEF") < 4)
        return 0;
    memcpy(digits, *p + 2, 4);
    *p += 6;
    return (unsigned)strtoul(digits, NULL, 16);
}

static char *put_character(char *to, unsigned code)
{
    static const unsigned leads[] = {0, 0xc0, 0xe0, 0xf0};
    const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

    *to++ = (char)(leads[more] | code >> 6 * more);
    for (int i = more - 1; i >= 0; i--)
        *to++ = (char)(0x80 | (code >> 6 * i & 0x3f));
    return to;
}

char *json_text_of(struct json string)
{
    static const char letters[] = "bfnrt";
    char *text = string.ptr && *string.ptr == '"' ? malloc(string.len) : NULL;
    char *to = text;

    if (!text)
        return NULL;
    for (const char *p = string.ptr + 1; p < string.ptr + string.len - 1;) {
        const char *start = p;
        const unsigned unit = take_unit(&p);

        if (p > start) {
            to = put_character(to,
                               unit >> 10 == 0x36 ? 0x10000 + (unit << 10 & 0xffc00) + (take_unit(&p) & 0x3ff) : unit);
        } else if (*p++ != '\\') {
            *to++ = *start;
        } else {
            const char *letter = strchr(letters, *p);

            *to++ = *(letter ? &"\b\f\n\r\t"[letter - letters] : p);
            p++;
        }
    }
    *to = '\0';
    return text;
}

/* Returns 0 if no valid character begins there. */
static size_t character_length(const char *text, size_t len)
{
    const unsigned char *p = (const unsigned char *)text;

    if (p[0] < 0x80)
        return 1;

    const size_t needed = p[0] < 0xc2 ? 0 : p[0] < 0xe0 ? 2 : p[0] < 0xf0 ? 3 : p[0] < 0xf5 ? 4 : 0;
    const unsigned low = p[0] == 0xe0 ? 0xa0 : p[0] == 0xf0 ? 0x90 : 0x80;
    const unsigned high = p[0] == 0xed ? 0x9f : p[0] == 0xf4 ? 0x8f : 0xbf;
    if (needed == 0 || needed > len || p[1] < low || p[1] > high)
        return 0;
    for (size_t i = 2; i < needed; i++) {
        if ((p[i] & 0xc0) != 0x80)
            return 0;
    }
    return needed;
}

bool is_utf8(const char *text, size_t len)
{
    size_t at = 0;

    for (size_t step; at < len && (step = character_length(text + at, len - at)) > 0;)
        at += step;
    return at == len;
}

void json_escape(FILE *out, const char *text, size_t len)
{
    size_t written = 0;

    for (size_t at = 0; at < len;) {
        const unsigned char c = (unsigned char)text[at];
        const size_t step = character_length(text + at, len - at);

        if (step > 0 && c >= 0x20 && c != '"' && c != '\\') {
            at += step;
            continue;
        }
        (void)fwrite(text + written, 1, at - written, out);
        (void)fprintf(out, step == 0 ? "%%%02X" : c < 0x20 ? "\\u%04x" : "\\%c", c);
        written = ++at;
    }
    (void)fwrite(text + written, 1, len - written, out);
}
