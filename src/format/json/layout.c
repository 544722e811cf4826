/* What the first lines of JSON text show of its layout, and what its end must be. */
#include "format/json/json.h"

/* No more is looked at, so that the answer does not depend on how much has arrived. */
#define LOOKED_AT (60 * KIB)

struct opening {
    struct slice line; /* The first that is not blank, without the space around it. */
    char second;       /* The first two bytes that are not space are line.ptr[0] and this, or 0. */
    char next_line;    /* The first such byte after the line, or 0. */
    bool line_ended;
    bool final; /* More data would change nothing. */
};

static char first_byte(struct slice *s)
{
    while (s->len > 0 && json_is_space(s->ptr[0]))
        *s = slice_from(*s, 1);
    return *(s->len > 0 ? s->ptr : "");
}

static struct opening look(const struct beginning *b)
{
    struct opening o = {.line = {b->data.ptr, MIN(b->data.len, LOOKED_AT)}};

    o.final = b->complete || b->data.len >= LOOKED_AT;
    if (!first_byte(&o.line))
        return (struct opening){.line = SLICE(" "), .final = o.final};

    struct slice rest = slice_from(o.line, 1);
    const char *lf = memchr(o.line.ptr, '\n', o.line.len);
    o.second = first_byte(&rest);
    if (lf) {
        rest = slice_between(lf, o.line.ptr + o.line.len);
        o.next_line = first_byte(&rest);
        o.line = slice_between(o.line.ptr, lf);
    }
    while (json_is_space(o.line.ptr[o.line.len - 1]))
        o.line.len--;
    o.line_ended = lf != NULL;
    o.final |= o.next_line != 0;
    return o;
}

int json_refuse_document(const struct beginning *beginning, struct error *err)
{
    const struct opening o = look(beginning);
    const char first = o.line.ptr[0];
    const char last = o.line.ptr[o.line.len - 1];
    const bool holds_objects = first == '[' && o.second == '{';

    if (beginning->has_only_records)
        return 0;
    if (!o.final && (holds_objects || (!o.line_ended && (first == '[' || o.line.len == 1))))
        return -EAGAIN;
    if (o.line_ended && ((o.line.len == 1 && (first == '[' || first == '{')) || (holds_objects && strchr(",{[", last))))
        return error_set(err, -EILSEQ,
                         "this JSON is spread over several lines, and jsonl needs one record on each; read it with "
                         "--input-format json");
    if (holds_objects && (o.next_line == 0 || o.next_line == ',' || o.next_line == ']'))
        return error_set(err, -EILSEQ,
                         "this is one JSON array, and jsonl needs one record on each line; read it with "
                         "--input-format json");
    return 0;
}

int json_begin(struct beginning *beginning, struct preamble *ret, struct error *err)
{
    const struct opening o = look(beginning);
    const bool is_prose = !is_digit(o.line.ptr[0]) && !strchr("[{\"-tfn/\x1e", o.line.ptr[0]);
    const bool may_be_row = o.line.ptr[0] == '[' && o.second != '{' && o.second != ']' &&
                            (!o.line_ended || o.line.ptr[o.line.len - 1] == ']');

    if (beginning->has_only_records) {
        beginning->context = JSON_SEQUENCE;
        return 0;
    }
    if (!o.final && (may_be_row || is_prose))
        return -EAGAIN;
    if (is_prose && o.next_line == '[')
        return error_set(err, -EILSEQ,
                         "text that is not JSON stands above the array, such as a title or a code fence; remove it");
    /* Lines such as ["a",1] are JSON Lines, and each is a record. */
    beginning->context = may_be_row && o.next_line == '[' ? JSON_SEQUENCE : JSON_OUTSIDE;
    if (!o.line_ended && memchr(o.line.ptr, '\r', o.line.len))
        ret->line_end = '\r';
    return 0;
}

const char *json_check_end(const struct preamble *preamble, uint32_t context, struct slice rest)
{
    (void)preamble;
    (void)rest;
    return context == JSON_IN_ARRAY ? "the JSON array is not closed; run again when the file is whole, or look for a "
                                      "missing bracket or quote in the next record"
                                    : NULL;
}
