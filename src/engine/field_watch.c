#include "engine/field_watch.h"

#include "base/suggest.h"

/* The nearest name is sought among the keys of this many records. */
#define ROWS_FOR_SUGGESTIONS 512
#define FIELDS_REPORTED 10

struct watched_field {
    char *name; /* NULL once it has been seen. */
    char *nearest;
};

void field_watch_init(struct field_watch *watch)
{
    *watch = (struct field_watch){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void field_watch_done(struct field_watch *watch)
{
    for (size_t i = 0; i < watch->count; i++) {
        free(watch->fields[i].name);
        free(watch->fields[i].nearest);
    }
    free(watch->fields);
}

static void start(struct field_watch *watch, const struct plan *plan)
{
    watch->fields = calloc(plan->asked_count + 1, sizeof(*watch->fields));
    watch->count = watch->fields ? plan->asked_count : 0;
    for (size_t i = 0; i < watch->count; i++)
        watch->fields[i].name = strdup(plan->slot_names[i].ptr);
}

static void suggest(struct watched_field *field, const struct rows *rows)
{
    struct suggestion s = {.typed = slice_of(field->name)};
    const struct key *key;

    if (field->nearest)
        suggest_consider(&s, slice_of(field->nearest));
    for (size_t cursor = 0; (key = map_next(&rows->memory.names, &cursor));)
        suggest_consider(&s, key->name);
    if (s.best.ptr != field->nearest) {
        free(field->nearest);
        field->nearest = strndup(s.best.ptr, MIN(s.best.len, 200));
    }
}

static bool any_row_has(const struct rows *rows, size_t slot)
{
    for (const struct row *row = rows->row; row < rows->row + rows->count; row++) {
        if (row_cells(rows, row)[slot].kind != VALUE_MISSING)
            return true;
    }
    return false;
}

void field_watch_look(struct field_watch *watch, const struct rows *rows)
{
    size_t missing = 0;

    if (LIKELY(watch->settled))
        return;
    pthread_mutex_lock(&watch->lock);
    if (!watch->fields)
        start(watch, rows->plan);
    for (size_t i = 0; i < watch->count; i++) {
        struct watched_field *field = &watch->fields[i];

        if (field->name && any_row_has(rows, i)) {
            free(field->name);
            field->name = NULL;
        }
        if (field->name && ++missing <= FIELDS_REPORTED && watch->rows_seen < ROWS_FOR_SUGGESTIONS)
            suggest(field, rows);
    }
    for (const struct row *row = rows->row; row < rows->row + rows->count; row++)
        watch->rows_seen += !row->problem;
    if (missing == 0)
        watch->settled = true;
    pthread_mutex_unlock(&watch->lock);
}

void field_watch_report(struct field_watch *watch, size_t rows_needed, const struct reporter *reporter)
{
    size_t reported = 0;

    if (watch->settled)
        return;
    pthread_mutex_lock(&watch->lock);
    for (size_t i = 0; watch->rows_seen >= rows_needed && i < watch->count && reported < FIELDS_REPORTED; i++) {
        const struct watched_field *field = &watch->fields[i];

        if (!field->name)
            continue;
        report(reporter, "no record so far has the field \"%s\"%s%s%s", field->name,
               field->nearest ? "; the nearest is \"" : "", field->nearest ? field->nearest : "",
               field->nearest ? "\"" : "");
        reported++;
    }
    if (reported > 0)
        watch->settled = true;
    pthread_mutex_unlock(&watch->lock);
}
