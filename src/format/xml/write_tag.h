/* Names and attributes, for encode.simd.c to inline. A prefix stays one only where an @xmlns: field declares it, so
 * that readers that know namespaces accept all that is written. */
#pragma once

#include "format/xml/write.h"

#define ATTRIBUTES_MAX 1000

static const char bad_attributes[] = "an element would have an attribute twice, or more than 1000; rename some";

static inline const struct xml_member *find_prefix(const struct writer *w, struct slice prefix)
{
    static const struct xml_member xml = {{"xml", 3}, {"", 0, VALUE_TEXT}, false};

    for (size_t i = count_of(&w->prefixes); i-- > 0;) {
        if (slice_equal(member_at(&w->prefixes, i)->name, prefix))
            return member_at(&w->prefixes, i);
    }
    return slice_equal(prefix, xml.name) ? &xml : NULL;
}

/* Returns the name as XML allows it. Sets *ret_prefix to its prefix, or to NULL. */
static inline struct slice spell(struct writer *w, struct slice name, const struct xml_member **ret_prefix)
{
    *ret_prefix = NULL;
    if (LIKELY(xml_is_plain_name(name)))
        return name;

    const char *colon = memchr(name.ptr, ':', name.len);
    *ret_prefix = colon ? find_prefix(w, slice_between(name.ptr, colon)) : NULL;

    const size_t kept = *ret_prefix ? (*ret_prefix)->name.len + 1 : 0;
    w->work.len = 0;
    buf_append(&w->work, name.ptr, kept);
    xml_add_name(&w->work, slice_from(name, kept));
    return arena_copy(w->scratch, buf_slice(&w->work));
}

static inline bool is_attribute(const struct xml_member *m)
{
    return m->name.len > 1 && m->name.ptr[0] == '@' && !is_nested(m->value) && !value_is_absent(m->value);
}

static inline bool may_be_namespace(struct slice uri)
{
    return !memchr(uri.ptr, ' ', uri.len) && !memchr(uri.ptr, '}', uri.len) &&
           !slice_equal(uri, SLICE("http://www.w3.org/XML/1998/namespace")) &&
           !slice_equal(uri, SLICE("http://www.w3.org/2000/xmlns/"));
}

/* Marks the attributes that are sound declarations of a prefix. */
static inline void declare_prefixes(struct writer *w, size_t first)
{
    for (struct xml_member *m = member_at(&w->members, first); m < member_at(&w->members, count_of(&w->members)); m++) {
        if (!is_attribute(m) || !slice_starts_with(m->name, SLICE("@xmlns:")))
            continue;

        const struct slice prefix = slice_from(m->name, strlen("@xmlns:"));
        const struct slice uri = text_of(w, m->value);
        m->is_written = xml_is_plain_name(prefix) && !slice_equal(prefix, SLICE("xml")) &&
                        !slice_equal(prefix, SLICE("xmlns")) && uri.len > 0 && may_be_namespace(uri);
        if (m->is_written && count_of(&w->prefixes) < ATTRIBUTES_MAX)
            push(&w->prefixes, prefix, value_of(VALUE_TEXT, uri));
    }
}

static inline void add_attribute(struct writer *w, struct xml_member *m)
{
    const struct xml_member *prefix = NULL;
    struct slice name = m->is_written ? slice_from(m->name, 1) : spell(w, slice_from(m->name, 1), &prefix);

    if (slice_equal(name, SLICE("xmlns")) && !may_be_namespace(text_of(w, m->value)))
        name = SLICE("_x0078_mlns");

    const struct slice local =
        prefix && prefix->value.len > 0 ? slice_from(name, MIN(prefix->name.len, name.len)) : name;
    const struct value uri = prefix ? prefix->value : value_of(VALUE_TEXT, SLICE(""));
    for (size_t i = 0; i < count_of(&w->attributes); i++) {
        const struct xml_member *other = member_at(&w->attributes, i);

        if (i + 1 == ATTRIBUTES_MAX ||
            (slice_equal(other->name, local) && slice_equal(value_bytes(other->value), value_bytes(uri))))
            fail(w, bad_attributes);
    }
    push(&w->attributes, local, uri);
    buf_add_char(w->out, ' ');
    buf_add(w->out, name);
    buf_add(w->out, SLICE("=\""));
    add_text(w, m->value, true);
    buf_add_char(w->out, '"');
    m->is_written = true;
}
