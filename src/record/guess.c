#include "record/exact.h"
#include "record/guess_facts.h"
#include "record/hive.h"
#include "record/nested.h"
#include "record/plan.h"

/* Objects with more different keys than this are maps. */
#define STRUCT_MEMBERS_MAX 500
/* A column repeats the names of all that it lies in. */
#define PATH_BYTES_MAX (2 * COLUMN_NAMES_MAX)

static void note(struct guesses *all, struct guess *g, uint32_t facts)
{
    all->changed |= (facts & ~g->facts) != 0;
    g->facts |= facts;
}

static void note_digits(struct guesses *all, uint8_t *most, int64_t count)
{
    count = MIN(count, DECIMAL_PRECISION_MAX + 1);
    if (count > *most) {
        *most = (uint8_t)count;
        all->changed = true;
    }
}

static struct guess *new_guess(struct guesses *all, const struct guess *parent, struct slice name)
{
    struct guess *g = arena_alloc(&all->arena, sizeof(*g));

    if (g)
        *g = (struct guess){.name = arena_copy(&all->arena, name), .path_len = name.len + 1};
    if (g && parent) {
        g->path_len += parent->path_len;
        all->path_bytes += g->path_len;
        all->member_count++;
    }
    all->changed = true;
    return g;
}

/* Returns NULL at a limit. */
static struct guess *new_child(struct guesses *all, struct guess *parent, struct slice name)
{
    if (all->member_count < COLUMNS_MAX && all->path_bytes + parent->path_len + name.len < PATH_BYTES_MAX)
        return new_guess(all, parent, name);
    note(all, parent, NOT_NESTED);
    return NULL;
}

static struct guess *item_of(struct guesses *all, struct guess *g)
{
    if (!g->item)
        g->item = new_child(all, g, SLICE(""));
    return g->item;
}

// NOLINTBEGIN(misc-no-recursion): TYPE_DEPTH_MAX bounds it.
static struct guess *member_of(struct guesses *all, struct guess *g, struct slice name);
static void become_map(struct guesses *all, struct guess *g);

static void merge(struct guesses *all, struct guess *into, const struct guess *from)
{
    if (!into)
        return;
    if (from->facts & NOT_STRUCT)
        become_map(all, into);
    note(all, into, from->facts);
    note_digits(all, &into->whole_digits, from->whole_digits);
    note_digits(all, &into->scale, from->scale);
    if (from->item)
        merge(all, item_of(all, into), from->item);
    for (const struct guess *member = from->first_member; member; member = member->next)
        merge(all, member_of(all, into, member->name), member);
}

static void become_map(struct guesses *all, struct guess *g)
{
    const struct guess *member = g->first_member;

    note(all, g, NOT_STRUCT);
    g->first_member = NULL;
    g->member_count = 0;
    for (; member; member = member->next)
        merge(all, item_of(all, g), member);
}

static struct guess *member_of(struct guesses *all, struct guess *g, struct slice name)
{
    struct guess **link = &g->first_member;

    while (*link && !slice_equal((*link)->name, name))
        link = &(*link)->next;
    if (*link)
        return *link;
    if (g->member_count == STRUCT_MEMBERS_MAX)
        become_map(all, g);
    if (g->facts & NOT_STRUCT)
        return item_of(all, g);
    *link = new_child(all, g, name);
    g->member_count += *link != NULL;
    return *link;
}

static void observe_number(struct guesses *all, struct guess *g, struct slice text)
{
    struct digits d = {.point = INT64_MAX};
    int64_t integer;
    double real;

    note(all, g, SEEN_NUMBER | (exact_int64(text, &integer) ? 0 : NOT_INT64));
    if (!(g->facts & NOT_DOUBLE) && !exact_double(text, &real))
        note(all, g, NOT_DOUBLE);
    (void)digits_read(text, &d);
    note_digits(all, &g->whole_digits, d.point);
    note_digits(all, &g->scale, -d.exponent);
}

static uint32_t facts_of_text(struct value value, struct arena *scratch)
{
    struct instant instant;
    struct slice text;
    int64_t ticks;

    if (value_text(value, scratch, &text))
        return 0;
    if (!exact_instant(text, &instant))
        return SEEN_TEXT | NOT_TIME;
    return SEEN_TEXT | (exact_ticks(instant, 6, &ticks) ? 0 : NOT_MICROS) |
           (exact_ticks((struct instant){.seconds = instant.seconds}, 9, &ticks) && exact_ticks(instant, 9, &ticks)
                ? 0
                : NOT_NANOS);
}

static void observe(struct guesses *all, struct guess *g, struct value value, unsigned depth, struct arena *scratch)
{
    struct guess *child = NULL;
    struct value inner;
    struct slice name;

    if (value.kind == VALUE_BOOLEAN)
        note(all, g, SEEN_BOOLEAN);
    else if (value.kind == VALUE_NUMBER)
        observe_number(all, g, value_bytes(value));
    else if (value.kind == VALUE_TEXT || value.kind == VALUE_ESCAPED)
        note(all, g, facts_of_text(value, scratch));
    if (value.kind < VALUE_LIST)
        return;
    note(all, g, (value.kind == VALUE_LIST ? SEEN_LIST : SEEN_OBJECT) | (depth < TYPE_DEPTH_MAX ? 0 : NOT_NESTED));
    for (const char *cursor = value.ptr; !(g->facts & NOT_NESTED) && nested_next(&cursor, &inner);) {
        if (value.kind == VALUE_LIST) {
            child = item_of(all, g);
        } else {
            if (value_text(inner, scratch, &name))
                return;
            child =
                child && child->next && slice_equal(child->next->name, name) ? child->next : member_of(all, g, name);
            (void)nested_next(&cursor, &inner);
        }
        if (child) {
            observe(all, child, inner, depth + 1, scratch);
            note(all, g, child->facts & NOT_MICROS);
        }
    }
}

static void pack_guess(const struct guess *g, struct buf *out)
{
    pack_bytes(out, g->name);
    pack_number(out, g->facts);
    pack_number(out, g->whole_digits);
    pack_number(out, g->scale);
    pack_number(out, g->item != NULL);
    if (g->item)
        pack_guess(g->item, out);
    pack_number(out, g->member_count);
    for (const struct guess *member = g->first_member; member; member = member->next)
        pack_guess(member, out);
}

static struct guess *unpack_guess(struct guesses *all, const struct guess *parent, struct unpacker *u, unsigned depth)
{
    u->bad |= depth > TYPE_DEPTH_MAX;

    struct guess *g = u->bad ? NULL : new_guess(all, parent, unpack_bytes(u));
    if (!g)
        return NULL;
    g->facts = (uint32_t)unpack_number(u);
    g->whole_digits = (uint8_t)unpack_number(u);
    g->scale = (uint8_t)unpack_number(u);
    if (unpack_number(u))
        g->item = unpack_guess(all, g, u, depth + 1);

    const uint64_t count = unpack_number(u);
    for (struct guess **link = &g->first_member;
         g->member_count < count && (*link = unpack_guess(all, g, u, depth + 1)); link = &(*link)->next)
        g->member_count++;
    return g;
}
// NOLINTEND(misc-no-recursion)

static struct guess *add_field(struct guesses *all, struct guess *g)
{
    if (g) {
        BUF_PUSH(&all->fields, g);
        all->arena.failed |= all->fields.failed || !map_put(&all->by_name, g->name, g);
    }
    return g;
}

void guesses_observe(struct guesses *all, struct slice name, struct value value, enum text_reading reading,
                     struct arena *scratch)
{
    struct guess *g = map_get(&all->by_name, name);

    if (!g && !(g = add_field(all, new_guess(all, NULL, name))))
        return;
    if (reading == TEXT_IS_FLOAT) {
        note(all, g, SEEN_NUMBER | NOT_INT64);
        note_digits(all, &g->whole_digits, INT64_MAX);
    } else {
        observe(all, g, value, 1, scratch);
    }
    note(all, g, reading == TEXT_IS_BYTES ? NOT_TEXT : reading == TEXT_STAYS_TEXT ? NOT_TIME : 0);
    if (!hive_keeps(value, scratch))
        note(all, g, NOT_IN_PATH);
}

bool guesses_fit_path(const struct guesses *all, struct slice name)
{
    const struct guess *g = map_get(&all->by_name, name);

    return !g || !(g->facts & NOT_IN_PATH);
}

void guesses_pack(const struct guesses *all, struct buf *out)
{
    pack_number(out, BUF_COUNT(&all->fields, struct guess *));
    FOR_EACH_POINTER (struct guess, g, &all->fields)
        pack_guess(g, out);
}

void guesses_unpack(struct guesses *all, struct unpacker *u)
{
    for (uint64_t left = unpack_number(u); left > 0 && add_field(all, unpack_guess(all, NULL, u, 1));)
        left--;
}

void guesses_done(struct guesses *all)
{
    map_done(&all->by_name);
    buf_done(&all->fields);
    arena_done(&all->arena);
}
