/* The narrowest type that holds all that has been seen. */
#include "record/guess_facts.h"
#include "record/schema.h"

static const struct guess nothing_seen = {0};
static const struct type text = {.kind = TYPE_TEXT, .is_learnt = true};
static const struct type json = {.kind = TYPE_TEXT, .is_json = true, .is_learnt = true};

struct conclusion {
    const struct type *schema;
    struct buf path; /* The dotted name of the place. */
    struct arena *arena;
};

static struct type *keep(struct conclusion *c, struct type type)
{
    struct type *copy = arena_alloc(c->arena, sizeof(*copy));

    if (copy)
        *copy = type;
    return copy;
}

static struct type type_of_numbers(const struct guess *g)
{
    if (!(g->facts & NOT_INT64))
        return (struct type){.kind = TYPE_INTEGER, .size = 8, .is_signed = true};
    if (!(g->facts & NOT_DOUBLE))
        return (struct type){.kind = TYPE_FLOAT, .size = 8};
    if (g->whole_digits + g->scale <= DECIMAL_PRECISION_MAX)
        return (struct type){.kind = TYPE_DECIMAL, .precision = DECIMAL_PRECISION_MAX, .scale = g->scale};
    return json;
}

static uint8_t time_digits(const struct guess *g)
{
    return g->facts & NOT_MICROS ? 9 : 6;
}

static struct type type_of_texts(const struct guess *g)
{
    if ((g->facts & NOT_TIME) || ((g->facts & NOT_MICROS) && (g->facts & NOT_NANOS)))
        return text;
    return (struct type){.kind = TYPE_TIME, .precision = time_digits(g)};
}

// NOLINTBEGIN(misc-no-recursion): TYPE_DEPTH_MAX bounds it.
/* All that --schema can leave open is how fine its times are. */
static const struct type *complete(struct conclusion *c, const struct type *declared, const struct guess *g)
{
    if (!schema_uses(declared, TYPE_TIME))
        return declared;

    struct type type = *declared;
    struct member *members = arena_alloc(c->arena, type.member_count * sizeof(*members));
    for (size_t i = 0; members && i < type.member_count; i++)
        members[i] = (struct member){type.members[i].name, complete(c, type.members[i].type, g)};
    type.members = members;
    type.key = complete(c, type.key, g);
    type.item = complete(c, type.item, g);
    if (type.kind == TYPE_TIME && type.precision == 0)
        type.precision = time_digits(g);
    return keep(c, type);
}

static const struct type *conclude(struct conclusion *c, const struct guess *g, bool has_path);

static struct type type_of_struct(struct conclusion *c, const struct guess *g, bool has_path)
{
    struct member *members = arena_alloc(c->arena, g->member_count * sizeof(*members));
    struct type type = {.kind = TYPE_STRUCT, .members = members};
    const size_t path_len = c->path.len;

    for (const struct guess *member = g->first_member; members && member; member = member->next) {
        buf_add_char(&c->path, '.');
        buf_add(&c->path, member->name);

        const struct type *declared = has_path ? schema_find(c->schema, buf_slice(&c->path)) : NULL;
        members[type.member_count++] =
            (struct member){arena_copy(c->arena, member->name),
                            declared ? complete(c, declared, member) : conclude(c, member, has_path)};
        c->path.len = path_len;
    }
    return type;
}

static struct type type_of(struct conclusion *c, const struct guess *g, bool has_path)
{
    const struct guess *item = g->item ? g->item : &nothing_seen;

    if (g->facts & NOT_NESTED)
        return json;
    if ((g->facts & NOT_TEXT) && !(g->facts & SEEN_KINDS & ~(uint32_t)SEEN_TEXT))
        return (struct type){.kind = TYPE_BYTES};
    switch (g->facts & SEEN_KINDS) {
    case 0:
        return text;
    case SEEN_BOOLEAN:
        return (struct type){.kind = TYPE_BOOLEAN};
    case SEEN_NUMBER:
        return type_of_numbers(g);
    case SEEN_TEXT:
        return type_of_texts(g);
    case SEEN_LIST:
        return (struct type){.kind = TYPE_LIST, .item = conclude(c, item, false)};
    case SEEN_OBJECT:
        if (g->facts & NOT_STRUCT)
            return (struct type){.kind = TYPE_MAP, .key = &text, .item = conclude(c, item, false)};
        return g->member_count > 0 ? type_of_struct(c, g, has_path) : json;
    default:
        return json;
    }
}

static const struct type *conclude(struct conclusion *c, const struct guess *g, bool has_path)
{
    struct type type = type_of(c, g, has_path);

    type.is_learnt = true;
    return keep(c, type);
}
// NOLINTEND(misc-no-recursion)

const struct type *guesses_type(const struct guesses *all, struct slice name, const struct type *declared,
                                const struct type *schema, struct arena *arena)
{
    const struct guess *found = map_get(&all->by_name, name);
    const struct guess *g = found ? found : &nothing_seen;
    struct conclusion c = {.schema = schema, .arena = arena};

    buf_add(&c.path, name);

    const struct type *type = declared ? complete(&c, declared, g) : conclude(&c, g, true);
    arena->failed |= c.path.failed;
    buf_done(&c.path);
    return arena->failed ? NULL : type;
}
