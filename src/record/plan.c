#include "record/plan.h"

#include "base/json.h"
#include "record/schema.h"
#include "record/table.h"

struct rule {
    struct slice name;
    const struct type *type;
    int slot;
    bool declared;
    bool dropped;
    bool column;
    bool assigned;
    bool learnt;
};

struct builder {
    struct plan *plan;
    struct buf slot_names;
    struct buf columns;
    struct rule spare; /* Stands in when memory has run out. */
};

static struct rule *rule_for(struct builder *b, struct slice name)
{
    struct plan *plan = b->plan;
    struct rule *rule = map_get(&plan->rules, name);

    if (rule)
        return rule;
    rule = arena_alloc(&plan->arena, sizeof(*rule));
    if (!rule)
        return &b->spare;
    *rule = (struct rule){.name = arena_copy(&plan->arena, name), .slot = NO_SLOT};
    plan->arena.failed |= !map_put(&plan->rules, rule->name, rule);
    return rule;
}

static struct rule *typed_rule_for(struct builder *b, struct slice name)
{
    struct rule *rule = rule_for(b, name);

    if (!rule->type)
        rule->type = schema_find(b->plan->selection->schema, name);
    return rule;
}

static int slot_for(struct builder *b, struct slice name)
{
    struct rule *rule = rule_for(b, name);

    if (rule->slot == NO_SLOT) {
        rule->slot = (int)BUF_COUNT(&b->slot_names, struct slice);
        BUF_PUSH(&b->slot_names, rule->name);
    }
    return rule->slot;
}

static struct key spell_key(struct slice name, struct arena *arena)
{
    struct key key = {.name = arena_copy(arena, name), .slot = NO_SLOT};
    AUTO_BUF json = {0};

    json_text()->add_string(&json, key.name);
    buf_add_char(&json, ':');
    arena->failed |= json.failed;
    key.json = arena_copy(arena, buf_slice(&json));
    return key;
}

static void add_column(struct builder *b, struct slice name)
{
    struct rule *rule = rule_for(b, name);

    if (rule->dropped || rule->column)
        return;

    struct key key = spell_key(name, &b->plan->arena);
    key.slot = slot_for(b, name);
    key.type = rule->type;
    rule->column = true;
    BUF_PUSH(&b->columns, key);
}

static bool is_assigned_before(const struct selection *s, struct slice name, size_t end)
{
    for (size_t i = 0; i < end; i++) {
        if (slice_equal(s->assignments[i].name, name))
            return true;
    }
    return false;
}

static bool is_assigned_from(const struct selection *s, struct slice name, size_t start)
{
    for (size_t i = start; i < s->assignment_count; i++) {
        if (slice_equal(s->assignments[i].name, name))
            return true;
    }
    return false;
}

static void ask_name(struct builder *b, struct slice name)
{
    if (!is_assigned_from(b->plan->selection, name, 0))
        (void)slot_for(b, name);
}

static void ask_template(struct builder *b, const struct template *t, size_t assignments_before)
{
    for (size_t i = 0; i < t->count; i++) {
        if ((USES(t->segments[i].kind) & USES_FIELDS) &&
            !is_assigned_before(b->plan->selection, t->segments[i].text, assignments_before))
            (void)slot_for(b, t->segments[i].text);
    }
}

/* Gives the first slots to the names that must come from the input. */
static void ask_names(struct builder *b)
{
    const struct selection *s = b->plan->selection;

    for (size_t i = 0; s->schema && i < s->schema->member_count; i++) {
        struct rule *rule = rule_for(b, s->schema->members[i].name);

        rule->type = s->schema->members[i].type;
        rule->declared = true;
        ask_name(b, rule->name);
    }
    for (size_t i = 0; i < s->field_count; i++)
        ask_name(b, slice_of(s->fields[i]));
    /* A mistyped name here would leave in what the user means to keep out. */
    for (size_t i = 0; i < s->drop_count; i++)
        ask_name(b, slice_of(s->drops[i]));
    if (s->delay_field)
        ask_name(b, slice_of(s->delay_field));
    for (size_t i = 0; i < s->assignment_count; i++)
        ask_template(b, &s->assignments[i].value, i);
    ask_template(b, s->route, s->assignment_count);
    b->plan->asked_count = BUF_COUNT(&b->slot_names, struct slice);
}

/* Adds each way to split the name at a dot or a bracket, the longest parent first. */
static void add_nested(struct builder *b, struct slice name, int slot, struct buf *list)
{
    for (size_t len = name.len > 0 ? name.len - 1 : 0; len-- > 1;) {
        const bool at_index = (name.ptr[len] == '.' || name.ptr[len] == '[') && is_digit(name.ptr[len + 1]);

        if (name.ptr[len] == '.' || at_index) {
            const struct nested nested = {slot, slot_for(b, (struct slice){name.ptr, len}),
                                          slice_from(name, len + (name.ptr[len] == '.'))};

            b->plan->has_indexes |= at_index;
            BUF_PUSH(list, nested);
        }
    }
}

/* The type of a field that --set makes applies to what it makes, not to the input. */
static void add_lookups(struct builder *b, int slot)
{
    struct plan *plan = b->plan;
    const struct rule *rule = typed_rule_for(b, BUF_ITEMS(&b->slot_names, struct slice)[slot]);
    struct typed_slot typed = {rule->type, slot, (uint32_t)BUF_COUNT(&plan->lookups, struct nested), 0};

    add_nested(b, rule->name, slot, &plan->lookups);
    if (!rule->type || is_assigned_from(plan->selection, rule->name, 0))
        return;
    typed.lookup_count = (uint32_t)BUF_COUNT(&plan->lookups, struct nested) - typed.first_lookup;
    BUF_PUSH(&plan->typed, typed);
    plan->declared_count += rule->declared;
}

static bool is_typed_time(struct builder *b, struct slice name, size_t assignments_before)
{
    const struct type *type = rule_for(b, name)->type;

    return type && (type->kind == TYPE_TIME || type->kind == TYPE_DATE) &&
           !is_assigned_from(b->plan->selection, name, assignments_before);
}

static struct bound_template bind(struct builder *b, const struct template *t, size_t assignments_before)
{
    struct bound_template bound = {.template = t, .slots = arena_alloc(&b->plan->arena, t->count * sizeof(int))};

    bound.is_typed_time = arena_alloc(&b->plan->arena, t->count * sizeof(bool));
    for (size_t i = 0; bound.slots && bound.is_typed_time && i < t->count; i++) {
        const bool is_field = USES(t->segments[i].kind) & USES_FIELDS;

        bound.slots[i] = is_field ? slot_for(b, t->segments[i].text) : NO_SLOT;
        bound.is_typed_time[i] = is_field && is_typed_time(b, t->segments[i].text, assignments_before);
    }
    return bound;
}

/* Gives a slot to a field that is no column unless --fields has made it one. */
static int set_aside(struct builder *b, const char *name)
{
    if (!name)
        return NO_SLOT;
    rule_for(b, slice_of(name))->dropped = true;
    return slot_for(b, slice_of(name));
}

static void bind_assignments(struct builder *b)
{
    struct plan *plan = b->plan;
    const struct selection *s = plan->selection;

    plan->assignments = arena_alloc(&plan->arena, s->assignment_count * sizeof(*plan->assignments));
    for (size_t i = 0; plan->assignments && i < s->assignment_count; i++) {
        struct bound_assignment *bound = &plan->assignments[i];
        struct rule *rule = typed_rule_for(b, s->assignments[i].name);

        bound->key = spell_key(rule->name, &plan->arena);
        bound->key.slot = slot_for(b, rule->name);
        bound->key.listed = plan->open && !rule->dropped;
        bound->key.type = rule->type;
        bound->value = bind(b, &s->assignments[i].value, i);
        bound->is_last = !is_assigned_from(s, rule->name, i + 1);
        rule->assigned = true;
        if (!plan->open && !(s->field_count > 0 && s->assignments[i].value.uses == USES(PLACE_CAPTURE)))
            add_column(b, rule->name);
    }
}

static void build(struct builder *b, const struct learnt *learnt)
{
    struct plan *plan = b->plan;
    const struct selection *s = plan->selection;

    ask_names(b);
    for (size_t i = 0; i < plan->asked_count; i++)
        add_lookups(b, (int)i);
    for (size_t i = 0; i < s->drop_count; i++) {
        rule_for(b, slice_of(s->drops[i]))->dropped = true;
        add_nested(b, slice_of(s->drops[i]), NO_SLOT, &plan->removals);
    }
    for (size_t i = 0; i < s->field_count; i++)
        add_column(b, slice_of(s->fields[i]));
    plan->delay_slot = set_aside(b, s->delay_field);
    plan->mark_slot = set_aside(b, s->mark_field);
    for (size_t i = 0; learnt && i < learnt->count; i++) {
        rule_for(b, learnt->names[i])->learnt = true;
        plan->learnt_bytes += learnt->names[i].len;
        add_column(b, learnt->names[i]);
    }
    bind_assignments(b);
    /* A pinned schema gives every file the same columns. A dotted name may be meant for the inside of one. */
    for (size_t i = 0; learnt && learnt->guesses && plan->learns && s->schema && i < s->schema->member_count; i++) {
        if (!strchr(s->schema->members[i].name.ptr, '.'))
            add_column(b, s->schema->members[i].name);
    }
    plan->route = bind(b, s->route, s->assignment_count);
}

struct plan *plan_new(const struct selection *selection, const struct learnt *learnt)
{
    struct builder b = {.plan = calloc(1, sizeof(struct plan))};
    struct plan *plan = b.plan;

    if (!plan)
        return NULL;
    atomic_init(&plan->users, 1);
    plan->selection = selection;
    plan->learns = learnt && selection->field_count == 0;
    plan->revision = learnt ? learnt->revision : 0;
    plan->learnt_count = learnt ? learnt->count : 0;
    plan->sampling = learnt && learnt->sampling;
    plan->open = !learnt && selection->field_count == 0;
    plan->unchanged =
        plan->open && selection->drop_count == 0 && selection->assignment_count == 0 && !selection->schema;
    (void)buf_reserve(&b.columns, 0); /* So that there is an array even with no columns. */
    build(&b, learnt);

    plan->slot_names = BUF_ITEMS(&b.slot_names, struct slice);
    plan->slot_count = BUF_COUNT(&b.slot_names, struct slice);
    plan->columns = BUF_ITEMS(&b.columns, struct key);
    plan->column_count = BUF_COUNT(&b.columns, struct key);
    if (learnt && learnt->guesses && !(plan->table = table_new(plan, learnt->guesses)))
        plan->arena.failed = true;
    if (plan->arena.failed || b.slot_names.failed || b.columns.failed || plan->lookups.failed ||
        plan->removals.failed || plan->typed.failed) {
        plan_release(plan);
        return NULL;
    }
    return plan;
}

struct plan *plan_hold(struct plan *plan)
{
    atomic_fetch_add(&plan->users, 1);
    return plan;
}

void plan_release(struct plan *plan)
{
    if (!plan || atomic_fetch_sub(&plan->users, 1) > 1)
        return;
    free(plan->slot_names);
    free(plan->columns);
    buf_done(&plan->lookups);
    buf_done(&plan->removals);
    buf_done(&plan->typed);
    map_done(&plan->rules);
    arena_done(&plan->arena);
    free(plan);
}

static struct key key_by_rule(const struct plan *plan, const struct rule *rule, struct slice name, struct arena *arena)
{
    static const struct rule no_rule = {.slot = NO_SLOT};
    struct key key = spell_key(name, arena);

    rule = rule ? rule : &no_rule;
    key.slot = rule->slot;
    key.type = rule->type;
    /* While sampling, a field that --set replaces is learnt too, so that its column keeps its place. */
    key.listed = !rule->dropped && (plan->open || (plan->learns && !(plan->sampling ? rule->learnt : rule->column)));
    return key;
}

struct key plan_key(const struct plan *plan, struct slice name, struct arena *arena)
{
    return key_by_rule(plan, map_get(&plan->rules, name), name, arena);
}

static const struct rule *rule_in_other_case(const struct plan *plan, struct slice name, const struct map *taken)
{
    const struct rule *rule;

    for (size_t cursor = 0; (rule = map_next(&plan->rules, &cursor));) {
        if (slice_is_word(name, rule->name.ptr) && !map_get(taken, rule->name))
            return rule;
    }
    return NULL;
}

void plan_header_keys(const struct plan *plan, const struct slice *names, size_t count, struct arena *arena,
                      struct key *ret)
{
    AUTO_MAP taken = {0};

    for (size_t i = 0; i < count; i++)
        arena->failed |= !map_put(&taken, names[i], &taken);
    for (size_t i = 0; i < count; i++) {
        const struct rule *rule = map_get(&plan->rules, names[i]);

        if (!rule && (rule = rule_in_other_case(plan, names[i], &taken)))
            arena->failed |= !map_put(&taken, rule->name, &taken);
        ret[i] = key_by_rule(plan, rule, names[i], arena);
    }
}
