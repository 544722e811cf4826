#include "record/path_text.h"

static bool is_reserved_byte(unsigned char c)
{
    static const bool reserved[256] = {
        ['"'] = 1, ['#'] = 1,  ['%'] = 1, ['\''] = 1, ['*'] = 1, ['/'] = 1, [':'] = 1, ['='] = 1,
        ['?'] = 1, ['\\'] = 1, ['{'] = 1, ['['] = 1,  [']'] = 1, ['^'] = 1, [0x7f] = 1};

    return c < 0x20 || reserved[c];
}

static char *put_encoded(char *out, unsigned char c)
{
    out[0] = '%';
    out[1] = "0123456789ABCDEF"[c >> 4];
    out[2] = "0123456789ABCDEF"[c & 15];
    return out + 3;
}

/* Dots alone do not count, since one more could make "..". */
static bool at_component_start(const struct buf *path)
{
    size_t len = path->len;

    while (len > 0 && path->ptr[len - 1] == '.')
        len--;
    return len == 0 || path->ptr[len - 1] == '/';
}

void path_add_value(struct buf *path, struct slice value)
{
    if (value.len == 0) {
        buf_add(path, SLICE(NULL_PARTITION));
        return;
    }

    const bool guard_first = (value.ptr[0] == '.' || value.ptr[0] == '_') &&
                             (at_component_start(path) || slice_equal(value, SLICE(NULL_PARTITION)));
    char *out = buf_reserve(path, value.len * 3);
    if (!out)
        return;
    for (size_t i = 0; i < value.len; i++) {
        const unsigned char c = (unsigned char)value.ptr[i];

        if (UNLIKELY(is_reserved_byte(c) || (i == 0 && guard_first)))
            out = put_encoded(out, c);
        else
            *out++ = (char)c;
    }
    path->len = (size_t)(out - path->ptr);
}

void path_add_folders(struct buf *path, struct slice value)
{
    const char *slash;

    while (value.len > 2 && (slash = memchr(value.ptr + 1, '/', value.len - 2))) {
        path_add_value(path, slice_between(value.ptr, slash));
        buf_add_char(path, '/');
        value = slice_between(slash + 1, value.ptr + value.len);
    }
    path_add_value(path, value);
}

void path_add_source(struct buf *path, struct slice source)
{
    for (;;) {
        const char *slash = memchr(source.ptr, '/', source.len);
        const struct slice name = slash ? slice_between(source.ptr, slash) : source;

        if (slice_starts_with(SLICE(".."), name) || slice_equal(name, SLICE(STATE_FOLDER)) ||
            slice_equal(name, SLICE(REJECTS_FOLDER)))
            path_add_value(path, name);
        else
            buf_add(path, name);
        if (!slash)
            return;
        buf_add_char(path, '/');
        source = slice_from(source, name.len + 1);
    }
}
