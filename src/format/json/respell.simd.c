/* Spells checked JSON text as JavaScript does. Text is copied only from the first place that changes. */
#include "format/json/json.h"
#include "format/json/spelling.h"
#include "format/json_write.h"
#include "record/digits.h"

struct speller {
    struct buf *out;
    const char *pending; /* What lies between this and the cursor is right as it is, and not yet in `out`. */
    struct buf members;  /* struct member_place, of the objects that are open. */
    struct buf moved;
};

/* A member in the output, with the comma or brace after it. */
struct member_place {
    size_t start;
    size_t len;
    uint32_t rank;
};

/* Takes the text from `start` to `end` out. What replaces it is appended next. */
static void cut_out(struct speller *s, const char *start, const char *end)
{
    buf_add(s->out, slice_between(s->pending, start));
    s->pending = end;
}

static size_t place_of(const struct speller *s, const char *p)
{
    return s->out->len + (size_t)(p - s->pending);
}

ALWAYS_INLINE const char *drop_space(struct speller *s, const char *p)
{
    const char *start = p;

    while (UNLIKELY(json_is_space(*p)))
        p++;
    if (UNLIKELY(p > start))
        cut_out(s, start, p);
    return p;
}

static void spell_escapes(struct speller *s, struct slice text)
{
    const char *const end = text.ptr + text.len;

    for (const char *escape; (escape = memchr(text.ptr, '\\', text.len));) {
        char spelled[JSON_ESCAPE_GROWTH];

        text = slice_between(escape, end);
        if (escape[1] != 'u' && escape[1] != '/') {
            text = slice_from(text, 2);
            continue;
        }

        char *to = json_put_unescaped(spelled, &text);
        if (!to) {
            for (to = mempcpy(spelled, escape, 2); to < spelled + sizeof(spelled); to++)
                *to = (char)(escape[to - spelled] | 0x20);
        } else if ((unsigned char)spelled[0] < ' ' || spelled[0] == '"' || spelled[0] == '\\') {
            to = json_put_escape(spelled, spelled[0]);
        }
        cut_out(s, escape, text.ptr);
        buf_add(s->out, slice_between(spelled, to));
    }
}

ALWAYS_INLINE const char *spell_string(struct speller *s, const char *quote)
{
    bool escaped = false;
    const char *end = json_find_string_end(quote + 1, &escaped);

    if (escaped)
        spell_escapes(s, slice_between(quote + 1, end));
    return end + 1;
}

ALWAYS_INLINE bool is_spelled_right(struct slice number)
{
    struct plain_number n;

    if (!plain_read(number, &n))
        return false;
    if (n.scale == 0)
        return n.mantissa > 0 || !n.negative;
    return n.mantissa % 10 != 0 && n.whole_len + n.scale <= 15 &&
           (n.scale <= 6 || n.mantissa >= powers_of_ten[n.scale - 6]);
}

static void spell_number(struct speller *s, struct slice number)
{
    if (is_spelled_right(number))
        return;
    cut_out(s, number.ptr, number.ptr + number.len);

    char *to = buf_reserve(s->out, number.len + SPELLING_NUMBER_GROWTH);
    if (to)
        s->out->len += (size_t)(spelling_put_number(to, number) - to);
}

static int compare_members(const void *a, const void *b)
{
    const struct member_place *x = a, *y = b;

    return x->rank != y->rank ? (x->rank > y->rank) - (x->rank < y->rank)
                              : (x->start > y->start) - (x->start < y->start);
}

/* The members are the end of the output. */
static void order_members(struct speller *s, struct member_place *members, size_t count)
{
    const size_t start = members[0].start;

    qsort(members, count, sizeof(*members), compare_members);
    s->moved.len = 0;
    for (size_t i = 0; i < count; i++) {
        buf_append(&s->moved, s->out->ptr + members[i].start, members[i].len - 1);
        buf_add_char(&s->moved, i + 1 < count ? ',' : '}');
    }
    s->out->len = start;
    buf_add(s->out, buf_slice(&s->moved));
}

/* `quote` opens the name, at `start` in the output, and `end` follows it. */
static uint32_t rank_of_name(struct speller *s, size_t start, const char *quote, const char *end)
{
    if (LIKELY(!is_digit(quote[1]) && quote[1] != '\\'))
        return NOT_AN_INDEX;
    if (s->pending <= quote)
        return spelling_rank(slice_between(quote + 1, end - 1));
    cut_out(s, end, end);
    return s->out->failed ? NOT_AN_INDEX
                          : spelling_rank((struct slice){s->out->ptr + start + 1, s->out->len - start - 2});
}

// NOLINTBEGIN(misc-no-recursion): JSON_DEPTH_MAX bounds it.
static const char *spell_value(struct speller *s, const char *p);

static const char *spell_object(struct speller *s, const char *p)
{
    const size_t first = BUF_COUNT(&s->members, struct member_place);
    uint32_t highest = 0;
    bool in_order = true;

    for (p = drop_space(s, p + 1); *p != '}';) {
        struct member_place member = {.start = place_of(s, p)};
        const char *name_end = spell_string(s, p);

        member.rank = rank_of_name(s, member.start, p, name_end);
        in_order &= member.rank >= highest;
        highest = MAX(highest, member.rank);
        p = drop_space(s, spell_value(s, drop_space(s, drop_space(s, name_end) + 1)));
        member.len = place_of(s, p + 1) - member.start;
        BUF_PUSH(&s->members, member);
        p = *p == ',' ? drop_space(s, p + 1) : p;
    }
    if (UNLIKELY(!in_order)) {
        cut_out(s, p + 1, p + 1);
        if (!s->members.failed && !s->out->failed)
            order_members(s, BUF_ITEMS(&s->members, struct member_place) + first,
                          BUF_COUNT(&s->members, struct member_place) - first);
    }
    s->members.len = first * sizeof(struct member_place);
    return p + 1;
}

static const char *spell_value(struct speller *s, const char *p)
{
    if (*p == '"')
        return spell_string(s, p);
    if (*p == '{')
        return spell_object(s, p);
    if (*p == '[') {
        for (p = drop_space(s, p + 1); *p != ']'; p = *p == ',' ? drop_space(s, p + 1) : p)
            p = drop_space(s, spell_value(s, p));
        return p + 1;
    }
    if (*p > '9')
        return json_skip_literal(p);

    const char *end = json_skip_number(p);
    spell_number(s, slice_between(p, end));
    return end;
}
// NOLINTEND(misc-no-recursion)

static struct value respell(struct speller *s, struct value value, struct arena *scratch)
{
    if (value.kind != VALUE_NUMBER && value.kind != VALUE_ESCAPED && !value_is_nested(value))
        return value;

    const char *end = value.ptr + value.len;
    s->pending = value.ptr;
    s->out->len = 0;
    if (value.kind == VALUE_NUMBER)
        spell_number(s, value_bytes(value));
    else if (value.kind == VALUE_ESCAPED)
        spell_escapes(s, value_bytes(value));
    else
        end = spell_value(s, drop_space(s, value.ptr));
    if (s->pending == value.ptr && end == value.ptr + value.len)
        return value;
    cut_out(s, end, end);
    scratch->failed |= s->out->failed || s->members.failed || s->moved.failed;
    return scratch->failed ? value : value_of(value.kind, arena_copy(scratch, buf_slice(s->out)));
}

static void respell_whole(struct speller *s, struct row *row, struct arena *scratch)
{
    struct slice *json = arena_alloc(scratch, sizeof(*json));

    if (json) {
        *json = value_bytes(respell(s, value_of(VALUE_MAP, row->json ? *row->json : row->raw), scratch));
        row->json = json;
    }
}

void SIMD_NAME(respell_rows)(struct rows *rows, bool copies_json)
{
    const struct plan *plan = rows->plan;
    struct speller s = {.out = &rows->text};

    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        struct value *cells = row_cells(rows, row);
        struct field *fields = row_fields(rows, row);

        if (row->problem)
            continue;
        if (copies_json && json_is_copied(plan, row))
            respell_whole(&s, row, &rows->scratch);
        for (size_t i = 0; i < plan->column_count; i++)
            cells[plan->columns[i].slot] = respell(&s, cells[plan->columns[i].slot], &rows->scratch);
        for (size_t i = 0; i < row->field_count; i++)
            fields[i].value = respell(&s, fields[i].value, &rows->scratch);
        spelling_order_fields(rows, row);
    }
    buf_done(&s.members);
    buf_done(&s.moved);
}
