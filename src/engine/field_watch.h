/* Notices names in --fields or a template that no record has, which are most likely mistyped. Any thread may call. */
#pragma once

#include <pthread.h>

#include "record/rows.h"

struct field_watch {
    atomic_bool settled;
    pthread_mutex_t lock;
    struct watched_field *fields;
    size_t count;
    size_t rows_seen;
};

void field_watch_init(struct field_watch *watch);
void field_watch_look(struct field_watch *watch, const struct rows *rows);
/* Reports once, if at least that many records have been looked at. */
void field_watch_report(struct field_watch *watch, size_t rows_needed, const struct reporter *reporter);
void field_watch_done(struct field_watch *watch);
