/* Reads --schema, which is the inside of a struct: NAME:TYPE or TYPE NAME, with commas between. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "record/template.h"
#include "record/type.h"

/* Each text may hold any number of fields. The result is a struct, and lives in the arena. */
int schema_parse(const char *const *texts, size_t count, struct arena *arena, const struct type **ret,
                 struct error *err);

/* The type of a field, or of a dotted path into a struct. Returns NULL if it has none, or the schema is NULL. */
const struct type *schema_find(const struct type *schema, struct slice name);

/* Whether the type has this kind anywhere in it. Accepts NULL. */
bool schema_uses(const struct type *type, enum type_kind kind);

/* The schema, which may be NULL, with the type time for each other field that the template reads as one. */
const struct type *schema_with_times(const struct type *schema, const struct template *t, struct arena *arena);

/* These two append what --schema would read as the same. */
void schema_spell_type(const struct type *type, struct buf *out);
void schema_spell_member(const struct member *member, struct buf *out);
