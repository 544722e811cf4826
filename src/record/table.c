#include "record/table.h"

#include "record/hive.h"
#include "record/schema.h"

#define RENAMED_SUFFIX "_value"
/* A declared type may lie inside a learnt one. */
#define DEPTH_MAX (2 * TYPE_DEPTH_MAX)

const char table_misfit[] = "it does not fit the type that its column has, and its file cannot be made wider; give the "
                            "type with --schema, or put {id} in the output's name";

// NOLINTBEGIN(misc-no-recursion): TYPE_DEPTH_MAX bounds it.
static void pack_type(const struct type *type, struct buf *out)
{
    const char details[] = {(char)type->kind,  (char)type->size,      (char)type->precision,
                            (char)type->scale, (char)type->is_signed, (char)type->is_json};

    pack_bytes(out, (struct slice){details, sizeof(details)});
    if (type->kind == TYPE_MAP)
        pack_type(type->key, out);
    if (type_has_items(type))
        pack_type(type->item, out);
    if (type->kind != TYPE_STRUCT)
        return;
    pack_number(out, type->member_count);
    for (size_t i = 0; i < type->member_count; i++) {
        pack_bytes(out, type->members[i].name);
        pack_type(type->members[i].type, out);
    }
}

static const struct type *unpack_type(struct unpacker *u, unsigned depth, struct arena *arena)
{
    const struct slice details = unpack_bytes(u);
    const uint8_t *d = (const uint8_t *)details.ptr;
    struct type *type = arena_alloc(arena, sizeof(*type));

    u->bad |= !type || details.len != 6 || d[0] > TYPE_STRUCT || depth > DEPTH_MAX;
    if (u->bad)
        return NULL;
    *type =
        (struct type){.kind = d[0], .size = d[1], .precision = d[2], .scale = d[3], .is_signed = d[4], .is_json = d[5]};
    if (type->kind == TYPE_MAP)
        type->key = unpack_type(u, depth + 1, arena);
    if (type_has_items(type))
        type->item = unpack_type(u, depth + 1, arena);
    if (type->kind != TYPE_STRUCT)
        return type;
    type->member_count = unpack_number(u);

    struct member *members =
        type->member_count <= COLUMNS_MAX ? arena_alloc(arena, type->member_count * sizeof(*members)) : NULL;
    u->bad |= !members || type->member_count == 0;
    for (size_t i = 0; !u->bad && i < type->member_count; i++) {
        members[i].name = arena_copy(arena, unpack_bytes(u));
        members[i].type = unpack_type(u, depth + 1, arena);
    }
    type->members = members;
    return type;
}

static bool has_learnt_json(const struct type *type)
{
    for (size_t i = 0; type && i < type->member_count; i++) {
        if (has_learnt_json(type->members[i].type))
            return true;
    }
    return type && ((type->is_json && type->is_learnt) || has_learnt_json(type->item));
}
// NOLINTEND(misc-no-recursion)

const struct type *table_unpack(struct slice packed, struct arena *arena)
{
    struct unpacker u = {.rest = packed};
    struct type *type = arena_alloc(arena, sizeof(*type));
    AUTO_BUF members = {0};

    while (u.rest.len > 0 && !u.bad) {
        const bool in_path = unpack_number(&u);
        struct member member = {.name = arena_copy(arena, unpack_bytes(&u))};

        member.type = unpack_type(&u, 1, arena);
        if (!in_path)
            BUF_PUSH(&members, member);
    }
    if (!type || u.bad || members.failed || members.len == 0)
        return NULL;
    *type = (struct type){.kind = TYPE_STRUCT,
                          .members = (const void *)arena_copy(arena, buf_slice(&members)).ptr,
                          .member_count = BUF_COUNT(&members, struct member)};
    return arena->failed ? NULL : type;
}

static bool is_name_taken(const struct plan *plan, const struct table *table, struct slice name)
{
    for (size_t i = 0; i < table->count; i++) {
        if (slice_is_word(name, table->columns[i].stored_name.ptr))
            return true;
    }
    return hive_role_of(plan->selection->route, name) != HIVE_NONE;
}

static void rename_column(struct plan *plan, const struct table *table, struct table_column *column)
{
    AUTO_BUF name = {0};

    buf_add(&name, column->name);
    do
        buf_add_text(&name, RENAMED_SUFFIX);
    while (!name.failed && is_name_taken(plan, table, buf_slice(&name)));
    plan->arena.failed |= name.failed;
    column->stored_name = arena_copy(&plan->arena, buf_slice(&name));
}

/* Readers give a folder's value as text, an integer or a date. */
static bool folder_keeps_type(const struct type *type)
{
    return type->kind == TYPE_INTEGER || type->kind == TYPE_DATE || type->kind == TYPE_ENUM ||
           (type->kind == TYPE_TEXT && !type->is_json);
}

static void make_way_for_folders(struct plan *plan, const struct guesses *guesses, struct table *table)
{
    size_t stored = table->count;

    for (struct table_column *column = table->columns; column < table->columns + table->count; column++) {
        const enum hive_role role = hive_role_of(plan->selection->route, column->name);

        column->in_path = role == HIVE_HOLDS_FIELD && stored > 1 && folder_keeps_type(column->type) &&
                          guesses_fit_path(guesses, column->name);
        stored -= column->in_path;
        if (role != HIVE_NONE && !column->in_path)
            rename_column(plan, table, column);
    }
}

const struct table *table_new(struct plan *plan, const struct guesses *guesses)
{
    /* Readers refuse a file without columns. */
    static const struct key stand_in = {.name = {"value", sizeof("value") - 1}, .slot = NO_SLOT};
    const struct key *keys = plan->column_count > 0 ? plan->columns : &stand_in;
    const size_t count = MAX(plan->column_count, 1);
    struct table *table = arena_alloc(&plan->arena, sizeof(*table));
    struct table_column *columns = arena_alloc(&plan->arena, count * sizeof(*columns));
    AUTO_BUF packed = {0};

    for (size_t i = 0; columns && i < count; i++) {
        const struct type *type =
            guesses_type(guesses, keys[i].name, keys[i].type, plan->selection->schema, &plan->arena);

        columns[i] = (struct table_column){keys[i].name, keys[i].name, type, keys[i].slot, false};
    }
    if (!table || !columns || plan->arena.failed)
        return NULL;
    *table = (struct table){.columns = columns, .count = count};
    make_way_for_folders(plan, guesses, table);
    for (size_t i = 0; i < count; i++) {
        pack_number(&packed, columns[i].in_path);
        pack_bytes(&packed, columns[i].stored_name);
        pack_type(columns[i].type, &packed);
    }
    table->packed = arena_copy(&plan->arena, buf_slice(&packed));
    return packed.failed || plan->arena.failed ? NULL : table;
}

void table_spell(const struct table *table, struct buf *out)
{
    for (size_t i = 0; i < table->count && table->columns[i].slot != NO_SLOT; i++) {
        buf_add_text(out, i > 0 ? "," : "");
        schema_spell_member(&(struct member){table->columns[i].name, table->columns[i].type}, out);
    }
}

static const struct table_column *find_column(const struct table *table, struct slice name, size_t guess)
{
    for (size_t i = 0; table && i < table->count; i++) {
        const struct table_column *column = &table->columns[(guess + i) % table->count];

        if (slice_equal(column->name, name))
            return column;
    }
    return NULL;
}

void table_report_changes(const struct table *before, const struct table *table, const struct reporter *reporter)
{
    AUTO_BUF then = {0};
    AUTO_BUF now = {0};

    for (size_t i = 0; i < table->count; i++) {
        const struct table_column *column = &table->columns[i];
        const struct table_column *old = find_column(before, column->name, i);

        then.len = now.len = 0;
        schema_spell_type(column->type, &now);
        if (old)
            schema_spell_type(old->type, &then);
        if (has_learnt_json(column->type) && !(old && has_learnt_json(old->type)))
            report(reporter,
                   "no one type holds the values of \"%s\", so it is %s, which keeps them as JSON text; "
                   "choose another type with --schema",
                   column->name.ptr, buf_text(&now));
        else if (old && !slice_equal(buf_slice(&then), buf_slice(&now)))
            report(reporter, "\"%s\" was %s, and in new files is %s; to keep one type, give it with --schema",
                   column->name.ptr, buf_text(&then), buf_text(&now));
    }
}
