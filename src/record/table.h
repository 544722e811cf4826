/* The columns of a plan as a typed format stores them: each has a whole type, and a name that readers accept. */
#pragma once

#include "record/guess.h"
#include "record/plan.h"

struct table_column {
    struct slice name; /* The field's. */
    struct slice stored_name;
    const struct type *type;
    int slot;
    bool in_path; /* The file's folder holds its value, so the file does not. */
};

struct table {
    struct table_column *columns;
    size_t count;        /* At least one is not in the path. */
    struct slice packed; /* Tables that differ in any way differ in this. */
};

/* The problem of a row that a wider table could take. */
extern const char table_misfit[];

/* The result lives in the plan's arena, and is NULL when memory has run out. */
const struct table *table_new(struct plan *plan, const struct guesses *guesses);
/* Returns a struct of the stored columns, or NULL if the bytes are damaged or memory has run out. */
const struct type *table_unpack(struct slice packed, struct arena *arena);
/* Appends a value for --schema that pins these types. */
void table_spell(const struct table *table, struct buf *out);
/* Tells the user of columns that hold JSON text, and of those whose type is not what it was. `before` may be NULL. */
void table_report_changes(const struct table *before, const struct table *table, const struct reporter *reporter);
