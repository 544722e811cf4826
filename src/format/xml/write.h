/* The encoder's state, and how it writes text. For encode.simd.c to inline. */
#pragma once

#include "base/mask.h"
#include "format/xml/name.h"
#include "format/xml/xml.h"

#define XML_ESCAPE_GROWTH 6
#define INDENT 4

static const char bad_character[] = "it has a control character that XML 1.0 cannot hold; remove it, or write jsonl";

/* Writes the byte that `text` starts with. Returns the end, or NULL for a character that XML cannot hold. */
static inline char *xml_put_special(char *out, const char *text, bool in_attribute)
{
    switch (*text) {
    case '&':
        return mempcpy(out, "&amp;", 5);
    case '<':
        return mempcpy(out, "&lt;", 4);
    case '>':
        return mempcpy(out, "&gt;", 4);
    case '"':
        return mempcpy(out, "&quot;", 6);
    case '\r':
        return mempcpy(out, "&#13;", 5);
    case '\n':
        return in_attribute ? mempcpy(out, "&#10;", 5) : mempcpy(out, text, 1);
    case '\t':
        return in_attribute ? mempcpy(out, "&#9;", 4) : mempcpy(out, text, 1);
    case '\xef': /* U+FFFE and U+FFFF begin so. */
        return text[1] == '\xbf' && (text[2] | 1) == '\xbf' ? NULL : mempcpy(out, text, 1);
    default:
        return NULL;
    }
}

/* Needs XML_ESCAPE_GROWTH times the room. Returns the end, or NULL as above. */
ALWAYS_INLINE char *xml_put_text(char *out, struct slice text, bool in_attribute)
{
    for (;;) {
        const chunk c = chunk_load(text.ptr);
        const uint64_t markup = mask_equal(c, '&') | mask_equal(c, '<') | mask_equal(c, '>');
        const uint64_t quotes = in_attribute ? mask_equal(c, '"') : 0;
        const uint64_t special = (markup | quotes | mask_below(c, 0x20) | mask_equal(c, '\xef')) & mask_first(text.len);

        chunk_store(out, c);
        if (LIKELY(!special && text.len <= CHUNK))
            return out + text.len;

        const size_t plain = special ? mask_lowest(special) : CHUNK;
        out += plain;
        if (special && !(out = xml_put_special(out, text.ptr + plain, in_attribute)))
            return NULL;
        text = slice_from(text, plain + (special != 0));
    }
}

ALWAYS_INLINE uint64_t xml_mask_range(chunk c, char first, char last)
{
    return mask_below(c, (unsigned char)(last + 1)) & ~mask_below(c, (unsigned char)first);
}

/* Whether the text is a short name in ASCII, without a prefix. */
ALWAYS_INLINE bool xml_is_plain_name(struct slice text)
{
    const chunk c = chunk_load(text.ptr);
    const uint64_t letters = xml_mask_range(c, 'a', 'z') | xml_mask_range(c, 'A', 'Z') | mask_equal(c, '_');
    const uint64_t others = xml_mask_range(c, '-', '9') & ~mask_equal(c, '/') & ~(uint64_t)1;

    return text.len - 1 < CHUNK && !(~(letters | others) & mask_first(text.len));
}

struct xml_member {
    struct slice name;
    struct value value;
    bool is_written;
};

struct writer {
    struct buf *out;
    struct arena *scratch;
    struct slice item; /* The name for the items of a list inside a list. */
    const char *problem;
    struct buf members;    /* struct xml_member: those of each open element. */
    struct buf prefixes;   /* struct xml_member: those that are declared here, with their namespaces as text. */
    struct buf attributes; /* struct xml_member: those of the tag, by local name, with their namespaces. */
    struct buf work;
};

static inline struct xml_member *member_at(const struct buf *members, size_t index)
{
    return BUF_ITEMS(members, struct xml_member) + index;
}

static inline size_t count_of(const struct buf *members)
{
    return BUF_COUNT(members, struct xml_member);
}

ALWAYS_INLINE void push(struct buf *members, struct slice name, struct value value)
{
    struct xml_member *to = (struct xml_member *)(void *)buf_reserve(members, sizeof(*to));

    if (LIKELY(to)) {
        *to = (struct xml_member){name, value, false};
        members->len += sizeof(*to);
    }
}

static inline void fail(struct writer *w, const char *problem)
{
    w->problem = w->problem ? w->problem : problem;
}

ALWAYS_INLINE struct slice text_of(struct writer *w, struct value value)
{
    struct slice text = value_bytes(value);

    if (UNLIKELY(value.kind == VALUE_ESCAPED || value.kind == VALUE_BYTES || value_is_absent(value)))
        fail(w, value_text(value, w->scratch, &text));
    return text;
}

static inline bool is_nested(struct value value)
{
    return value.kind == VALUE_LIST || value.kind == VALUE_MAP;
}

static inline void add_text(struct writer *w, struct value value, bool in_attribute)
{
    const struct slice text = text_of(w, value);
    char *to = text.len > 0 && !w->problem ? buf_reserve(w->out, text.len * XML_ESCAPE_GROWTH) : NULL;

    if (to && (to = xml_put_text(to, text, in_attribute)))
        w->out->len = (size_t)(to - w->out->ptr);
    else if (text.len > 0)
        fail(w, bad_character);
}

static inline void start_line(struct writer *w, bool indents, size_t depth)
{
    char *to = indents ? buf_reserve(w->out, 1 + depth * INDENT) : NULL;

    if (to) {
        *to = '\n';
        memset(to + 1, ' ', depth * INDENT);
        w->out->len += 1 + depth * INDENT;
    }
}

/* The most that an element takes beside its two names and its text. */
#define ELEMENT_OVERHEAD 5

/* Returns the end, or NULL as xml_put_text() does. */
ALWAYS_INLINE char *put_text_element(char *to, struct slice name, struct slice text)
{
    *to = '<';
    to = copy_chunks(to + 1, name);
    *to++ = '>';
    if (LIKELY(text.len > 0) && UNLIKELY(!(to = xml_put_text(to, text, false))))
        return NULL;
    to = copy_chunks(mempcpy(to, "</", 2), name);
    *to = '>';
    return to + 1;
}

ALWAYS_INLINE void add_text_element(struct writer *w, struct slice name, struct value value)
{
    const struct slice text = text_of(w, value);
    char *to = buf_reserve(w->out, name.len * 2 + text.len * XML_ESCAPE_GROWTH + ELEMENT_OVERHEAD);

    if (UNLIKELY(!to || w->problem))
        return;
    if (LIKELY(to = put_text_element(to, name, text)))
        w->out->len = (size_t)(to - w->out->ptr);
    else
        fail(w, bad_character);
}
