#include "codec/charset.h"

/* No character grows by more than this, either way, even with a shift sequence. */
#define GROWTH 8

static bool ensure_open(struct converter *c, const char *to, const char *from)
{
    if (!c->is_open) {
        c->handle = iconv_open(to, from);
        c->is_open = (intptr_t)c->handle != -1;
    }
    return c->is_open;
}

void converter_done(struct converter *c)
{
    if (c->is_open)
        (void)iconv_close(c->handle);
    c->is_open = false;
}

/* Returns 0, or the errno at which it stopped. */
static int convert(struct converter *c, struct slice *in, bool flush, struct buf *out)
{
    size_t room = (in->len + 1) * GROWTH;
    char *to = c->is_open ? buf_reserve(out, room) : NULL;
    char *from = (char *)in->ptr;

    out->failed |= !to;
    if (!to)
        return ENOMEM;

    const size_t result = iconv(c->handle, &from, &in->len, &to, &room);
    const int stopped = result == (size_t)-1 ? errno : result > 0 ? EILSEQ : 0;
    if (flush)
        (void)iconv(c->handle, NULL, NULL, &to, &room);
    in->ptr = from;
    out->len = (size_t)(to - out->ptr);
    return stopped;
}

static bool convert_whole(struct converter *c, struct slice text, struct buf *out)
{
    return convert(c, &text, true, out) == 0;
}

int charset_open(struct charset *c, const char *name, const char *option, struct error *err)
{
    CLEANUP(converter_done) struct converter converter = {0};
    AUTO_BUF ascii = {0};
    AUTO_BUF one = {0};
    AUTO_BUF all = {0};

    if (strcasecmp(name, "utf-8") == 0 || strcasecmp(name, "utf8") == 0)
        return 0;
    name = strcasecmp(name, "latin-1") == 0 ? "ISO-8859-1" : name;
    if (strchr(name, '/') || !ensure_open(&converter, name, "UTF-8"))
        return error_usage(err, "--%s %s is not an encoding; iconv -l lists them, such as UTF-16LE and WINDOWS-1252",
                           option, name);
    (void)convert_whole(&converter, SLICE("a"), &one);
    (void)convert_whole(&converter, SLICE("aa"), &all);
    *c = (struct charset){.name = name, .unit = MAX(all.len - one.len, 1)};
    c->mark_len = MIN(one.len - MIN(one.len, c->unit), CHARSET_MARK_MAX);
    memcpy(c->mark, buf_slice(&one).ptr, c->mark_len);

    for (int byte = 0; byte < 0x80; byte++)
        buf_add_char(&ascii, (char)byte);
    all.len = 0;
    c->keeps_ascii =
        convert_whole(&converter, buf_slice(&ascii), &all) && slice_equal(buf_slice(&ascii), buf_slice(&all));
    return one.failed || all.failed ? error_memory(err) : 1;
}

static bool is_ascii(struct slice text)
{
    unsigned char all = 0;

    for (size_t i = 0; i < text.len; i++)
        all |= (unsigned char)text.ptr[i];
    return all < 0x80;
}

bool charset_encode(const struct charset *c, struct converter *converter, struct slice text, struct buf *out)
{
    const size_t start = out->len;

    if (text.len == 0 || (c->keeps_ascii && is_ascii(text))) {
        buf_add(out, text);
        return true;
    }
    (void)ensure_open(converter, c->name, "UTF-8");
    if (!convert_whole(converter, text, out)) {
        out->len = start;
        return false;
    }
    if (c->mark_len > 0 && slice_starts_with(slice_from(buf_slice(out), start), (struct slice){c->mark, c->mark_len})) {
        out->len -= c->mark_len;
        memmove(out->ptr + start, out->ptr + start + c->mark_len, out->len - start);
    }
    return true;
}

void charset_decode(const struct charset *c, struct converter *converter, struct slice *in, bool complete,
                    struct buf *out)
{
    (void)ensure_open(converter, "UTF-8", c->name);
    for (;;) {
        const int stopped = convert(converter, in, false, out);
        const size_t bad = MIN(c->unit, in->len);

        if (in->len == 0 || out->failed || (stopped == EINVAL && !complete))
            return;
        /* Half of a wide character could pass for a line end. */
        for (size_t i = 0; i < bad; i++)
            buf_printf(out, c->unit > 1 || !(in->ptr[i] & 0x80) ? "\xff%02X" : "%c", (unsigned char)in->ptr[i]);
        *in = slice_from(*in, bad);
    }
}
