/* The short way for a record whose fields are all scalars with plain names, for encode.simd.c to inline. */
#pragma once

#include "format/xml/write.h"

#define KEYS_REMEMBERED 64

/* For one batch of rows. Zero it, and set the name unless that is not plain. */
struct flat_writer {
    struct slice name;
    const struct key *plain[KEYS_REMEMBERED]; /* The key that was last found plain at each place. */
};

ALWAYS_INLINE bool add_flat_field(struct flat_writer *w, size_t place, struct field field, bool indents,
                                  struct arena *scratch, struct buf *out)
{
    const struct slice name = field.key->name;
    struct slice text = value_bytes(field.value);

    if (value_is_absent(field.value))
        return true;
    if (UNLIKELY(w->plain[place % KEYS_REMEMBERED] != field.key && !xml_is_plain_name(name)))
        return false;
    w->plain[place % KEYS_REMEMBERED] = field.key;
    if (UNLIKELY(field.value.kind >= VALUE_ESCAPED) &&
        (field.value.kind > VALUE_ESCAPED || value_text(field.value, scratch, &text)))
        return false;

    char *to = buf_reserve(out, 1 + INDENT + CHUNK * 2 + text.len * XML_ESCAPE_GROWTH + ELEMENT_OVERHEAD);
    if (UNLIKELY(!to))
        return false;
    to = put_text_element(indents ? mempcpy(to, "\n    ", 1 + INDENT) : to, name, text);
    if (UNLIKELY(!to))
        return false;
    out->len = (size_t)(to - out->ptr);
    return true;
}

/* Returns false, and adds nothing, if the record must go the long way. */
ALWAYS_INLINE bool add_flat_record(struct flat_writer *w, struct rows *rows, const struct row *row, bool indents,
                                   struct buf *into)
{
    const struct plan *plan = rows->plan;
    const struct field *fields = plan->open ? row_fields(rows, row) : NULL;
    const struct value *cells = row_cells(rows, row);
    const size_t count = plan->open ? row->field_count : plan->column_count;
    struct buf out; /* Stores of bytes cannot touch a local, so it stays in registers. */
    size_t place = 0;

    if (w->name.len == 0 || !buf_reserve(into, 2 * CHUNK))
        return false;
    out = *into;

    char *to =
        copy_chunks(indents ? mempcpy(out.ptr + out.len, "\n<", 2) : mempcpy(out.ptr + out.len, "<", 1), w->name);
    *to++ = '>';

    const size_t inside = out.len = (size_t)(to - out.ptr);
    for (; place < count; place++) {
        const struct field field =
            fields ? fields[place] : (struct field){&plan->columns[place], cells[plan->columns[place].slot]};

        if (!add_flat_field(w, place, field, indents, &rows->scratch, &out))
            break;
    }

    const bool done = place == count && out.len > inside && (to = buf_reserve(&out, 2 * CHUNK));
    if (done)
        to = mempcpy(copy_chunks(indents ? mempcpy(to, "\n</", 3) : mempcpy(to, "</", 2), w->name), ">\n", 2);
    out.len = done ? (size_t)(to - out.ptr) : into->len;
    *into = out;
    return done;
}
